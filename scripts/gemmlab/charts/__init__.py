"""The charts, and which of them suits some results."""

from __future__ import annotations

from collections.abc import Callable

from matplotlib.figure import Figure

from gemmlab.charts import clblast, counts, curves, heat_map, ladder, roofline
from gemmlab.charts.canvas import Choices
from gemmlab.results import Results, UsageError, grouped
from gemmlab.runs import BestPeers, series_of, shapes_of

MOST_SERIES = 64
CHARTS: dict[str, Callable[[Results, Choices], Figure]] = {
    "ladder": ladder.ladder,
    "sizes": curves.sizes,
    "ratios": curves.ratios,
    "roofline": roofline.roofline,
    "threads": curves.threads,
    "clblast": clblast.panels,
    "counts": counts.counts,
    "heatmap": heat_map.heat_map,
}


def suitable(results: Results) -> list[str]:
    """The charts that these results can fill, the most telling first."""
    rows, tuning = results.rows, ["heatmap"] if results.trials else []
    if not rows:
        return tuning
    counted = ["counts"] if any(row.counts for row in rows) else []
    if not any(row.gflops for row in rows):
        return [*(counted or ["ladder"]), *tuning]
    shapes, peers = shapes_of(rows), BestPeers(rows)
    fits = {
        "clblast": clblast.panels_filled(rows) >= 4,
        "sizes": len(shapes) > 1,
        "ladder": True,
        "ratios": len(shapes) > 1 and any(peers.ratio(row) for row in rows),
        "roofline": roofline.has_roofs(rows),
        "threads": bool(curves.scaling_panels(rows)),
    }
    by_threads = grouped(rows, lambda row: row.setting.threads).values()
    if fits["threads"] and (len(by_threads) > 2 or len({len(own) for own in by_threads}) == 1):
        first = "threads"
    elif len(shapes) <= 3 and len({row.kernel for row in rows if not row.peer}) >= 3:
        first = "ladder"
    elif fits["ratios"] and not fits["clblast"] and not curves.size_axis(shapes).joined:
        first = "ratios"
    else:
        first = ""
    return sorted((name for name in fits if fits[name]), key=lambda name: name != first) + counted + tuning


def draw(name: str, results: Results, choices: Choices) -> Figure:
    if name == "heatmap" and not results.trials:
        raise UsageError("a heat map needs the tuner's trials, and these files have none")
    if name != "heatmap" and not results.rows:
        raise UsageError("the tuner's trials make only a heat map")
    if (count := len(series_of(results.rows))) > MOST_SERIES:
        raise UsageError(f"one chart holds {MOST_SERIES} kernels, not {count}; choose some with --only")
    return CHARTS[name](results, choices)
