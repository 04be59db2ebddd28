"""Autograders for Gradescope and Autolab, and the reports that those read."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from pathlib import Path

from gemmlab.course import tree
from gemmlab.course.builder import harness_goals
from gemmlab.course.grades import Grade
from gemmlab.course.rubric import Rubric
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
MAKELEVEL=1 make -s -C gemmlab grader-programs {goals}
"""
OPENCL_PACKAGES = " ocl-icd-opencl-dev pocl-opencl-icd oclgrind"

RUN_AUTOGRADER = """#!/bin/sh
# Gradescope copies this file to /autograder, and runs it there.
cd "$(dirname "$0")"
chmod go-rwx source submission results
export MAKELEVEL=1
# The image may have been built on another processor. The harness runs on any, so it is not built again.
make -s -C source/gemmlab --touch grader-programs {portable_goals}
python3 source/gemmlab/scripts/grade source/gemmlab/assignment.json submission --student You \\
  -o results/grading --report gradescope > results/results.json ||
  echo '{{"score": 0, "output": "The grader could not run. This is not your fault: tell your instructor."}}' \\
    > results/results.json
"""

AUTOLAB_MAKEFILE = """# Set the assessment's handin file name to handin.zip.
all:
\t@tar xf autograde.tar
\t@python3 gemmlab/scripts/grade gemmlab/assignment.json handin.zip --student You -o grading --report autolab
"""


def export(rubric: Rubric, platform: str, folder: Path) -> list[Path]:
    """What is written holds the answers and the hidden sizes."""
    if platform == "gradescope" and rubric.device == "cuda" and not rubric.simulated:
        raise UsageError(
            "Gradescope's graders have no NVIDIA card, and only a rubric with counts and no speed needs none"
        )
    own = {name: rubric.source(name) for name in rubric.given} | rubric.shelf.with_includes(rubric.baselines)
    own |= {rubric.table.get("sources", {}).get(name, name): path for name, path in rubric.files.items()}
    tree.require_room(rubric, own)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        top, table = Path(name), json.dumps({**rubric.table, "given": rubric.given}, indent=1).encode()
        tree.copy_files([*tree.harness_for(rubric.device), *tree.GRADER], top / "gemmlab")
        files = {name: path.read_bytes() for name, path in own.items()}
        tree.write_files({**files, "assignment.json": table}, top / "gemmlab")
        if platform == "autolab":
            (folder / "autograde-Makefile").write_text(AUTOLAB_MAKEFILE)
            shutil.make_archive(str(folder / "autograde"), "tar", top, "gemmlab")
            return [folder / "autograde.tar", folder / "autograde-Makefile"]
        opencl, goals = rubric.device == "opencl" and not rubric.simulated, harness_goals(rubric)
        setup = SETUP.format(
            goals=" ".join(goals),
            packages=OPENCL_PACKAGES * opencl,
            also_missing=" || ! command -v oclgrind" * opencl,
        )
        run = RUN_AUTOGRADER.format(portable_goals=" ".join(goal for goal in goals if goal != "grader-cpu"))
        for script, text in (("setup.sh", setup), ("run_autograder", run)):
            (top / script).write_text(text)
            (top / script).chmod(0o755)
        shutil.make_archive(str(folder / "autograder"), "zip", top)
        return [folder / "autograder.zip"]


def report(grade: Grade, rubric: Rubric, platform: str) -> str:
    ranked = ranked_mark(grade, rubric)
    ratio, gflops = (round(ranked.ratio or 0, 3), round(ranked.gflops or 0, 1)) if ranked else (0, 0)
    if platform == "autolab":
        results = {"scores": {mark.name: mark.points for mark in grade.marks}, "scoreboard": [ratio, gflops]}
        # Autolab puts quotes round any word that a colon follows, even within a string, before it reads the line.
        return grade.feedback(rubric.title) + re.sub(r"(?<=[a-zA-Z0-9]):", r"\\u003a", json.dumps(results))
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
    summary = {
        "score": grade.score,
        "output": "\n".join(grade.notes),
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }
    if any(part.speed for part in rubric.parts):
        summary["leaderboard"] = [
            {"name": "Ratio to the baseline", "value": ratio},
            {"name": "GFLOP/s", "value": gflops},
        ]
    return json.dumps(summary, indent=1)
