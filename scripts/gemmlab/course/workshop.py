"""Builds a submission's kernels against the instructor's harness, and runs ./test_gemm on them."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from gemmlab.course import tree
from gemmlab.course.rubric import PEAK, ROOT, Part, Rubric
from gemmlab.course.sandbox import Finished, Sandbox
from gemmlab.course.skeleton import starting_files
from gemmlab.course.submissions import Work
from gemmlab.readers.lab_csv import RESULT_COLUMNS
from gemmlab.readers.sheet import LineError, Record, find_sheet
from gemmlab.results import UsageError, distinct

GOALS = {"cpu": "cpu-kernel", "cuda": "cu-kernel", "opencl": "cl-kernel"}
BUILT = ("*settings", "test_gemm", "confine", "testcpp/plugin/*", "gpu/*/wrapper.a", "gpu/*/wrapper/*")


@dataclass
class Run:
    """What ./test_gemm wrote, or why it could not be run."""

    output: str
    late: bool = False  # whether a limit on time ended it
    own: list[Record] = field(default_factory=list)  # a row for each size, in the order given
    baseline: list[Record] = field(default_factory=list)


def build_harness(device: str, confined: bool) -> str:
    """Once, in the project's own tree. Returns the build's folder."""
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    command = ["make", "-s", "--no-print-directory", "-C", str(ROOT), f"grader-{device}"]
    command += ["grader-programs"] * confined
    made = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if made.returncode != 0:
        raise UsageError(f"the harness does not build for {device}, as shown above")
    return made.stdout.split()[-1]


class Workshop:
    """`scratch` holds lab/, the harness; private/, the baselines; and work/, which each submission gets afresh."""

    def __init__(self, rubric: Rubric, scratch: Path, ways: Sequence[str], secrets: Sequence[Path]) -> None:
        self.rubric, self.build = rubric, build_harness(rubric.device, bool(ways))
        self.lab, self.private, self.work = scratch / "lab", scratch / "private", scratch / "work"
        self.starting_files = starting_files(rubric)
        self.deadline = time.monotonic() + rubric.limits.total_seconds
        self.built: dict[str, Path] = {}
        self.errors: dict[str, str] = {}
        scratch.chmod(0o755)
        self.private.mkdir(0o700)
        tree.copy_files([*tree.harness_for(rubric.device), *(f"{self.build}/{name}" for name in BUILT)], self.lab)
        recorded = sorted((self.lab / self.build).glob("*settings"))
        self.settings = [line for path in recorded for line in path.read_text().splitlines()]
        compilers = ("CXX=", "NVCC=") if rubric.device == "cuda" else ("CXX=",)
        tools = [word for line in self.settings if line.startswith(compilers) for word in line.split("=", 1)[1].split()]
        self.sandbox = Sandbox(rubric, self.lab, self.work, self.lab / self.build / "confine", [*tools, "make"])
        for number, name in enumerate(rubric.baselines):
            # A GPU's baseline is a given file, which OpenCL reads only when it runs.
            home = ROOT if rubric.device == "cpu" else self.lab
            if home != ROOT:
                tree.copy_files(rubric.given, home)
            if error := self.compile(name, home, self.private / str(number), name.endswith(".c"), "baseline"):
                raise UsageError(f"{rubric.path}: baseline: {name} does not build by itself:\n{error}")
        if ways:
            self.sandbox.choose(ways, [*secrets, *rubric.files.values(), rubric.path, self.private], self.work / "home")
            self.rehearse()

    def rehearse(self) -> None:
        """With no compiler, card or simulator in the sandbox, the whole class would score 0."""
        part = min(self.rubric.parts, key=lambda part: part.check != "oclgrind")
        self.take(Work(), [part.kernel])
        # With nothing to add, even a skeleton is right. Another course's signature takes no empty matrix, but on a
        # CPU a wrong answer shows as well that the kernel ran.
        on_cpu = self.rubric.device == "cpu"
        case = "1" if on_cpu else "1x1x0" if self.sandbox.gpu else "0"
        for check in {"gemm", part.check} & {"gemm", "oclgrind"}:
            run = self.run(replace(part, check=check, speed=None), ["--case", case])
            if not run.own or run.own[0].text("status") not in ({"pass", "wrong"} if on_cpu else {"pass"}):
                raise UsageError(f"the handout's {part.kernel} cannot be graded here. {run.output.strip()}")

    def execute(self, command: Sequence[str], home: Path, variables: dict[str, str], files: Sequence[int]) -> Finished:
        limits = self.rubric.limits
        seconds = min(limits.run_seconds, self.deadline - time.monotonic())
        finished = self.sandbox.run(command, home, seconds, variables, files) if seconds > 0 else Finished(None, "")
        if finished.status is None:
            limit = f"{limits.run_seconds:g} s" if seconds == limits.run_seconds else "time for the whole submission"
            finished.output = f"It ran past the limit of {limit}."
        return finished

    def compile(self, name: str, sources: Path, folder: Path, as_c: bool, stem: str) -> str:
        """Leaves the plug-in in `folder`, named so that ./test_gemm knows its device. Returns the errors."""
        settings = [
            f"BUILD={self.build}",
            f"ELSEWHERE={os.path.relpath(folder, self.lab)}",
            f"KERNEL_FILES=0.{'c' if as_c else 'cxx'}",
            "KERNEL_INCLUDES=0",
            f"KERNEL_STEP={PurePosixPath(name).parent}",
            f"MORE_FLAGS={self.rubric.flags} -w",
            f"PLUG_IN={stem}{PurePosixPath(name).suffix}.so",
        ]
        variables = {"KERNEL_FILE_0": str(sources / name), "KERNEL_INCLUDE_0": str(sources)}
        command = ["make", "-s", *self.settings, *settings, f"graded-{GOALS[self.rubric.device]}"]
        made = self.execute(command, folder, variables, ())
        lines = (line for line in made.output.replace(f"{sources}/", "").splitlines() if not line.startswith("make"))
        return "" if made.status == 0 else "\n".join(lines) or "The compiler was stopped."

    def take(self, work: Work, kernels: Iterable[str]) -> None:
        """Builds the kernels, and only then brings the baselines in: a compiler can embed any file that it sees."""
        self.deadline = time.monotonic() + self.rubric.limits.total_seconds
        if self.work.exists():  # whatever the last submission did to its folders
            subprocess.run(["sh", "-c", 'chmod -R u+rwx "$0"; rm -rf "$0"', self.work], check=True)
        tree.write_files({**self.starting_files, **work.files}, self.work / "sources")
        for number, name in enumerate(distinct(kernels)):
            self.built[name] = self.work / "kernels" / str(number)
            self.errors[name] = self.compile(
                name, self.work / "sources", self.built[name], name in work.c_files, "yours"
            )
        for folder in self.private.iterdir():
            shutil.copytree(folder, self.work / "baselines" / folder.name)

    def run(self, part: Part, options: Sequence[str] = ()) -> Run:
        """Checks the part's kernel and its pieces, and times it if the part is about speed."""
        if self.errors[part.kernel]:
            return Run(f"It does not build:\n{self.errors[part.kernel]}")
        rubric, speed, suffix = self.rubric, part.speed, PurePosixPath(part.kernel).suffix
        plug_in = self.built[part.kernel] / f"yours{suffix}.so"
        command = [str(self.lab / self.build / "test_gemm"), str(plug_in), "--threads", str(part.threads)]
        command += ["--timeout", str(rubric.limits.hang_seconds), "--ref", "builtin"]
        command += ["--untrusted"] * (sys.platform == "linux") + ["--allow-strassen"] * rubric.rules.strassen
        if speed:
            command += ["--sizes", ",".join(speed.sizes + speed.hidden_sizes), "--budget", str(speed.budget)]
            command += ["--vs", "none" if speed.baseline == PEAK else self.baseline_at(speed.baseline)]
        else:
            command += ["--oclgrind" if part.check == "oclgrind" else "--check-only", *options]
        home = self.work / "home"
        home.mkdir(exist_ok=True)
        with tempfile.TemporaryFile(dir=home) as results:  # it has no name, so only ./test_gemm can reach it
            number = results.fileno()
            os.fchmod(number, 0o666)
            finished = self.execute([*command, "--csv", f"/dev/fd/{number}"], home, {}, [number])
            results.seek(0)
            text = results.read().decode(errors="replace")
        run = Run(finished.output.replace(str(plug_in), part.kernel), finished.status is None)
        try:
            for record in find_sheet(text, [RESULT_COLUMNS]):
                (run.baseline if record.text("role") == "peer" else run.own).append(record)
        except LineError:
            return Run(run.output[max(0, run.output.rfind("test_gemm: ")) :])
        return run

    def baseline_at(self, name: str) -> str:
        return f"../work/baselines/{self.rubric.baselines.index(name)}/baseline{PurePosixPath(name).suffix}.so"
