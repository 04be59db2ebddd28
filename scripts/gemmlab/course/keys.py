"""Reads the keys of a rubric, and names the one that is at fault."""

from __future__ import annotations

import json
import math
import subprocess
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from gemmlab.launch import ROOT
from gemmlab.results import UsageError

Value = TypeVar("Value", str, bool, int, float)
KINDS = {str: "text in quotes", bool: "true or false", int: "a whole number", float: "a number"}
MOST_BYTES = 1 << 20


def parse_toml(text: str) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        try:
            import tomli as tomllib
        except ImportError:
            missing = ["sh", str(ROOT / "scripts" / "missing"), "tomli"]
            raise UsageError(subprocess.check_output(missing, text=True).strip()) from None
    return tomllib.loads(text)


def read_table(path: Path) -> dict[str, Any]:
    """Instructors write TOML. Handouts and exports carry JSON, which every Python reads."""
    if path.stat().st_size > MOST_BYTES:
        raise UsageError(f"{path} is too large for a rubric")
    try:
        text = path.read_text(encoding="utf-8-sig")
        return dict(json.loads(text)) if path.suffix == ".json" else parse_toml(text)
    except (ValueError, TypeError) as error:
        raise UsageError(f"{path}: {error}") from error


def is_number(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and math.isfinite(value)


class Keys:
    """One table. `where` is what stands before its keys in a message."""

    def __init__(self, values: dict[str, Any], where: str, known: Sequence[str] | None = None) -> None:
        self.values, self.where = values, where
        for key in values:
            if known is not None and key not in known:
                near = get_close_matches(key.lower(), known, 1)
                hint = f"did you mean {near[0]}?" if near else f"the keys here are {', '.join(known)}"
                raise self.refuse(key, f"there is no such key; {hint}")

    def refuse(self, key: str, cause: str) -> UsageError:
        return UsageError(f"{self.where}{key}: {cause}")

    def get(self, key: str, kind: type[Value], default: Value | None = None) -> Value:
        """Numbers must be above 0."""
        value = self.values.get(key, default)
        if value is None:
            raise self.refuse(key, "it is missing")
        if not (is_number(value) if kind is float else type(value) is kind):
            raise self.refuse(key, f"it should be {KINDS[kind]}, not {value!r}")
        if key in self.values and is_number(value) and not 0 < float(value) <= 1e6:
            raise self.refuse(key, f"it should be above 0 and up to 1000000, not {value!r}")
        return kind(value)

    def choice(self, key: str, choices: Sequence[str], default: str | None = None) -> str:
        value = self.get(key, str, default)
        if key in self.values and value.lower() not in choices:
            raise self.refuse(key, f"it should be one of {', '.join(choices)}, not {value!r}")
        return value.lower()

    def items(self, key: str, *kinds: type, example: str) -> list[Any]:
        value = self.values.get(key, [])
        if not isinstance(value, list) or any(type(item) not in kinds for item in value):
            raise self.refuse(key, f"it should be a list, such as {example}")
        return value

    def table(self, key: str, known: Sequence[str] | None = None) -> Keys:
        value = self.values.get(key, {})
        if not isinstance(value, dict):
            raise self.refuse(key, f"it should be a table, under a line [{key}]")
        return Keys(value, f"{self.where}{key}.", known)
