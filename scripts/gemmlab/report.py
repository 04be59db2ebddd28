"""One HTML page with every chart that suits the results, their tables, and how to measure them again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gemmlab import charts, markup
from gemmlab.charts.canvas import Choices, render
from gemmlab.charts.counts import MEASURES
from gemmlab.compare import comparisons
from gemmlab.markup import Html, tag
from gemmlab.results import Results, Row, Trial, distinct, grouped
from gemmlab.runs import BestPeers, by_setting, compilers_of, mean_of, series_of, shapes_of, share_of_peak, verdict_of
from gemmlab.tables import Table, percent_text, ratio_text, speed_text

BEST_TRIALS = 10


def summaries(rows: Sequence[Row]) -> Iterator[Table]:
    peers = BestPeers(rows)
    for setting, here in by_setting(rows).items():
        lines = []
        for series in series_of(here):
            ratios = peers.ratios(series)
            lines.append(
                [
                    series.label,
                    series.verdict or ("peer" if series.first.peer else "pass"),
                    str(len(series.speeds) or ""),
                    speed_text(mean_of(series.speeds.values())),
                    percent_text(share_of_peak(series.rows)),
                    ratio_text(mean_of(ratios)),
                    ratio_text(min(ratios, default=None)),
                ]
            )
        header = ["kernel", "verdict", "shapes", "GFLOP/s", "of peak", "vs best peer", "worst shape"]
        yield Table(f"Geometric means: {setting}", header, lines, numeric=range(2, 7))


def measurements(rows: Sequence[Row]) -> Iterator[Table]:
    def cell(row: Row) -> str:
        return speed_text(row.gflops) + (f" ±{row.spread:.1%}" if row.spread else "") if row.gflops else verdict_of(row)

    for setting, here in by_setting(row for row in rows if not row.counts).items():
        columns = series_of(here)
        cells = [{row.shape: cell(row) for row in series.rows} for series in columns]
        lines = [[str(shape), *(column.get(shape, "") for column in cells)] for shape in shapes_of(here)]
        header = ["shape", *(series.label for series in columns)]
        yield Table(f"GFLOP/s and spread: {setting}", header, lines, numeric=range(1, len(header)))


def simulated_counts(rows: Sequence[Row]) -> Iterator[Table]:
    lines = [
        [series.label, str(row.shape), *(measure.text(value) for measure, value in zip(MEASURES, row.counts))]
        for series in series_of(rows)
        for row in series.rows
        if row.counts
    ]
    header = ["kernel", "shape", *(measure.title for measure in MEASURES)]
    yield Table("Counted in the simulator", header, lines, numeric=range(2, len(header)))


def best_trials(trials: Sequence[Trial]) -> Iterator[Table]:
    for search, own in grouped(trials, lambda trial: trial.search).items():
        best = sorted(own, key=lambda trial: -(trial.gflops or 0))[:BEST_TRIALS]
        header = [*own[0].parameters, "GFLOP/s"]
        lines = [[*map(str, t.parameters.values()), speed_text(t.gflops) or f"invalid: {t.reason}"] for t in best]
        yield Table(f"The best of {len(own)} trials: {search}", header, lines, numeric=range(len(header)))


def conditions(rows: Sequence[Row]) -> Iterator[Html]:
    for run, own in grouped(rows, lambda row: row.run).items():
        facts: dict[str, Sequence[str]] = {
            "Machine": distinct(row.machine for row in own),
            "Compiler and flags": compilers_of(own),
            "Peers": distinct(f"{row.kernel} {row.version}" for row in own if row.peer) or ["none"],
            "Seed": distinct(row.seed for row in own),
            "To reproduce": [tag("code", command) for command in distinct(row.command for row in own)],
        }
        if run:
            yield tag("h3", run)
        for name, values in facts.items():
            yield tag("dl", tag("dt", name), *(tag("dd", value) for value in values or ["not recorded"]))


def report(results: Results, choices: Choices, names: Sequence[str], title: str) -> str:
    rows = results.rows
    pictures = {name: render(charts.draw(name, results, choices), "svg") for name in names}
    sections = {
        "Summary": [markup.table(table) for table in [*summaries(rows), *best_trials(results.trials)]],
        "Charts": [markup.image(svg, f"The {name} chart") for name, svg in pictures.items()],
        "Differences": [markup.table(table) for table in comparisons(rows)],
        "Conditions": list(conditions(rows)),
        "Measurements": [
            markup.table(table) for table in [*measurements(rows), *simulated_counts(rows)] if table.lines
        ],
    }
    shown = {heading: parts for heading, parts in sections.items() if parts}
    contents = tag("nav", *(tag("a", heading, href=f"#{heading}") for heading in shown))
    body = (tag("section", tag("h2", heading, id=heading), *parts) for heading, parts in shown.items())
    return markup.page(title, contents, *body)
