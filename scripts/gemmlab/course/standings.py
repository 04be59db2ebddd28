"""The gradebook, the list of files and the leaderboard."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gemmlab import colours, markup
from gemmlab.course.grades import Archive, Grade, Mark, in_order
from gemmlab.course.outcomes import Outcome
from gemmlab.course.policy import Policy
from gemmlab.course.rubric import PEAK, Rubric
from gemmlab.markup import Html, tag
from gemmlab.readers.sheet import printable
from gemmlab.results import distinct
from gemmlab.tables import Table, ratio_text, speed_text

LABELS, BARS, LINE = 230, 520, 22  # pixels


def as_text(cell: str) -> str:
    """A spreadsheet would run it as a formula. A lone dash is Moodle's empty time."""
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) and cell != "-" else cell


def some_of(names: Sequence[str]) -> str:
    return printable(", ".join(names[:8])) + f" and {len(names) - 8} more" * (len(names) > 8)


def csv_text(lines: Iterable[Sequence[str]], quote_all: bool = False) -> str:
    text = io.StringIO()
    sheet = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    sheet.writerows([as_text(cell) for cell in line] for line in lines)
    return text.getvalue()


def gradebook(outcomes: Sequence[Outcome], rubric: Rubric, policy: Policy) -> str:
    """A grade under an earlier rubric may have parts that this one lacks, and they get columns too."""
    marks = (mark for outcome in outcomes if outcome.grade for mark in outcome.grade.marks)
    parts = distinct([*(part.name for part in rubric.parts), *policy.by_hand, *(mark.name for mark in marks)])
    more = ["days_late"] * policy.minds_lateness + ["name", "group"] * any(o.row.person for o in outcomes)
    lines = [["student", "score", "max_score", *parts, "alias", "notes", *more]]
    for outcome in outcomes:
        grade, row = outcome.grade, outcome.row
        points = {mark.name: f"{mark.points:g}" for mark in grade.marks} if grade else {}
        totals = [f"{grade.score:g}", f"{grade.max_score:g}"] if grade else ["", ""]
        facts = {"days_late": str(outcome.days_late), "name": row.person.name if row.person else "", "group": row.group}
        cells = [row.student, *totals, *(points.get(name, "") for name in parts), outcome.alias]
        lines.append([*cells, " ".join(outcome.notes), *(facts[name] for name in more)])
    return csv_text(lines)


def file_list(archive: Archive) -> str:
    """What became of every file that was ever given."""
    lines = [["file", "student", "attempt", "fate"]]
    for record in archive.records.values():
        for number, attempt in enumerate(in_order(record.attempts), 1):
            lines += [[path, record.student, str(number), fate] for path, fate in attempt.fates.items()]
    lines += [[path, "", "", fate] for path, fate in archive.settings.strays.items()]
    return csv_text([printable(cell) for cell in line] for line in lines)


def ranked_mark(grade: Grade, rubric: Rubric) -> Mark | None:
    """The rubric's last speed, if the kernel was right."""
    names = [part.name for part in rubric.parts if part.speed][-1:]
    return next((mark for mark in grade.marks if mark.name in names and mark.ratio), None)


class Place(NamedTuple):
    name: str
    ratio: float
    gflops: float | None


def bar_chart(places: Sequence[Place], thresholds: Sequence[float]) -> Html:
    """Drawn here, since a grader has no matplotlib."""

    def shape(name: str, *text: str, **attributes: object) -> Html:
        return tag(name, *text, **{key.replace("_", "-"): str(value) for key, value in attributes.items()})

    scale, bottom = BARS / max(*thresholds, *(place.ratio for place in places)), LINE * (len(places) + 1)
    shapes = []
    for ratio in thresholds:
        x = round(LABELS + scale * ratio, 1)
        shapes.append(shape("line", x1=x, x2=x, y1=LINE - 4, y2=bottom, stroke="#888", stroke_dasharray="4 3"))
        shapes.append(shape("text", f"{ratio:g}x", x=x, y=13, text_anchor="middle", fill="#555"))
    for line, place in enumerate(places, 1):
        y, width = LINE * line, round(scale * place.ratio, 1)
        shapes.append(shape("text", place.name[:30], x=LABELS - 8, y=y + 13, text_anchor="end"))
        shapes.append(shape("rect", x=LABELS, y=y, width=width, height=LINE - 5, fill=colours.colour_of("packed")))
        shapes.append(shape("text", ratio_text(place.ratio), x=LABELS + width + 6, y=y + 13))
    box = f"0 0 {LABELS + BARS + 70} {bottom}"
    return shape("svg", *shapes, viewBox=box, font_size=13, role="img", aria_label="Each kernel's ratio")


def leaderboard(outcomes: Iterable[Outcome], rubric: Rubric, aliases: bool) -> str:
    """It is for the class to see, so it holds speeds and no grades. A group has one place."""
    grades = {o.row.record_of(o.attempt): o.grade for o in outcomes if o.attempt and o.grade}
    marks = ((who.alias if aliases else who.student, ranked_mark(grade, rubric)) for who, grade in grades.items())
    places = [Place(name, mark.ratio or 0, mark.gflops) for name, mark in marks if mark]
    places.sort(key=lambda place: (-place.ratio, place.name))
    title = f"Leaderboard: {rubric.title}"
    if not places:
        return markup.page(title, tag("p", "No kernel has been timed yet. Only right ones are."))
    name, speed = [(part.name, part.speed) for part in rubric.parts if part.speed][-1]
    baseline = f"{speed.peak_share:.0%} of the peak" if speed.baseline == PEAK else speed.baseline
    about = f"The speed of each right kernel over that of {baseline}. The dashed lines are the thresholds for points."
    lines = [[str(n), p.name, ratio_text(p.ratio), speed_text(p.gflops)] for n, p in enumerate(places, 1)]
    table = Table(name, ["place", "name", "ratio", "GFLOP/s"], lines, numeric=(0, 2, 3))
    chart = bar_chart(places, [ratio for ratio, _ in speed.thresholds])
    return markup.page(title, tag("p", about), chart, markup.table(table))
