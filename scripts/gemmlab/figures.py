"""Draws the figures of the results page from the CSV files that `make figures` measured."""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

from gemmlab import charts
from gemmlab.charts.canvas import Choices, conditions, render
from gemmlab.charts.suites import suites
from gemmlab.launch import typed_path
from gemmlab.plot import write
from gemmlab.results import Results, Row, UsageError, distinct, grouped
from gemmlab.runs import BestPeers, compilers_of, load, mean_of, series_of, share_of_peak, star_for
from gemmlab.tables import Table, markdown_text, percent_text, ratio_text, speed_text


def suite_table(library: Mapping[str, list[Row]]) -> tuple[Table, dict[str, list[float]]]:
    """A line for each file that holds one kernel and its peers, and each line's ratios."""
    peer_names = distinct(row.kernel for rows in library.values() for row in rows if row.peer)
    lines, all_ratios = [], {}
    for name, rows in library.items():
        kernel, *peers = series_of(rows)
        threads = kernel.first.setting.threads
        label = name + (f", {threads} threads" if threads > 1 else "")
        all_ratios[label] = ratios = BestPeers(rows).ratios(kernel)
        speeds = {
            s.first.kernel: s.verdict or speed_text(mean_of(s.speeds.values())) + star_for(s.rows)
            for s in [kernel, *peers]
        }
        lines.append(
            [
                label,
                speeds[kernel.first.kernel],
                percent_text(share_of_peak(kernel.rows)),
                ratio_text(mean_of(ratios)),
                ratio_text(min(ratios, default=None)),
                f"{sum(ratio < 1 for ratio in ratios)} of {len(ratios)}" if ratios else "",
                *(speeds.get(peer, "") for peer in peer_names),
            ]
        )
    header = ["Suite", "GFLOP/s", "Of peak", "vs best peer", "Worst shape", "Shapes lost", *peer_names]
    return Table("", header, lines, numeric=range(1, len(header))), all_ratios


def is_suite(rows: Sequence[Row]) -> bool:
    return len({(row.kernel, row.setting) for row in rows if not row.peer}) == 1


def charts_for(name: str, results: Results) -> dict[str, str]:
    """By their titles. The ladder's results also make the roofline."""
    suitable = charts.suitable(results)
    return (
        {chart: chart for chart in ("ladder", "roofline") if chart in suitable}
        if name == "ladder"
        else {name: suitable[0]}
    )


def draw_device(device: str, figures: Mapping[str, Results], folder: Path) -> None:
    rows = [row for results in figures.values() for row in results.rows]
    library = {name: results.rows for name, results in figures.items() if is_suite(results.rows)}
    table, ratios = suite_table(library)
    facts = conditions([row for own in library.values() for row in own] or rows)
    page = [f"# Measured figures: {device.upper()}", "`make figures` writes this page.", *map(markdown_text, facts)]
    page += map(markdown_text, compilers_of(rows))
    if ratios:
        write(folder / f"{device}-suites.svg", render(suites(ratios, facts), "svg"))
        page += ["Speeds are geometric means.", table.as_markdown(), f"![every suite]({device}-suites.svg)"]
    for name, results in figures.items():
        for title, chart in charts_for(name, results).items():
            write(folder / f"{device}-{title}.svg", render(charts.draw(chart, results, Choices()), "svg"))
            page += [f"## {title}", f"![{chart}]({device}-{title}.svg)"]
        page += [f"    {command}" for command in distinct(row.command for row in results.rows)]
    write(folder / f"{device}.md", ("\n\n".join(page) + "\n").encode())
    print(f"Wrote {folder / device}.md and its charts")


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("scripts/figures", description=__doc__)
    parser.add_argument("files", nargs="*", type=typed_path, metavar="DEVICE-NAME[.PART].csv")
    parser.add_argument("-o", "--output", type=typed_path, required=True, metavar="FOLDER")
    options = parser.parse_args(arguments)
    if not options.files:
        raise UsageError("there are no CSV files to draw; `make figures` measures them")
    # Each device has a page of its own, so a machine with no card leaves the GPU's figures as they are.
    for device, paths in grouped(options.files, lambda path: path.stem.partition("-")[0]).items():
        parts = grouped(paths, lambda path: path.name.partition(".")[0].partition("-")[2])
        draw_device(device, {name: load(files) for name, files in parts.items()}, options.output)
