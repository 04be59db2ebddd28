"""Runs scripts/grade in this process, compiling nothing: a file that says 70 earns 70% of each part."""

import csv
import io
from contextlib import redirect_stdout
from types import SimpleNamespace
from unittest import mock

from course_kit import gradebook, tiny
from messy_class import put

from gemmlab.course import grade
from gemmlab.course.grades import Mark
from gemmlab.course.turns import Turns

PARTS = [
    {"name": "right", "kernel": "step3/dgemm.cpp", "check": "gemm", "points": 20},
    {"name": "speed", "kernel": "step3/dgemm.cpp", "check": "speed", "points": 80, "baseline": "peak", "sizes": [1]},
]


class Course:
    def __init__(self, folder):
        self.folder, self.out, self.downloads = folder, folder / "out", 0
        self.marked = []  # in the last run: each file's text, and the names of the parts
        self.set_rubric()

    def set_rubric(self, **changes):
        self.rubric = tiny("contest", self.folder, **{"title": "HW 3", "part": PARTS, **changes})

    def file(self, name, content):
        return put(self.folder, {name: content}) / name

    def download(self, tree):
        self.downloads += 1
        return self.file(f"submissions ({self.downloads}).zip", tree)

    def mark(self, workshop, work, parts):
        text = work.files["step3/dgemm.cpp"].decode()
        self.marked.append((text, [part.name for part in parts]))
        if text == "interrupt":
            raise KeyboardInterrupt
        share = float(text.split()[0]) / 100
        return [Mark(p.name, round(share * p.points, 2), p.points, text, share if p.speed else None) for p in parts]

    def grade(self, *words):
        """Returns what it printed."""
        workshop = mock.Mock(turns=Turns(), most_at_once=1, sandbox=SimpleNamespace(way="none"))
        self.marked, printed = [], io.StringIO()
        marker = mock.patch("gemmlab.course.scoring.mark", self.mark)
        no_harness = mock.patch("gemmlab.course.classroom.Workshop", return_value=workshop)
        with marker, no_harness, mock.patch("signal.signal"), redirect_stdout(printed):
            grade.main([str(word) for word in (self.rubric, *words, "-o", self.out)])
        return printed.getvalue()

    def column(self, name="score"):
        return {student: row[name] for student, row in gradebook(self.out).items()}

    def text(self, name):
        return (self.out / name).read_text(encoding="utf-8")

    def lines(self, name):
        return list(csv.reader(io.StringIO(self.text(name))))
