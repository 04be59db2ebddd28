"""Reads the list of equivalent mutants."""

from __future__ import annotations

from pathlib import Path

from gemmlab.results import UsageError


def read_arguments(path: Path) -> dict[str, str]:
    """By the mutant's name. An indented line is the argument for the names just above it."""
    arguments: dict[str, str] = {}
    waiting: list[str] = []
    for number, line in enumerate([*path.read_text(encoding="utf-8").splitlines(), ""], 1):
        if line.startswith("#"):
            continue
        if not line.strip():
            if waiting:
                raise UsageError(f"{path}:{number - 1}: this mutant has no argument")
        elif line[0].isspace():
            if not waiting:
                raise UsageError(f"{path}:{number}: this argument follows no mutant")
            arguments.update(dict.fromkeys(waiting, line.strip()))
            waiting = []
        elif line in arguments or line in waiting:
            raise UsageError(f"{path}:{number}: this mutant is listed twice")
        else:
            waiting.append(line)
    return arguments
