"""The tuner's trials over two of their parameters."""

from __future__ import annotations

import math
import textwrap
from collections import Counter
from collections.abc import Sequence

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from gemmlab import colours
from gemmlab.charts import canvas
from gemmlab.charts.canvas import Choices
from gemmlab.results import Results, Trial, UsageError, grouped
from gemmlab.tables import speed_text

MOST_SEARCHES, MOST_VALUES, MOST_TICKS = 16, 1000, 14


def values_of(trials: Sequence[Trial], parameter: str) -> list[int]:
    """A search over one parameter has a nameless second one, with one value."""
    return sorted({trial.parameters.get(parameter, 0) for trial in trials})


def choose_axes(trials: Sequence[Trial], wanted: Sequence[str]) -> list[str]:
    """Unless told, the two parameters with the most values."""
    names = list(trials[0].parameters)
    for name in wanted:
        if name not in names:
            raise UsageError(f"--axes: there is no parameter {name}; these trials have {', '.join(names)}")
    widest = sorted(names, key=lambda name: -len(values_of(trials, name)))[:2]
    return [*dict.fromkeys([*wanted, *sorted(widest, key=names.index)]), ""][:2]


def draw_search(axes: Axes, trials: Sequence[Trial], across: str, up: str) -> None:
    xs, ys = values_of(trials, across), values_of(trials, up)
    if max(len(xs), len(ys)) > MOST_VALUES:
        raise UsageError(f"a heat map holds {MOST_VALUES} values of a parameter, not {max(len(xs), len(ys))}")
    column, line = ({value: i for i, value in enumerate(values)} for values in (xs, ys))
    cells = grouped(trials, lambda trial: (column[trial.parameters[across]], line[trial.parameters.get(up, 0)]))
    speeds = {cell: max(trial.gflops or 0 for trial in tried) for cell, tried in cells.items()}
    grid = [[speeds.get((x, y)) or math.nan for x in range(len(xs))] for y in range(len(ys))]
    valid = [speed for speed in speeds.values() if speed] or [1]
    low, high = min(*valid, 0.9 * max(valid)), max(valid)  # so that noise does not span every colour
    image = axes.imshow(grid, colormaps["cividis"], aspect="auto", origin="lower", vmin=low, vmax=high)
    image.set_interpolation("nearest")
    axes.figure.colorbar(image, cax=axes.inset_axes((1.02, 0, 0.03, 1)), label="GFLOP/s")
    roomy = max(len(xs), len(ys)) <= MOST_TICKS
    if invalid := [cell for cell, speed in speeds.items() if not speed]:
        size = min(9, 200 / max(len(xs), len(ys)))
        axes.plot([x for x, _ in invalid], [y for _, y in invalid], "x", color=colours.FAILED, markersize=size)
    for cell, speed in speeds.items():
        if speed and roomy:
            colour = "white" if speed <= (low + high) / 2 else "black"
            axes.text(*cell, speed_text(speed), ha="center", va="center", fontsize=8, color=colour)
    x, y = max(speeds, key=lambda cell: speeds[cell])
    if speeds[x, y]:
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, linewidth=2.5, clip_on=False, zorder=3))
    for axis, name, values in ((axes.xaxis, across, xs), (axes.yaxis, up, ys)):
        ticks = range(0, len(values) if name else 0, math.ceil(len(values) / MOST_TICKS))
        axis.set_ticks(ticks, [canvas.size_text(values[tick]) for tick in ticks])
        axis.set_label_text(name)
    axes.grid(False)


def best_text(trials: Sequence[Trial]) -> str:
    best = max(trials, key=lambda trial: trial.gflops or 0)
    parameters = ", ".join(f"{name} = {value}" for name, value in best.parameters.items())
    return f"Best: {speed_text(best.gflops)} GFLOP/s with {parameters}" if best.gflops else "No trial was valid"


def heat_map(results: Results, choices: Choices) -> Figure:
    searches = grouped(results.trials, lambda trial: trial.search)
    if len(searches) > MOST_SEARCHES:
        raise UsageError(f"one chart holds {MOST_SEARCHES} searches, not {len(searches)}")
    figure, all_axes = canvas.stack([4.2] * len(searches), gap=1.5)
    for axes, (search, trials) in zip(all_axes, searches.items()):
        draw_search(axes, trials, *choose_axes(trials, choices.parameters))
        axes.set_title("\n".join([canvas.clipped(search, 90), *textwrap.wrap(best_text(trials), 85, max_lines=3)]))
    reasons = Counter(trial.reason or "no reason given" for trial in results.trials if not trial.gflops)
    notes = ["A cell shows its best trial, over any other parameters. Blank: not tried. Crossed: every trial invalid."]
    notes += [f"Invalid, {count} of {len(results.trials)}: {reason}" for reason, count in reasons.most_common(3)]
    return canvas.add_notes(figure, notes)
