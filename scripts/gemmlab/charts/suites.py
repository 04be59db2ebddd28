"""Each suite's ratio to the best peer, from its worst shape to its best."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from gemmlab import colours
from gemmlab.charts import canvas
from gemmlab.charts.ladder import BAR_INCHES, write_beside
from gemmlab.runs import mean_of
from gemmlab.tables import ratio_text

NOTE = "Dots are geometric means, and ticks are single shapes. Left of the dashed line, a peer wins."


def suites(ratios: Mapping[str, Sequence[float]], conditions: Sequence[str]) -> Figure:
    figure, (axes,) = canvas.stack([1.2 * BAR_INCHES * (len(ratios) + 0.2)])
    write_beside(axes, -1, ["mean", "worst"], bold=True)
    colour = colours.colour_of("tuned")
    for y, own in enumerate(ratios.values()):
        if mean := mean_of(own):
            axes.plot(own, [y] * len(own), "|", color=colour, alpha=0.45, markersize=10)
            axes.plot([mean], [y], "o", color=colour, markeredgecolor="white", markersize=9)
        write_beside(axes, y, [ratio_text(mean) or "none", ratio_text(min(own, default=None))])
    axes.axvline(1, **canvas.PEAK)
    axes.set_xscale("log")
    every = [1, *(ratio for own in ratios.values() for ratio in own)]
    low, high = min(*every, 0.8) / 1.1, max(*every, 2) * 1.1
    canvas.log_ticks(axes.xaxis, high / low)
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.set(xlim=(low, high), ylim=(len(ratios) - 0.4, -0.6), xlabel="speed over the best peer's on the same shape")
    axes.set_title("The library on every suite")
    return canvas.add_notes(figure, [*conditions, NOTE])
