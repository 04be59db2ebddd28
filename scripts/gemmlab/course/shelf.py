"""Finds the files that a rubric names: in the instructor's own folder, or in the project."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gemmlab.course.keys import Keys

ROOT = Path(__file__).resolve().parents[3]
STEP = r"[\w*?\[][\w.*?\[\]+-]*"


def plain_path(keys: Keys, key: str, name: str) -> str:
    if not re.fullmatch(rf"{STEP}(/{STEP})*", name, re.ASCII):
        wanted = "a path inside the project or the rubric's folder, with no spaces, such as step2/pack.h"
        raise keys.refuse(key, f"{name!r} should be {wanted}")
    return name


@dataclass(frozen=True)
class Shelf:
    folders: tuple[Path, ...]  # the first that has a name settles what it means

    def find(self, name: str) -> Path | None:
        return next((folder / name for folder in self.folders if (folder / name).is_file()), None)

    def existing(self, keys: Keys, key: str, name: str) -> Path:
        path = self.find(plain_path(keys, key, name))
        if not path:
            raise keys.refuse(key, f"the project has no file {name}, and neither has the rubric's folder")
        return path

    def matching(self, pattern: str) -> list[str]:
        """Wildcards pass over hidden files and editors' backups."""
        for folder in self.folders:
            names = (path.relative_to(folder).as_posix() for path in folder.glob(pattern) if path.is_file())
            if found := sorted(name for name in names if not re.search(r"(^|/)[.#]|(~|\.bak|\.orig)$", name)):
                return found
        return []

    def with_includes(self, names: Iterable[str]) -> dict[str, Path]:
        """These files, and those on the shelf that they include."""
        found: dict[str, Path] = {}
        waiting = list(names)
        while waiting:
            name = posixpath.normpath(waiting.pop())
            if name not in found and not name.startswith(("..", "/")) and (path := self.find(name)):
                found[name] = path
                for included in re.findall(r'(?m)^\s*#\s*include\s*"(.*?)"', path.read_text("utf-8", "replace")):
                    waiting += [posixpath.join(posixpath.dirname(name), included), included]
        return found
