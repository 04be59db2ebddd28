"""What a part measures: a speed or some counts, with the sizes, and the thresholds that turn them into points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gemmlab.course.counts import COUNTS, SIMULATOR
from gemmlab.course.keys import Keys, is_number
from gemmlab.readers.sheet import parse_size
from gemmlab.results import distinct

Thresholds = list[tuple[float, float]]  # a figure, and the share of the points that it earns


@dataclass(frozen=True)
class Speed:
    baseline: str
    peak_share: float
    sizes: list[str]
    hidden_sizes: list[str]
    thresholds: Thresholds  # of the ratio to the baseline
    cap: float
    budget: float


@dataclass(frozen=True)
class Counts:
    sizes: list[str]
    hidden_sizes: list[str]
    thresholds: dict[str, Thresholds]  # for each count. Its figures fall where less is better.
    otherwise: Counts | None = None  # a second way to the points

    @property
    def tools(self) -> list[str]:
        own = [COUNTS[name].tool for name in self.thresholds]
        return distinct(own + (self.otherwise.tools if self.otherwise else []))


def share_at(figure: float, thresholds: Sequence[tuple[float, float]]) -> float:
    """Nothing short of the first threshold, everything from the last on, and straight lines between."""
    if thresholds[0][0] > thresholds[-1][0]:
        return share_at(-figure, [(-at, share) for at, share in thresholds])
    for (low, least), (high, most) in zip(thresholds, thresholds[1:]):
        if low <= figure < high:
            return least + (most - least) * (figure - low) / (high - low)
    return 1 if figure >= thresholds[-1][0] else 0


def sides_of(size: str) -> list[int]:
    """m, n and k. 0 stands for what is no number."""
    sides = [parse_size(side) or 0 for side in size.lower().split("x")]
    return sides * 3 if len(sides) == 1 else sides


def read_sizes(keys: Keys, key: str) -> list[str]:
    sizes = [str(size) for size in keys.items(key, int, str, example='[200, "1K", "100x7x300"]')]
    for size in sizes:
        if len(sides_of(size)) != 3 or 0 in sides_of(size):
            raise keys.refuse(key, f'{size!r} is no size; write them like 200, "1K" or "100x7x300"')
    if key == "sizes" and not sizes:
        raise keys.refuse(key, "it should list at least one size")
    return sizes


def read_pairs(keys: Keys, key: str, figure: str) -> Thresholds:
    example = "[[0.5, 0], [0.9, 1]]"
    pairs = keys.items(key, list, example=example)
    if not pairs or not all(len(pair) == 2 and all(map(is_number, pair)) for pair in pairs):
        raise keys.refuse(key, f"it should be pairs of a {figure} and a share of the points, such as {example}")
    if not all(at > 0 and 0 <= share <= 1 for at, share in pairs) or pairs[-1][1] != 1:
        raise keys.refuse(key, f"{figure}s must be above 0, and shares from 0 to 1, the last of them 1")
    return [(at, share) for at, share in pairs]


def rises(pairs: Thresholds) -> bool:
    return all(low[0] < high[0] and low[1] <= high[1] for low, high in zip(pairs, pairs[1:]))


def read_speed(keys: Keys) -> Speed:
    baseline, thresholds = keys.get("baseline", str), read_pairs(keys, "thresholds", "ratio")
    if not rises(thresholds):
        raise keys.refuse("thresholds", "the ratios must rise, and the shares may not fall")
    speed = Speed(
        baseline,
        keys.get("peak_share", float, 1.0),
        read_sizes(keys, "sizes"),
        read_sizes(keys, "hidden_sizes"),
        thresholds,
        keys.get("cap", float, 1.5 * thresholds[-1][0]),
        keys.get("budget", float, 0.1),
    )
    if speed.cap < thresholds[-1][0]:
        raise keys.refuse("cap", "it is below the last threshold, so nobody could earn all the points")
    return speed


def read_counts(keys: Keys, on_cpu: bool) -> Counts:
    table = keys.table("counts", [name for name, count in COUNTS.items() if (count.tool != SIMULATOR) == on_cpu])
    thresholds = {name: read_pairs(table, name, "count") for name in table.values}
    for name, pairs in thresholds.items():
        if len(pairs) < 2 or not (rises(pairs) or rises([(-at, share) for at, share in pairs])):
            raise table.refuse(name, "it needs two counts or more, from the worst to the best, with shares that rise")
    if not thresholds:
        raise keys.refuse("counts", "it is missing; write a line such as counts.NAME = [[1.5, 0], [1, 1]]")
    otherwise = None
    if "or" in keys.values:
        second = keys.table("or", ("sizes", "hidden_sizes", "counts"))
        sizes = {} if "sizes" in second.values else {key: keys.values.get(key, []) for key in ("sizes", "hidden_sizes")}
        otherwise = read_counts(Keys({**sizes, **second.values}, second.where), on_cpu)
    return Counts(read_sizes(keys, "sizes"), read_sizes(keys, "hidden_sizes"), thresholds, otherwise)
