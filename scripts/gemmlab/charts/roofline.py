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
from gemmlab.runs import peak_of, shapes_of
from gemmlab.tables import speed_text

NOTE = (
    "Intensity counts each operand's bytes once, so it belongs to the shape. A kernel far under the roofs moves "
    "more bytes than that, or leaves the arithmetic units idle."
)


def intensity(row: Row) -> float | None:
    """Flops for each byte that must move: A and B are read, C is written, and also read unless beta is 0."""
    if not row.shape or not row.shape.volume:
        return None
    m, n, k = row.shape[:3]
    elements = (m + n) * k + m * n * (2 if row.beta else 1)
    flops = (8 if row.setting.precision in ("c", "z") else 2) * m * n * k
    return flops / (elements * ELEMENT_BYTES[row.setting.precision])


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


def roofline(results: Results, _: Choices) -> Figure:
    by_machine = (grouped(rows, lambda row: row.machine).values() for rows in timed_panels(results.rows))
    panels = [rows for machines in by_machine for rows in machines if has_roofs(rows)]
    if not panels:
        raise UsageError("a roofline needs the columns peak_gflops and memory_gbs, which ./test_gemm --csv writes")
    figure, all_axes = canvas.stack_with_legends(panels, more_entries=6)
    legend = Legend(results.rows)
    for axes, rows in zip(all_axes, panels):
        draw_curves(axes, legend, rows, intensity, lambda row: row.gflops, size_axis(shapes_of(rows)).joined)
        draw_roofs(axes, legend, rows)
        canvas.scale_speeds(axes, log=True)
        title = ", ".join(distinct([str(rows[0].setting), canvas.clipped(rows[0].machine)]))
        axes.set(title=f"Roofline: {title}", xlabel="arithmetic intensity, flop/byte", ylabel="GFLOP/s")
        legend.place(axes)
    return canvas.add_notes(figure, [*canvas.conditions([row for rows in panels for row in rows]), NOTE])
