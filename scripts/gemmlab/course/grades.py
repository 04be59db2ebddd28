"""A student's grade, and the folder that keeps a class's."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from gemmlab.course.submissions import file_name


@dataclass
class Mark:
    name: str
    points: float
    most: float
    feedback: str
    ratio: float | None = None  # to the baseline, where a speed was measured
    gflops: float | None = None


@dataclass
class Grade:
    student: str
    alias: str
    rubric: str  # digests, which tell whether it still stands
    work: str
    marks: list[Mark]
    notes: list[str]

    @property
    def score(self) -> float:
        return round(sum(mark.points for mark in self.marks), 2)

    @property
    def max_score(self) -> float:
        return sum(mark.most for mark in self.marks)

    def feedback(self, title: str) -> str:
        lines = [title, f"{self.student}: {self.score:g} of {self.max_score:g} points", *self.notes, ""]
        said: dict[str, str] = {}
        for mark in self.marks:
            lines.append(f"{mark.points:5g} of {mark.most:<4g} {mark.name}")
            first = said.setdefault(mark.feedback, mark.name)
            if mark.feedback:
                lines.append(textwrap.indent(mark.feedback if first == mark.name else f"See {first}, above.", " " * 8))
        return "\n".join(lines) + "\n"


def replace_file(path: Path, text: str) -> None:
    """An interruption leaves the old file or the new one, never half of either."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(".draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


class Archive:
    """A JSON file for each student. Only grades under this very rubric are seen."""

    def __init__(self, folder: Path, rubric: str) -> None:
        self.folder, self.rubric = folder, rubric

    def path_of(self, student: str) -> Path:
        return self.folder / f"{file_name(student)}.json"

    def read(self, path: Path) -> Grade | None:
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
            grade = Grade(**{**stored, "marks": [Mark(**mark) for mark in stored["marks"]]})
        except (FileNotFoundError, ValueError, TypeError, KeyError):
            return None
        return grade if grade.rubric == self.rubric else None

    def save(self, grade: Grade) -> None:
        replace_file(self.path_of(grade.student), json.dumps(asdict(grade), indent=1))

    def paths(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"), key=lambda path: path.stem.casefold())

    def __iter__(self) -> Iterator[Grade]:
        return filter(None, map(self.read, self.paths()))
