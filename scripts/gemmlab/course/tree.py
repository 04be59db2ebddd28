"""Which of the project's files leave it. Only what is listed here, or in a rubric, ever does."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from gemmlab.course.rubric import ROOT

HARNESS = (
    "Makefile",
    "lib/include/gemmlab/*.h",
    "ref/*",
    "scripts/course.mk",
    "testcpp/harness.mk",
    "testcpp/test_gemm.cpp",
    *(f"testcpp/{folder}/**/*" for folder in ("app", "harness", "tutor", "explain", "plugin", "confine")),
)
FOR_DEVICE = {
    "cpu": (),
    "cuda": ("gpu/cuda/cuda.mk", "gpu/cuda/wrapper/*"),
    "opencl": ("gpu/opencl/opencl.mk", "gpu/opencl/kernel.h", "gpu/opencl/wrapper/*"),
}
GRADER = ("scripts/grade", *(f"scripts/gemmlab/{folder}*.py" for folder in ("", "charts/", "course/", "readers/")))
FOR_STUDENTS = (
    ".clang-format",
    ".gitignore",
    "scripts/charts.mk",
    "scripts/plot",
    *(f"docs/{page}.md" for page in ("test_gemm", "tutor", "explain", "checking", "measuring", "charts")),
)


def harness_for(device: str) -> list[str]:
    return [*HARNESS, *FOR_DEVICE[device]]


def copy_files(patterns: Iterable[str], folder: Path) -> None:
    """With their times, so that what `make` has built from them stays up to date."""
    for path in (path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file()):
        copy = folder / path.relative_to(ROOT)
        write_files({copy.name: path.read_bytes()}, copy.parent)
        original = path.stat()
        copy.chmod(0o755 if original.st_mode & 0o100 else 0o644)
        os.utime(copy, ns=(original.st_atime_ns, original.st_mtime_ns))


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
