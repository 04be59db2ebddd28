"""Autograders for Gradescope and Autolab, and the reports that those read."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from gemmlab.course import tree
from gemmlab.course.grades import Grade
from gemmlab.course.rubric import ROOT, Rubric
from gemmlab.course.standings import ranked_mark
from gemmlab.results import UsageError

PLATFORMS = ("gradescope", "autolab")

# With MAKELEVEL set, the Makefile runs one compiler at a time, which is all that the memory holds.
SETUP = """#!/bin/sh
set -e
cd "$(dirname "$0")"
if ! (command -v g++ && command -v make && command -v python3){also_missing}; then
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends g++ make python3{packages}
fi
MAKELEVEL=1 make -s -C gemmlab grader-programs grader-{device}
"""
OPENCL_PACKAGES = " ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd oclgrind"

RUN_AUTOGRADER = """#!/bin/sh
# Gradescope copies this file to /autograder, and runs it there.
cd "$(dirname "$0")"
chmod go-rwx source submission results
export MAKELEVEL=1
# The image may have been built on another processor. The harness runs on any, so it is not built again.
make -s -C source/gemmlab --touch grader-programs
python3 source/gemmlab/scripts/grade source/gemmlab/assignment.json submission --student You \\
  -o results/grading --report gradescope > results/results.json ||
  echo '{"score": 0, "output": "The grader could not run. This is not your fault: tell your instructor."}' \\
    > results/results.json
"""

AUTOLAB_MAKEFILE = """# Set the assessment's handin file name to handin.zip.
all:
\t@tar xf autograde.tar
\t@python3 gemmlab/scripts/grade gemmlab/assignment.json handin.zip --student You -o grading --report autolab
"""


def with_includes(names: Iterable[str]) -> set[str]:
    """These files, and those of the project that they include."""
    found, waiting = set(), [ROOT / name for name in names]
    while waiting:
        path = waiting.pop().resolve()
        if path not in found and path.is_file() and ROOT in path.parents:
            found.add(path)
            for name in re.findall(r'(?m)^#include "(.*)"', path.read_text("utf-8", "replace")):
                waiting += [path.parent / name, ROOT / name]
    return {path.relative_to(ROOT).as_posix() for path in found}


def export(rubric: Rubric, platform: str, folder: Path) -> list[Path]:
    """What is written holds the answers and the hidden sizes."""
    if platform == "gradescope" and rubric.device == "cuda":
        raise UsageError("Gradescope's graders have no NVIDIA card: grade this assignment on a machine that has")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        top, worked = Path(name), [path.relative_to(ROOT).as_posix() for path in rubric.files.values()]
        own = [*worked, *rubric.given, *with_includes(rubric.baselines)]
        tree.copy_files([*tree.harness_for(rubric.device), *tree.GRADER, *own], top / "gemmlab")
        tree.write_files({"gemmlab/assignment.json": json.dumps(rubric.table, indent=1).encode()}, top)
        if platform == "autolab":
            (folder / "autograde-Makefile").write_text(AUTOLAB_MAKEFILE)
            shutil.make_archive(str(folder / "autograde"), "tar", top, "gemmlab")
            return [folder / "autograde.tar", folder / "autograde-Makefile"]
        opencl = rubric.device == "opencl"
        setup = SETUP.format(
            device=rubric.device, packages=OPENCL_PACKAGES * opencl, also_missing=" || ! command -v oclgrind" * opencl
        )
        for script, text in (("setup.sh", setup), ("run_autograder", RUN_AUTOGRADER)):
            (top / script).write_text(text)
            (top / script).chmod(0o755)
        shutil.make_archive(str(folder / "autograder"), "zip", top)
        return [folder / "autograder.zip"]


def report(grade: Grade, rubric: Rubric, platform: str) -> str:
    ranked = ranked_mark(grade, rubric)
    ratio, gflops = (round(ranked.ratio or 0, 3), round(ranked.gflops or 0, 1)) if ranked else (0, 0)
    if platform == "autolab":
        scores = {mark.name: mark.points for mark in grade.marks}
        return grade.feedback(rubric.title) + json.dumps({"scores": scores, "scoreboard": [ratio, gflops]})
    tests = [
        {
            "name": mark.name,
            "number": str(number),
            "score": mark.points,
            "max_score": mark.most,
            "status": "passed" if mark.points == mark.most else "failed",
            "output": mark.feedback,
            "output_format": "text",
            "visibility": "visible",
        }
        for number, mark in enumerate(grade.marks, 1)
    ]
    results = {
        "score": grade.score,
        "output": "\n".join(grade.notes),
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
        "leaderboard": [{"name": "Ratio to the baseline", "value": ratio}, {"name": "GFLOP/s", "value": gflops}],
    }
    return json.dumps(results, indent=1)
