"""The gradebook and the leaderboard."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gemmlab import colours, markup
from gemmlab.course.grades import Grade, Mark
from gemmlab.course.rubric import PEAK, Rubric
from gemmlab.markup import Html, tag
from gemmlab.tables import Table, ratio_text, speed_text

LABELS, BARS, LINE = 230, 520, 22  # pixels


def as_text(cell: str) -> str:
    """A spreadsheet would run it as a formula."""
    return f"'{cell}" if cell.startswith(tuple("=+-@")) else cell


def gradebook(grades: Iterable[Grade], rubric: Rubric) -> str:
    text = io.StringIO()
    sheet = csv.writer(text, lineterminator="\n")
    sheet.writerow(["student", "score", "max_score", *(as_text(part.name) for part in rubric.parts), "alias", "notes"])
    for grade in grades:
        points = [f"{number:g}" for number in (grade.score, grade.max_score, *(mark.points for mark in grade.marks))]
        sheet.writerow([as_text(grade.student), *points, grade.alias, as_text(" ".join(grade.notes))])
    return text.getvalue()


def ranked_mark(grade: Grade, rubric: Rubric) -> Mark | None:
    """The rubric's last speed, if the kernel was right."""
    speeds = [mark for mark, part in zip(grade.marks, rubric.parts) if part.speed]
    return speeds[-1] if speeds and speeds[-1].ratio else None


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


def leaderboard(grades: Iterable[Grade], rubric: Rubric, aliases: bool) -> str:
    """It is for the class to see, so it holds speeds and no grades."""
    marks = ((grade.alias if aliases else grade.student, ranked_mark(grade, rubric)) for grade in grades)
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
