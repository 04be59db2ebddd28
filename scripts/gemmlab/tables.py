"""Tables of text, for a terminal or a Markdown page. `markup` writes them as HTML."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass


@dataclass
class Table:
    title: str
    header: list[str]
    lines: list[list[str]]
    numeric: Container[int] = ()  # the columns that are set flush right

    def as_text(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.header, *self.lines)]
        text = [self.title]
        for line in [self.header, *self.lines]:
            cells = [(c.rjust if i in self.numeric else c.ljust)(widths[i]) for i, c in enumerate(line)]
            text.append(("  " + "  ".join(cells)).rstrip())
        return "\n".join(text)

    def as_markdown(self) -> str:
        header, *lines = ([markdown_text(cell) for cell in line] for line in [self.header, *self.lines])
        rule = ["---:" if column in self.numeric else "---" for column in range(len(header))]
        return "\n".join("| " + " | ".join(line) + " |" for line in [header, rule, *lines])


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", text)


def speed_text(gflops: float | None) -> str:
    """Three or four digits; empty for none."""
    if gflops is None:
        return ""
    return f"{gflops:.0f}" if gflops >= 1000 else f"{gflops:.1f}" if gflops >= 10 else f"{gflops:#.3g}"


def percent_text(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def ratio_text(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"{ratio:.1f}x" if ratio >= 10 else f"{ratio:.2f}x" if ratio >= 0.1 else f"{ratio:.2g}x"
