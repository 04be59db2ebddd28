"""Builds a rung with one file's text replaced, and asks ./test_gemm about it."""

from __future__ import annotations

import hashlib
import os
import re
import resource
import shutil
import signal
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from functools import cached_property
from pathlib import Path

from gemmlab.results import UsageError

ROOT = Path(__file__).resolve().parents[3]
STEPS = ("step1", "step2", "step3")
PUBLIC_HEADERS = ("lib/include/gemmlab/kernel.h", "lib/include/gemmlab/matrix.h")
CHECK = ("--check-only", "--seed", "1")

# Parsing these is most of the time that a rung takes to compile.
COMMON_HEADERS = ("algorithm", "memory", "thread", "vector", "gemmlab/kernel.h")

# A hang is told by CPU time, which a busy machine does not stretch. The checker's own limit is by the clock.
SCREEN_CPU_SECONDS, CHECK_CPU_SECONDS = 6, 30
NO_TIMEOUT = ("--timeout", "600")


class Fate(Enum):
    DID_NOT_COMPILE = "did not compile"
    KILLED_BY_SCREEN = "killed by the screen"
    HUNG = "hung"
    PASSED_SCREEN = "passed the screen"
    KILLED = "killed by the full check"
    SURVIVED = "survived"


KILLS = (Fate.KILLED_BY_SCREEN, Fate.HUNG, Fate.KILLED)
PASSES = (Fate.PASSED_SCREEN, Fate.SURVIVED)


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:24]


def sources() -> dict[str, str]:
    paths = (path for step in STEPS for path in sorted((ROOT / step).iterdir()))
    return {str(path.relative_to(ROOT)): path.read_text() for path in paths if path.suffix in (".cpp", ".h")}


def calls_library(rung: str) -> bool:
    return "<gemmlab/gemm.h>" in (ROOT / rung).read_text()


def limit_resources(cpu_seconds: int) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds + 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Checker:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build, self.scratch = build, scratch
        self.program = ROOT / build / "test_gemm"
        self.library = ROOT / build / "lib/libgemmlab_core.a"
        self.plug_in = scratch / "kernel.so"
        if not self.program.exists():
            raise UsageError(f"{self.program} is not built: run `make step3`")

    @staticmethod
    def contents(*paths: str | Path) -> list[bytes]:
        return [(ROOT / path).read_bytes() for path in paths if (ROOT / path).exists()]

    @cached_property
    def fingerprint(self) -> str:
        """Of all that judges a mutant."""
        parts = ("test_gemm", "sanitizer_host", "testcpp/plugin/cpu_entry.cpp.o", "settings")
        built = (self.build / part for part in parts)
        return digest(self.contents(*built, self.library, *PUBLIC_HEADERS, "testcpp/plugin/plug_ins.mk"))

    def make(self, *arguments: str) -> str:
        settings = (ROOT / self.build / "settings").read_text().splitlines()
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
        command = ["make", "--silent", f"BUILD={self.build}", *settings, *arguments]
        made = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
        if made.returncode:
            raise UsageError(f"make failed:\n{made.stderr}")
        return made.stdout

    def prepare(self, rungs: Iterable[str]) -> None:
        targets = ["test_gemm", "sanitizer_host"]
        if any(map(calls_library, rungs)):
            targets.append("lib/libgemmlab_core.a")
        self.make(*(f"{self.build}/{target}" for target in targets))

    def recipe(self, *settings: str) -> list[str]:
        """The Makefile's commands for a kernel. They are asked for once, since make is slower than most mutants."""
        kernel = (f"ELSEWHERE={self.scratch}", "KERNEL_FILES=0.cxx", "KERNEL_INCLUDES=0", "cpu-kernel")
        (self.scratch / "0.cxx.o").unlink(missing_ok=True)
        return self.make("--dry-run", *kernel, *settings).splitlines()

    def shell(self, commands: Sequence[str], source: Path) -> subprocess.CompletedProcess[str]:
        environment = {**os.environ, "KERNEL_FILE_0": str(source), "KERNEL_INCLUDE_0": str(self.scratch)}
        command = ["sh", "-ec", "\n".join(commands)]
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)

    @cached_property
    def plain_recipe(self) -> list[str]:
        return self.recipe()

    @cached_property
    def library_recipe(self) -> list[str]:
        return self.recipe(f"MORE_FLAGS={self.library}", "LAST_FLAGS=-Werror=return-type")

    @cached_property
    def quick_recipe(self) -> list[str]:
        flags = "LAST_FLAGS=-O1 -g0 -Werror=return-type"
        text = "".join(f"#include <{name}>\n" for name in COMMON_HEADERS)
        version = digest([text.encode(), *self.contents(*PUBLIC_HEADERS, self.build / "settings")])
        header = ROOT / self.build / f"mutants-{version}.h"
        if not header.exists():
            header.write_text(text)
            if self.shell([self.recipe(flags)[0].replace("-x c++", "-x c++-header")], header).returncode == 0:
                shutil.move(self.scratch / "0.cxx.o", f"{header}.gch")
        linker = "-fuse-ld=gold" if shutil.which("ld.gold") else ""  # which is quicker
        return self.recipe(f"{flags} -include {header.relative_to(ROOT)}", f"MORE_FLAGS={linker}")

    def compiled_lines(self, rung: str, file: str) -> set[int]:
        """The lines of a file that the preprocessor keeps."""
        if not re.search(r"^\s*#\s*if", (ROOT / file).read_text(), re.MULTILINE):
            return set(range(1, (ROOT / file).read_text().count("\n") + 2))
        self.write(sources())
        if errors := self.shell([self.plain_recipe[0].replace(" -c ", " -E ")], self.scratch / rung).stderr:
            raise UsageError(f"cannot preprocess {rung}:\n{errors}")
        kept, inside, number = set(), False, 0
        for line in (self.scratch / "0.cxx.o").read_text(errors="replace").splitlines():
            if marker := re.match(r'# (\d+) "(.*)"', line):
                number, inside = int(marker[1]), marker[2].endswith(file)
                continue
            if inside and line.strip():
                kept.add(number)
            number += 1
        return kept

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.scratch / name).parent.mkdir(exist_ok=True)
            (self.scratch / name).write_text(text)

    def test_gemm(self, *arguments: str | Path, cpu_seconds: int) -> subprocess.CompletedProcess[str]:
        run = subprocess.run(
            [self.program, *arguments, *CHECK, *NO_TIMEOUT],
            cwd=ROOT,
            capture_output=True,
            text=True,
            errors="replace",
            preexec_fn=lambda: limit_resources(cpu_seconds),
        )
        if run.returncode == 2:
            raise UsageError(f"./test_gemm could not run a mutant:\n{run.stderr}")
        return run

    def screen(self, rung: str, files: Mapping[str, str]) -> Fate:
        """The same cases on one quick build, with no diagnosis."""
        recipe = self.library_recipe if calls_library(rung) else self.quick_recipe
        self.write(files)
        if self.shell(recipe, self.scratch / rung).returncode:
            return Fate.DID_NOT_COMPILE
        run = self.test_gemm(self.plug_in, "--in-process", "--ref", "builtin", cpu_seconds=SCREEN_CPU_SECONDS)
        return {0: Fate.PASSED_SCREEN, -signal.SIGXCPU: Fate.HUNG}.get(run.returncode, Fate.KILLED_BY_SCREEN)

    def check(self, rung: str, files: Mapping[str, str]) -> Fate:
        """As a student would. ./test_gemm links no outside source with the library, so that gets one build."""
        self.write(files)
        if not calls_library(rung):
            run = self.test_gemm(self.scratch / rung, "--include", self.scratch, cpu_seconds=CHECK_CPU_SECONDS)
        elif self.shell(self.library_recipe, self.scratch / rung).returncode == 0:
            run = self.test_gemm(self.plug_in, cpu_seconds=CHECK_CPU_SECONDS)
        else:
            return Fate.DID_NOT_COMPILE
        if "does not compile or link" in run.stdout:
            return Fate.DID_NOT_COMPILE
        return Fate.KILLED if run.returncode else Fate.SURVIVED
