"""Makes a student's tree for an assignment: the harness, the lessons, and the rungs without their answers."""

from __future__ import annotations

import argparse
import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gemmlab.course import rubric as rubrics
from gemmlab.course import tree
from gemmlab.course.rubric import PEAK, Part, Rubric
from gemmlab.course.skeleton import ANSWER, starting_files
from gemmlab.launch import typed_path
from gemmlab.results import UsageError
from gemmlab.tables import Table, markdown_text

PAGE = """# {title}

Read [the lesson](docs/{goal}.md), then replace each `TODO` in these files. Only they are handed in.

{files}

```sh
make {goal} && ./test_gemm    # checks your kernels, explains a failure, and times them
make chart                   # draws their speeds in build/chart/ (needs matplotlib)
make grade                   # your score on the parts below
make submit                  # writes submission.zip
```

## Points

{parts}

Speed counts only for a kernel that is right. It is the geometric mean, over the sizes, of your speed divided by the
baseline's, and the points rise evenly between the thresholds. The real grading may add sizes near these.

## Rules

{rules}
"""


def visible_table(rubric: Rubric) -> dict[str, Any]:
    """The rubric without its hidden sizes, and with the peak in place of a baseline that would be an answer."""
    parts = []
    for table in rubric.table["part"]:
        parts.append({key: value for key, value in table.items() if key != "hidden_sizes"})
        if "baseline" in table and table["baseline"] not in rubric.given:
            parts[-1]["baseline"] = PEAK
    return {**rubric.table, "given": rubric.given, "sources": {}, "part": parts}


def demand(part: Part, rubric: Rubric) -> str:
    threads = f", on {part.threads} threads" * (part.threads > 1)
    if not (speed := part.speed):
        whole = {"gemm": "the whole product is right", "oclgrind": "./test_gemm --oclgrind passes"}
        return whole.get(part.check, f"{part.check} is right by itself") + threads
    steps = ", ".join(f"{share:.0%} at {ratio:g}x" for ratio, share in speed.thresholds)
    baseline = speed.baseline
    if baseline not in rubric.given:
        peak = f"{speed.peak_share:.0%} of the peak"
        baseline = peak if baseline == PEAK else f"a worked solution, which make grade estimates as {peak}"
    return f"{steps} the speed of {baseline}; sizes {', '.join(speed.sizes)}{threads}"


def rule_lines(rubric: Rubric) -> list[str]:
    rules, tile = rubric.rules, rubric.tile
    lines = ["Call no library that multiplies matrices. When it is graded, your code can open no file."]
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


def page(rubric: Rubric) -> str:
    lines = [[part.name, f"{part.points:g}", part.kernel, demand(part, rubric)] for part in rubric.parts]
    return PAGE.format(
        title=markdown_text(rubric.title),
        goal=rubric.goal,
        files="\n".join(f"- `{name}`" for name in rubric.files),
        parts=Table("", ["Part", "Points", "Kernel", "Earned when"], lines, numeric=[1]).as_markdown(),
        rules="\n".join(f"- {line}" for line in rule_lines(rubric)),
    )


def make_settings(rubric: Rubric) -> str:
    flags = f"CXXFLAGS += {rubric.flags}\n" if rubric.flags else ""
    return f"ASSIGNMENT_GOAL := {rubric.goal}\nASSIGNMENT_FILES := {' '.join(rubric.files)}\n{flags}"


def write_handout(rubric: Rubric, folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder, and may hold work: choose another, or remove it yourself")
    if not any(ANSWER.search(path.read_text("utf-8", "replace")) for path in rubric.files.values()):
        raise UsageError(f"{rubric.path}: files: none has a line `// Exercise: HINT`, so the answers would stay in")
    files = starting_files(rubric)
    files["README.md"] = page(rubric).encode()
    files["assignment.mk"] = make_settings(rubric).encode()
    files["assignment.json"] = json.dumps(visible_table(rubric), indent=1).encode()
    tree.copy_files([*tree.harness_for(rubric.device), *tree.GRADER, *tree.FOR_STUDENTS], folder)
    tree.write_files(files, folder)


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("scripts/handout", description=__doc__, epilog="docs/course.md is the manual.")
    parser.add_argument(
        "assignment", metavar="ASSIGNMENT", help="step1, step2, step3, opencl, cuda, contest, or a file"
    )
    parser.add_argument("-o", "--output", type=typed_path, required=True, metavar="DIR", help="a new or empty folder")
    options = parser.parse_args(arguments)
    rubric = rubrics.load(options.assignment)
    write_handout(rubric, options.output)
    print(f"Wrote {options.output}. Its README.md says what to do. To start:")
    print(f"  cd {shlex.quote(str(options.output))} && make {rubric.goal} && ./test_gemm")
