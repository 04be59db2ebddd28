"""Carries grades and feedback back to Canvas, Moodle and Blackboard, by filling in the instructor's export."""

from __future__ import annotations

import io
import re
import tarfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape

from gemmlab.course.grades import Grade
from gemmlab.course.nodes import ARCHIVE_SUFFIX, SOURCE_SUFFIX
from gemmlab.course.outcomes import Outcome
from gemmlab.course.roster import errors_of, id_in, squashed
from gemmlab.course.standings import csv_text, some_of
from gemmlab.readers.sheet import Record, Sheet
from gemmlab.results import UsageError, grouped

# How the heading of an assignment's column goes on after its title.
AFTER_TITLE = {"canvas": r" \(\d+\)$", "blackboard": r" \[Total Pts: (?:up to )?([\d.,]+).*\|\d+$"}
# Canvas's importer finds these by their places.
CANVAS_STUDENT = (
    *("student", "lastname", "firstname", "id", "sis_user_id", "sis_login_id"),
    *("integration_id", "root_account", "section"),
)
TEXT_SUFFIX = re.compile(r"(?i)\.(txt|md)$")
BLACKBOARD_FEEDBACK = ["Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format"]


@dataclass
class Filling:
    """One export, and the final grades by the system's own number or login."""

    sheet: Sheet
    title: str
    grades: dict[str, Grade]
    absent: set[str]  # those who handed in nothing, and about whom the instructor has decided nothing
    remarks: set[str] = field(default_factory=set)
    kept: list[str] = field(default_factory=list)  # those whose grade in the export stays

    def grade_for(self, line: Record, system: str, column: str) -> Grade | None:
        """What was entered by hand stays, if it excuses the student or if nothing was handed in."""
        student, old = id_in(line, system), line.text(column).upper()
        grade = self.grades.get(student)
        if grade and (old in ("EX", "N/A") or (student in self.absent and re.search(r"[1-9]", old))):
            self.kept.append(f"{grade.student} ({old})")
            return None
        return grade

    def points(self, grade: Grade, most: float | None) -> str:
        if most and abs(most - grade.max_score) > 0.005:
            self.remarks.add(f"its assignment is out of {most:g}, so scores out of {grade.max_score:g} were scaled")
            return f"{round(grade.score * most / grade.max_score, 2):g}"
        return f"{grade.score:g}"

    def as_html(self, grade: Grade) -> str:
        return f"<pre>{escape(grade.feedback(self.title))}</pre>"


def assignment_column(sheet: Sheet, system: str, asked: str, title: str) -> str:
    """Empty for a new column. None that holds grades is chosen on a guess."""
    titles = {
        name: squashed(heading[: match.start()])
        for name, heading in zip(sheet.names, sheet.header)
        if (match := re.search(AFTER_TITLE[system], heading)) and not re.search("(Score|Points|Grade) [(]", heading)
    }
    wanted = squashed(asked or title)
    fitting = [name for name in titles if wanted in (titles[name], squashed(name), re.findall(r"\d+", name)[-1])]
    if asked and len(fitting) != 1:
        headings = "; ".join(sheet.header[sheet.names.index(name)] for name in titles) or "none"
        raise UsageError(f"--column {asked} should name one of the roster's assignments: {headings}")
    if not fitting and len(titles) == 1:
        cells = (line.text(name) for name in titles for line in sheet if id_in(line, system))
        fitting = [] if any(re.search(r"\d", cell) for cell in cells) else list(titles)
    return fitting[0] if len(fitting) == 1 else ""


def heading_of(filling: Filling, column: str) -> str:
    if column:
        return filling.sheet.header[filling.sheet.names.index(column)]
    filling.remarks.add("its column is a new one, and --column NAME would fill an assignment that exists")
    return filling.title


def canvas(filling: Filling, column: str, max_score: float) -> list[list[str]]:
    """Without the other assignments, whose grades may have changed since the export."""
    sheet = filling.sheet
    kept = [name for name in CANVAS_STUDENT if name in sheet.names]
    possible = (line for line in sheet if not id_in(line, "canvas") and re.search(r"\d", line.text(column)))
    most = next((line.number(column) for line in possible), None) if column else max_score
    if most is None:
        filling.remarks.add(f"the export has no Points Possible, so scores are out of {max_score:g}")
    lines = [[*(sheet.header[sheet.names.index(name)] for name in kept), heading_of(filling, column)]]
    lines.append(["    Points Possible", *[""] * (len(kept) - 1), "" if most is None else f"{most:g}"])
    for line in sheet:
        if grade := filling.grade_for(line, "canvas", column):
            cells = [id_in(line, "canvas") if name == "id" else line.text(name) for name in kept]
            lines.append([*cells, filling.points(grade, most)])
    return lines


def moodle(filling: Filling) -> list[list[str]]:
    """Its importer skips a grade above the maximum, and reads a comment as HTML."""
    sheet = filling.sheet
    if "scale" in sheet.names:
        filling.remarks.add("it has no grades, because the assignment uses a scale and not points")
    if "feedback_comments" not in sheet.names:
        filling.remarks.add("it has no feedback, because the assignment does not allow feedback comments")
    lines = [[heading for heading in sheet.header if heading]]
    for line in sheet:
        if grade := filling.grade_for(line, "moodle", "grade"):
            cells = {name: line.text(name) for name in sheet.names if name}
            most, points = line.number("maximum_grade"), line.text("grade")
            if most:
                points = f"{min(float(filling.points(grade, most)), most):g}"
            if grade.score > grade.max_score:
                filling.remarks.add("scores above the maximum were lowered to it")
            by_hand = line.text("feedback_comments").partition(filling.title)[0].removesuffix("<pre>")
            # A student's own text, which the importer does not read, could end its field early with a backslash.
            filled = {"grade": points, "feedback_comments": escape(by_hand) + filling.as_html(grade), "online_text": ""}
            lines.append([filled.get(name, cell) for name, cell in cells.items()])
    return lines


def blackboard(filling: Filling, column: str) -> list[list[str]]:
    heading = heading_of(filling, column)
    total = re.search(AFTER_TITLE["blackboard"], heading)
    most = float(re.sub(r"[.,](?=\d{3}\b)", "", total[1]).replace(",", ".")) if total else None
    lines = [["Last Name", "First Name", "Username", heading, *BLACKBOARD_FEEDBACK]]
    for line in filling.sheet:
        if grade := filling.grade_for(line, "blackboard", column):
            login = id_in(line, "blackboard")  # the download has any zeros that a spreadsheet took from it
            login = grade.student if grade.student.lstrip("0") == login else login
            cells = [line.text("last_name"), line.text("first_name"), login]
            notes = [line.text("grading_notes"), line.text("notes_format")]
            feedback = filling.as_html(grade).replace("\n", "<br>")  # it wants each record on one line
            lines.append([*cells, filling.points(grade, most), *notes, feedback, "HTML"])
    return lines


def filled_export(
    system: str, sheet: Sheet, outcomes: Sequence[Outcome], title: str, asked: str, max_score: float
) -> tuple[str, set[str]]:
    """The CSV, and what the instructor should know of it. It leaves out whoever has no final grade."""
    filling = Filling(sheet, title, {}, set())
    for outcome in outcomes:
        person, decision = outcome.row.person, outcome.row.decision
        if person and person.system == system and outcome.grade and outcome.is_final:
            filling.grades[person.id] = outcome.grade
            if not (outcome.attempt or decision.points or "score" in decision.numbers):
                filling.absent.add(person.id)
    with errors_of("the roster"):
        if system == "moodle":
            lines = moodle(filling)
        elif system == "canvas":
            lines = canvas(filling, assignment_column(sheet, system, asked, title), max_score)
        else:
            lines = blackboard(filling, assignment_column(sheet, system, asked, title))
    if filling.kept:
        filling.remarks.add(f"what the export has stays for {some_of(filling.kept)}")
    return csv_text(lines, quote_all=system == "blackboard"), filling.remarks


def packed_like(name: str, text: bytes) -> bytes:
    """Canvas shows feedback under the name of the student's own file, so it must open as that kind of file."""
    if not (suffix := ARCHIVE_SUFFIX.search(name)):
        return text
    packed = io.BytesIO()
    if re.match(r"(?i)\.t|\.gz", suffix[0]):
        with tarfile.open(fileobj=packed, mode="w:gz") as tar:
            member = tarfile.TarInfo("feedback.txt")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))
    else:
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr("feedback.txt", text)
    return packed.getvalue()


def canvas_feedback(outcomes: Sequence[Outcome], title: str) -> tuple[bytes, list[str]]:
    """For "Re-Upload Submissions", which makes a comment of each file that has the name of a downloaded one.

    Also returns those who uploaded no file under whose name feedback would open, such as one with only a PDF.
    """
    graded = [outcome for outcome in outcomes if outcome.grade and outcome.is_final and outcome.attempt]
    files, unreached = {}, []
    for last, own in grouped(graded, lambda outcome: outcome.row.attempts[-1]).items():
        row, grade = own[0].row, own[0].grade
        if grade and last.uploads and row.record_of(last).system == "canvas":
            if row.group:  # every member sees it, so it holds nothing that is one member's own
                grade = Grade(row.group, [mark for mark in grade.marks if mark.fingerprint], [], alias=grade.alias)
            kinds = (SOURCE_SUFFIX, ARCHIVE_SUFFIX, TEXT_SUFFIX)
            name = next((name for kind in kinds for name in last.uploads if kind.search(name)), "")
            if name and last.order:
                files[name] = packed_like(name, grade.feedback(title).encode())
            else:
                unreached += [outcome.row.student for outcome in own]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return (packed.getvalue() if files else b""), unreached
