"""From files to the series that charts and tables show."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean, median, quantiles

from gemmlab.readers import read
from gemmlab.readers.sheet import printable
from gemmlab.results import Results, Row, Setting, Shape, UsageError, distinct, grouped


def load(paths: Sequence[Path]) -> Results:
    """One row for each run, kernel, setting and shape. A kernel that failed anywhere has no speed at all."""
    paths, files = with_traces_joined([(path, read(path)) for path in paths])
    fill_in_settings([row for file in files for row in file.rows])
    runs: dict[str, list[Row]] = {}
    for name, file in zip(short_names(paths), files):
        for trial in file.trials if len(files) > 1 else []:
            trial.search += f" ({name})"
        if file.rows:
            continued = next((run for run, rows in runs.items() if continues(rows, file.rows)), name)
            runs.setdefault(continued, []).extend(file.rows)
    rows = []
    for name, run in runs.items():
        for row in run:
            row.run = name if len(runs) > 1 else ""
        spread_failures(run)
        repeats = grouped(run, lambda row: (row.kernel, row.machine, row.setting, row.shape))
        rows += [combined(same) for same in repeats.values()]
    return Results(rows, [trial for file in files for trial in file.trials])


def with_traces_joined(files: Sequence[tuple[Path, Results]]) -> tuple[list[Path], list[Results]]:
    """A file of --counts belongs to the results named before it, or else to the first."""
    timed = [(path, file) for path, file in files if not file.traced_bytes]
    if not timed:
        raise UsageError(f"{files[0][0]} has counts but no speeds; name the file that --csv wrote too")
    owner = timed[0][1]
    for _, file in files:
        if not file.traced_bytes:
            owner = file
        for row in owner.rows:
            row.traced_bytes = file.traced_bytes.get(row.case, row.traced_bytes)
    return [path for path, _ in timed], [file for _, file in timed]


def short_names(paths: Sequence[Path]) -> list[str]:
    for names in ([path.stem for path in paths], [f"{path.parent.name}/{path.name}" for path in paths]):
        if len(set(names)) == len(paths):
            return [printable(name) for name in names]
    return [printable(f"{path.stem} {number}") for number, path in enumerate(paths, 1)]


def fill_in_settings(rows: list[Row]) -> None:
    """A file that does not state its precision is drawn beside those that do."""
    stated = [row.setting for row in rows if row.setting.precision]
    for row in rows:
        if stated and not row.setting.precision:
            row.setting = next((setting for setting in stated if setting.gpu == row.setting.gpu), stated[0])


def continues(run: list[Row], more: list[Row]) -> bool:
    """A file that only adds thread counts, precisions or a GPU is more of the same run."""
    devices = grouped({(row.setting.gpu, row.machine) for row in run + more}, lambda device: device[0])
    one_machine = all(len(machines) == 1 for machines in devices.values())
    return one_machine and {row.setting for row in run}.isdisjoint(row.setting for row in more)


def spread_failures(run: list[Row]) -> None:
    for rows in grouped(run, lambda row: (row.kernel, row.machine, row.setting.precision)).values():
        if failure := next((row.status for row in rows if row.failed), None):
            for row in rows:
                row.status, row.gflops, row.counts = failure, None, None


def combined(repeats: list[Row]) -> Row:
    speeds = [row.gflops for row in repeats if row.gflops]
    if len(repeats) == 1 or not speeds:
        return repeats[0]
    row = next(row for row in repeats if row.gflops)
    if len(speeds) == 1:
        return row
    low, middle, high = quantiles(speeds, method="inclusive")
    return replace(row, gflops=middle, spread=max((high - low) / 2 / middle, row.spread or 0))


@dataclass
class Series:
    """One kernel in one run."""

    label: str
    rows: list[Row]

    @property
    def first(self) -> Row:
        return self.rows[0]

    @property
    def speeds(self) -> dict[Shape, float]:
        return {row.shape: row.gflops for row in self.rows if row.shape and row.gflops}

    @property
    def verdict(self) -> str:
        """Why it has no speed; empty if it has one."""
        return "" if any(row.gflops for row in self.rows) else verdict_of(self.first)


def verdict_of(row: Row) -> str:
    if row.failed:
        return f"FAILED ({row.status})"
    return "skipped" if row.status == "skipped" else "simulated" if row.counts else "not timed"


def star_for(rows: Iterable[Row]) -> str:
    """Marks a kernel that was timed on fewer columns than a shape has."""
    return "*" if any(row.status == "partial" for row in rows) else ""


def short_machine(name: str) -> str:
    return " ".join(re.sub(r"\((R|TM)\)|\d+-Core|Processor|CPU|@.*", "", name).split()) or "unknown machine"


def series_of(rows: Sequence[Row]) -> list[Series]:
    """Kernels in the ladder's order, and then peers. The label has as much as is needed to tell them apart."""
    several_machines = len({row.machine for row in rows}) > 1
    series = []
    for same_name in grouped(sorted(rows, key=lambda row: row.peer), lambda row: row.kernel).values():
        for (run, machine), own in grouped(same_name, lambda row: (row.run, row.machine)).items():
            origin = ", ".join(distinct([run, short_machine(machine) if several_machines else ""]))
            series.append(Series(own[0].kernel + star_for(own) + (f" ({origin})" if origin else ""), own))
    return series


def by_setting(rows: Iterable[Row]) -> dict[Setting, list[Row]]:
    return dict(sorted(grouped(rows, lambda row: row.setting).items()))


def shapes_of(rows: Iterable[Row]) -> list[Shape]:
    return distinct(row.shape for row in rows if row.shape)


def compilers_of(rows: Iterable[Row]) -> list[str]:
    """Each set of flags, after the kernels that were built with it."""
    builds = grouped((row for row in rows if row.compiler), lambda row: row.compiler)
    return [f"{', '.join(distinct(row.kernel for row in own))}: {compiler}" for compiler, own in builds.items()]


def peak_of(rows: Iterable[Row]) -> float | None:
    peaks = [row.peak_gflops for row in rows if row.peak_gflops]
    return median(peaks) if peaks else None


def mean_of(values: Iterable[float]) -> float | None:
    listed = list(values)
    return geometric_mean(listed) if listed else None


def share_of_peak(rows: Iterable[Row]) -> float | None:
    return mean_of(row.gflops / row.peak_gflops for row in rows if row.gflops and row.peak_gflops)


class BestPeers:
    """The fastest peer on each shape. A ratio is only ever taken within one run."""

    def __init__(self, rows: Iterable[Row]) -> None:
        timed = grouped((row for row in rows if row.peer and row.gflops), self.case)
        self.best = {case: max(row.gflops or 0 for row in peers) for case, peers in timed.items()}

    @staticmethod
    def case(row: Row) -> tuple[str, str, Setting, Shape | None]:
        return row.run, row.machine, row.setting, row.shape

    def ratio(self, row: Row) -> float | None:
        best = self.best.get(self.case(row))
        return row.gflops / best if row.gflops and best else None

    def ratios(self, series: Series) -> list[float]:
        return [ratio for row in series.rows if (ratio := self.ratio(row))]
