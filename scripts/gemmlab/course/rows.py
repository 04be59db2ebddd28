"""One row for each student: which attempts are theirs, and which of those may count."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gemmlab.course.grades import Attempt, Record, in_order, unused_name
from gemmlab.course.policy import Decision, Policy
from gemmlab.course.roster import Person, Roster, people_called, squashed
from gemmlab.results import UsageError

CANVAS_TEST_STUDENT = "Student, Test"


@dataclass(eq=False)
class Row:
    student: str
    person: Person | None
    records: list[Record]
    decision: Decision = field(default_factory=Decision)
    remarks: list[str] = field(default_factory=list)  # for the instructor, and not the student
    in_doubt: bool = False  # whether work that has another name may be theirs

    @property
    def group(self) -> str:
        return self.person.group if self.person else ""

    @property
    def attempts(self) -> list[Attempt]:
        return in_order(attempt for record in self.records for attempt in record.attempts)

    @property
    def may_be_a_groups(self) -> bool:
        return any(may_be_a_groups(record, self.person) for record in self.records if self.person)

    def record_of(self, attempt: Attempt) -> Record:
        return next(record for record in self.records if attempt in record.attempts)

    def candidates(self, policy: Policy) -> list[Attempt]:
        """The attempts that may count. One that cannot be graded never displaces one that can."""
        attempts = self.attempts
        if number := int(self.decision.numbers.get("attempt", 0)):
            if number > len(attempts):
                raise UsageError(f"{policy.paths[0]}: {self.student} has no attempt {number}, but {len(attempts)}")
            return [attempts[number - 1]]
        gradable = [attempt for attempt in attempts if attempt.is_gradable] or attempts[-1:]
        return gradable if policy.counts == "best" else gradable[-1:]


def may_be_a_groups(record: Record, person: Person) -> bool:
    """Canvas files a group's work under the group's name and one member's number."""
    if record.system != "canvas" or person.system != "canvas" or person.group:
        return False
    # Excel writes a question mark for each letter that its code page lacks.
    saved = re.sub(r"[^\w?]", "", person.name.lower()).replace("?", ".")
    return squashed(record.name) not in person.handles and not re.fullmatch(saved, record.name)


def rows_of_roster(records: Sequence[Record], roster: Roster, policy: Policy) -> list[Row]:
    """A member of a group gets what was handed in under its name, or failing that and their own, a partner's."""
    told = {d.texts["handed_in_as"]: name for name, d in policy.decisions.items() if "handed_in_as" in d.texts}
    rows = {person: Row(person.student, person, []) for person in roster.people}
    of_groups: dict[str, list[Record]] = {}
    strangers, doubt = [], False
    numbered = {person.system for person in roster.people} & {"canvas", "moodle"}
    for record in records:
        name = told.get(record.student)
        if group := roster.group_called(name or record.name or record.student):
            of_groups.setdefault(group, []).append(record)
        elif person := roster.person_called(name) if name else roster.owner_of(record):
            rows[person].records.append(record)
            rows[person].student = record.student
            doubt |= may_be_a_groups(record, person)
        else:
            strangers.append(Row(record.student, None, [record], remarks=["Not on the roster."] * bool(rows)))
            doubt |= not (record.id and record.system in numbered)  # or else it is someone who has left
    own = {person: list(row.records) for person, row in rows.items()}
    for person, row in rows.items():
        if person.group:
            partners = [record for other in own if other.group == person.group for record in own[other]]
            row.records = own[person] + of_groups.get(person.group, []) or partners
        row.in_doubt = not row.records and doubt
    anonymous = any(row.records[0].system == "canvas" and not row.records[0].id for row in strangers)
    listed = [row for row in rows.values() if row.person and row.person.name != CANVAS_TEST_STUDENT and not anonymous]
    return [row for row in rows.values() if row.records or row in listed] + strangers


def rows_called(name: str, rows: Sequence[Row], roster: Roster) -> list[Row]:
    """The one row of a student, who may go by the row's name, a number, a login or a name."""
    person, folded = roster.person_called(name), name.casefold()
    tests: Sequence[Callable[[Row], object]] = (
        lambda row: row.student.casefold() == folded,
        lambda row: person and row.person is person,
        lambda row: any(record.id.casefold() == folded for record in row.records if not row.group),
        lambda row: any(squashed(record.name) == squashed(name) for record in row.records if not row.group),
    )
    return next(filter(None, ([row for row in rows if test(row)] for test in tests)), [])


def class_rows(records: Sequence[Record], roster: Roster, policy: Policy) -> tuple[list[Row], list[str]]:
    """Also returns the names in the policy that are nobody's, or several students'."""
    rows = sorted(rows_of_roster(records, roster, policy), key=lambda row: row.student.casefold())
    taken: set[str] = set()
    for row in rows:
        row.student = unused_name(row.student, taken)
    unknown = []
    for name, decision in policy.decisions.items():
        if group := roster.group_called(name):
            for row in (row for row in rows if row.group == group):
                row.decision = row.decision.over(decision)
        elif len(own := rows_called(name, rows, roster)) == 1:
            own[0].decision = decision.over(own[0].decision)
        else:
            several = own or [row for row in rows if row.person in people_called(name, roster.people)]
            unknown.append(f"{name} (it may be {' or '.join(row.student for row in several)})" if several else name)
    return rows, unknown
