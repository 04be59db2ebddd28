"""A table of text as a program wrote it, or as a spreadsheet saved it again."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

Columns = tuple[str, ...]

SEPARATORS = ",;\t|"
MOST_TITLE_LINES = 200
MULTIPLIERS = {"": 1, "k": 1 << 10, "m": 1 << 20}

# 1,234 may be a thousand or one. Any other number with a mark shows which mark is the decimal one.
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
FRACTION = re.compile(r"(?:\d*|\d{1,3}(?:[.,]\d{3})+)([.,])\d+(?:[eE][-+]?\d+)?%?")
GROUPED = re.compile(r"[1-9]\d{0,2}([., '\u2019\xa0\u202f])\d{3}(?:\1\d{3})*(?!\1|\d)")


class LineError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.line, self.cause = line, cause


def printable(text: str) -> str:
    """Control characters would spoil an SVG file, or drive a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def parse_size(text: str) -> int | None:
    """300, 2K (2048) or 1M (1048576)."""
    size = re.fullmatch(r"([0-9]{1,12})([km]?)", text.lower())
    return int(size[1]) * MULTIPLIERS[size[2]] if size else None


def column_name(cell: str) -> str:
    return cell.strip().lower().replace(" ", "_")


class Sheet:
    def __init__(self, lines: Sequence[str], header_line: int, separator: str, format: Columns) -> None:
        self.header_line, self.separator, self.format = header_line, separator, format
        reader = csv.reader(lines[header_line - 1 :], delimiter=separator, skipinitialspace=True, strict=True)
        self.lines: list[tuple[int, list[str]]] = []
        line = header_line
        try:
            for cells in reader:
                self.lines.append((line, [cell.strip() for cell in cells]))
                line = header_line + reader.line_num
        except csv.Error as error:
            raise LineError(line, f"a quoted field is broken ({error})") from error
        self.header = self.lines.pop(0)[1]
        self.names = [column_name(cell) for cell in self.header]
        for name in self.names:
            if name and self.names.count(name) > 1:
                raise LineError(header_line, f"there are two columns named {printable(name)}")

    def __iter__(self) -> Iterator[Record]:
        for line, cells in self.lines:
            if any(cells[len(self.names) :]):
                raise LineError(line, f"there are {len(cells)} fields, but the header has {len(self.names)}")
            # The header comes again where files were joined.
            if any(cells) and not all(column_name(a) == b for a, b in zip(cells, self.names)):
                yield Record(self, line, dict(zip(self.names, cells)))

    @cached_property
    def decimal_mark(self) -> str | None:
        """None if the numbers disagree, or if none of them tells."""
        columns = [
            i for i, name in enumerate(self.names) if re.search("seconds|gflops|gbs|spread|ms_|_per_|_share", name)
        ]
        cells = (cells[i] for _, cells in self.lines for i in columns if i < len(cells))
        fractions = (FRACTION.fullmatch(cell) for cell in cells if not AMBIGUOUS.fullmatch(cell))
        marks = {match[1] for match in fractions if match and match[0].count(match[1]) == 1}
        if not marks and self.separator == ",":
            return "."
        return marks.pop() if len(marks) == 1 else None


class Record:
    """One line. A column that the file lacks reads as empty."""

    def __init__(self, sheet: Sheet, line: int, cells: dict[str, str]) -> None:
        self.sheet, self.line, self.cells = sheet, line, cells

    def refuse(self, column: str, wanted: str) -> LineError:
        found = f"'{self.text(column)[:40]}'" if self.text(column) else "empty"
        return LineError(self.line, f"{column} is {found}, but should be {wanted}")

    def text(self, column: str) -> str:
        cell = self.cells.get(column, "")
        guards_formula = cell[:1] == "'" and cell[1:2] in tuple("=+-@\t\r")
        return printable(cell[1:] if guards_formula else cell)

    def choice(self, column: str, spellings: Mapping[str, str]) -> str:
        choice = spellings.get(self.cells.get(column, "").lower())
        if choice is None:
            raise self.refuse(column, "one of " + ", ".join(dict.fromkeys(spellings.values())))
        return choice

    def number(self, column: str) -> float | None:
        """Finite and not negative."""
        cell = self.cells.get(column)
        if not cell:
            return None
        grouping = GROUPED.match(cell)
        if grouping and AMBIGUOUS.fullmatch(cell):
            if self.sheet.decimal_mark is None:
                raise self.refuse(column, "written so that its mark cannot be a thousands separator")
            if grouping[1] == self.sheet.decimal_mark:
                grouping = None
        elif grouping and grouping[1] in ".," and cell[grouping.end() :][:1] in tuple("eE%"):
            grouping = None
        digits = (cell.replace(grouping[1], "") if grouping else cell).replace(",", ".")
        try:
            value = float(digits[:-1]) / 100 if digits.endswith("%") else float(digits)
        except ValueError:
            value = math.nan
        if not 0 <= value < 1e18:
            raise self.refuse(column, "a number, 0 or more")
        return value

    def whole(self, column: str, default: int | None = None) -> int:
        cell = self.cells.get(column, "")
        if (size := parse_size(cell)) is not None:
            return size
        value = self.number(column) if cell else default
        if value is None or value != int(value):
            raise self.refuse(column, "a whole number")
        return int(value)


def find_sheet(text: str, formats: Sequence[Columns]) -> Sheet:
    """The table whose header has all the columns of one of the formats. A title may stand above it."""
    lines = io.StringIO(text, newline=None).readlines()
    nearest = (1.0, 1, "")  # the share of a format's columns that a line lacks, the line, and those columns
    for number, line in enumerate(islice(lines, MOST_TITLE_LINES), 1):
        for separator in SEPARATORS:
            names = {column_name(cell.strip().strip('"')) for cell in line.split(separator)}
            for columns in formats:
                missing = [name for name in columns if name not in names]
                if not missing:
                    return Sheet(lines, number, separator, columns)
                nearest = min(nearest, (len(missing) / len(columns), number, ", ".join(missing)))
    if nearest[0] < 0.5:
        raise LineError(nearest[1], f"the header has no column named {nearest[2]}")
    if not text.strip():
        raise LineError(1, "the file is empty")
    raise LineError(1, "this is not a CSV from ./test_gemm, CLBlast's client output or Google Benchmark's JSON")
