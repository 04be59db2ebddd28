"""The harness that all submissions share, and the make command that builds a kernel against it."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path, PurePosixPath

from gemmlab.course import tree
from gemmlab.course.counts import SIMULATOR, TRACER, UNVECTORISED
from gemmlab.course.rubric import ROOT, Rubric
from gemmlab.results import UsageError, distinct

PLAIN = "plain"  # the build that runs on the real device. The others are named after the tool that counts.
GOALS = {
    ("cpu", PLAIN): "graded-cpu-kernel",
    ("cpu", TRACER): "graded-traced-kernel",
    ("cpu", UNVECTORISED): "graded-traced-kernel",
    ("cuda", PLAIN): "graded-cu-kernel",
    ("cuda", SIMULATOR): "graded-simulated-cu-kernel",
    ("opencl", PLAIN): "graded-cl-kernel",
    ("opencl", SIMULATOR): "graded-simulated-cl-kernel",
}
BUILT = (
    *("*settings", "test_gemm", "confine", "add_probes", "explain.so", "testcpp/plugin/*", "testcpp/trace/**/*"),
    *("units/simulator*", "gpu/*/wrapper.a", "gpu/*/wrapper/*"),
)


def tools_for(kernel: str, rubric: Rubric) -> list[str]:
    return [tool for part in rubric.parts if part.kernel == kernel and part.counts for tool in part.counts.tools]


def harness_goals(rubric: Rubric) -> list[str]:
    """They are in scripts/course.mk."""
    tools = distinct(tool for part in rubric.parts if part.counts for tool in part.counts.tools)
    goals = [f"grader-{rubric.device}"] * (not rubric.simulated)
    return [*goals, *(f"grader-{rubric.device}-{tool}" for tool in tools if (rubric.device, tool) in GOALS)]


def plug_in_name(stem: str, kernel: str, build: str) -> str:
    """./test_gemm tells from it where the plug-in runs."""
    return (
        f"{stem}{'.traced' * (build == TRACER)}{PurePosixPath(kernel).suffix}{'.simulated' * (build == SIMULATOR)}.so"
    )


class Lab:
    """A copy of the harness, with nothing else of the project's."""

    def __init__(self, rubric: Rubric, folder: Path) -> None:
        self.rubric, self.folder = rubric, folder
        environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
        command = ["make", "-s", "--no-print-directory", "-C", str(ROOT), "grader-programs", *harness_goals(rubric)]
        made = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
        if made.returncode != 0:
            raise UsageError(f"the harness does not build for {rubric.device}, as shown above")
        self.build = made.stdout.split()[-1]
        built = tree.names_of(f"{self.build}/{name}" for name in BUILT)
        self.built = [name for name in built if not name.endswith((".d", ".sums"))]
        tree.copy_files([*tree.harness_for(rubric.device), *self.built], folder)
        recorded = sorted((folder / self.build).glob("*settings"))
        self.settings = dict(line.split("=", 1) for path in recorded for line in path.read_text().splitlines())

    def program(self, name: str) -> Path:
        return self.folder / self.build / name

    def tools(self) -> list[str]:
        needs_nvcc = self.rubric.device == "cuda" and not self.rubric.simulated
        return [*self.settings["CXX"].split(), *self.settings.get("NVCC", "").split() * needs_nvcc, "make"]

    def make(
        self, kernel: str, build: str, sources: Path, c_files: set[str], plug_in: Path
    ) -> tuple[list[str], dict[str, str]]:
        """The command and its environment. Names go through the latter, so that make never reads them."""
        rubric = self.rubric
        files = [kernel, *rubric.companions.get(kernel, ())]
        folders = [".", *rubric.header_folders(kernel)]
        kinds = ["c" if name in c_files or name.endswith(".c") else "cxx" for name in files]
        settings = {
            **self.settings,
            "BUILD": self.build,
            "ELSEWHERE": os.path.relpath(plug_in.parent, self.folder),
            "KERNEL_FILES": " ".join(f"{number}.{kind}" for number, kind in enumerate(kinds)),
            "KERNEL_INCLUDES": " ".join(map(str, range(len(folders)))),
            "KERNEL_STEP": "step2" if build == UNVECTORISED else PurePosixPath(kernel).parent,  # it sets the flags
            "GRADED_FLAGS": f"{rubric.flags} -w",
            "GRADED_LIBRARIES": " ".join(rubric.libraries),
            "TRACED_TOO": "yes" * (build == PLAIN and TRACER in tools_for(kernel, rubric)),
            "PLUG_IN": plug_in.name,
        }
        variables = {f"KERNEL_FILE_{number}": str(sources / name) for number, name in enumerate(files)}
        variables.update({f"KERNEL_INCLUDE_{number}": str(sources / name) for number, name in enumerate(folders)})
        words = [f"{name}={value}" for name, value in settings.items()]
        words += [f"--assume-old={name}" for name in self.built]  # what they were made from is not here
        return ["make", "-s", *words, GOALS[rubric.device, build]], variables
