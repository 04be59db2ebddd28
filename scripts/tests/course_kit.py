"""What the tests of handouts and grading share. Sizes are tiny, and any speed at all earns the points."""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from gemmlab.course import rubric as rubrics
from gemmlab.course import scoring
from gemmlab.course.builder import BUILT
from gemmlab.course.rubric import ROOT
from gemmlab.course.submissions import Work
from gemmlab.course.workshop import Workshop

BUILD = os.environ.get("BUILD", "build/g++")
FORMAT_1 = ROOT / "scripts/tests/rubrics_1"  # the ready-made rubrics of that format
RIGHT = (ROOT / "scripts/assignments/dgemm.cpp").read_text()


def run(*words, **options):
    options.setdefault("env", {**os.environ, "MAKEFLAGS": ""})
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False, **options)


def script(name, *words):
    return run(sys.executable, ROOT / "scripts" / name, *words)


def tiny(assignment, folder, speed=None, **changes):
    """The ready-made rubric, with its speeds shrunk, as a file."""
    table = {**rubrics.load(assignment).table, **changes}
    quick = {"sizes": [24], "hidden_sizes": [25], "budget": 0.001, "thresholds": [[1e-6, 1]], "cap": 100}
    table["part"] = [{**part, **quick, **(speed or {})} if "baseline" in part else part for part in table["part"]]
    path = Path(folder) / "tiny.json"
    path.write_text(json.dumps(table))
    return path


@contextmanager
def workshop_for(rubric, way=None):
    """With no way, nothing is rehearsed or confined, which is quicker."""
    with tempfile.TemporaryDirectory() as scratch:
        yield Workshop(rubrics.load(str(rubric)), Path(scratch).resolve(), [way] if way else [], [])


def marks_of(workshop, files, kernel="", in_c=False):
    """By name, for the parts whose kernel's name holds this word."""
    parts = [part for part in workshop.rubric.parts if kernel in part.kernel]
    work = Work({name: text.encode() for name, text in files.items()}, set(files) if in_c else set())
    return {mark.name: mark for mark in scoring.mark(workshop, work, parts)}


def with_one_case(workshop):
    """A copy that leaves out the hundreds of checks, for a test that is not about them."""
    quick = workshop.another()
    quick.run = lambda part, tool="": Workshop.run(quick, part, tool, [] if tool else ["--case", "5"])
    return quick


def total(marks):
    return sum(mark.points for mark in marks.values())


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def solution(assignment):
    return {name: path.read_text() for name, path in rubrics.load(assignment).files.items()}


def gradebook(folder):
    with (folder / "gradebook.csv").open(encoding="utf-8") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def lend_harness(tree):
    """Gives another tree this one's compiled harness, which would take it a quarter of a minute."""
    parts = ("units/*/*.cpp", "units/*.o", "ref/*.o", "testcpp/*.o", "gpu/opencl/wrapper/*o")
    folders = (f"testcpp/{name}/**/*" for name in ("confine", "explain", "harness", "plugin"))
    now = time.time_ns()
    for pattern in (*BUILT, "sanitizer_host", *parts, *folders):
        for path in (ROOT / BUILD).glob(pattern):
            if not path.is_file() or path.suffix in (".d", ".sums"):
                continue
            copy = tree / path.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
            os.utime(copy, ns=(now, now))
