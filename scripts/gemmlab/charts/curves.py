"""Speed, or its ratio to the best peer, against size or threads."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from gemmlab.charts import canvas
from gemmlab.charts.canvas import Choices, Legend
from gemmlab.results import Results, Row, Shape, UsageError, grouped
from gemmlab.runs import BestPeers, mean_of, peak_of, series_of, shapes_of, short_machine
from gemmlab.tables import ratio_text, speed_text

MOST_MARKERS = 40  # on one line
MOST_ERROR_BARS = 300  # in one cloud of points, which would hide more

Measure = Callable[[Row], "float | None"]


class SizeAxis(NamedTuple):
    label: str
    position: Callable[[Shape], float]
    joined: bool  # whether the shapes form one family, so that lines may join them

    def of(self, row: Row) -> float | None:
        return self.position(row.shape) if row.shape else None


def size_axis(shapes: Sequence[Shape]) -> SizeAxis:
    varying = [i for i in range(3) if len({shape[i] for shape in shapes}) > 1]
    if len({shape[:3] for shape in shapes}) == len(shapes):
        if all(shape.m == shape.n == shape.k for shape in shapes):
            return SizeAxis("m = n = k", lambda shape: shape.m, True)
        if varying and all(len({shape[i] for i in varying}) == 1 for shape in shapes):
            fixed = [f", {'mnk'[i]} = {shapes[0][i]}" for i in range(3) if i not in varying]
            label = " = ".join("mnk"[i] for i in varying) + "".join(fixed)
            return SizeAxis(label, lambda shape: shape[:3][varying[0]], True)
    return SizeAxis("size: the cube root of m n k", lambda shape: math.pow(shape.volume, 1 / 3), False)


def draw_curves(axes: Axes, legend: Legend, rows: Sequence[Row], x: Measure, y: Measure, joined: bool) -> None:
    for series in series_of(rows):
        if series.verdict:
            legend.add_verdict(series)
        points = sorted((at, value, row.spread or 0) for row in series.rows if (value := y(row)) and (at := x(row)))
        if not points:
            continue
        xs, ys, spreads = zip(*points)
        low, high = ([value * (1 + s) ** sign for value, s in zip(ys, spreads)] for sign in (-1, 1))
        style = legend.style(series)
        if joined and len(xs) > 1:
            style["markevery"] = math.ceil(len(xs) / MOST_MARKERS)
            axes.fill_between(xs, low, high, color=style["color"], alpha=0.2, linewidth=0)
        else:
            style["linestyle"] = ""
            if len(xs) <= MOST_ERROR_BARS:
                axes.vlines(xs, low, high, color=style["color"], linewidth=0.8)
        legend.add(series.label, axes.plot(xs, ys, **style)[0])


def peaks_of(rows: Sequence[Row]) -> dict[str, float]:
    """Each machine's, under its label."""
    machines = grouped(rows, lambda row: row.machine)
    return {
        "measured peak" + (f" ({short_machine(machine)})" if len(machines) > 1 else ""): peak
        for machine, own in machines.items()
        if (peak := peak_of(own))
    }


def draw_peaks(axes: Axes, legend: Legend, rows: Sequence[Row]) -> None:
    for label, peak in peaks_of(rows).items():
        legend.add(f"{label}: {speed_text(peak)}", axes.axhline(peak, **canvas.PEAK))
        axes.update_datalim([(1, peak)], updatex=False)


def mark_sizes(axes: Axes, sizes: Sequence[float], log: bool | None = None, most_ticks: int = 10) -> None:
    """Ticks at the sizes themselves if they are few, and otherwise at multiples of a power of two."""
    sizes = sorted({size for size in sizes if size > 0}) or [1]
    low, high = sizes[0], sizes[-1]
    log = high > 6 * low if log is None else log
    places = [math.log2(size) if log else size for size in sizes]
    apart = all(b - a > (places[-1] - places[0]) / (most_ticks + 2) for a, b in zip(places, places[1:]))
    ticks: Sequence[float]
    if apart and all(size == int(size) for size in sizes):
        ticks = sizes
    elif log:
        powers = range(math.floor(places[0]), math.ceil(places[-1]) + 1)
        ticks = [1 << power for power in powers[:: math.ceil(len(powers) / (most_ticks + 1))]]
    else:
        step = 1 << max(0, math.ceil(math.log2(max(high - low, 1) / most_ticks)))
        ticks = range(int(low) // step * step, int(high) + 2 * step, step)
    if log:
        axes.set_xscale("log", base=2)
    axes.xaxis.set_major_locator(FixedLocator(ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: canvas.size_text(size)))


def timed_panels(rows: Sequence[Row]) -> list[list[Row]]:
    """A lone shape is left out beside real curves: the ladder shows it."""
    panels = list(canvas.panels_of(rows).values())
    return [panel for panel in panels if len(shapes_of(panel)) > 1] or panels


def against_size(axes: Axes, legend: Legend, rows: Sequence[Row], y: Measure) -> None:
    shapes = shapes_of(rows)
    axis = size_axis(shapes)
    draw_curves(axes, legend, rows, axis.of, y, axis.joined)
    mark_sizes(axes, [axis.position(shape) for shape in shapes])
    axes.set_xlabel(axis.label)


def sizes(results: Results, choices: Choices) -> Figure:
    panels, legend = timed_panels(results.rows), Legend(results.rows)
    figure, all_axes = canvas.stack_with_legends(panels)
    for axes, rows in zip(all_axes, panels):
        against_size(axes, legend, rows, lambda row: row.gflops)
        draw_peaks(axes, legend, rows)
        canvas.scale_speeds(axes, choices.log)
        axes.set(title=f"Speed against size: {rows[0].setting}", ylabel="GFLOP/s")
        legend.place(axes)
    return canvas.add_notes(figure, [*canvas.conditions(results.rows), "Bands and whiskers show the spread."])


def ratios(results: Results, choices: Choices) -> Figure:
    peers, legend = BestPeers(results.rows), Legend(results.rows)
    panels = [rows for rows in timed_panels(results.rows) if any(peers.ratio(row) for row in rows)]
    if not panels:
        raise UsageError("a chart of ratios needs a peer's speed, and these files have none")
    figure, all_axes = canvas.stack_with_legends(panels)
    for axes, rows in zip(all_axes, panels):
        against_size(axes, legend, rows, peers.ratio)
        for series in series_of(rows):
            if handle := legend.entries.pop(series.label, None):
                legend.add(f"{series.label}: {ratio_text(mean_of(peers.ratios(series)))}", handle)
        axes.axhline(1, **canvas.PEAK)
        canvas.scale_speeds(axes, choices.log)
        axes.set(title=f"Against the best peer on each shape: {rows[0].setting}", ylabel="speed over the best peer's")
        legend.place(axes)
    return canvas.add_notes(figure, [*canvas.conditions(results.rows), "The legend gives geometric means."])


def scaling_panels(rows: Sequence[Row]) -> list[list[Row]]:
    """For each precision, the largest shape among those timed on the most thread counts."""
    panels = []
    for here in grouped((row for row in rows if not row.setting.gpu), lambda row: row.setting.precision).values():
        counts = Counter(shape for shape, _ in {(row.shape, row.setting.threads) for row in here} if shape)
        best = max(counts, key=lambda shape: (counts[shape], shape.volume, shape), default=None)
        if best and counts[best] > 1:
            panels.append([row for row in here if row.shape == best])
    return panels


def threads(results: Results, choices: Choices) -> Figure:
    panels, legend = scaling_panels(results.rows), Legend(results.rows)
    if not panels:
        raise UsageError("thread scaling needs one shape on several thread counts: give a file for each --threads")
    figure, all_axes = canvas.stack_with_legends(panels)
    for axes, rows in zip(all_axes, panels):
        scaled = {row.kernel for row in rows if row.setting.threads > 1 or row.failed}
        shown = [row for row in rows if row.kernel in scaled]
        draw_curves(axes, legend, shown, lambda row: row.setting.threads, lambda row: row.gflops, True)
        counts = sorted(grouped(rows, lambda row: row.setting.threads).items())
        peaks = [(label, count, peak) for count, own in counts for label, peak in peaks_of(own).items()]
        for label, line in grouped(peaks, lambda point: point[0]).items():
            legend.add(label, axes.plot([p[1] for p in line], [p[2] for p in line], **canvas.PEAK)[0])
        mark_sizes(axes, [count for count, _ in counts], log=choices.log, most_ticks=16)
        canvas.scale_speeds(axes, choices.log)
        title = f"Thread scaling: {rows[0].shape}, {rows[0].setting.precision_text}"
        axes.set(title=title, xlabel="threads", ylabel="GFLOP/s")
        legend.place(axes)
    return canvas.add_notes(figure, canvas.conditions([row for rows in panels for row in rows]))
