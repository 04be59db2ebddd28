"""Makes a student's tree for an assignment: the harness, the lessons, and the rungs without their answers."""

from __future__ import annotations

import argparse
import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gemmlab.course import readme, tree
from gemmlab.course import rubric as rubrics
from gemmlab.course.pages import fitted_pages, lost_links
from gemmlab.course.rubric import PEAK, ROOT, Rubric, is_rung, is_the_projects
from gemmlab.course.skeleton import SOURCES, answers_of, starting_files
from gemmlab.launch import typed_path
from gemmlab.results import UsageError, distinct

SHORTEST_SECRET = 60  # characters. A shorter answer may stand elsewhere by chance.


def without_hidden_sizes(table: dict[str, Any]) -> dict[str, Any]:
    visible = {key: value for key, value in table.items() if key != "hidden_sizes"}
    return {**visible, "or": without_hidden_sizes(table["or"])} if "or" in table else visible


def visible_table(rubric: Rubric) -> dict[str, Any]:
    """The rubric without its hidden sizes, and with the peak in place of a baseline that would be an answer."""
    parts = []
    for table in rubric.table["part"]:
        parts.append(without_hidden_sizes(table))
        if "baseline" in table and table["baseline"] not in rubric.given:
            parts[-1]["baseline"] = PEAK
    built = {name for part in parts for name in (part["kernel"], part.get("baseline"))}
    companions = {kernel: names for kernel, names in rubric.companions.items() if kernel in built}
    return {**rubric.table, "given": rubric.given, "sources": {}, "with": companions, "part": parts}


def kernels_of(rubric: Rubric) -> list[str]:
    return distinct(part.kernel for part in rubric.parts)


def is_ladder(rubric: Rubric) -> bool:
    """Whether ./test_gemm finds its kernels, and runs them rightly, with no arguments."""
    return not rubric.layout and all(is_rung(kernel) and not kernel.endswith(".c") for kernel in kernels_of(rubric))


def start_of(rubric: Rubric) -> str:
    return f"make {rubric.goal} && ./test_gemm" if is_ladder(rubric) else "make check"


def targets_of(rubric: Rubric) -> list[str]:
    folders = {name.rpartition("/")[0] for name in (*rubric.files, *rubric.given) if name.endswith(SOURCES)}
    ladders = [folder.split("/")[-1] for folder in rubrics.RUNG_FOLDERS if folder in folders]
    own = [rubric.goal] if is_ladder(rubric) else ["check"]
    return distinct([*ladders, *own, "chart", "grade", "submit", "clean", "help"])


def arguments_for(kernel: str, rubric: Rubric) -> str:
    """They have ./test_gemm build and call it as the grader does."""
    words = [kernel, *(f"--with {name}" for name in rubric.companions.get(kernel, ()))]
    words += [f"--include {folder}" for folder in rubric.header_folders(kernel)]
    return " ".join([*words, *[f"--layout {rubric.layout}"] * bool(rubric.layout)])


def make_settings(rubric: Rubric) -> str:
    runs = [arguments_for(kernel, rubric) for kernel in kernels_of(rubric)]
    lines = [
        f"ASSIGNMENT_GOAL := {rubric.goal}",
        f"ASSIGNMENT_START := {start_of(rubric)}",
        f"ASSIGNMENT_TARGETS := {' '.join(targets_of(rubric))}",
        f"ASSIGNMENT_FILES := {' '.join(rubric.files)}",
    ]
    if not is_ladder(rubric):
        lines += [f"ASSIGNMENT_KERNELS := {' '.join(kernels_of(rubric))}", f"ASSIGNMENT_RUNS := {shlex.join(runs)}"]
        lines.append(f"chart: ARGS ?= {runs[-1]} --sizes $(CPU_SIZES)")
    return "\n".join([*lines, *[f"CXXFLAGS += {rubric.flags}"] * bool(rubric.flags), ""])


def squeezed(text: str) -> str:
    """Without comments and layout."""
    return re.sub(r"(?s)//[^\n]*|/\*.*?\*/|\s+", "", text)


def require_no_answer(rubric: Rubric, files: dict[str, bytes]) -> None:
    answers = {name: answers_of(path) for name, path in rubric.files.items()}
    if not any(answers.values()):
        raise UsageError(f"{rubric.path}: files: none has a line `// Exercise: HINT`, so the answers would stay in")
    for name in rubric.given:
        path = rubric.source(name)
        if not is_the_projects(name, path) and name.endswith(SOURCES) and answers_of(path):
            raise UsageError(
                f"{rubric.path}: given: {name} marks an answer; list it under `files`, or take the mark out"
            )
    texts = {name: squeezed(content.decode(errors="replace")) for name, content in files.items()}
    for name, own in answers.items():
        for answer in (answer for answer in map(squeezed, own) if len(answer) >= SHORTEST_SECRET):
            if copies := [other for other, text in texts.items() if answer in text]:
                raise UsageError(f"{rubric.path}: {copies[0]} would give away an answer of {name}")


def write_handout(rubric: Rubric, folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder, and may hold work: choose another, or remove it yourself")
    tree.require_room(rubric, {**{name: rubric.source(name) for name in rubric.given}, **rubric.files})
    ours = tree.names_of([*tree.harness_for(rubric.device), *tree.GRADER, *tree.FOR_STUDENTS])
    files = {name: (ROOT / name).read_bytes() for name in tree.names_of(tree.manual_for(rubric.device))}
    if is_ladder(rubric):  # the manual's examples
        own_goal = f"make {rubric.goal}".encode()
        files = {name: re.sub(rb"make step3(?= chart| CXX)", own_goal, text) for name, text in files.items()}
    files |= starting_files(rubric)
    files["README.md"] = readme.page(rubric, start_of(rubric)).encode()
    files |= fitted_pages(files, ours, targets_of(rubric), rubric.shelf)
    require_no_answer(rubric, files)
    files["assignment.mk"] = make_settings(rubric).encode()
    files["assignment.json"] = json.dumps(visible_table(rubric), indent=1).encode()
    tree.copy_files(ours, folder)
    tree.write_files(files, folder)


def remarks(rubric: Rubric, folder: Path) -> list[str]:
    """What may be a slip in the instructor's own files."""
    lines = []
    for name, path in rubric.files.items():
        if not is_the_projects(name, path) and not answers_of(path):
            lines.append(f"{name} marks no answer, and so is handed out as it is.")
    for name in rubric.given:
        path = rubric.source(name)
        if name.endswith(".md") and not is_the_projects(name, path):
            for target in distinct(lost_links(path.read_bytes(), (folder / name).read_bytes())):
                lines.append(f"{name} links to {target}, which is not in the handout, so the link is now plain text.")
    return lines


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("scripts/handout", description=__doc__, epilog="docs/course.md is the manual.")
    parser.add_argument(
        "assignment", metavar="ASSIGNMENT", help="step1, step2, step3, opencl, cuda, contest, or a file"
    )
    parser.add_argument("-o", "--output", type=typed_path, required=True, metavar="DIR", help="a new or empty folder")
    options = parser.parse_args(arguments)
    rubric = rubrics.load(options.assignment)
    write_handout(rubric, options.output)
    for remark in remarks(rubric, options.output):
        print(remark)
    print(f"Wrote {options.output}. Its README.md says what to do. To start:")
    print(f"  cd {shlex.quote(str(options.output))} && {start_of(rubric)}")
