"""From the verdicts and times that ./test_gemm wrote to points and feedback."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from math import sqrt
from statistics import geometric_mean, median, stdev

from gemmlab.course.grades import Mark
from gemmlab.course.rubric import PEAK, PIECES, Part, Rubric, Speed
from gemmlab.course.workshop import Run, Workshop
from gemmlab.readers.sheet import LineError, printable
from gemmlab.results import FAILURES, grouped
from gemmlab.tables import Table, ratio_text, speed_text

MOST_RUNS = 9
FIRST_DOUBT = 0.1  # how far off a ratio may be, until three runs show their own scatter
SETTLED = 0.005  # of the whole assignment's points


def share_at(ratio: float, thresholds: Sequence[tuple[float, float]]) -> float:
    """Nothing below the first threshold, everything from the last on, and straight lines between."""
    for (low, least), (high, most) in zip(thresholds, thresholds[1:]):
        if low <= ratio < high:
            return least + (most - least) * (ratio - low) / (high - low)
    return 1 if ratio >= thresholds[-1][0] else 0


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


def fault_in(run: Run, part: Part, rubric: Rubric) -> str:
    """Why the whole product earns nothing; empty if it is right."""
    if not run.own:
        return run.output.strip()
    if run.own[0].text("signature") != "full" and not rubric.rules.square_dgemm:
        return "This assignment needs the gemm() of <gemmlab/kernel.h>, and no other course's function."
    for index, row in enumerate(run.own):
        inexpressible = row.text("signature") == "square" and len({row.text(side) for side in "mnk"}) > 1
        if row.text("status") == "pass" or (row.text("status") == "skipped" and inexpressible):
            continue
        # A crash's message is the kernel's own, and could spell the size out.
        if part.speed and index >= len(part.speed.sizes):
            return f"It fails on a size that is not published. Likely cause: {row.text('cause') or 'unknown'}."
        report = re.search(r"(?ms)^yours: (.*)", run.output)
        return report[1].strip() if report else row.text("diagnosis") or "It declined a product."
    return ""


def piece_fault(run: Run, piece: str) -> str:
    if not run.own:
        return run.output.strip()
    status = run.own[0].text(piece)
    if status not in FAILURES:
        return "" if status == "pass" else f"kernel_parts() does not give {piece}."
    report = re.search(rf"(?m)^  {piece}: (.*\n(?:    .*\n)*)", run.output)
    return report[1].strip() if report else f"Its verdict is {status}."


def tile_fault(run: Run, rubric: Rubric) -> str:
    found = {key: run.own[0].text(key) or "not declared" for key in rubric.tile if run.own}
    wrong = [f"{key} must be {rubric.tile[key]}, and is {its}" for key, its in found.items() if its != rubric.tile[key]]
    return f"This assignment sets the tile: {'; '.join(wrong)}." if wrong else ""


def measure(workshop: Workshop, part: Part) -> list[Run]:
    """Each run has new processes and pages, which is most of the noise. So a doubtful score gets more runs."""
    rubric, speed, start = workshop.rubric, part.speed, time.monotonic()
    runs, means = [workshop.run(part)], []
    while speed and (pairs := speeds_in(runs[-1], speed)):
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
    points = round(part.points * share_at(ratio, speed.thresholds), 1)
    return Mark(
        part.name,
        points if points < part.points else part.points,
        part.points,
        table.as_text(),
        ratio,
        geometric_mean(own),
    )


def marks_of_kernel(workshop: Workshop, parts: Sequence[Part]) -> list[Mark]:
    """A fault in any run of a kernel costs it every point for the whole product."""
    rubric = workshop.rubric
    runs: dict[int, list[tuple[Part, Run]]] = {}  # by the number of threads
    for part in sorted(parts, key=lambda part: not part.speed):
        if part.speed or part.threads not in runs:  # a timing includes the checks
            runs.setdefault(part.threads, []).extend((part, run) for run in measure(workshop, part))
    every = [pair for some in runs.values() for pair in some]
    firsts = [some[0][1] for some in runs.values()]
    # A later run that was cut short takes nothing away.
    faults = (fault_in(run, part, rubric) for part, run in every if run.own or any(run is first for first in firsts))
    fault = next(filter(None, faults), "")
    off_tile = tile_fault(firsts[0], rubric) if any(part.check in PIECES for part in parts) else ""
    marks: list[Mark] = []
    for part in parts:
        why = off_tile or (piece_fault(runs[part.threads][0][1], part.check) if part.check in PIECES else fault)
        if part.speed and not why:
            marks.append(speed_mark(part, part.speed, [run for owner, run in every if owner is part]))
        else:
            marks.append(Mark(part.name, 0 if why else part.points, part.points, shortened(why, rubric)))
    return marks


def shortened(text: str, rubric: Rubric) -> str:
    most = rubric.limits.output_kb << 10
    return "\n".join(map(printable, text[:most].splitlines())) + "\n(and more)" * (len(text) > most)


def mark(workshop: Workshop) -> list[Mark]:
    """For the submission that the workshop has taken, in the rubric's order."""
    parts = workshop.rubric.parts
    # A simulator's verdict stands alone, since a student may not have the simulator.
    by_kernel = grouped(parts, lambda part: (part.kernel, part.check == "oclgrind")).values()
    marks = {mark.name: mark for own in by_kernel for mark in marks_of_kernel(workshop, own)}
    return [marks[part.name] for part in parts]
