"""A student's grade, and the folder that keeps every attempt of a class."""

from __future__ import annotations

import hashlib
import json
import re
import secrets
import textwrap
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from gemmlab.course.submissions import CANNOT, Submission, Work
from gemmlab.results import UsageError

FORMAT = 2
ALIAS_LINE = "On the leaderboard you are"


@dataclass
class Mark:
    name: str
    points: float
    most: float
    feedback: str
    ratio: float | None = None  # to the baseline, where a speed was measured
    gflops: float | None = None
    fingerprint: str = ""  # of the rubric's part, which tells whether the mark still stands


@dataclass
class Grade:
    student: str
    marks: list[Mark]
    notes: list[str]
    adjustment: float = 0  # for lateness or an override, which a note explains
    alias: str = ""  # if the leaderboard uses them

    @property
    def score(self) -> float:
        return round(sum(mark.points for mark in self.marks) + self.adjustment, 2) + 0.0  # never -0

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
        lines += ["", f"{ALIAS_LINE} {self.alias}."] if self.alias else []
        return "\n".join(lines) + "\n"


@dataclass(eq=False)
class Attempt:
    work: str  # a digest
    notes: list[str]
    arrival: int = 0  # it rises with each attempt that the folder gets
    files: dict[str, str] = field(default_factory=dict)  # the digest under which each is kept
    c_files: list[str] = field(default_factory=list)
    listed: list[str] = field(default_factory=list)  # the files that the rubric asked for
    fates: dict[str, str] = field(default_factory=dict)
    order: int = 0  # these three are its stamp's
    time: str = ""
    late: bool = False
    uploads: list[str] = field(default_factory=list)  # its files' names in the download
    gradings: list[list[Mark]] = field(default_factory=list)  # the oldest first

    @property
    def is_gradable(self) -> bool:
        return not any(note.startswith(CANNOT) for note in self.notes)


@dataclass(eq=False)
class Record:
    """All that was handed in under one name."""

    student: str
    alias: str
    system: str = ""
    name: str = ""
    id: str = ""
    attempts: list[Attempt] = field(default_factory=list)


@dataclass
class Settings:
    """What a later run keeps to, unless it is told otherwise."""

    aliases: bool = False
    rosters: dict[str, str] = field(default_factory=dict)  # each file's name, and the digest of its copy
    column: str = ""
    policy: str = ""
    strays: dict[str, str] = field(default_factory=dict)


def in_order(attempts: Iterable[Attempt]) -> list[Attempt]:
    """As they arrived, except where the learning system tells which is the later."""
    arrived = sorted(attempts, key=lambda attempt: attempt.arrival)
    stamped = iter(sorted((attempt for attempt in arrived if attempt.order), key=lambda attempt: attempt.order))
    return [next(stamped) if attempt.order else attempt for attempt in arrived]


def file_name(student: str) -> str:
    return re.sub(r'[/\\:*?"<>|]|^\.', "_", student).encode()[:200].decode(errors="ignore")


def unused_name(student: str, taken: set[str]) -> str:
    """Two students of one name need a file each, even where the disk ignores case."""
    names = (student if n == 1 else f"{student[:40]} ({n})" for n in count(1))
    name = next(name for name in names if file_name(name).casefold() not in taken)
    taken.add(file_name(name).casefold())
    return name


def replace_file(path: Path, content: str | bytes) -> None:
    """An interruption leaves the old file or the new one, never half of either."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(".draft")
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    draft.replace(path)


def from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """It held one grade, without the files or the parts' fingerprints. A name ended in the learning system's number."""
    attempt = {"work": stored["work"], "notes": stored["notes"], "gradings": [stored["marks"]]}
    name, number = re.findall(r"(?s)(.*?)(?:_(\d{4,}))?$", stored["student"])[0]
    return {"student": stored["student"], "alias": stored["alias"], "name": name, "id": number, "attempts": [attempt]}


def read_record(path: Path) -> Record:
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        version = stored.pop("format", 1)
        if version > FORMAT:
            raise UsageError(f"{path} was written by a later version of this program")
        stored = from_format_1(stored) if version == 1 else stored
        attempts = [
            Attempt(**{**attempt, "gradings": [[Mark(**mark) for mark in marks] for marks in attempt["gradings"]]})
            for attempt in stored["attempts"]
        ]
        return Record(**{**stored, "attempts": attempts})
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UsageError(
            f"{path} is damaged ({error}): restore it, or move it away to start that student afresh"
        ) from None


class Archive:
    """A JSON file for each student, and under kept/ the settings and a copy of each graded file."""

    def __init__(self, folder: Path, writable: bool = True) -> None:
        self.folder, self.writable = folder, writable
        self.records = {path.stem.casefold(): read_record(path) for path in sorted(folder.glob("*.json"))}
        self.arrivals = max((a.arrival for record in self.records.values() for a in record.attempts), default=0)
        self.downloads: dict[str, set[Record]] = {}  # those whom each download of this run has held
        self.settings = self.read_settings()

    def read_settings(self) -> Settings:
        path = self.folder / "kept" / "settings.json"
        if not path.exists():  # in format 1, only the feedback shows that aliases were chosen
            feedback = (self.folder.parent / "feedback").glob("*.txt")
            return Settings(aliases=any(ALIAS_LINE.encode() in file.read_bytes() for file in feedback))
        try:
            return Settings(**json.loads(path.read_text(encoding="utf-8")))
        except (ValueError, TypeError) as error:
            raise UsageError(f"{path} is damaged ({error}): remove it, and give the options again") from None

    def write(self, name: str, content: str | bytes) -> None:
        if self.writable:
            replace_file(self.folder / name, content)

    def save_settings(self) -> None:
        self.write("kept/settings.json", json.dumps(asdict(self.settings), indent=1))

    def save(self, record: Record) -> None:
        self.write(f"{file_name(record.student)}.json", json.dumps({"format": FORMAT, **asdict(record)}, indent=1))

    def keep(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        self.write(f"kept/{digest}", content)
        return digest

    def kept(self, digest: str) -> bytes:
        return (self.folder / "kept" / digest).read_bytes()

    def work_of(self, attempt: Attempt) -> Work:
        return Work({name: self.kept(digest) for name, digest in attempt.files.items()}, set(attempt.c_files))

    def knows(self, student: str) -> bool:
        return file_name(student).casefold() in self.records

    def record_for(self, submission: Submission) -> Record:
        """A student who changes their name keeps their number. Two names in one download are two students."""
        stamp, beside = submission.stamp, self.downloads.setdefault(submission.download, set())
        named = self.records.get(file_name(submission.student).casefold())
        same_system = [record for record in self.records.values() if stamp.system and record.system == stamp.system]
        fitting = [record for record in same_system if (record.name, record.id) == (stamp.name, stamp.id)]
        fitting += [named] if named and named not in same_system else []
        fitting += [r for r in same_system if stamp.id and r.id.casefold() == stamp.id.casefold() and r not in beside]
        if not fitting:
            fitting = [Record(unused_name(submission.student, set(self.records)), f"kernel-{secrets.token_hex(4)}")]
            self.records[file_name(fitting[0].student).casefold()] = fitting[0]
        record = fitting[0]
        beside.add(record)
        if stamp.system:
            record.system, record.name, record.id = stamp.system, stamp.name, stamp.id
        return record

    def add(self, submission: Submission, work: Work, listed: Iterable[str], as_last: bool) -> Attempt:
        """Work that has been seen before keeps its marks, and its place unless it is to count `as_last`."""
        record, stamp = self.record_for(submission), submission.stamp
        digest = hashlib.sha256(repr([work.files, sorted(work.c_files), work.notes]).encode()).hexdigest()
        attempt = next((attempt for attempt in record.attempts if attempt.work == digest), Attempt(digest, work.notes))
        if attempt not in record.attempts or (as_last and in_order(record.attempts)[-1] is not attempt):
            self.arrivals += 1
            attempt.arrival, attempt.order = self.arrivals, 0
            record.attempts += [attempt] * (attempt not in record.attempts)
        attempt.files = {name: self.keep(content) for name, content in work.files.items()}
        attempt.c_files, attempt.listed = sorted(work.c_files), list(listed)
        attempt.fates.update(work.fates)
        # The same work, handed in again, is no later than it was at first.
        attempt.time = min(filter(None, (attempt.time, stamp.time)), default="")
        if stamp.system:
            attempt.late = stamp.late and (attempt.late or attempt.order in (0, stamp.order))
        if stamp.system and stamp.order >= attempt.order:
            attempt.order, attempt.uploads = stamp.order, [node.path.rsplit("/")[-1] for node in submission.nodes]
        self.save(record)
        return attempt
