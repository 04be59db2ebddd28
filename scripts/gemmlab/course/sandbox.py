"""Runs make and ./test_gemm where a submission can reach nothing. docs/confinement.md says what that covers."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gemmlab.course.rubric import Rubric
from gemmlab.results import UsageError, distinct

WAYS = ("bubblewrap", "user")
SYSTEM = (
    *(f"{top}/{name}" for top in ("", "/usr") for name in ("bin", "lib", "lib64")),
    *("/usr/include", "/usr/libexec", "/etc/alternatives", "/etc/ld.so.cache"),
)
FOR_GPUS = ("/sys", "/etc/OpenCL", "/usr/share/pocl")
GPU_DEVICES = ("nvidia*", "dri/*", "kfd")
GPU_VARIABLES = (
    "CUDA_VISIBLE_DEVICES",
    "LD_LIBRARY_PATH",
    "OCL_ICD_VENDORS",
    "OCL_ICD_FILENAMES",
    "GEMMLAB_OPENCL_DEVICE",
)
MOST_OUTPUT_BYTES = 1 << 20
# Prints the first of its arguments that it can read.
PROBE = 'for path; do if ls "$path/" || head -c 1 "$path"; then echo "$path" >&3; exit 1; fi; done 3>&1 >/dev/null 2>&1'


@dataclass
class Finished:
    status: int | None  # None if it ran out of time
    output: str


def threads_of_user() -> int:
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            total += len(list((process / "task").iterdir())) if process.stat().st_uid == os.getuid() else 0
    return total


class Sandbox:
    """A command may read the system's programs, `lab` and `work`, and write only where it is told it may."""

    def __init__(self, rubric: Rubric, lab: Path, work: Path, confine: Path, tools: Sequence[str]) -> None:
        self.limits, self.gpu, self.lab, self.confine = rubric.limits, rubric.device != "cpu", lab, confine
        self.way = "none"
        self.user: int | None = None  # root takes a number that no account or other grader is likely to have
        programs = [Path(found) for tool in tools if (found := shutil.which(tool))]
        self.variables = {name: os.environ[name] for name in GPU_VARIABLES if self.gpu and name in os.environ}
        self.variables["PATH"] = ":".join([*distinct(str(path.parent) for path in programs), "/usr/bin", "/bin"])
        # A compiler from elsewhere needs its whole installation.
        prefixes = (path.parents[1] for program in programs for path in (program, program.resolve()))
        readable = [*SYSTEM, *(str(prefix) for prefix in prefixes if str(prefix) not in ("/", "/usr"))]
        readable += [*FOR_GPUS, *self.variables.get("LD_LIBRARY_PATH", "").split(":")] if self.gpu else []
        self.readable = [path for path in distinct(readable) if Path(path).exists()] + [str(lab), str(work)]
        self.devices = [path for name in GPU_DEVICES if self.gpu for path in Path("/dev").glob(name)]
        # The harness has a thread for each CPU, and four processes that may each run the allowed number.
        # It keeps as many as it may still start out of a kernel's reach.
        cpus = os.cpu_count() or 1
        self.own_threads = 2 * cpus + 6 * (cpus if self.gpu else rubric.rules.threads)

    def choose(self, ways: Sequence[str], secrets: Sequence[Path], writable: Path) -> None:
        """Takes the first way that works here, and that keeps every secret out of sight."""
        self.user = 60000 + os.getpid() % 5000 if os.getuid() == 0 else None
        self.own_threads += 0 if self.user else threads_of_user()
        reasons = []
        for self.way in ways:
            try:
                probe = self.run(["sh", "-c", PROBE, "sh", *map(str, secrets)], writable, 30)
            except OSError as error:
                probe = Finished(2, f"{error.filename}: {error.strerror}")
            if probe.status == 0:
                return
            said = probe.output.strip()
            exposed = f"it could read {said}; close its folder to other users, with chmod o-rx"
            reasons.append(f"{self.way}: {exposed if said in map(str, secrets) else said}")
        raise UsageError(
            f"submissions cannot be confined here ({'; '.join(reasons)}). "
            "Install bubblewrap on Linux, or for code that you trust add --confine none"
        )

    def wrapper(self, writable: Path, seconds: float) -> list[str]:
        limits, devices = self.limits, [str(path) for path in self.devices]
        words = [
            "prlimit",
            # A GPU's driver reserves far more addresses than it uses.
            f"--{'data' if self.gpu else 'as'}={limits.memory_mb << 20}",
            f"--nproc={self.own_threads + limits.processes}",
            f"--fsize={limits.file_mb << 20}",
            f"--cpu={int(seconds * (os.cpu_count() or 1)) + 5}",  # in case the grader itself is killed
            "--core=0",
            str(self.confine),
        ]
        if self.way == "user":
            kernel = ["/proc", "/dev/null", "/dev/urandom", *devices, str(writable)]
            words += [word for path in self.readable for word in ("--read", path)]
            return [*words, *(word for path in kernel for word in ("--write", path)), "--"]
        mounts = []
        for path in self.readable:
            link = path in SYSTEM and Path(path).is_symlink()  # such as /lib, whose parent must stay /usr
            mounts += ["--symlink", str(Path(path).readlink()), path] if link else ["--ro-bind", path, path]
        mounts += ["--bind", str(writable), str(writable), "--proc", "/proc", "--dev", "/dev"]
        mounts += [word for path in devices for word in ("--dev-bind", path, path)]
        bubblewrap = shutil.which("bwrap") or "bwrap"
        return [bubblewrap, "--unshare-all", "--die-with-parent", *mounts, "--remount-ro", "/", *words, "--"]

    def run(
        self,
        command: Sequence[str],
        writable: Path,
        seconds: float,
        variables: Mapping[str, str] | None = None,
        files: Sequence[int] = (),
    ) -> Finished:
        """In `lab`. `writable` is made if need be, and is also the command's home and temporary folder."""
        writable.mkdir(parents=True, exist_ok=True)
        environment = {**(os.environ if self.way == "none" else self.variables), **(variables or {})}
        environment.update(TMPDIR=str(writable), MALLOC_ARENA_MAX="1", LC_ALL="C", MAKEFLAGS="", MAKELEVEL="1")
        identity: dict[str, Any] = {}
        if self.way != "none":
            command = [*self.wrapper(writable, seconds), *command]
            environment["HOME"] = str(writable)
        if self.user:
            os.chown(writable, self.user, self.user)
            groups = {path.stat().st_gid for path in self.devices} - {0}
            identity = {"user": self.user, "group": self.user, "extra_groups": list(groups)}
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(
                command,
                cwd=self.lab,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=files,
                start_new_session=True,
                **identity,
            )
            try:
                status = process.wait(seconds)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            log.seek(0)
            return Finished(status, log.read(MOST_OUTPUT_BYTES).decode(errors="replace"))
