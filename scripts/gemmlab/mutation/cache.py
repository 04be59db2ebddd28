"""The fates of earlier runs, one a line, so that a run can stop anywhere and go on later."""

from __future__ import annotations

from pathlib import Path

from gemmlab.mutation.checker import KILLS, Fate


class Cache:
    def __init__(self, path: Path, checker: str, keep_kills: bool) -> None:
        self.path, self.checker = path, checker
        self.fates: dict[str, Fate] = {}
        lasting = (*KILLS, Fate.DID_NOT_COMPILE) if keep_kills else ()
        for line in path.read_text().splitlines() if path.exists() else ():
            fields = line.split()
            if len(fields) != 3 or fields[2] not in Fate.__members__:
                continue  # a run was stopped in the middle of this line
            key, judge, fate = fields[0], fields[1], Fate[fields[2]]
            if judge == checker or fate in lasting:
                self.fates[key] = fate

    def note(self, key: str, fate: Fate) -> Fate:
        self.fates[key] = fate
        with self.path.open("a") as file:
            file.write(f"{key} {self.checker} {fate.name}\n")
        return fate
