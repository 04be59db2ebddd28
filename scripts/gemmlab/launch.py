"""How a script starts and ends."""

from __future__ import annotations

import errno
import importlib
import io
import os
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from gemmlab.results import UsageError

ROOT = Path(__file__).resolve().parents[2]
VENV = ROOT / "build" / "venv"


def has_matplotlib() -> bool:
    try:
        return tuple(map(int, metadata.version("matplotlib").split(".")[:2])) >= (3, 6)
    except metadata.PackageNotFoundError:
        return False


def restart_in_venv() -> None:
    """Starts the script again under the Python that `make setup` prepared, if there is one and this is not it."""
    python = VENV / "bin" / "python3"
    if python.exists() and Path(sys.prefix).resolve() != VENV.resolve():
        os.execv(python, [str(python), *sys.argv])


def require_matplotlib() -> None:
    if has_matplotlib():
        return
    restart_in_venv()
    missing = ["sh", str(ROOT / "scripts" / "missing"), "matplotlib"]
    raise UsageError(subprocess.run(missing, stdout=subprocess.PIPE, text=True, check=False).stdout.strip())


def typed_path(text: str) -> Path:
    """No shell expands the tilde in `--output=~/grades`, and a folder named ~ is never what was meant."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own method refuses a file named ~draft.csv)


class CheckedOutput(io.FileIO):
    """A failed write raises UsageError, because argparse ignores an OSError while it prints the help."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())  # or Python would try again as it exits
            raise UsageError(f"cannot write to standard output: {error.strerror}") from error


def check_output() -> None:
    if sys.stdout is None:
        raise UsageError(f"cannot write to standard output: {os.strerror(errno.EBADF)}")
    buffer = io.BufferedWriter(CheckedOutput(sys.stdout.fileno(), "w", closefd=False))
    # A kernel's name may not fit the terminal's encoding.
    sys.stdout = io.TextIOWrapper(buffer, sys.stdout.encoding, errors="replace", line_buffering=True)


def launch(module: str, draws: bool = True) -> None:
    """Runs the module's main(). One that draws may import matplotlib."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # quietly, as under `| head`
    try:
        check_output()
        if draws:
            require_matplotlib()
        importlib.import_module(module).main(sys.argv[1:])
    except (UsageError, OSError) as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        sys.exit(2)
