"""How a script starts and ends."""

from __future__ import annotations

import importlib
import io
import os
import signal
import sys
from importlib import metadata
from pathlib import Path

from gemmlab.results import UsageError

VENV = Path(__file__).resolve().parents[2] / "build" / "venv"


def has_matplotlib() -> bool:
    try:
        return tuple(map(int, metadata.version("matplotlib").split(".")[:2])) >= (3, 6)
    except metadata.PackageNotFoundError:
        return False


def require_matplotlib() -> None:
    """If this Python lacks it, the script starts again under the one that `make setup` prepared."""
    if has_matplotlib():
        return
    python = VENV / "bin" / "python3"
    if python.exists() and Path(sys.prefix).resolve() != VENV.resolve():
        os.execv(python, [str(python), *sys.argv])
    raise UsageError("charts need matplotlib 3.6 or later: run `python3 -m pip install matplotlib` or `make setup`")


def launch(module: str, draws: bool = True) -> None:
    """Runs the module's main(). One that draws may import matplotlib."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # quietly, as under `| head`
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a kernel's name may not fit the terminal's encoding
    try:
        if draws:
            require_matplotlib()
        importlib.import_module(module).main(sys.argv[1:])
    except (UsageError, OSError) as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        sys.exit(2)
