"""The instructor's own decisions: lateness, extensions, points by hand and overrides. The file is only ever read."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from gemmlab.course.keys import Keys, is_number, read_table
from gemmlab.course.roster import errors_of, read_bytes, sheet_in
from gemmlab.course.rubric import Rubric
from gemmlab.readers.sheet import LineError, column_name, printable
from gemmlab.results import UsageError

TOP_KEYS = ("due", "grace_minutes", "percent_per_day", "most_days", "counts", "by_hand", "students", "sheet")
NUMBER_KEYS = ("extension_days", "days_late", "attempt", "score")
TEXT_KEYS = ("comment", "handed_in_as")


@dataclass
class Decision:
    """About one student or one group."""

    numbers: dict[str, float] = field(default_factory=dict)  # under NUMBER_KEYS
    texts: dict[str, str] = field(default_factory=dict)  # under TEXT_KEYS
    points: dict[str, float] = field(default_factory=dict)  # for what is graded by hand, or in place of a part's

    def over(self, other: Decision) -> Decision:
        return Decision(other.numbers | self.numbers, other.texts | self.texts, other.points | self.points)


@dataclass
class Policy:
    paths: list[Path] = field(default_factory=list)
    due: datetime | None = None
    grace: timedelta = timedelta()
    percent_per_day: float = 0
    most_days: float = math.inf
    counts: str = "last"
    by_hand: dict[str, float] = field(default_factory=dict)  # the most points for each
    decisions: dict[str, Decision] = field(default_factory=dict)
    unread_columns: list[str] = field(default_factory=list)

    @property
    def minds_lateness(self) -> bool:
        return self.percent_per_day > 0 or self.most_days < math.inf

    def share_lost(self, days_late: int) -> float:
        return 1 if days_late > self.most_days else min(1, days_late * self.percent_per_day / 100)


def read_due(top: Keys) -> datetime | None:
    due = top.values.get("due")
    if type(due) is date:
        return datetime.combine(due, time.max)
    if due is None or (isinstance(due, datetime) and not due.tzinfo):
        return due
    raise top.refuse("due", "write it like 2027-01-31 23:59:00, by the learning system's clock, with no quotes or zone")


def amount(keys: Keys, key: str, most: float = 1e6) -> float:
    """Unlike a rubric's numbers, these may be 0."""
    value = keys.values.get(key, 0)
    if not is_number(value) or not 0 <= value <= most:
        raise keys.refuse(key, f"it should be a number from 0 to {most:g}, not {value!r}")
    return float(value)


def read_decision(values: dict[str, Any], where: str, most_points: dict[str, float]) -> Decision:
    keys = Keys(values, where, [*NUMBER_KEYS, *TEXT_KEYS, *most_points])
    decision = Decision(
        {key: amount(keys, key) for key in NUMBER_KEYS if key in values},
        {key: printable(keys.get(key, str)) for key in TEXT_KEYS if key in values},
        {name: amount(keys, name, most) for name, most in most_points.items() if name in values},
    )
    if decision.numbers.get("attempt", 1) not in range(1, 10_000):
        raise keys.refuse("attempt", "attempts are numbered 1, 2, 3")
    return decision


def read_sheet(path: Path, most_points: dict[str, float], policy: Policy) -> None:
    """A line for each student, with the keys as columns."""
    columns = {column_name(key): key for key in (*NUMBER_KEYS, *TEXT_KEYS, *most_points)}
    decisions = policy.decisions
    policy.paths.append(path)
    with errors_of(path):
        sheet = sheet_in(read_bytes(path), [("student",)], "a table with a column named student")
        policy.unread_columns = [name for name in sheet.names if name not in ("", "student", "name", *columns)]
        for line in sheet:
            student = line.text("student")
            if not student or student in decisions:
                raise LineError(line.line, f"{student} has an earlier line" if student else "it names no student")
            filled = {name: key for name, key in columns.items() if line.text(name)}
            values = {key: line.text(name) if key in TEXT_KEYS else line.number(name) for name, key in filled.items()}
            decisions[student] = read_decision(values, f"{path}:{line.line}: ", most_points)


def load(path: Path, rubric: Rubric) -> Policy:
    """Raises UsageError with the key and the cause."""
    if not path.is_file():
        raise UsageError(f"there is no policy file {path}: say with --policy where it is")
    top = Keys(read_table(path), f"{path}: ", TOP_KEYS)
    hand, students = top.table("by_hand"), top.table("students")
    most_points = {part.name: part.points for part in rubric.parts}
    for name in hand.values:
        if column_name(name) in map(column_name, [*most_points, *NUMBER_KEYS, *TEXT_KEYS, "student", "name"]):
            raise hand.refuse(name, "a part or a key already has this name")
    policy = Policy(
        paths=[path],
        due=read_due(top),
        grace=timedelta(minutes=amount(top, "grace_minutes")),
        percent_per_day=amount(top, "percent_per_day", 100),
        most_days=amount(top, "most_days") if "most_days" in top.values else math.inf,
        counts=top.choice("counts", ("last", "best"), "last"),
        by_hand={name: hand.get(name, float) for name in hand.values},
    )
    if policy.due and not policy.minds_lateness:
        raise top.refuse("due", "it needs percent_per_day or most_days, to say what lateness costs")
    most_points |= policy.by_hand
    if "sheet" in top.values:
        read_sheet(path.parent / top.get("sheet", str), most_points, policy)
    for name in students.values:
        own = students.table(name)
        policy.decisions[name] = read_decision(own.values, own.where, most_points).over(
            policy.decisions.get(name, Decision())
        )
    return policy
