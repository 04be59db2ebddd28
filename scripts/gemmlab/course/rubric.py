"""An assignment, as its TOML file states it. docs/course.md lists the keys."""

from __future__ import annotations

import re
from dataclasses import dataclass, fields
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from gemmlab.course.keys import Keys, is_number, read_table
from gemmlab.launch import typed_path
from gemmlab.readers.sheet import parse_size
from gemmlab.results import UsageError, distinct

ROOT = Path(__file__).resolve().parents[3]
READY_MADE = ROOT / "scripts" / "assignments"

PEAK = "peak"
HARNESS_MB, THREAD_MB = 200, 16
PIECES = ("pack_a", "pack_b", "micro_kernel", "macro_kernel")
DEVICES = {"step1": "cpu", "step2": "cpu", "step3": "cpu", "opencl": "opencl", "cuda": "cuda"}
SUFFIXES = {"cpu": (".cpp", ".c"), "opencl": (".cl",), "cuda": (".cu",)}
MORE_CHECKS = {"cpu": PIECES, "opencl": ("oclgrind",), "cuda": ()}
TOP_KEYS = ("title", "goal", "files", "given", "flags", "sources", "other_names", "rules", "limits", "tile", "part")
PART_KEYS = ("name", "kernel", "check", "points", "threads")
SPEED_KEYS = ("baseline", "peak_share", "sizes", "hidden_sizes", "thresholds", "cap", "budget")


@dataclass(frozen=True)
class Rules:
    threads: int = 1
    strassen: bool = False
    square_dgemm: bool = False


@dataclass(frozen=True)
class Limits:
    hang_seconds: float = 5
    run_seconds: float = 90  # for each build, and each run of ./test_gemm
    total_seconds: float = 420
    measuring_seconds: float = 8  # for each speed, after which it is not measured again
    memory_mb: int = 600
    processes: int = 64
    output_kb: int = 8
    file_mb: int = 32
    unpacked_mb: int = 2


@dataclass(frozen=True)
class Speed:
    baseline: str
    peak_share: float
    sizes: list[str]
    hidden_sizes: list[str]
    thresholds: list[tuple[float, float]]  # a ratio to the baseline, and the share of the points that it earns
    cap: float
    budget: float


@dataclass(frozen=True)
class Part:
    name: str
    kernel: str
    check: str
    points: float
    threads: int
    speed: Speed | None


@dataclass(frozen=True)
class Rubric:
    path: Path
    table: dict[str, Any]  # as it was read
    title: str
    goal: str
    files: dict[str, Path]  # each name in a student's tree, and its worked solution
    given: list[str]
    flags: str
    other_names: dict[str, list[str]]
    rules: Rules
    limits: Limits
    tile: dict[str, str]  # what the CSV's columns of these names must say
    parts: list[Part]

    @property
    def device(self) -> str:
        return DEVICES[self.goal]

    @property
    def max_score(self) -> float:
        return sum(part.points for part in self.parts)

    @property
    def baselines(self) -> list[str]:
        return distinct(part.speed.baseline for part in self.parts if part.speed and part.speed.baseline != PEAK)


Settings = TypeVar("Settings", Rules, Limits)


def read_settings(top: Keys, key: str, kind: type[Settings]) -> Settings:
    keys = top.table(key, [field.name for field in fields(kind)])
    kinds: dict[object, Any] = {"int": int, "float": float, "bool": bool}
    return kind(**{field.name: keys.get(field.name, kinds[field.type], field.default) for field in fields(kind)})


def inside_tree(keys: Keys, key: str, name: str) -> str:
    if not re.fullmatch(r"\w[\w.*?\[\]-]*(/[\w*?\[][\w.*?\[\]-]*)*", name, re.ASCII):
        raise keys.refuse(key, f"{name!r} should be a path inside the project, with no spaces, such as step2/pack.h")
    return name


def existing(keys: Keys, key: str, name: str) -> Path:
    path = ROOT / inside_tree(keys, key, name)
    if not path.is_file():
        raise keys.refuse(key, f"the project has no file {name}")
    return path


def read_files(top: Keys) -> dict[str, Path]:
    names = [inside_tree(top, "files", name) for name in top.items("files", str, example='["step2/pack.h"]')]
    if not names or len({PurePosixPath(name).name.lower() for name in names}) < len(names):
        raise top.refuse("files", "it should list the files to hand in, no two with the same name")
    sources = top.table("sources", names)
    return {
        name: existing(sources, name, sources.get(name, str))
        if name in sources.values
        else existing(top, "files", name)
        for name in names
    }


def read_given(top: Keys, files: dict[str, Path]) -> list[str]:
    given = []
    for pattern in top.items("given", str, example='["step1/*.h"]'):
        paths = sorted(path for path in ROOT.glob(inside_tree(top, "given", pattern)) if path.is_file())
        if not paths:
            raise top.refuse("given", f"the project has no file {pattern}")
        given += [path.relative_to(ROOT).as_posix() for path in paths if path not in files.values()]
    return distinct(name for name in given if name not in files)


def sides_of(size: str) -> list[int]:
    """m, n and k. 0 stands for what is no number."""
    sides = [parse_size(side) or 0 for side in size.lower().split("x")]
    return sides * 3 if len(sides) == 1 else sides


def read_sizes(keys: Keys, key: str) -> list[str]:
    sizes = [str(size) for size in keys.items(key, int, str, example='[200, "1K", "100x7x300"]')]
    for size in sizes:
        if len(sides_of(size)) != 3 or 0 in sides_of(size):
            raise keys.refuse(key, f'{size!r} is no size; write them like 200, "1K" or "100x7x300"')
    return sizes


def read_thresholds(keys: Keys) -> list[tuple[float, float]]:
    example = "[[0.5, 0], [0.9, 1]]"
    pairs = keys.items("thresholds", list, example=example)
    if not pairs or not all(len(pair) == 2 and all(map(is_number, pair)) for pair in pairs):
        raise keys.refuse("thresholds", f"it should be pairs of a ratio and a share of the points, such as {example}")
    if not all(ratio > 0 and 0 <= share <= 1 for ratio, share in pairs) or pairs[-1][1] != 1:
        raise keys.refuse("thresholds", "ratios must be above 0, and shares from 0 to 1, the last of them 1")
    if not all(low[0] < high[0] and low[1] <= high[1] for low, high in zip(pairs, pairs[1:])):
        raise keys.refuse("thresholds", "the ratios must rise, and the shares may not fall")
    return [(ratio, share) for ratio, share in pairs]


def read_speed(keys: Keys, device: str, given: list[str]) -> Speed:
    baseline, thresholds = keys.get("baseline", str), read_thresholds(keys)
    if baseline != PEAK:
        if existing(keys, "baseline", baseline).suffix not in SUFFIXES[device]:
            raise keys.refuse("baseline", f'it should be "peak", or a kernel that ends in {SUFFIXES[device][0]}')
        if baseline not in given and device != "cpu":
            raise keys.refuse("baseline", "a GPU kernel can read its baseline, so choose a file under `given`")
        if baseline not in given and "peak_share" not in keys.values:
            raise keys.refuse("peak_share", f"it is needed, since a handout will not hold the baseline {baseline}")
    speed = Speed(
        baseline,
        keys.get("peak_share", float, 1.0),
        read_sizes(keys, "sizes"),
        read_sizes(keys, "hidden_sizes"),
        thresholds,
        keys.get("cap", float, 1.5 * thresholds[-1][0]),
        keys.get("budget", float, 0.1),
    )
    if not speed.sizes:
        raise keys.refuse("sizes", "it should list at least one size")
    if speed.cap < thresholds[-1][0]:
        raise keys.refuse("cap", "it is below the last threshold, so nobody could earn all the points")
    return speed


def read_parts(top: Keys, device: str, files: dict[str, Path], given: list[str], rules: Rules) -> list[Part]:
    parts: list[Part] = []
    for number, table in enumerate(top.items("part", dict, example="several tables, each under [[part]]"), 1):
        keys = Keys(table, f"{top.where}part {number}: ", PART_KEYS + SPEED_KEYS)
        check = keys.choice("check", ("gemm", "speed", *MORE_CHECKS[device]))
        for key in SPEED_KEYS:
            if key in table and check != "speed":
                raise keys.refuse(key, 'it belongs only in a part with check = "speed"')
        name, kernel = keys.get("name", str), keys.get("kernel", str)
        if not name.strip() or any(part.name == name for part in parts):
            raise keys.refuse("name", "each part needs a name of its own")
        if kernel not in [*files, *given] or not kernel.endswith(SUFFIXES[device]):
            raise keys.refuse("kernel", f"{kernel!r} should be a {SUFFIXES[device][0]} file under `files` or `given`")
        threads = keys.get("threads", int, rules.threads)
        if threads > rules.threads:
            raise keys.refuse("threads", f"rules.threads allows only {rules.threads}")
        speed = read_speed(keys, device, given) if check == "speed" else None
        parts.append(Part(name, kernel, check, keys.get("points", float), threads, speed))
    if not parts:
        raise top.refuse("part", "there is none; each starts with a line [[part]]")
    return parts


def read_tile(top: Keys, parts: list[Part]) -> dict[str, str]:
    keys = top.table("tile", ("mr", "nr", "a_panels", "b_panels"))
    if keys.values and not any(part.check in PIECES for part in parts):
        raise top.refuse("tile", f"it needs a part that checks one of {', '.join(PIECES)}")
    for key in {"mr", "nr"} & keys.values.keys():
        if keys.get(key, int) > 256:
            raise keys.refuse(key, "a tile's side may be up to 256")
    return {key: str(keys.get(key, int)) if len(key) == 2 else keys.choice(key, ("col", "row")) for key in keys.values}


def read_limits(top: Keys, parts: list[Part]) -> Limits:
    """Sizes that do not fit would give the whole class 0."""
    limits = read_settings(top, "limits", Limits)
    for part in parts:
        for size in part.speed.sizes + part.speed.hidden_sizes if part.speed else []:
            m, n, k = sides_of(size)
            needed = HARNESS_MB + THREAD_MB * part.threads + (8 * (m * k + k * n + m * n) >> 20)
            if needed > limits.memory_mb:
                raise top.refuse("limits.memory_mb", f"size {size} needs at least {needed}")
    return limits


def load(assignment: str) -> Rubric:
    """A ready-made assignment's name, or a file. Raises UsageError with the key and the cause."""
    ready = {path.stem: path for path in sorted(READY_MADE.glob("*.toml"))}
    path = ready.get(assignment.lower(), typed_path(assignment))
    if not path.is_file():
        raise UsageError(f"the assignment '{assignment}' is neither a file nor one of {', '.join(ready)}")
    top = Keys(read_table(path), f"{path}: ", TOP_KEYS)
    goal, files, rules = top.choice("goal", list(DEVICES)), read_files(top), read_settings(top, "rules", Rules)
    given, others = read_given(top, files), top.table("other_names", list(files))
    parts, flags = read_parts(top, DEVICES[goal], files, given, rules), top.get("flags", str, "")
    if not re.fullmatch(r"[\w =+.,/-]*", flags) or (flags and DEVICES[goal] != "cpu"):
        raise top.refuse("flags", 'it should be plain options for the C++ compiler, such as "-fopenmp"')
    return Rubric(
        path=path.resolve(),
        table=top.values,
        title=top.get("title", str),
        goal=goal,
        files=files,
        given=given,
        flags=flags,
        other_names={name: others.items(name, str, example='["*.c"]') for name in others.values},
        rules=rules,
        limits=read_limits(top, parts),
        tile=read_tile(top, parts),
        parts=parts,
    )
