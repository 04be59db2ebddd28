"""Makes the mutants of a C++ file. It relies on clang-format's spaces to tell `a < b` from `vector<T>`."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass

# What the pattern's first group may become. `\2` and `\3` stand for its other groups.
RULES: dict[str, tuple[str, ...]] = {
    # Bounds and conditions
    r" (<) ": ("<=",),
    r" (<=) ": ("<",),
    r" (>) ": (">=",),
    r"; \w+ < ([\w.]+);": (r"\1 - 1",),
    r"([\w.]+ [=!]= [\w']+)": ("true", "false"),
    r"std::(min)\b": ("max",),
    r"std::(max)\b": ("min",),
    # Offsets
    r"(?<![\w.'])(0)(?![\w.'])": ("1",),
    r"(?<![\w.'])(1)(?![\w.'])": ("0", "2"),
    r"(?<![\w.'])([2-9][\d']*|1[\d']+)(?![\w.'])": (r"\1 + 1",),
    r"(?<!\[)\[([a-z])\]": (r"\1 + 1",),
    r"\((([a-z0]), ([a-z0]))[,)]": (r"\3, \2",),
    # Operators
    r" (\+) ": ("-",),
    r" (-) ": ("+",),
    r" (\*) ": ("+",),
    r" (/) ": ("*",),
    r"[\])] (\+=) ": ("=",),
    r"\w \+= (\w+)[,)]": (r"\1 + 1", r"\1 - 1"),
    r" (&&) ": ("||",),
    r" (\|\|) ": ("&&",),
    # Names that are easily confused
    r"\.(rows)\b": ("cols",),
    r"\.(cols)\b": ("rows",),
    r"\.(row_stride)\b": ("col_stride",),
    r"(?<!double )(?<!auto )\b(alpha|beta)\b(?! [=!]=)": ("1.0",),
    # Dropped pieces
    r"(\.transposed\(\))": ("",),
    r"( = \{\});": ("",),
    r"(thread_local )": ("",),
    r"(gnu::aligned\(\d+\), )": ("",),
    r"(alignas\(\d+\) )": ("",),
}

NOT_CODE = re.compile(r'//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\])*"|^[ \t]*#.*', re.MULTILINE)
CONTROL = re.compile(r"\s*(?:(?:for|while|if|if constexpr) (?=\()|else\b)")
DECLARATION = re.compile(r"(?!return\b)[\w:]+(<[^()]*>)?[*&]?\s+[\w*&]")


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    change: str  # the line's text with «old → new» in it, which no edit elsewhere alters
    text: str  # the whole file

    @property
    def name(self) -> str:
        return f"{self.file}: {self.change}"


def code_of(text: str) -> str:
    """With blanks for comments, strings and directives, so that all else keeps its place."""
    return NOT_CODE.sub(lambda match: re.sub(r".", " ", match[0]), text)


def statement_start(code: str, semicolon: int) -> int | None:
    """None for the semicolons in a loop's head."""
    depth = 0
    for index in range(semicolon - 1, -1, -1):
        depth += {")": 1, "(": -1}.get(code[index], 0)
        if depth < 0:
            return None
        if depth == 0 and code[index] in ";{}":
            return index + 1
    return 0


def after_parentheses(code: str, start: int) -> int:
    depth = 0
    for index in range(start, len(code)):
        depth += {"(": 1, ")": -1}.get(code[index], 0)
        if depth == 0:
            return index + 1
    return len(code)


def statements(code: str) -> Iterator[tuple[int, int]]:
    """The spans of those that declare nothing, without the loop or the condition that governs them."""
    for end in (match.start() for match in re.finditer(";", code)):
        start = statement_start(code, end)
        if start is None or code[start:end].count(")") != code[start:end].count("("):
            continue
        line = code[code.rfind("\n", 0, end) + 1 : end]
        in_loop_head = line.count("(") > line.count(")")
        while control := CONTROL.match(code, start):
            start = after_parentheses(code, control.end())
        statement = code[start:end].lstrip()
        if statement and not in_loop_head and not DECLARATION.match(statement):
            yield end - len(statement), end


def edits(code: str) -> Iterator[tuple[int, int, str]]:
    for pattern, replacements in RULES.items():
        for match in re.finditer(pattern, code):
            for replacement in map(match.expand, replacements):
                if replacement != match[1]:
                    yield *match.span(1), replacement
    for start, end in statements(code):
        yield start, end, ""


def describe(code: str, start: int, end: int, replacement: str) -> str:
    first, last = code.rfind("\n", 0, start) + 1, (code + "\n").index("\n", end)
    marked = f"{code[start:end]} → {replacement}".strip()
    change = " ".join(f"{code[first:start]}«{marked}»{code[end:last]}".split())
    twins_above = [line.strip() for line in code[:first].splitlines()].count(code[first:last].strip())
    return f"{change} (copy {twins_above + 1})" if twins_above else change


def mutants_of(file: str, text: str, compiled_lines: Container[int]) -> list[Mutant]:
    code = code_of(text)
    mutants = (
        Mutant(file, code.count("\n", 0, start) + 1, describe(code, start, end, new), text[:start] + new + text[end:])
        for start, end, new in sorted(set(edits(code)))
    )
    return [mutant for mutant in mutants if mutant.line in compiled_lines]
