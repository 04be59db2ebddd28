"""Which of the project's files leave it. Only what is listed here, or in a rubric, ever does."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from gemmlab.course.rubric import ROOT, Rubric
from gemmlab.results import UsageError

# A pattern that fits no file is passed over.
HARNESS = (
    *("Makefile", "testcpp/*.mk", "scripts/course.mk", "scripts/missing"),
    *("lib/include/gemmlab/*.h", "ref/*", "testcpp/test_gemm.cpp"),
    *(f"testcpp/{folder}/**/*" for folder in ("app", "harness", "tutor", "explain", "trace", "plugin", "confine")),
)
FOR_DEVICE = {
    "cpu": (),
    "cuda": ("gpu/cuda/*.mk", "gpu/cuda/wrapper/*"),
    "opencl": (
        *("gpu/opencl/*.mk", "gpu/opencl/kernel.h", "lib/common/opencl_api.h"),
        "gpu/opencl/wrapper/*",
    ),
}
GRADER = ("scripts/grade", *(f"scripts/gemmlab/{folder}*.py" for folder in ("", "charts/", "course/", "readers/")))
FOR_STUDENTS = (
    *(".clang-format", ".clangd", "compile_flags.txt", ".devcontainer/*", ".vscode/*", ".gitattributes", ".gitignore"),
    *("scripts/charts.mk", "scripts/plot"),
)
WRITTEN = ("README.md", "assignment.mk", "assignment.json", "test_gemm")
MANUAL = ("test_gemm", "tutor", "explain", "checking", "measuring", "charts", "machines", "glossary")


def manual_for(device: str) -> list[str]:
    return [f"docs/{page}.md" for page in (*MANUAL, *["simulator"] * (device != "cpu"))]


def harness_for(device: str) -> list[str]:
    return [*HARNESS, *FOR_DEVICE[device]]


def names_of(patterns: Iterable[str]) -> list[str]:
    paths = (path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file())
    return [path.relative_to(ROOT).as_posix() for path in paths]


def require_room(rubric: Rubric, own: Mapping[str, Path]) -> None:
    """An instructor's file may not take the place of one of ours, even where letter case does not matter."""
    ours = [*names_of([*harness_for(rubric.device), *GRADER, *FOR_STUDENTS]), *WRITTEN, "GNUmakefile"]
    taken = {name.lower() for name in ours}
    for name, path in own.items():
        if (name.lower() in taken and path != ROOT / name) or name.startswith("build/"):
            raise UsageError(f"{rubric.path}: GemmLab needs the name {name} for itself, so rename that file")


def copy_files(patterns: Iterable[str], folder: Path) -> None:
    """With their times, so that what `make` has built from them stays up to date."""
    for name in names_of(patterns):
        path, copy = ROOT / name, folder / name
        write_files({copy.name: path.read_bytes()}, copy.parent)
        original = path.stat()
        copy.chmod(0o755 if original.st_mode & 0o100 else 0o644)
        os.utime(copy, ns=(original.st_atime_ns, original.st_mtime_ns))


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
