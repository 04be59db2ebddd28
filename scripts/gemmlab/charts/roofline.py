"""Speed against arithmetic intensity, under the roofs that the peak and the bandwidths set."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gemmlab.charts import canvas
from gemmlab.charts.canvas import Choices, Legend
from gemmlab.charts.curves import draw_curves, size_axis, timed_panels
from gemmlab.results import ELEMENT_BYTES, Results, Row, UsageError, distinct, grouped
from gemmlab.runs import peak_of, series_of, shapes_of
from gemmlab.tables import speed_text

ARROW = {"arrowstyle": "->", "color": "#999999", "shrinkA": 5, "shrinkB": 5}
NOTE = (
    "Intensity counts each operand's bytes once, so it belongs to the shape. A kernel far under the roofs moves "
    "more bytes than that, or leaves the arithmetic units idle."
)


TRACED_NOTE = (
    "A filled point lies at its traced traffic: the bytes that missed L2. So blocking moves a kernel to the right, "
    "and better use of the arithmetic units moves it up. A hollow one was not traced, and lies at the most that its "
    "shape allows."
)


def flops_per_multiply_add(row: Row) -> int:
    return 8 if row.setting.precision in ("c", "z") else 2


def intensity(row: Row) -> float | None:
    return flops_per_multiply_add(row) / row.traced_bytes if row.traced_bytes else best_intensity(row)


def best_intensity(row: Row) -> float | None:
    """Flops for each byte that must move: A and B are read, C is written, and also read unless beta is 0."""
    if not row.shape or not row.shape.volume:
        return None
    m, n, k = row.shape[:3]
    elements = (m + n) * k + m * n * (2 if row.beta else 1)
    return flops_per_multiply_add(row) * m * n * k / (elements * ELEMENT_BYTES[row.setting.precision])


def has_roofs(rows: Sequence[Row]) -> bool:
    return any(row.bandwidths and row.peak_gflops and intensity(row) for row in rows)


def draw_roofs(axes: Axes, legend: Legend, rows: Sequence[Row]) -> None:
    peak = peak_of(rows) or 1
    levels = grouped((pair for row in rows for pair in row.bandwidths.items()), lambda pair: pair[0])
    bandwidths = {level: median(rate for _, rate in pairs) for level, pairs in levels.items()}
    intensities = [x for row in rows if (x := intensity(row))]
    ridges = [peak / rate for rate in bandwidths.values()]
    left, right = min(*intensities, *ridges) / 2.5, max(*intensities, *ridges) * 2
    roof: dict[str, Any] = {"color": "#444444", "linewidth": 1.2, "zorder": 1.5}
    legend.add(f"measured peak: {speed_text(peak)}", axes.plot([min(ridges), right], [peak, peak], **roof)[0])
    for index, (level, rate) in enumerate(bandwidths.items()):
        dashes = canvas.DASHES[1 + index]
        slope = axes.plot([left, peak / rate], [left * rate, peak], linestyle=dashes, **roof)[0]
        legend.add(f"{level}: {speed_text(rate)} GB/s", slope)
    axes.set_xscale("log")
    axes.set_xlim(left, right)
    canvas.log_ticks(axes.xaxis, right / left)


def draw_traced(axes: Axes, legend: Legend, rows: Sequence[Row]) -> None:
    """A point for each kernel, and an arrow from each traced one to the next of its run."""
    before: dict[str, tuple[float, float]] = {}
    for series in series_of(rows):
        row = series.first
        if not row.gflops or not (x := intensity(row)):
            legend.add_verdict(series)
            continue
        style = {**legend.style(series), "linestyle": "", "markersize": 8}
        style["markerfacecolor"] = style["color"] if row.traced_bytes else "none"
        legend.add(series.label, axes.plot([x], [row.gflops], **style)[0])
        if row.traced_bytes:
            if row.run in before:
                axes.annotate("", (x, row.gflops), before[row.run], arrowprops=ARROW, zorder=2)
            before[row.run] = (x, row.gflops)


def on_largest_traced_shape(rows: list[Row]) -> list[Row]:
    """All of them, if none was traced."""
    shapes = shapes_of(row for row in rows if row.traced_bytes and row.gflops)
    largest = max(shapes, key=lambda shape: shape.volume, default=None)
    return [row for row in rows if not largest or row.shape == largest]


def roofline(results: Results, _: Choices) -> Figure:
    by_machine = (grouped(rows, lambda row: row.machine).values() for rows in timed_panels(results.rows))
    panels = [on_largest_traced_shape(rows) for machines in by_machine for rows in machines if has_roofs(rows)]
    if not panels:
        raise UsageError("a roofline needs the columns peak_gflops and memory_gbs, which ./test_gemm --csv writes")
    figure, all_axes = canvas.stack_with_legends(panels, more_entries=6)
    legend = Legend(results.rows)
    notes = canvas.conditions([row for rows in panels for row in rows])
    for axes, rows in zip(all_axes, panels):
        traced = any(row.traced_bytes for row in rows)
        if traced:
            draw_traced(axes, legend, rows)
        else:
            draw_curves(axes, legend, rows, intensity, lambda row: row.gflops, size_axis(shapes_of(rows)).joined)
        notes.append(TRACED_NOTE if traced else NOTE)
        draw_roofs(axes, legend, rows)
        canvas.scale_speeds(axes, log=True)
        title = ", ".join(
            distinct([str(rows[0].shape) if traced else "", str(rows[0].setting), canvas.clipped(rows[0].machine)])
        )
        axes.set(title=f"Roofline: {title}", xlabel="arithmetic intensity, flop/byte", ylabel="GFLOP/s")
        legend.place(axes)
    return canvas.add_notes(figure, distinct(notes))
