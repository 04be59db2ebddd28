"""From a worked solution to what a student starts with.

A comment `Exercise: HINT` marks an answer, which runs from there to the brace that closes the enclosing block, or
else to the end of the file. Braces are counted as a compiler would, so layout cannot cut an answer short.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gemmlab.course.rubric import Rubric, is_the_projects
from gemmlab.results import UsageError

SOURCES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".inc", ".cu", ".cuh", ".cl")
TOKEN = re.compile(
    r"""
      (?P<comment> //(?:\\\n|[^\n])* | /\*.*?\*/ )
    | (?P<directive> \#[ \t]*\w* )
    | (?P<brace> [{}] )
    | (?P<newline> \n )
    | \\\n                                                      # a line that goes on
    | (?:u8|[uUL])?R"(?P<mark>[^\s()\\]*)\(.*?\)(?P=mark)"      # a raw string
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])+'
    | \d[\w.']* | \w+                                           # 1'000 holds no character
    """,
    re.VERBOSE | re.DOTALL,
)
MARKER = re.compile(r"(?im)^[/*!<\s-]*exercise\b[ \t]*(?:\d[\w.]*)?[ \t]*:[ \t]*(.*?)[ \t*/]*$")
LIKE_A_MARKER = re.compile(r"(?i)[/*!<\s-]*ex[ce]+r[cs]i[sz]e\b")
OPENING, BRANCHING = ("if", "ifdef", "ifndef"), ("else", "elif", "elifdef", "elifndef")


class MarkupError(Exception):
    def __init__(self, source: str, place: int, cause: str) -> None:
        line = source.count("\n", 0, place) + 1
        super().__init__(f"line {line}: {cause}")


class Token(NamedTuple):
    kind: str  # "comment", "{", "}", or a directive's name
    start: int
    end: int


class Answer(NamedTuple):
    hint: str
    start: int  # of its marker
    end: int
    directives: list[str]  # lines within it that end an #if from before it, and so must stay


def tokens_of(source: str) -> list[Token]:
    tokens, in_directive = [], False
    for match in TOKEN.finditer(source):
        if match["comment"]:
            tokens.append(Token("comment", *match.span()))
        elif match["newline"]:
            in_directive = False
        elif match["directive"] and not in_directive:
            in_directive = True
            tokens.append(Token(match[0].lstrip("# \t"), *match.span()))
        elif match["brace"] and not in_directive:
            tokens.append(Token(match[0], *match.span()))
    return tokens


def end_of_block(source: str, tokens: Sequence[Token]) -> tuple[int, list[str]]:
    """Where the first brace lies that these tokens did not open, and the directives that they did not open."""
    depth, directives = 0, []
    depths_at_ifs: list[int] = []  # each branch of an #if starts from the same depth
    for kind, start, _ in tokens:
        if kind in OPENING:
            depths_at_ifs.append(depth)
        elif kind in (*BRANCHING, "endif") and not depths_at_ifs:
            directives.append(re.split(r"(?<!\\)\n|/[/*]", source[start:], maxsplit=1)[0].rstrip())
            depth = depth if kind == "endif" else 0
        elif kind in BRANCHING:
            depth = depths_at_ifs[-1]
        elif kind == "endif":
            depths_at_ifs.pop()
        elif kind == "}" and depth == 0:
            if depths_at_ifs:
                raise MarkupError(source, start, "this brace closes a block from before its #if; move it out")
            return start, directives
        else:
            depth += {"{": 1, "}": -1}.get(kind, 0)
    return len(source), directives


def answers_in(source: str) -> Iterator[Answer]:
    tokens, end = tokens_of(source), 0
    for number, (kind, start, comment_ends) in enumerate(tokens):
        if kind != "comment" or start < end:
            continue
        if marker := MARKER.search(source[start:comment_ends]):
            if (stray := end_of_block(source, tokens)[0]) < len(source):
                raise MarkupError(source, stray, "this brace closes nothing, so an answer's end cannot be found")
            end, directives = end_of_block(source, tokens[number:])
            comments = (source[t.start : t.end] for t in tokens[number + 1 :] if t.kind == "comment")
            if end == len(source) and any(map(MARKER.search, comments)):
                raise MarkupError(
                    source, start, "this marks all the rest of the file; move it into a block, or reword it"
                )
            yield Answer(marker[1], start, end, directives)
        elif LIKE_A_MARKER.match(source, start, comment_ends):
            raise MarkupError(source, start, "write `// Exercise: HINT` to mark an answer, or reword this comment")


def indent_at(source: str, place: int) -> str:
    """Empty unless only blanks stand before it on its line."""
    before = source[source.rfind("\n", 0, place) + 1 : place]
    return "" if before.strip() else before


def hollowed(source: str) -> str:
    for hint, start, end, directives in reversed(list(answers_in(source))):
        indent = indent_at(source, start)
        todo = textwrap.wrap(f"TODO: {hint}".rstrip("\\ "), 107 - len(indent.expandtabs()[:60]))
        lines = ["// " + f"\n{indent}// ".join(todo), *directives, indent_at(source, end)]
        source = source[:start] + "\n".join(lines) + source[end:]
    return source


def with_tile(source: str, tile: dict[str, str]) -> str:
    """Step 2's declarations, changed to what the rubric asks for."""
    for side, panels in (("MR", "a_panels"), ("NR", "b_panels")):
        if side.lower() in tile:
            source = re.sub(rf"(?m)^(constexpr int (?:MR = \d+, )?{side} = )\d+", rf"\g<1>{tile[side.lower()]}", source)
        if tile.get(panels) == "row":
            source = source.replace(f"{{{side}}}, ", f"{{{side}, true}}, ")
    return source


def text_of(path: Path) -> str:
    """Bytes that are not UTF-8 come back unchanged from as_bytes()."""
    return path.read_text("utf-8-sig", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def answers_of(path: Path) -> list[str]:
    source = text_of(path)
    try:
        return [source[answer.start : answer.end] for answer in answers_in(source)]
    except MarkupError as error:
        raise UsageError(f"{path}: {error}") from None


def given_file(name: str, path: Path) -> bytes:
    """An earlier rung of the project's keeps its answers, without their markers."""
    content = path.read_bytes()
    return re.sub(rb"(?m)^ +// Exercise: .*\n", b"", content) if is_the_projects(name, path) else content


def starting_files(rubric: Rubric) -> dict[str, bytes]:
    """The files to hand in without their answers, and the given files."""
    files = {name: given_file(name, rubric.source(name)) for name in rubric.given}
    for name, path in rubric.files.items():
        try:
            files[name] = as_bytes(with_tile(hollowed(text_of(path)), rubric.tile))
        except MarkupError as error:
            raise UsageError(f"{path}: {error}") from None
    return files
