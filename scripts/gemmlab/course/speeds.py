"""From the times that ./test_gemm wrote to the points for a speed."""

from __future__ import annotations

import time
from collections.abc import Sequence
from math import sqrt
from statistics import geometric_mean, median, stdev

from gemmlab.course.grades import Mark
from gemmlab.course.measures import Speed, share_at
from gemmlab.course.rubric import PEAK, Part
from gemmlab.course.workshop import Run, Workshop
from gemmlab.readers.sheet import LineError
from gemmlab.tables import Table, ratio_text, speed_text

MOST_RUNS = 9
FIRST_DOUBT = 0.1  # how far off a ratio may be, until three runs show their own scatter
SETTLED = 0.005  # of the whole assignment's points
BEYOND_BELIEF = 2  # times a device's peak


def points_for(share: float, part: Part) -> float:
    return min(round(part.points * share, 1), part.points) if share < 1 else part.points


def mean_ratio(ratios: Sequence[float], speed: Speed) -> float:
    """The lesser of the means over the published sizes and over the hidden ones, with each size capped."""
    capped, published = [min(ratio, speed.cap) for ratio in ratios], len(speed.sizes)
    return min(geometric_mean(some) for some in (capped[:published], capped[published:]) if some)


def share_in_doubt(means: Sequence[float], speed: Speed) -> float:
    """How much of the part's points could still change hands. None does, far from a threshold."""
    middle = median(means)
    doubt = FIRST_DOUBT * middle if len(means) < 3 else stdev(means) / sqrt(len(means))
    return share_at(middle + doubt, speed.thresholds) - share_at(middle - doubt, speed.thresholds)


def speeds_in(run: Run, speed: Speed) -> list[tuple[float, float]]:
    """The kernel's and the baseline's GFLOP/s on each size. Empty unless all were measured."""
    try:
        own = [row.number("gflops") for row in run.own]
    except LineError:  # a GPU kernel's own process reads the clock
        return []
    if speed.baseline == PEAK:
        bases = [speed.peak_share * (row.number("peak_gflops") or 0) for row in run.own]
    else:
        bases = [row.number("gflops") or 0 for row in run.baseline]
    pairs = [(mine, base) for mine, base in zip(own, bases) if mine and base]
    return pairs if len(pairs) == len(speed.sizes + speed.hidden_sizes) else []


def is_forged(run: Run) -> bool:
    """Only on a GPU, which has a floor, does the kernel's own process read the clock."""
    rates = ((row.number("gflops"), row.number("peak_gflops")) for row in run.own if row.text("floor_seconds"))
    return any(rate and peak and rate > BEYOND_BELIEF * peak for rate, peak in rates)


def measure(workshop: Workshop, part: Part, speed: Speed) -> list[Run]:
    """Each run has new processes and pages, which is most of the noise. So a doubtful score gets more runs."""
    rubric, means = workshop.rubric, []
    with workshop.turns.alone():
        start, runs = time.monotonic(), [workshop.run(part)]
        while pairs := speeds_in(runs[-1], speed):
            means.append(mean_ratio([mine / base for mine, base in pairs], speed))
            settled = share_in_doubt(means, speed) * part.points <= SETTLED * rubric.max_score
            if settled or len(runs) == MOST_RUNS or time.monotonic() - start > rubric.limits.measuring_seconds:
                break
            runs.append(workshop.run(part))
    return runs


def speed_mark(part: Part, speed: Speed, runs: Sequence[Run]) -> Mark:
    timed = [pairs for run in runs if (pairs := speeds_in(run, speed))]
    if not timed:
        return Mark(part.name, 0, part.points, runs[0].output if runs[0].late else "It was not timed on every size.")
    if any(map(is_forged, runs)):
        return Mark(part.name, 0, part.points, "Its time is shorter than the device could take, so it does not count.")
    by_size = list(zip(*timed))
    own = [max(mine for mine, _ in pairs) for pairs in by_size]
    ratios = [mine / max(base for _, base in pairs) for mine, pairs in zip(own, by_size)]
    ratio = mean_ratio(ratios, speed)
    baseline = "the baseline's speed" + f" (taken as {speed.peak_share:.0%} of the peak)" * (speed.baseline == PEAK)
    title = f"{ratio_text(ratio)} {baseline}, in {len(timed)} run{'s' * (len(timed) > 1)}. "
    title += f"All the points need {speed.thresholds[-1][0]:g}x."
    title += f"\nNo size counts for more than {speed.cap:g}x." * (max(ratios) > speed.cap)
    title += "\nThe mean is of these sizes or of the unpublished ones, whichever is lower." * bool(speed.hidden_sizes)
    lines = [[size, speed_text(mine), ratio_text(each)] for size, mine, each in zip(speed.sizes, own, ratios)]
    table = Table(title, ["size", "GFLOP/s", "ratio"], lines, numeric=range(3))
    points = points_for(share_at(ratio, speed.thresholds), part)
    return Mark(part.name, points, part.points, table.as_text(), ratio, geometric_mean(own))
