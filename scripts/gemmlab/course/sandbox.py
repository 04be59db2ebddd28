"""Runs make and ./test_gemm where a submission can reach nothing. docs/confinement.md says what that covers."""

from __future__ import annotations

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from itertools import count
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
SIMULATOR_MB = 600  # of addresses, for the stacks of a block of 1024 threads. Few of them are ever touched.
MOST_OUTPUT_BYTES = 1 << 20
USERS = count(random.randrange(5000))
# Prints the first of its arguments that it can read.
PROBE = 'for path; do if ls "$path/" || head -c 1 "$path"; then echo "$path" >&3; exit 1; fi; done 3>&1 >/dev/null 2>&1'


@dataclass
class Finished:
    status: int | None  # None if it ran out of time
    output: str


def spare_user() -> int:
    """A number that no account or other grader is likely to have."""
    return 60000 + next(USERS) % 5000


def threads_of_user() -> int:
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            total += len(list((process / "task").iterdir())) if process.stat().st_uid == os.getuid() else 0
    return total


class Sandbox:
    """A command may read the system's programs, `lab` and `work`, and write only where it is told it may."""

    def __init__(self, rubric: Rubric, lab: Path, work: Path, confine: Path, tools: Sequence[str]) -> None:
        self.limits, self.lab, self.work, self.confine = rubric.limits, lab, work, confine
        self.gpu = rubric.device != "cpu" and not rubric.simulated
        self.memory_mb = self.limits.memory_mb + SIMULATOR_MB * rubric.simulated
        self.way = "none"
        self.user: int | None = None
        self.running: subprocess.Popen[bytes] | None = None
        programs = [Path(found) for tool in tools if (found := shutil.which(tool))]
        self.variables = {name: os.environ[name] for name in GPU_VARIABLES if self.gpu and name in os.environ}
        self.variables["PATH"] = ":".join([*distinct(str(path.parent) for path in programs), "/usr/bin", "/bin"])
        # A compiler from elsewhere needs its whole installation.
        prefixes = (path.parents[1] for program in programs for path in (program, program.resolve()))
        readable = [*SYSTEM, *(str(prefix) for prefix in prefixes if str(prefix) not in ("/", "/usr"))]
        readable += [*FOR_GPUS, *self.variables.get("LD_LIBRARY_PATH", "").split(":")] if self.gpu else []
        self.readable = [path for path in distinct(readable) if Path(path).exists()] + [str(lab)]
        self.devices = [path for name in GPU_DEVICES if self.gpu for path in Path("/dev").glob(name)]
        # The harness has a thread for each CPU, and four processes that may each run the allowed number.
        # It keeps as many as it may still start out of a kernel's reach. Other students' builds may start meanwhile.
        cpus = os.cpu_count() or 1
        self.own_threads = 4 * cpus + 6 * (cpus if self.gpu else rubric.rules.threads)

    def another(self, work: Path) -> Sandbox:
        """For a submission that is graded at the same time."""
        other = copy(self)
        other.work, other.user, other.running = work, self.user and spare_user(), None
        return other

    def empty_work(self) -> None:
        if self.work.exists():  # whatever the last submission did to its folders
            subprocess.run(["sh", "-c", 'chmod -R u+rwx "$0"; rm -rf "$0"', self.work], check=True)
        self.work.mkdir(0o750)
        if self.user:  # without Landlock, only this hides it from another submission
            os.chown(self.work, -1, self.user)

    def choose(self, ways: Sequence[str], secrets: Sequence[Path], writable: Path) -> None:
        """Takes the first way that works here, and that keeps every secret out of sight."""
        self.user = spare_user() if os.getuid() == 0 else None
        self.empty_work()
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

    def limit_options(self, seconds: float) -> list[str]:
        """They apply with no sandbox too, so that `make grade` agrees with the real grading."""
        limits = {"--cpu-time": int(seconds * (os.cpu_count() or 1)) + 5}  # in case the grader itself is killed
        # macOS enforces no limit on memory or threads, and would apply the one on files to shared memory too.
        if sys.platform == "linux":
            limits["--file-size"] = self.limits.file_mb << 20
            # A GPU's driver reserves far more addresses than it uses.
            limits["--data" if self.gpu else "--addresses"] = self.memory_mb << 20
            limits["--processes"] = self.own_threads + self.limits.processes + (0 if self.user else threads_of_user())
        return [str(word) for limit in limits.items() for word in limit]

    def wrapper(self, writable: Path, seconds: float) -> list[str]:
        readable, devices = [*self.readable, str(self.work)], [str(path) for path in self.devices]
        words = [str(self.confine), *self.limit_options(seconds)]
        if self.way == "none":
            return [*words, "--"]
        words += ["--calls", "safe"]
        if self.way == "user":
            words += [word for path in (*readable, "/proc", "/dev/urandom") for word in ("--read", path)]
            # NVIDIA's driver names its threads through /proc.
            may_write = ["/dev/null", str(writable), *devices, *["/proc"] * bool(devices)]
            return [*words, *(word for path in may_write for word in ("--write", path)), "--"]
        mounts = []
        for path in readable:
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
            environment["HOME"] = str(writable)
        if self.user:
            os.chown(writable, self.user, self.user)
            groups = {path.stat().st_gid for path in self.devices} - {0}
            identity = {"user": self.user, "group": self.user, "extra_groups": list(groups)}
        with tempfile.TemporaryFile() as log:
            process = self.running = subprocess.Popen(
                [*self.wrapper(writable, seconds), *command],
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
                self.kill()
                self.running = None
                process.wait()
            log.seek(0)
            return Finished(status, log.read(MOST_OUTPUT_BYTES).decode(errors="replace"))

    def kill(self) -> None:
        """Ends the command that is running, and all that it started. Any thread may call this."""
        if process := self.running:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
