"""What a results file holds, whichever program wrote it."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

PASSES = ("pass", "partial")
FAILURES = ("wrong", "crash", "timeout", "build-error")
STATUSES = (*PASSES, "skipped", *FAILURES)

PRECISION_NAMES = {"h": "half", "s": "single", "d": "double", "c": "complex", "z": "double complex"}
ELEMENT_BYTES = {"h": 2, "s": 4, "d": 8, "c": 8, "z": 16}

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class UsageError(Exception):
    """Bad input or bad usage: one line, and exit status 2."""


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """In order of first appearance, which for kernels is the ladder's."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def distinct(items: Iterable[Key]) -> list[Key]:
    """Each once, in order, without the empty ones."""
    return [item for item in dict.fromkeys(items) if item]


def names_gpu_kernel(name: str) -> bool:
    return re.match(r"cuda/|opencl/|cublas|clblas", name, re.IGNORECASE) is not None


class Shape(NamedTuple):
    m: int
    n: int
    k: int
    batch: int = 1
    layout: str = "col"
    transposes: str = "nn"

    @property
    def volume(self) -> int:
        return self.m * self.n * self.k

    def __str__(self) -> str:
        words = [f"{self.m} x {self.n} x {self.k}"]
        if self.batch > 1:
            words.append(f"batch of {self.batch}")
        if self.layout == "row":
            words.append("row-major")
        if self.transposes != "nn":
            words.append(self.transposes.upper())
        return ", ".join(words)


class Setting(NamedTuple):
    """Speeds share a pair of axes only within one setting."""

    gpu: bool = False
    precision: str = "d"  # empty if the file does not say
    threads: int = 1

    @property
    def precision_text(self) -> str:
        return f"{PRECISION_NAMES.get(self.precision, 'unknown')} precision"

    def __str__(self) -> str:
        where = "GPU" if self.gpu else f"{self.threads} thread{'s' * (self.threads != 1)}"
        return f"{self.precision_text}, {where}"


class GpuCounts(NamedTuple):
    """What the simulator counted, in place of a speed."""

    global_bytes: float  # these two for each multiply-add
    shared_bytes: float
    sectors_per_load: float
    conflict_share: float  # of the wavefronts in shared memory
    overlapped_share: float  # of the bytes that pass from global to shared memory
    tensor_share: float  # of the multiply-adds


class Case(NamedTuple):
    kernel: str
    setting: Setting
    shape: Shape | None


@dataclass
class Row:
    """One kernel on one shape."""

    kernel: str
    status: str
    shape: Shape | None  # None if it was only checked
    setting: Setting
    gflops: float | None = None  # None unless it passed and was timed
    spread: float | None = None
    beta: float = 1
    peer: bool = False
    effective: bool = False  # it does other arithmetic than the 2mnk flops that its rate counts
    peak_gflops: float | None = None
    bandwidths: dict[str, float] = field(default_factory=dict)  # GB/s for each level of memory
    traced_bytes: float | None = None  # from beyond L2, for each multiply-add
    counts: GpuCounts | None = None
    version: str = ""
    machine: str = ""
    compiler: str = ""
    command: str = ""
    seed: str = ""
    run: str = ""  # the file's name, where several are compared

    @property
    def case(self) -> Case:
        return Case(self.kernel, self.setting, self.shape)

    @property
    def failed(self) -> bool:
        return self.status in FAILURES


@dataclass
class Trial:
    """One candidate that the tuner tried."""

    search: str  # the kernel, device, precision and shape, in words
    parameters: dict[str, int]
    gflops: float | None  # None if it is invalid
    reason: str


@dataclass
class Results:
    rows: list[Row] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    traced_bytes: dict[Case, float | None] = field(default_factory=dict)  # of a file that --counts wrote
