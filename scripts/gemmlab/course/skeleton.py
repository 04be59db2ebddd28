"""From a worked solution to what a student starts with.

A line `// Exercise: HINT` marks an answer, which runs from there to the end of the enclosing block.
"""

from __future__ import annotations

import re
import textwrap

from gemmlab.course.rubric import ROOT, Rubric

# After the marker come blank lines, directives, and lines that are indented at least as far.
ANSWER = re.compile(r"^( +)// Exercise: (.*)\n((?:(?:\1.*|#.*)?\n)*)", re.MULTILINE)


def hollowed(source: str) -> str:
    def todo(answer: re.Match[str]) -> str:
        indent = answer[1] + "// "
        return textwrap.fill(f"TODO: {answer[2]}", 110, initial_indent=indent, subsequent_indent=indent) + "\n"

    return ANSWER.sub(todo, source)


def with_tile(source: str, tile: dict[str, str]) -> str:
    """Step 2's declarations, changed to what the rubric asks for."""
    for side, panels in (("MR", "a_panels"), ("NR", "b_panels")):
        if side.lower() in tile:
            source = re.sub(rf"(?m)^(constexpr int (?:MR = \d+, )?{side} = )\d+", rf"\g<1>{tile[side.lower()]}", source)
        if tile.get(panels) == "row":
            source = source.replace(f"{{{side}}}, ", f"{{{side}, true}}, ")
    return source


def starting_files(rubric: Rubric) -> dict[str, bytes]:
    """The files to hand in without their answers, and the given files without their markers."""
    files = {name: re.sub(rb"(?m)^ +// Exercise: .*\n", b"", (ROOT / name).read_bytes()) for name in rubric.given}
    for name, path in rubric.files.items():
        files[name] = with_tile(hollowed(path.read_text("utf-8", "replace")), rubric.tile).encode()
    return files
