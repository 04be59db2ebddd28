"""What the simulator counted of each GPU kernel: a panel for each measure, and a bar for each rung."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gemmlab import colours
from gemmlab.charts import canvas
from gemmlab.charts.canvas import Choices
from gemmlab.charts.ladder import BAR_INCHES, on_one_shape
from gemmlab.results import Results, UsageError
from gemmlab.runs import Series, by_setting, series_of, verdict_of

COLUMNS, INCHES_BETWEEN = 3, 0.75
NOTE = "Counted in the simulator, which measures no speed. 32 neighbouring doubles fill 8 sectors."


class Measure(NamedTuple):
    title: str
    is_share: bool = False

    def text(self, value: float) -> str:
        return f"{value:.0%}" if self.is_share else f"{value:.3g}"


# In the order of GpuCounts.
MEASURES = [
    Measure("global bytes per multiply-add"),
    Measure("shared bytes per multiply-add"),
    Measure("sectors per global load"),
    Measure("wavefronts lost to bank conflicts", is_share=True),
    Measure("loads hidden behind arithmetic", is_share=True),
    Measure("multiply-adds on tensor cores", is_share=True),
]


def draw_measure(axes: Axes, bars: Sequence[Series], index: int) -> None:
    measure, longest = MEASURES[index], 0.0
    for y, row in enumerate(series.first for series in bars):
        if row.counts:
            value = row.counts[index]
            axes.barh(y, value, 0.72, color=colours.colour_of(row.kernel))
            axes.annotate(measure.text(value), (value, y), (3, 0), textcoords="offset points", va="center")
            longest = max(longest, value)
        elif index % COLUMNS == 0:
            colour = colours.FAILED if row.failed else "#555555"
            axes.annotate(verdict_of(row), (0, y), (3, 0), textcoords="offset points", va="center", color=colour)
    labels = [canvas.clipped(series.label) if index % COLUMNS == 0 else "" for series in bars]
    axes.set_yticks(range(len(bars)), labels)
    axes.set(xlim=(0, 1.3 * (1 if measure.is_share else longest or 1)), ylim=(len(bars) - 0.4, -0.6), xticks=[])
    axes.set_title(measure.title, fontsize=9.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["bottom"].set_visible(False)
    axes.grid(False)


def counts(results: Results, _: Choices) -> Figure:
    machines = {row.machine for row in results.rows if row.counts}
    if not machines:
        raise UsageError("a chart of counts needs the simulator's rows, which ./test_gemm --simulate --csv writes")
    settings = by_setting(row for row in results.rows if row.machine in machines)
    ladders = [series_of(on_one_shape(rows)) for rows in settings.values()]
    rows_each = len(MEASURES) // COLUMNS
    heights = [BAR_INCHES * (len(bars) + 0.2) for bars in ladders for _ in range(rows_each)]
    figure, strips = canvas.stack(heights, INCHES_BETWEEN)
    figure.set_figwidth(1.25 * canvas.WIDTH)
    for number, strip in enumerate(strips):
        bars, place = ladders[number // rows_each], strip.get_position()
        strip.remove()
        for column in range(COLUMNS):
            axes = figure.add_axes((column / COLUMNS, place.y0, 0.95 / COLUMNS, place.height))
            draw_measure(axes, bars, number % rows_each * COLUMNS + column)
        if number % rows_each == 0:
            first = bars[0].first
            title = f"{first.shape}, {first.setting.precision_text}, simulated"
            figure.text(0, place.y1 + 0.36 / figure.get_figheight(), title, fontsize=10.5, weight="bold")
    return canvas.add_notes(figure, [NOTE])
