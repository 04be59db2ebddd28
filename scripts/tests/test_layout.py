"""No include runs back up the floors that DESIGN.md draws."""

import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

LIBRARY = ["lib/include", "lib/common"]
CPU = [*LIBRARY, *(f"lib/cpu/{part}" for part in ("base", "threads", "kernels", "gemm", "level3", "strassen", "blas"))]
PLUG_IN = ["lib/include", "testcpp/plugin"]
HARNESS = [
    *PLUG_IN,
    "ref",
    *(f"testcpp/harness/{part}" for part in ("problem", "process", "kernels")),
    "testcpp/harness",
]
APP = [*HARNESS, "testcpp/trace", "testcpp/tutor", "testcpp/explain", "testcpp/app"]

# Each list runs from the bottom up. A folder may include those before it, in the first list that has it.
FLOORS = [
    PLUG_IN,
    [*CPU, "lib/cpu"],
    [*LIBRARY, "lib/cuda"],
    [*LIBRARY, "lib/opencl"],
    ["lib/include", "lib/examples"],
    ["lib/include", "step1", "step2"],
    [*CPU, *PLUG_IN, "step1", "step2", "step3"],
    [*LIBRARY, *PLUG_IN, "lib/cuda", "gpu/cuda"],
    [*LIBRARY, *PLUG_IN, "lib/opencl", "gpu/opencl"],
    [*PLUG_IN, "gpu/cuda", "gpu/opencl", "ref"],
    [*APP, "testcpp"],
    *([*APP, f"testcpp/{program}"] for program in ("tuner", "bench", "confine")),
]
FOLDERS = {folder for floors in FLOORS for folder in floors}
OWN_TESTS = tuple(f"testcpp/{folder}/" for folder in ("tests", "wrong", "right", "slow", "cheats"))


def folder_of(name):
    return max((folder for folder in FOLDERS if name.startswith(f"{folder}/")), key=len)


def may_include(name, included):
    if name.startswith(OWN_TESTS) or included.startswith(OWN_TESTS):
        return name.startswith(OWN_TESTS)
    own = folder_of(name)
    floors = next(floors for floors in FLOORS if own in floors)
    return folder_of(included) in floors[: floors.index(own) + 1]


def includes():
    for top in {folder.split("/")[0] for folder in FOLDERS}:
        for path in (ROOT / top).rglob("*"):
            if path.suffix not in {".c", ".cpp", ".h", ".cu", ".cuh", ".cl"}:
                continue
            for name in re.findall(r'(?m)^#include ["<](.+?)[">]', path.read_text()):
                found = [base / name for base in (path.parent, ROOT, ROOT / "lib/include") if (base / name).is_file()]
                if found:
                    yield str(path.relative_to(ROOT)), os.path.relpath(found[0], ROOT)


def test_no_include_runs_back_up():
    arrows = list(includes())
    assert len(arrows) > 500
    assert [arrow for arrow in arrows if not may_include(*arrow)] == []


@pytest.mark.parametrize(
    ("name", "included"),
    [
        ("testcpp/harness/trial.cpp", "testcpp/tutor/tutor.h"),
        ("testcpp/harness/process/worker.cpp", "testcpp/harness/trial.h"),
        ("testcpp/trace/hooks.cpp", "testcpp/explain/explain.h"),
        ("testcpp/app/table.cpp", "testcpp/tests/unit/scratch.h"),
        ("testcpp/tutor/probe.cpp", "lib/cpu/gemm/plan.h"),
        ("lib/cpu/gemm/plan.cpp", "step2/pack.h"),
        ("ref/blas.cpp", "testcpp/harness/trial.h"),
    ],
)
def test_an_include_that_does_is_caught(name, included):
    assert not may_include(name, included)
