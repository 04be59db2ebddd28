"""A handout's README: what to do, the points and the rules."""

from __future__ import annotations

from gemmlab.course.counts import COUNTS
from gemmlab.course.measures import Counts, Thresholds
from gemmlab.course.rubric import PEAK, Part, Rubric
from gemmlab.course.skeleton import answers_of
from gemmlab.tables import Table, markdown_text

PAGE = """# {title}

{reading} each `TODO` in these files. Only they are handed in.

{files}

```sh
{start:28} # checks your kernels, explains a failure, and times them
make chart                   # draws their speeds in build/chart/ (needs matplotlib)
make grade                   # your score on the parts below
make submit                  # writes submission.zip
```

## Points

{parts}

{measures}## Rules

{rules}
"""
THRESHOLDS = """These parts earn points only for a kernel that is right. Points rise evenly between the thresholds.
The real grading may add sizes near these."""
COUNTING = """A count comes from following each load and store, and is the same on a busy machine.
Of a part's counts, the worst settles its points."""
TIMING = "A speed is the geometric mean, over the sizes, of yours divided by the baseline's."


def steps_of(thresholds: Thresholds, unit: str = "") -> str:
    return ", ".join(f"{share:.0%} at {figure:g}{unit}" for figure, share in thresholds)


def counts_demand(counts: Counts, opening: str) -> str:
    wanted = "".join(f"- {COUNTS[name].meaning}: {steps_of(steps)}\n" for name, steps in counts.thresholds.items())
    otherwise = counts_demand(counts.otherwise, "Or else") if counts.otherwise else ""
    return f"{opening}, at {' and '.join(counts.sizes)}:\n\n{wanted}\n{otherwise}"


def measures(rubric: Rubric) -> str:
    """What follows the table. It explains only the measures that this rubric has."""
    counted = [counts_demand(p.counts, f"**{markdown_text(p.name)}**") for p in rubric.parts if p.counts]
    notes = [COUNTING] * bool(counted) + [TIMING] * any(part.speed for part in rubric.parts)
    return "".join([*counted, "\n".join([*notes, THRESHOLDS]), "\n\n"]) if notes else ""


def demand(part: Part, rubric: Rubric) -> str:
    more = f", on {part.threads} threads" * (part.threads > 1) + f'; it needs "{part.needs}"' * bool(part.needs)
    if part.counts:
        return "it has the counts below" + more
    if not (speed := part.speed):
        whole = {"gemm": "the whole product is right", "oclgrind": "./test_gemm --oclgrind passes"}
        return whole.get(part.check, f"{part.check} is right by itself") + more
    baseline = speed.baseline
    if baseline not in rubric.given:
        peak = f"{speed.peak_share:.0%} of the peak"
        baseline = peak if baseline == PEAK else f"a worked solution, which make grade estimates as {peak}"
    return f"{steps_of(speed.thresholds, 'x')} the speed of {baseline}; sizes {', '.join(speed.sizes)}{more}"


def rule_lines(rubric: Rubric) -> list[str]:
    rules, tile, limits = rubric.rules, rubric.tile, rubric.limits
    allowed = f" but {' and '.join(rubric.libraries)}" * bool(rubric.libraries)
    lines = [f"Use no library{allowed} beyond the language's own. When it is graded, your code can open no file."]
    lines.append(
        f"It may use {limits.memory_mb} MB of memory over many calls. On macOS `make grade` cannot check that."
    )
    if rubric.layout:
        lines.append(f"Matrices are stored {'row after row' if rubric.layout == 'row' else 'column after column'}.")
    if rubric.device == "cpu":
        lines.append("Start no thread." if rules.threads == 1 else "Use no more threads than `thread_count()` says.")
    lines.append(f"Strassen's method is {'allowed' if rules.strassen else 'not allowed'}.")
    if rules.square_dgemm:
        lines.append("You may define [`square_dgemm`](docs/test_gemm.md#other-courses-kernels) in place of `gemm`.")
    lines += [f"{side.upper()} must be {tile[side]}." for side in ("mr", "nr") if side in tile]
    for key in sorted({"a_panels", "b_panels"} & tile.keys()):
        order = "row after row" if tile[key] == "row" else "column after column"
        lines.append(f"Each panel of {key[0].upper()} must be packed [{order}](docs/tutor.md#parts).")
    return lines


def file_lines(rubric: Rubric) -> list[str]:
    whole = " has no `TODO`, but you may change it"
    return [f"- `{name}`{'' if answers_of(path) else whole}" for name, path in rubric.files.items()]


def page(rubric: Rubric, start: str) -> str:
    lines = [[part.name, f"{part.points:g}", part.kernel, demand(part, rubric)] for part in rubric.parts]
    lesson = f"docs/{rubric.goal}.md"
    own = [name for name in rubric.given if name.endswith((".md", ".pdf", ".txt")) and not name.startswith("docs/")]
    links = [f"[{name}]({name})" for name in own] + [f"[the lesson]({lesson})"] * (lesson in rubric.given)
    return PAGE.format(
        title=markdown_text(rubric.title),
        reading=f"Read {' and '.join(links)}, then replace" if links else "Replace",
        start=start,
        files="\n".join(file_lines(rubric)),
        measures=measures(rubric),
        parts=Table("", ["Part", "Points", "Kernel", "Earned when"], lines, numeric=[1]).as_markdown(),
        rules="\n".join(f"- {line}" for line in rule_lines(rubric)),
    )
