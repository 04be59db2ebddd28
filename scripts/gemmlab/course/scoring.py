"""From the verdicts and counts that ./test_gemm wrote to points and feedback."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from dataclasses import replace

from gemmlab.course.counts import COUNTS, WATCH, figure, implausible
from gemmlab.course.grades import Mark
from gemmlab.course.measures import Counts, Speed, Thresholds, share_at
from gemmlab.course.rubric import PEAK, PIECES, Limits, Part, Rubric
from gemmlab.course.speeds import measure, points_for, speed_mark
from gemmlab.course.submissions import Work
from gemmlab.course.workshop import OTHER_COURSES, WATCH_SECONDS, Run, Workshop
from gemmlab.readers.sheet import printable
from gemmlab.results import FAILURES, distinct, grouped
from gemmlab.tables import Table

# What the harness, the compiler and the system say when a limit is hit.
SIGNS_OF_LIMITS = {
    "ran out of memory|out of memory allocating|LLVM ERROR: out of|bad_alloc|memory exhausted|Cannot allocate memory": (
        "It hit the limit of {0.memory_mb} MB of memory. Free what each call allocates: a replay of one call may pass."
    ),
    "Resource temporarily unavailable": (
        "It hit the limit of {0.processes} threads, or their stacks that of {0.memory_mb} MB of memory."
    ),
    "File size limit exceeded": "It hit the limit of {0.file_mb} MB for a file.",
    "it hangs: no answer": "It hit the limit of {0.hang_seconds:g} s for a call.",
}


def limit_hit(run: Run, limits: Limits) -> str:
    """A line that names it, or nothing."""
    said = " ".join([*run.output.split(), *(row.text("reason") for row in run.own)])
    return next((f"{text.format(limits)}\n" for sign, text in SIGNS_OF_LIMITS.items() if re.search(sign, said)), "")


def fault_in(run: Run, part: Part, rubric: Rubric) -> str:
    """Why the whole product earns nothing; empty if it is right."""
    limit = limit_hit(run, rubric.limits)
    if not run.own:
        return limit + (run.output.strip() or "The run was stopped.")
    if run.own[0].text("signature") in OTHER_COURSES and not rubric.rules.square_dgemm:
        return "This assignment needs the gemm() of <gemmlab/kernel.h>, and no other course's function."
    measured = part.speed or part.counts
    for index, row in enumerate(run.own):
        inexpressible = row.text("signature") == "square" and len({row.text(side) for side in "mnk"}) > 1
        if row.text("status") == "pass" or (row.text("status") == "skipped" and inexpressible):
            continue
        # A crash's message is the kernel's own, and could spell the size out.
        if measured and index >= len(measured.sizes):
            return f"{limit}It fails on a size that is not published. Likely cause: {row.text('cause') or 'unknown'}."
        report = re.search(r"(?ms)^yours: (.*)", run.output)
        said = report[1].strip() if report else row.text("diagnosis") or row.text("reason")
        return limit + (said or "It declined a product.")
    return ""


def piece_fault(run: Run, piece: str, limits: Limits) -> str:
    if not run.own:
        return limit_hit(run, limits) + (run.output.strip() or "The run was stopped.")
    status = run.own[0].text(piece)
    if status not in FAILURES:
        return "" if status == "pass" else f"kernel_parts() does not give {piece}."
    report = re.search(rf"(?m)^  {piece}: .*\n(?:    .*\n)*", run.output)
    return report[0].strip() if report else f"Its verdict is {status}."


def tile_fault(run: Run, rubric: Rubric) -> str:
    found = {key: run.own[0].text(key) or "not declared" for key in rubric.tile if run.own}
    wrong = [f"{key} must be {rubric.tile[key]}, and is {its}" for key, its in found.items() if its != rubric.tile[key]]
    return f"This assignment sets the tile: {'; '.join(wrong)}." if wrong else ""


def counts_mark(part: Part, way: dict[str, Thresholds], figures: dict[str, list[float | None]]) -> Mark:
    """The worst count on the worst size settles the points. `figures` has each count on each size."""
    lines, least = [], 1.0
    for name, thresholds in way.items():
        shares = [0 if each is None else share_at(each, thresholds) for each in figures[name]]
        share, worst = min(shares), figures[name][shares.index(min(shares))]
        least = min(least, share)
        wanted = f"{thresholds[-1][0]:g} or {'less' if thresholds[0] > thresholds[-1] else 'more'}"
        lines.append([COUNTS[name].meaning, "none" if worst is None else f"{worst:.3g}", wanted, f"{share:.0%}"])
    table = Table(
        f"At {', '.join(part.counts.sizes if part.counts else [])}:",
        ["count", "yours", "all the points at", "earns"],
        lines,
        numeric=range(1, 4),
    )
    return Mark(part.name, points_for(least, part), part.points, table.as_text())


def speed_ups(workshop: Workshop, part: Part) -> list[float | None]:
    """Only Linux shows another process's threads. Elsewhere, what they gain stands in for their number."""
    timed = replace(part, speed=Speed(PEAK, 1, part.sizes, [], [], cap=1, budget=WATCH_SECONDS))
    with workshop.turns.alone():
        runs = [workshop.run(replace(timed, threads=threads)).own for threads in (1, part.threads)]
    rates = [(one.number("gflops"), many.number("gflops")) for one, many in zip(*runs)]
    return [many / one if one and many else None for one, many in rates] or [None]


def mark_by_way(workshop: Workshop, part: Part, way: dict[str, Thresholds]) -> Mark:
    figures: dict[str, list[float | None]] = {}
    for tool, names in grouped(way, lambda name: COUNTS[name].tool).items():
        run = workshop.run(part, tool)
        faults = [fault_in(run, part, workshop.rubric), *(implausible(row, tool) for row in run.own)]
        if any(faults) or len(run.own) < len(part.sizes):
            return Mark(part.name, 0, part.points, next(filter(None, faults), run.output))
        figures |= {name: [figure(name, row) for row in run.own] for name in names}
        if tool == WATCH and sys.platform != "linux":
            figures["threads_at_once"] = speed_ups(workshop, part)
    return counts_mark(part, way, figures)


def count(workshop: Workshop, part: Part, counts: Counts) -> Mark:
    first = mark_by_way(workshop, part, counts.thresholds)
    if first.points == part.points or not counts.otherwise:
        return first
    second = mark_by_way(workshop, replace(part, counts=counts.otherwise), counts.otherwise.thresholds)
    feedback = "\nOr else:\n".join(distinct([first.feedback, second.feedback]))
    return Mark(part.name, max(first.points, second.points), part.points, feedback)


def marks_of_kernel(workshop: Workshop, parts: Sequence[Part]) -> list[Mark]:
    """A fault in any check or timing of a kernel costs it every point for the whole product."""
    rubric = workshop.rubric
    runs: dict[int, list[tuple[Part, Run]]] = {}  # by the number of threads
    for part in sorted(parts, key=lambda part: not part.speed):
        if part.speed:
            workshop.plug_in(part.kernel)  # while others may still work
            runs.setdefault(part.threads, []).extend((part, run) for run in measure(workshop, part, part.speed))
        elif part.threads not in runs:  # a timing includes the checks
            runs[part.threads] = [(part, workshop.run(part))]
    every = [pair for some in runs.values() for pair in some]
    firsts = [some[0][1] for some in runs.values()]
    # A later run that was cut short takes nothing away.
    faults = (fault_in(run, part, rubric) for part, run in every if run.own or any(run is first for first in firsts))
    fault = next(filter(None, faults), "")
    off_tile = tile_fault(firsts[0], rubric) if any(part.check in PIECES for part in parts) else ""
    marks: list[Mark] = []
    for part in parts:
        first = runs[part.threads][0][1]
        why = off_tile or (piece_fault(first, part.check, rubric.limits) if part.check in PIECES else fault)
        if part.speed and not why:
            marks.append(speed_mark(part, part.speed, [run for owner, run in every if owner is part]))
        elif part.counts and not why:
            marks.append(count(workshop, part, part.counts))
        else:
            marks.append(Mark(part.name, 0 if why else part.points, part.points, why))
    return marks


def shortened(text: str, rubric: Rubric) -> str:
    most = rubric.limits.output_kb << 10
    return "\n".join(map(printable, text[:most].splitlines())) + "\n(and more)" * (len(text) > most)


def capped(mark: Mark, part: Part, needed: Mark) -> Mark:
    most = points_for(needed.points / needed.most, part)
    if mark.points <= most:
        return mark
    why = f'It earns no larger a share of its points than "{needed.name}" does.'
    return replace(mark, points=most, feedback=f"{why}\n{mark.feedback}")


def mark(workshop: Workshop, work: Work, parts: Sequence[Part]) -> list[Mark]:
    """For these parts, in their order. All that they depend on is run too."""
    rubric, wanted = workshop.rubric, {part.name for part in parts}
    for part in reversed(rubric.parts):
        wanted |= {part.needs} if part.name in wanted else set()
    workshop.take(work)
    # Oclgrind's verdict stands alone, since a student may not have Oclgrind.
    by_kernel = grouped(rubric.parts, lambda part: (part.kernel, part.check == "oclgrind")).values()
    graded = [own for own in by_kernel if any(part.name in wanted for part in own)]
    marks = {mark.name: mark for own in graded for mark in marks_of_kernel(workshop, own)}
    for part in rubric.parts:
        if part.needs and part.name in wanted:
            marks[part.name] = capped(marks[part.name], part, marks[part.needs])
    return [replace(marks[part.name], feedback=shortened(marks[part.name].feedback, rubric)) for part in parts]
