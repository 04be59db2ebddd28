"""The six panels of CLBlast's GEMM benchmark."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gemmlab.charts import canvas
from gemmlab.charts.canvas import Choices, Legend
from gemmlab.charts.curves import draw_curves, draw_peaks, mark_sizes
from gemmlab.results import Results, Row, Shape, UsageError
from gemmlab.runs import by_setting, shapes_of

CASES = "layouts and transposes at 1K"
POWERS = "powers of 2"


def cubes(sizes: Sequence[int]) -> list[Shape]:
    return [Shape(size, size, size) for size in sizes]


PANELS = {
    "multiples of 128": cubes(range(128, 128 * 21, 128)),
    "multiples of 129": cubes(range(129, 129 * 21, 129)),
    "around 512": cubes(range(512, 528)),
    "around 2048": cubes(range(2048, 2064)),
    CASES: [Shape(1024, 1024, 1024, 1, way, pair) for way in ("row", "col") for pair in ("nn", "nt", "tn", "tt")],
    POWERS: cubes([1 << power for power in range(3, 13)]),
}


def panels_filled(rows: Sequence[Row]) -> int:
    """Those with at least half of their shapes."""
    shapes = set(shapes_of(rows))
    return sum(2 * len(shapes.intersection(panel)) >= len(panel) for panel in PANELS.values())


def draw_panel(axes: Axes, legend: Legend, title: str, rows: Sequence[Row]) -> None:
    shapes = PANELS[title]
    places: dict[Shape | None, int] = {s: i if title == CASES else s.m for i, s in enumerate(shapes, 1)}
    draw_curves(axes, legend, rows, lambda row: places.get(row.shape), lambda row: row.gflops, joined=title != CASES)
    draw_peaks(axes, legend, rows)
    if title == CASES:
        axes.set_xticks(list(places.values()), [f"{shape.layout}\n{shape.transposes.upper()}" for shape in shapes])
    else:
        mark_sizes(axes, list(places.values()), log=title == POWERS, most_ticks=6)
        axes.set_xlabel("m = n = k")
    axes.set_title(title)


def panels(results: Results, choices: Choices) -> Figure:
    rows = max(by_setting(results.rows).values(), key=panels_filled)
    if not panels_filled(rows):
        raise UsageError("these are not the shapes of CLBlast's panels; run ./test_gemm --suite clblast")
    figure, legend = Figure(figsize=(10, 6)), Legend(rows)
    grid = figure.add_gridspec(2, 3, left=0, right=1, bottom=0, top=1, wspace=0.08, hspace=0.36)
    all_axes: list[Axes] = []
    for index, title in enumerate(PANELS):
        axes = figure.add_subplot(grid[index], sharey=all_axes[0] if all_axes else None)
        draw_panel(axes, legend, title, rows)
        axes.tick_params(labelleft=index % 3 == 0)
        axes.set_ylabel("" if index % 3 else "GFLOP/s")
        all_axes.append(axes)
    canvas.scale_speeds(max(all_axes, key=lambda axes: axes.dataLim.ymax), choices.log)
    legend.place(all_axes[2])
    figure.suptitle(f"CLBlast's panels: {rows[0].setting}", x=0, y=1.1, ha="left")
    return canvas.add_notes(figure, canvas.conditions(rows))
