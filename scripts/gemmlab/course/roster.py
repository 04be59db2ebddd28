"""Who is in the class, from a learning system's own export or from a plain list."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from gemmlab.course import grades
from gemmlab.course.repairs import is_utf_16
from gemmlab.course.stamps import Stamp
from gemmlab.readers.sheet import Columns, LineError, Record, Sheet, find_sheet
from gemmlab.results import UsageError

MOST_BYTES = 20 << 20
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
CANVAS_GROUPS = ("canvas_user_id", "group_name")
SYSTEMS: dict[Columns, str] = {
    ("student", "id", "section"): "canvas",
    ("lastname", "firstname", "id", "section"): "canvas",
    CANVAS_GROUPS: "canvas",
    ("identifier", "grade"): "moodle",
    ("last_name", "first_name", "username"): "blackboard",
    **{(column,): "" for column in ("student", "name", "full_name", "last_name", "username")},
}
ID_COLUMNS = {"canvas": ("canvas_user_id", "id"), "moodle": ("identifier",), "blackboard": ("username",), "": ("id",)}
HANDLE_COLUMNS = (
    "sis_login_id",
    "sis_user_id",
    "login_id",
    "username",
    "student_id",
    "id_number",
    "email_address",
    "email",
)
WANTED = (
    "Canvas's gradebook or groups export, Moodle's grading worksheet in English, Blackboard's Grade Center download, "
    "or a list with a column named student"
)


def squashed(name: str) -> str:
    """Systems differ in case, accents and punctuation."""
    return "".join(letter for letter in unicodedata.normalize("NFKD", name).casefold() if letter.isalnum()) or name


@dataclass(eq=False)
class Person:
    system: str
    name: str
    id: str
    group: str = ""
    handles: set[str] = field(default_factory=set)  # logins and the like, and the name either way round, squashed
    handed_in: str = ""  # these two are Moodle's words for a time
    extended_until: str = ""

    @cached_property
    def student(self) -> str:
        """What a download would call them."""
        if self.system == "canvas":
            return Stamp(name=re.sub(r"\W", "", self.name.lower()), id=self.id).student
        if self.system == "moodle":
            return Stamp(name=self.name.replace("_", " "), id=self.id).student
        return self.id if self.system == "blackboard" else self.name


@contextmanager
def errors_of(name: object) -> Iterator[None]:
    try:
        yield
    except LineError as error:
        raise UsageError(f"{name}:{error.line}: {error.cause}") from error


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    if path.stat().st_size > MOST_BYTES:
        raise UsageError(f"{path} is over the limit of {MOST_BYTES >> 20} MB")
    return path.read_bytes()


def encoding_of(content: bytes) -> str:
    """Blackboard's ".xls" is UTF-16 text. Excel's plain "CSV" does not say which code page it has."""
    if is_utf_16(content):
        return "utf-16"
    try:
        content.decode()
    except UnicodeDecodeError:
        return "cp1252" if b"\n" in content else "mac_roman"  # "Macintosh CSV" ends its lines with CR alone
    return "utf-8-sig"


def sheet_in(content: bytes, formats: Sequence[Columns], wanted: str) -> Sheet:
    """The first of the formats that fits."""
    csv.field_size_limit(MOST_BYTES)  # a worksheet holds whatever a student pasted into a text box
    if content.startswith(WORKBOOK_SIGNATURES):
        raise LineError(1, 'this is a workbook or a zip, and not text; save it as "CSV UTF-8"')
    try:
        text = content.decode(encoding_of(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise LineError(line, 'this is not UTF-8 text; save it as "CSV UTF-8"') from error
    for columns in formats:
        try:
            return find_sheet(text, [columns])
        except LineError as error:
            if re.match("a quoted|there are two", error.cause):  # it has this header, and is broken
                raise
    raise LineError(1, f"this should be {wanted}")


def first_of(line: Record, columns: Sequence[str]) -> str:
    return next(filter(None, map(line.text, columns)), "")


def id_in(line: Record, system: str) -> str:
    """Empty for Canvas's lines about the assignments."""
    column = next((column for column in ID_COLUMNS[system] if line.text(column)), "")
    if column and system == "canvas":
        return str(line.whole(column))
    if column and system == "moodle":
        if not (number := re.search(r"\d+$", line.text(column))):
            raise line.refuse(column, "like Participant 123")
        return number[0]
    return re.sub(r"^(\d+)\.0+$", r"\1", line.text(column))  # a spreadsheet may have taken it for a number


def person_in(line: Record, system: str) -> Person:
    first, last = first_of(line, ("first_name", "firstname")), first_of(line, ("last_name", "lastname"))
    name = first_of(line, ("student", "full_name", "name")) or ", ".join(filter(None, (last, first)))
    name = name or line.text("username") or "Participant"  # Moodle's word, in blind marking
    last, comma, first = name.partition(",")
    if not comma:
        first, _, last = name.rpartition(" ")
    handles = [last + first, first + last, *(line.text(column) for column in HANDLE_COLUMNS)]
    handles += [handle.partition("@")[0] for handle in handles]
    extension = re.search(r"Extension granted until: (.*?)( - |$)", line.text("status"))
    return Person(
        system,
        name,
        id_in(line, system),
        first_of(line, ("group", "group_name", "team")),
        {squashed(handle) for handle in handles if handle},
        line.text("last_modified_(submission)").strip("-"),
        extension[1] if extension else "",
    )


class Roster:
    """Several files may tell of the same people, as Canvas's gradebook and its groups do."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.people: list[Person] = []
        self.exports: dict[str, Sheet] = {}  # the one of each system that grades can go back into
        read = []
        for name, content in files.items():
            with errors_of(name):
                sheet = sheet_in(content, list(SYSTEMS), WANTED)
                system = SYSTEMS[sheet.format]
                lines = [line for line in sheet if not system or id_in(line, system)]
                if not lines:
                    raise LineError(sheet.header_line, "there are no students under the header")
                read.append((system, [person_in(line, system) for line in lines]))
            if system and sheet.format != CANVAS_GROUPS:
                self.exports[system] = sheet
        for _, people in sorted(read, key=lambda pair: not pair[0]):
            self.join(people)

    def join(self, people: Sequence[Person]) -> None:
        earlier = list(self.people)
        for person in people:
            if person.system:
                same = [other for other in self.people if (other.system, other.id) == (person.system, person.id)]
            else:
                same = people_called(person.id or person.name, earlier) or people_called(person.name, earlier)
            if len(same) == 1:
                same[0].group = person.group or same[0].group
                same[0].handles |= person.handles
            else:
                self.people.append(person)

    def person_called(self, name: str) -> Person | None:
        """By a number, a login, an address or a name, if only one has it."""
        people = people_called(name, self.people)
        return people[0] if len(people) == 1 else None

    def group_called(self, name: str) -> str:
        groups = {person.group for person in self.people if person.group}
        alike = [group for group in groups if squashed(group) == squashed(name)]
        return name if name in groups else alike[0] if len(alike) == 1 else ""

    def knows(self, name: str) -> bool:
        return bool(self.person_called(name) or self.group_called(name))

    def owner_of(self, record: grades.Record) -> Person | None:
        """Where the roster is from the same system, only its number counts: two students may share a name."""
        own_system = [person for person in self.people if record.system and person.system == record.system]
        if own_system:
            # A spreadsheet takes the login 0012345 for a number, and saves it without its zeros.
            lost_zeros = record.id.isdigit() and not any(person.id.startswith("0") for person in own_system)
            number = record.id.lstrip("0") if lost_zeros else record.id.casefold()
            return next((person for person in own_system if person.id.casefold() == number), None)
        names = (record.student, record.id, record.name)
        return next(filter(None, (self.person_called(name) for name in names if name)), None)


def people_called(name: str, people: Sequence[Person]) -> list[Person]:
    handle, folded = squashed(name), name.casefold()
    exact = [person for person in people if folded in (person.id.casefold(), person.student.casefold())]
    return exact or [person for person in people if handle in person.handles]
