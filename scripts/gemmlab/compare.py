"""Which differences between runs exceed the noise. docs/charts.md gives the rule."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from gemmlab.results import Row, distinct, grouped
from gemmlab.runs import Series, by_setting, mean_of, series_of, verdict_of
from gemmlab.tables import Table, percent_text, speed_text

# Two runs of one kernel differ by this much even when each is steady: their pages and neighbours differ.
LEAST_NOISE = 0.03


def noise_between(old: Row, new: Row) -> float | None:
    if old.spread is None or new.spread is None:
        return None
    drift = 0.0
    if old.machine == new.machine and old.peak_gflops and new.peak_gflops:
        drift = max(old.peak_gflops, new.peak_gflops) / min(old.peak_gflops, new.peak_gflops) - 1
    return max(LEAST_NOISE, 2 * math.hypot(old.spread, new.spread)) + drift


def judge(ratio: float, noise: float | None) -> str:
    if noise is None:
        return "noise unknown"
    return "FASTER" if ratio > 1 + noise else "SLOWER" if ratio < 1 - noise else "within the noise"


def pairs(old: list[Series], new: list[Series]) -> Iterator[tuple[Series, Series]]:
    """Kernels of the same name; then the fastest of those that only one side has."""
    yield from ((a, b) for a in old for b in new if a.first.kernel == b.first.kernel)
    shared = {a.first.kernel for a in old} & {b.first.kernel for b in new}
    own = [[s for s in side if not s.first.peer and s.first.kernel not in shared] for side in (old, new)]
    if all(own):
        a, b = (max(side, key=lambda series: mean_of(series.speeds.values()) or 0) for side in own)
        yield a, b


def lines_for(old: Series, new: Series) -> Iterator[list[str]]:
    name = " -> ".join(distinct([old.first.kernel, new.first.kernel]))
    if old.verdict or new.verdict:
        yield [name, "", old.verdict or "passed", new.verdict or "passed", "", "", "not compared"]
        return
    before = {row.shape: row for row in old.rows}
    ratios, verdicts = [], []
    for b in new.rows:
        if (a := before.get(b.shape)) is None:
            continue
        speeds = [speed_text(row.gflops) or verdict_of(row) for row in (a, b)]
        if not a.gflops or not b.gflops:
            yield [name, str(b.shape), *speeds, "", "", "not compared"]
            continue
        ratio, noise = b.gflops / a.gflops, noise_between(a, b)
        ratios.append(ratio)
        verdicts.append(judge(ratio, noise))
        yield [name, str(b.shape), *speeds, f"{ratio - 1:+.1%}", percent_text(noise), verdicts[-1]]
    if len(ratios) > 1:
        tally = ", ".join(f"{verdicts.count(verdict)} {verdict.lower()}" for verdict in distinct(verdicts))
        yield [name, "geometric mean", "", "", f"{(mean_of(ratios) or 1) - 1:+.1%}", "", tally]
    elif not ratios:
        yield [name, "", "", "", "", "", "no shape in common: use the same --sizes, or --suite and --seed"]


def comparisons(rows: Sequence[Row]) -> list[Table]:
    """Each later run against the first that has the same setting."""
    tables = []
    for setting, here in by_setting(rows).items():
        first, *later = grouped(series_of(here), lambda series: series.first.run).values()
        for run in later:
            old, new = first[0].first, run[0].first
            title = f"{new.run} against {old.run}, {setting}"
            if len(distinct([old.machine, new.machine])) > 1:
                title += f". DIFFERENT MACHINES: {new.machine} against {old.machine}"
            if old.beta != new.beta:
                title += f". Beta differs: {new.beta:g} against {old.beta:g}"
            header = ["kernel", "shape", f"{old.run} GFLOP/s", f"{new.run} GFLOP/s", "change", "noise", "verdict"]
            lines = [line for pair in pairs(first, run) for line in lines_for(*pair)]
            tables.append(Table(title, header, lines, numeric=range(2, 6)))
    return tables
