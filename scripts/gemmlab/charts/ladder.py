"""A bar for each rung, with its gain over the one before."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gemmlab import colours
from gemmlab.charts import canvas
from gemmlab.charts.canvas import Choices
from gemmlab.charts.curves import peaks_of
from gemmlab.results import Results, Row, grouped
from gemmlab.runs import Series, series_of
from gemmlab.tables import ratio_text, speed_text

BAR_INCHES = 0.29


def on_one_shape(rows: Sequence[Row]) -> list[Row]:
    """The largest of the shapes that the most kernels ran. A kernel that did not run it stays, with no speed."""
    shapes = grouped(rows, lambda row: row.shape)
    best = max(shapes, key=lambda shape: (shape is not None, len(shapes[shape]), shape.volume if shape else 0))
    kernels = grouped(rows, lambda row: (row.kernel, row.run, row.machine)).values()
    return [
        next((r for r in own if r.shape == best), replace(own[0], shape=best, gflops=None, counts=None))
        for own in kernels
    ]


def gains(bars: Sequence[Series]) -> list[float | None]:
    """Over the last rung of the same run that has a speed."""
    before: dict[tuple[str, str], float] = {}
    found: list[float | None] = []
    for row in (series.first for series in bars):
        ladder = (row.run, row.machine)
        found.append(row.gflops / before[ladder] if row.gflops and not row.peer and ladder in before else None)
        if row.gflops and not row.peer:
            before[ladder] = row.gflops
    return found


def write_beside(axes: Axes, y: float, cells: Sequence[str], bold: bool = False) -> None:
    """One line of a table to the right of the axes, where no bar can run into it."""
    place: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
    look: dict[str, Any] = {"ha": "right", "va": "center", "weight": "bold" if bold else "normal"}
    for column, cell in enumerate(cells, 1):
        axes.annotate(cell, (1, y), (54 * column, 0), annotation_clip=False, **place, **look)


def draw_bars(axes: Axes, bars: Sequence[Series], log: bool) -> None:
    write_beside(axes, -1, ["GFLOP/s", "gain"], bold=True)
    for y, (series, gain) in enumerate(zip(bars, gains(bars))):
        row = series.first
        if not row.gflops:
            colour = colours.FAILED if row.failed else "#555555"
            axes.text(0.01, y, series.verdict, transform=axes.get_yaxis_transform(), va="center", color=colour)
            continue
        colour = colours.colour_of(row.kernel)
        axes.barh(y, row.gflops, 0.72, color=colour, edgecolor="white", linewidth=0, hatch="///" if row.peer else None)
        if row.spread:
            axes.hlines(y, row.gflops / (1 + row.spread), row.gflops * (1 + row.spread), color="#222222", linewidth=1)
        write_beside(axes, y, [speed_text(row.gflops), "peer" if row.peer else ratio_text(gain)])
    axes.set_yticks(range(len(bars)), [canvas.clipped(series.label) for series in bars])
    axes.set_ylim(len(bars) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")
    peaks = peaks_of([series.first for series in bars])
    for peak in peaks.values():
        axes.axvline(peak, **canvas.PEAK)
    speeds = [series.first.gflops for series in bars if series.first.gflops] or [1]
    high = max([*speeds, *peaks.values()]) * 1.04
    if log:
        axes.set_xscale("log")
        canvas.log_ticks(axes.xaxis, 2 * high / min(speeds))
    axes.set_xlim(min(speeds) / 2 if log else 0, high)
    dashed = "; ".join(f"{label}, {speed_text(peak)}" for label, peak in peaks.items())
    axes.set_xlabel("GFLOP/s" + (f" (dashed: {canvas.clipped(dashed, 110)})" if dashed else ""))


def ladder(results: Results, choices: Choices) -> Figure:
    panels = [series_of(on_one_shape(rows)) for rows in canvas.panels_of(results.rows).values()]
    figure, all_axes = canvas.stack([BAR_INCHES * (len(bars) + 0.2) for bars in panels])
    for axes, bars in zip(all_axes, panels):
        draw_bars(axes, bars, choices.log)
        axes.set_title(f"{bars[0].first.shape or 'Checks only'}, {bars[0].first.setting}")
    return canvas.add_notes(figure, canvas.conditions([series.first for bars in panels for series in bars]))
