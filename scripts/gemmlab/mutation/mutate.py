"""Gives ./test_gemm mutants of every CPU rung. Each one that passes must be on the list of equivalent mutants."""

from __future__ import annotations

import argparse
import math
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from gemmlab.launch import typed_path
from gemmlab.mutation.cache import Cache
from gemmlab.mutation.checker import KILLS, PASSES, ROOT, Checker, Fate, digest, sources
from gemmlab.mutation.equivalents import read_arguments
from gemmlab.mutation.mutants import Mutant, mutants_of
from gemmlab.results import UsageError
from gemmlab.tables import Table

EQUIVALENTS = ROOT / "scripts/equivalent_mutants.txt"
COLUMNS = ("generated", "did not compile", "killed", "equivalent", "known gap", "unexplained", "undecided")
GAP = "Not equivalent:"


def rungs_for(file: str, files: Mapping[str, str]) -> list[str]:
    """Those that are the file or include it. The lowest comes first, and is the cheapest to build."""
    if file.endswith(".cpp"):
        return [file]
    include = re.compile(rf'#include "(\w+/)?{re.escape(Path(file).name)}"')
    return sorted({rung for name, text in files.items() if include.search(text) for rung in rungs_for(name, files)})


class Judge:
    def __init__(self, checker: Checker, cache: Cache, screen_only: bool, seconds: float) -> None:
        self.checker, self.cache, self.screen_only = checker, cache, screen_only
        self.files = sources()
        self.deadline = time.monotonic() + seconds

    def run(self, rung: str, files: Mapping[str, str], *, screen: bool, check: bool) -> Fate | None:
        """None if time has run out."""
        key = digest(text.encode() for name, text in files.items() if name == rung or name.endswith(".h"))
        fate = self.cache.fates.get(key, None if screen else Fate.PASSED_SCREEN)
        if fate is None and time.monotonic() < self.deadline:
            fate = self.cache.note(key, self.checker.screen(rung, files))
        if fate is Fate.PASSED_SCREEN and check and not self.screen_only and time.monotonic() < self.deadline:
            fate = self.cache.note(key, self.checker.check(rung, files))
        return fate

    def require_pass(self, rung: str, check: bool) -> None:
        """Or a broken set-up would kill every mutant."""
        fate = self.run(rung, self.files, screen=True, check=check)
        if fate is not None and fate not in PASSES:
            raise UsageError(f"{rung} does not pass as it stands: {fate.value}")

    def fate_of(self, mutant: Mutant, listed: bool) -> Fate | None:
        lowest, *others = rungs_for(mutant.file, self.files)
        files = {**self.files, mutant.file: mutant.text}
        self.require_pass(lowest, check=True)
        # A listed mutant is expected to pass, so the screen would only cost time.
        fate = self.run(lowest, files, screen=not listed, check=True)
        # Some faults in a header show only in a higher rung, such as one with threads.
        for rung in others if fate is Fate.SURVIVED and not listed else ():
            self.require_pass(rung, check=False)
            if (higher := self.run(rung, files, screen=True, check=False)) is None or higher in KILLS:
                return higher
        return fate


def column_of(fate: Fate | None, argument: str | None) -> str:
    if fate is Fate.SURVIVED:
        return "unexplained" if argument is None else "known gap" if argument.startswith(GAP) else "equivalent"
    return "killed" if fate in KILLS else "did not compile" if fate is Fate.DID_NOT_COMPILE else "undecided"


def table_of(fates: Mapping[Mutant, Fate | None], listed: Mapping[str, str]) -> Table:
    counts: dict[str, Counter[str]] = {}
    for mutant, fate in fates.items():
        counts.setdefault(mutant.file, Counter()).update(["generated", column_of(fate, listed.get(mutant.name))])
    counts["all"] = sum(counts.values(), Counter())
    columns = COLUMNS if counts["all"]["undecided"] else COLUMNS[:-1]
    lines = [[file, *(str(count[column]) for column in columns)] for file, count in counts.items()]
    return Table("Mutants", ["file", *columns], lines, range(1, len(columns) + 1))


def complaints(fates: Mapping[Mutant, Fate | None], listed: Mapping[str, str]) -> list[str]:
    columns = {mutant.name: column_of(fate, listed.get(mutant.name)) for mutant, fate in fates.items()}
    lines = [f"Unexplained: {name}" for name, column in columns.items() if column == "unexplained"]
    for name in listed:
        if columns.get(name) not in ("equivalent", "known gap", "undecided"):
            lines.append(f"Stale ({columns.get(name, 'no such mutant')}): {name}")
    if undecided := list(columns.values()).count("undecided"):
        lines.append(f"Undecided: {undecided}. Another run goes on from here.")
    return lines


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/mutate", description=__doc__, epilog="docs/mutation.md is the manual.")
    add = parser.add_argument
    add("only", nargs="*", metavar="TEXT", help="only the mutants with this in their names, such as pack.h")
    add("--verbose", action="store_true", help="print each mutant and its fate")
    add("--screen-only", action="store_true", help="leave undecided what passes the quick build")
    add("--seconds", type=float, default=math.inf, help="start nothing new after this long")
    add("--keep-kills", action="store_true", help="trust an earlier checker's kills, when cases were only added")
    add("--build", type=Path, default=Path("build/g++"), metavar="DIR", help="the Makefile's BUILD")
    add("--cache", type=typed_path, metavar="FILE", help="where fates are kept (default: mutants.txt in BUILD)")
    add("--equivalents", type=typed_path, default=EQUIVALENTS, metavar="FILE", help="another list")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str]) -> None:
    options = parse(arguments)

    def wanted(name: str) -> bool:
        return not options.only or any(text in name for text in options.only)

    listed = {name: argument for name, argument in read_arguments(options.equivalents).items() if wanted(name)}
    files = sources()
    fates: dict[Mutant, Fate | None] = {}
    with tempfile.TemporaryDirectory(prefix="mutants-") as scratch:
        checker = Checker(options.build, Path(scratch))
        mutants = [
            mutant
            for file, text in files.items()
            for rung in rungs_for(file, files)[:1]
            for mutant in mutants_of(file, text, checker.compiled_lines(rung, file))
            if wanted(mutant.name)
        ]
        if not mutants:
            raise UsageError(f"no mutant has {' or '.join(map(repr, options.only))} in its name")
        checker.prepare({rungs_for(mutant.file, files)[0] for mutant in mutants})
        cache = Cache(options.cache or ROOT / options.build / "mutants.txt", checker.fingerprint, options.keep_kills)
        judge = Judge(checker, cache, options.screen_only, options.seconds)
        for mutant in mutants:
            fate = fates[mutant] = judge.fate_of(mutant, mutant.name in listed)
            if options.verbose:
                print(f"{fate.value if fate else 'not run':24} {mutant.name}")
    print(table_of(fates, listed).as_text())
    if lines := complaints(fates, listed):
        print("\n".join(lines))
        sys.exit(1)
