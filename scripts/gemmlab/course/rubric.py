"""An assignment, as its TOML file states it. docs/course.md lists the keys."""

from __future__ import annotations

import re
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from gemmlab.course.counts import WATCH
from gemmlab.course.keys import Keys, read_table
from gemmlab.course.measures import Counts, Speed, read_counts, read_speed, sides_of
from gemmlab.course.shelf import ROOT as ROOT
from gemmlab.course.shelf import Shelf, plain_path
from gemmlab.launch import typed_path
from gemmlab.results import UsageError, distinct

READY_MADE = ROOT / "scripts" / "assignments"
# Format 1 had two CUDA rungs in several files, and students who have its handout hand those in.
OF_FORMAT_1 = READY_MADE / "format_1"

FORMAT = 2
PEAK = "peak"
HARNESS_MB, THREAD_MB = 200, 16
PIECES = ("pack_a", "pack_b", "micro_kernel", "macro_kernel")
DEVICES = {"step1": "cpu", "step2": "cpu", "step3": "cpu", "opencl": "opencl", "cuda": "cuda"}
RUNG_FOLDERS = ("step1", "step2", "step3", "gpu/opencl", "gpu/cuda")
SUFFIXES = {"cpu": (".cpp", ".c", ".cc", ".cxx"), "opencl": (".cl",), "cuda": (".cu",)}
MORE_CHECKS = {"cpu": PIECES, "opencl": ("oclgrind",), "cuda": ()}
TOP_KEYS = (
    *("format", "title", "goal", "files", "given", "flags", "layout", "libraries"),
    *("sources", "other_names", "with", "rules", "limits", "tile", "part"),
)
PART_KEYS = ("name", "kernel", "check", "points", "threads", "needs")
SPEED_KEYS = ("baseline", "peak_share", "sizes", "hidden_sizes", "thresholds", "cap", "budget")
KEYS_OF_CHECK = {"speed": SPEED_KEYS, "counts": ("sizes", "hidden_sizes", "counts", "or")}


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
class Part:
    name: str
    kernel: str
    check: str
    points: float
    threads: int
    speed: Speed | None = None
    counts: Counts | None = None
    needs: str = ""  # an earlier part. This one earns no larger a share of its points than that did.

    @property
    def sizes(self) -> list[str]:
        """The published ones, and then the hidden ones."""
        measure = self.speed or self.counts
        return measure.sizes + measure.hidden_sizes if measure else []


@dataclass(frozen=True)
class Rubric:
    path: Path
    table: dict[str, Any]  # as it was read
    shelf: Shelf
    title: str
    goal: str
    files: dict[str, Path]  # each name in a student's tree, and its worked solution
    given: list[str]
    flags: str
    layout: str
    libraries: list[str]
    other_names: dict[str, list[str]]
    companions: dict[str, list[str]]  # the other source files of a kernel that has several
    rules: Rules
    limits: Limits
    tile: dict[str, str]  # what the CSV's columns of these names must say
    parts: list[Part]

    @property
    def device(self) -> str:
        return DEVICES[self.goal]

    @property
    def simulated(self) -> bool:
        """Whether a GPU's kernels run only in the simulator. A rubric that asks for a speed needs a real device."""
        checks = {part.check for part in self.parts}
        return self.device != "cpu" and "counts" in checks and checks <= {"gemm", "counts"}

    @property
    def max_score(self) -> float:
        return sum(part.points for part in self.parts)

    @property
    def baselines(self) -> list[str]:
        return distinct(part.speed.baseline for part in self.parts if part.speed and part.speed.baseline != PEAK)

    def source(self, name: str) -> Path:
        """Where a given file or a baseline lies."""
        return self.shelf.find(name) or self.files[name]

    def header_folders(self, kernel: str) -> list[str]:
        """What is on the include path, beside the top of the tree. A rung has nothing more."""
        headers = (PurePosixPath(name) for name in (*self.files, *self.given) if name.endswith((".h", ".hpp", ".cuh")))
        return [] if is_rung(kernel) else distinct(str(header.parent) for header in headers)


def is_the_projects(name: str, path: Path) -> bool:
    return path in (ROOT / name, OF_FORMAT_1 / name)


def is_rung(name: str) -> bool:
    return str(PurePosixPath(name).parent) in RUNG_FOLDERS


Settings = TypeVar("Settings", Rules, Limits)


def read_settings(top: Keys, key: str, kind: type[Settings]) -> Settings:
    keys = top.table(key, [field.name for field in fields(kind)])
    kinds: dict[object, Any] = {"int": int, "float": float, "bool": bool}
    return kind(**{field.name: keys.get(field.name, kinds[field.type], field.default) for field in fields(kind)})


def read_shelf(top: Keys, path: Path) -> Shelf:
    """Format 1 knew only the project's files, so there those come first."""
    version = top.get("format", int, 1)
    if version > FORMAT:
        raise top.refuse("format", f"this GemmLab reads formats up to {FORMAT}")
    own = path.resolve().parent
    if version > 1:
        return Shelf((own, ROOT))
    named = [name for key in ("files", "given") for name in top.items(key, str, example='["step2/pack.h"]')]
    in_several_files = any(name.endswith(".cuh") and (OF_FORMAT_1 / name).is_file() for name in named)
    return Shelf((OF_FORMAT_1, ROOT, own) if in_several_files else (ROOT, own))


def read_files(top: Keys, shelf: Shelf) -> dict[str, Path]:
    names = [plain_path(top, "files", name) for name in top.items("files", str, example='["step2/pack.h"]')]
    if not names or len({PurePosixPath(name).name.lower() for name in names}) < len(names):
        raise top.refuse("files", "it should list the files to hand in, no two with the same name")
    sources = top.table("sources", names)
    return {
        name: shelf.existing(sources, name, sources.get(name, str))
        if name in sources.values
        else shelf.existing(top, "files", name)
        for name in names
    }


def read_given(top: Keys, shelf: Shelf, files: dict[str, Path], rubric: Path) -> list[str]:
    given = []
    for pattern in top.items("given", str, example='["step1/*.h"]'):
        if not (names := shelf.matching(plain_path(top, "given", pattern))):
            raise top.refuse("given", f"the project has no file {pattern}, and neither has the rubric's folder")
        given += [name for name in names if shelf.find(name) not in (*files.values(), rubric)]
    return distinct(name for name in given if name not in files)


def read_companions(top: Keys, names: list[str], device: str) -> dict[str, list[str]]:
    keys, companions = top.table("with"), {}
    sources = [name for name in names if name.endswith(SUFFIXES[device])]
    for kernel in keys.values:
        if is_rung(kernel):
            raise keys.refuse(kernel, "a rung is one source file, so put a kernel of several in another folder")
        found = []
        for pattern in keys.items(kernel, str, example='["kernels/*.c"]'):
            if not (matches := [name for name in sources if fnmatchcase(name, pattern)]):
                raise keys.refuse(kernel, f"{pattern} is no source file under `files` or `given`")
            found += matches
        companions[kernel] = distinct(name for name in found if name != kernel)
    return companions


def check_baseline(keys: Keys, baseline: str, rubric: Rubric) -> None:
    suffixes = SUFFIXES[rubric.device]
    if baseline not in rubric.files:
        rubric.shelf.existing(keys, "baseline", baseline)
    if not baseline.endswith(suffixes):
        raise keys.refuse("baseline", f'it should be "peak", or a kernel that ends in {suffixes[0]}')
    if baseline not in rubric.given and rubric.device != "cpu":
        raise keys.refuse("baseline", "a GPU kernel can read its baseline, so choose a file under `given`")
    if baseline not in rubric.given and "peak_share" not in keys.values:
        raise keys.refuse("peak_share", f"it is needed, since a handout will not hold the baseline {baseline}")


def read_part(keys: Keys, rubric: Rubric) -> Part:
    """`rubric` has the parts before this one."""
    check = keys.choice("check", ("gemm", *KEYS_OF_CHECK, *MORE_CHECKS[rubric.device]))
    for key in keys.values:
        if key not in (*PART_KEYS, *KEYS_OF_CHECK.get(check, ())):
            homes = " or ".join(f'"{other}"' for other, own in KEYS_OF_CHECK.items() if key in own)
            raise keys.refuse(key, f"it belongs only in a part with check = {homes}")
    name, kernel, needs = keys.get("name", str), keys.get("kernel", str), keys.get("needs", str, "")
    earlier, suffixes = [part.name for part in rubric.parts], SUFFIXES[rubric.device]
    if not name.strip() or name in earlier:
        raise keys.refuse("name", "each part needs a name of its own")
    if needs and needs not in earlier:
        raise keys.refuse("needs", "it should be the name of an earlier part")
    if kernel not in [*rubric.files, *rubric.given] or not kernel.endswith(suffixes):
        raise keys.refuse("kernel", f"{kernel!r} should be a {suffixes[0]} file under `files` or `given`")
    threads = keys.get("threads", int, rubric.rules.threads)
    if threads > rubric.rules.threads:
        raise keys.refuse("threads", f"rules.threads allows only {rubric.rules.threads}")
    speed = read_speed(keys) if check == "speed" else None
    if speed and speed.baseline != PEAK:
        check_baseline(keys, speed.baseline, rubric)
    counts = read_counts(keys, rubric.device == "cpu") if check == "counts" else None
    if counts and WATCH in counts.tools and threads == 1:
        raise keys.refuse("counts.threads_at_once", "it needs rules.threads above 1")
    return Part(name, kernel, check, keys.get("points", float), threads, speed, counts, needs)


def read_tile(top: Keys) -> dict[str, str]:
    keys = top.table("tile", ("mr", "nr", "a_panels", "b_panels"))
    for key in {"mr", "nr"} & keys.values.keys():
        if keys.get(key, int) > 256:
            raise keys.refuse(key, "a tile's side may be up to 256")
    return {key: str(keys.get(key, int)) if len(key) == 2 else keys.choice(key, ("col", "row")) for key in keys.values}


def check_whole(top: Keys, rubric: Rubric) -> None:
    if not rubric.parts:
        raise top.refuse("part", "there is none; each starts with a line [[part]]")
    if not re.fullmatch(r"[\w =+.,/-]*", rubric.flags) or (rubric.flags and rubric.device != "cpu"):
        raise top.refuse("flags", 'it should be plain options for the C++ compiler, such as "-fopenmp"')
    if not all(re.fullmatch(r"\w+", name, re.ASCII) for name in rubric.libraries):
        raise top.refuse("libraries", 'it should be plain names, such as ["eigen"]')
    if rubric.tile and not any(part.check in PIECES for part in rubric.parts):
        raise top.refuse("tile", f"it needs a part that checks one of {', '.join(PIECES)}")
    for kernel in rubric.companions.keys() - {*(part.kernel for part in rubric.parts), *rubric.baselines}:
        raise top.refuse(f"with.{kernel}", "it is no part's kernel or baseline")
    for part in rubric.parts:  # sizes that do not fit would give the whole class 0
        for size in part.sizes:
            m, n, k = sides_of(size)
            needed = HARNESS_MB + THREAD_MB * part.threads + (8 * (m * k + k * n + m * n) >> 20)
            if needed > rubric.limits.memory_mb:
                raise top.refuse("limits.memory_mb", f"size {size} needs at least {needed}")


def load(assignment: str) -> Rubric:
    """A ready-made assignment's name, or a file. Raises UsageError with the key and the cause."""
    ready = {path.stem: path for path in sorted(READY_MADE.glob("*.toml"))}
    path = ready.get(assignment.lower(), typed_path(assignment))
    if not path.is_file():
        raise UsageError(f"the assignment '{assignment}' is neither a file nor one of {', '.join(ready)}")
    top = Keys(read_table(path), f"{path}: ", TOP_KEYS)
    goal, shelf = top.choice("goal", list(DEVICES), "step3"), read_shelf(top, path)
    files = read_files(top, shelf)
    given, others = read_given(top, shelf, files, path.resolve()), top.table("other_names", list(files))
    rubric = Rubric(
        path=path.resolve(),
        table=top.values,
        shelf=shelf,
        title=top.get("title", str),
        goal=goal,
        files=files,
        given=given,
        flags=top.get("flags", str, ""),
        layout=top.choice("layout", ("col", "row"), ""),
        libraries=[name.lower() for name in top.items("libraries", str, example='["eigen"]')],
        other_names={name: others.items(name, str, example='["*.c"]') for name in others.values},
        companions=read_companions(top, [*files, *given], DEVICES[goal]),
        rules=read_settings(top, "rules", Rules),
        limits=read_settings(top, "limits", Limits),
        tile=read_tile(top),
        parts=[],
    )
    for number, table in enumerate(top.items("part", dict, example="several tables, each under [[part]]"), 1):
        keys = Keys(table, f"{top.where}part {number}: ", (*PART_KEYS, *SPEED_KEYS, "counts", "or"))
        rubric.parts.append(read_part(keys, rubric))
    check_whole(top, rubric)
    return rubric
