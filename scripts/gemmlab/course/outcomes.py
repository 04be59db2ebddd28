"""What a student's row comes to, under the rubric and the instructor's policy."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from gemmlab.course.fingerprints import fingerprint
from gemmlab.course.grades import Attempt, Grade, Mark
from gemmlab.course.policy import Policy
from gemmlab.course.rows import Row
from gemmlab.course.rubric import Part, Rubric
from gemmlab.results import UsageError

DAY = timedelta(days=1)


@dataclass
class Outcome:
    row: Row
    attempt: Attempt | None
    grade: Grade | None  # none until it has been graded
    days_late: int = 0
    remarks: list[str] = field(default_factory=list)  # for the instructor, and not the student
    is_final: bool = True  # only then does it go back to the learning system

    def hold(self, why: str) -> None:
        self.remarks.append(why)
        self.is_final = False

    @property
    def notes(self) -> list[str]:
        return [*(self.grade.notes if self.grade else []), *self.row.remarks, *self.remarks]

    @property
    def alias(self) -> str:
        return self.row.record_of(self.attempt).alias if self.attempt else ""


def moodle_time(text: str) -> datetime:
    """Such as "Monday, 4 January 2027, 4:09 PM", in the order that the instructor's kind of English has."""
    try:
        from dateutil import parser
    except ImportError:
        raise UsageError("Moodle's times need the Python package python-dateutil: run `make setup`") from None
    try:
        time: datetime = parser.parse(text, ignoretz=True)
        if time == parser.parse(text, ignoretz=True, dayfirst=True) or text[:4].isdigit():
            return time
    except (ValueError, OverflowError):
        pass
    raise UsageError(f"the roster has the time '{text}', which is unclear: give the worksheet as Moodle wrote it")


def note_time_of_last_attempt(row: Row) -> bool:
    """Moodle's worksheet has the time that its download lacks. Returns whether the attempt has gained one."""
    if not (row.person and row.person.handed_in and row.attempts) or row.attempts[-1].time:
        return False
    time = moodle_time(row.person.handed_in).isoformat()
    if any(time <= attempt.time for attempt in row.attempts):  # the worksheet is older than the attempt
        return False
    row.attempts[-1].time = time
    return True


class Judge:
    def __init__(self, rubric: Rubric, policy: Policy, aliases: bool) -> None:
        self.rubric, self.policy, self.aliases = rubric, policy, aliases
        self.fingerprints = {part.name: fingerprint(rubric, part) for part in rubric.parts}

    def standing_mark(self, attempt: Attempt, part: Part) -> Mark | None:
        """The latest mark that nothing in the rubric has touched since."""
        marks = (mark for marks in attempt.gradings[::-1] for mark in sorted(marks, key=lambda m: m.name != part.name))
        mark = next((mark for mark in marks if mark.fingerprint == self.fingerprints[part.name]), None)
        return replace(mark, name=part.name) if mark else None

    def can_grade(self, attempt: Attempt) -> bool:
        """Only those files were kept that the rubric then listed."""
        return attempt.is_gradable and set(self.rubric.files) <= set(attempt.listed)

    def parts_due(self, attempt: Attempt) -> list[Part]:
        return [part for part in self.rubric.parts if not self.standing_mark(attempt, part)]

    def marks_of(self, attempt: Attempt | None) -> list[Mark] | None:
        """Until it is graded under this rubric, it keeps the marks that it had."""
        if not attempt or not attempt.is_gradable:
            return [Mark(part.name, 0, part.points, "") for part in self.rubric.parts]
        if self.parts_due(attempt):
            return attempt.gradings[-1] if attempt.gradings else None
        return [mark for part in self.rubric.parts if (mark := self.standing_mark(attempt, part))]

    def days_late(self, outcome: Outcome, attempt: Attempt) -> int:
        """Each day that has begun counts."""
        row, due = outcome.row, self.policy.due
        if "days_late" in row.decision.numbers:
            days = row.decision.numbers["days_late"]
        elif attempt.time and due:
            due = max(due, moodle_time(row.person.extended_until)) if row.person and row.person.extended_until else due
            days = (datetime.fromisoformat(attempt.time) - due - self.policy.grace) / DAY
        elif row.record_of(attempt).system in ("moodle", "blackboard"):
            days = 0
            lacking = "a fresh grading worksheet as --roster" if due else "`due` in the policy"
            outcome.hold(f"Whether it is late cannot be told without {lacking}.")
        else:
            days = attempt.late
            extension = ", less the extension" * ("extension_days" in row.decision.numbers)
            outcome.remarks += [f"Canvas does not say how late it is, so it counts as one day{extension}."] * days
        return max(0, math.ceil(days - row.decision.numbers.get("extension_days", 0)))

    def apply_policy(self, outcome: Outcome, grade: Grade) -> None:
        decision, attempt = outcome.row.decision, outcome.attempt
        for number, mark in enumerate(grade.marks):
            if mark.name in decision.points:
                feedback = f"Your instructor set these points.\n{mark.feedback}".strip()
                grade.marks[number] = replace(mark, points=decision.points[mark.name], feedback=feedback)
        for name, most in self.policy.by_hand.items():
            grade.marks.append(Mark(name, decision.points.get(name, 0), most, ""))
            if attempt and name not in decision.points:
                outcome.hold(f"No points have been given for {name}.")
        if attempt and self.policy.minds_lateness:
            outcome.days_late = days = self.days_late(outcome, attempt)
            if share := self.policy.share_lost(days):
                grade.adjustment = -round(share * grade.score, 2)
                late = f"{days} day{'s' * (days > 1)} late"
                grade.notes.append(f"It is {late}, which costs {share * 100:g}%: {-grade.adjustment:g} points.")
        if "score" in decision.numbers:
            grade.adjustment = decision.numbers["score"] - sum(mark.points for mark in grade.marks)
            grade.notes.append("Your instructor set the score.")
            outcome.remarks, outcome.is_final = [], True
        grade.notes += [decision.texts["comment"]] if "comment" in decision.texts else []

    def outcome_of_attempt(self, row: Row, attempt: Attempt | None) -> Outcome:
        outcome = Outcome(row, attempt, None)
        if (marks := self.marks_of(attempt)) is None:
            outcome.hold("Not graded yet.")
            return outcome
        outcome.grade = grade = Grade(row.student, list(marks), list(attempt.notes) if attempt else [])
        if not attempt:
            grade.notes.append("Nothing was handed in.")
            if row.in_doubt:
                outcome.hold("Some work has a name that the roster lacks, and may be theirs.")
        else:
            attempts, record = row.attempts, row.record_of(attempt)
            grade.alias = record.alias if self.aliases else ""
            if row.group and record.student != row.student:
                grade.notes.append(f"This is the work of {row.group}.")
            if attempt is not attempts[-1]:
                grade.notes.append(f"Of {len(attempts)} attempts, number {attempts.index(attempt) + 1} counts.")
                grade.notes += [f"The last: {note}" for note in attempts[-1].notes if not attempts[-1].is_gradable]
            if attempt.is_gradable and self.parts_due(attempt):
                again = "" if self.can_grade(attempt) else " Give the submission again to regrade it."
                outcome.remarks.append(f"Graded under an earlier rubric or version.{again}")
        self.apply_policy(outcome, grade)
        return outcome

    def outcome(self, row: Row) -> Outcome:
        """While a later attempt waits for its turn, the last grade stands."""
        outcomes = [self.outcome_of_attempt(row, attempt) for attempt in row.candidates(self.policy)]
        if not outcomes:
            return self.outcome_of_attempt(row, None)
        best = max(reversed(outcomes), key=lambda outcome: outcome.grade.score if outcome.grade else -1)
        if all(outcome.grade for outcome in outcomes):
            return best
        if not best.grade and (graded := [attempt for attempt in row.attempts if attempt.gradings]):
            best = self.outcome_of_attempt(row, graded[-1])
        if best.grade:
            best.hold("Another attempt is not graded yet.")
        return best
