"""Builds one submission's kernels against the instructor's harness, and runs ./test_gemm on them."""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path

from gemmlab.course import tree
from gemmlab.course.builder import PLAIN, Lab, plug_in_name
from gemmlab.course.counts import SIMULATOR, TRACER, TRACERS
from gemmlab.course.libraries import library_used, tampering
from gemmlab.course.rubric import PEAK, ROOT, Part, Rubric
from gemmlab.course.sandbox import Finished, Sandbox
from gemmlab.course.skeleton import starting_files
from gemmlab.course.submissions import Work
from gemmlab.course.turns import Turns
from gemmlab.readers.sheet import LineError, Record, find_sheet
from gemmlab.results import UsageError

COLUMNS = ("kernel", "m", "n", "k", "status")
OTHER_COURSES = ("square", "strided")  # the signatures of their functions
WATCH_SECONDS = 0.1  # for each size on which threads are watched


@dataclass
class Run:
    """What ./test_gemm wrote, or why it could not be run."""

    output: str
    late: bool = False  # whether a limit on time ended it
    own: list[Record] = field(default_factory=list)  # a row for each size, in the order given
    baseline: list[Record] = field(default_factory=list)


def worked_files(rubric: Rubric) -> dict[str, bytes]:
    """The instructor's own tree, with the baselines and all that they include."""
    given = {name: rubric.source(name) for name in rubric.given}
    paths = {**given, **rubric.files, **rubric.shelf.with_includes(rubric.baselines)}
    return {name: path.read_bytes() for name, path in paths.items()}


class Workshop:
    """`scratch` holds lab/, the harness; private/, the baselines; and for each workshop, a folder for its work."""

    def __init__(self, rubric: Rubric, scratch: Path, ways: Sequence[str], secrets: Sequence[Path]) -> None:
        self.rubric, self.lab, self.turns = rubric, Lab(rubric, scratch / "lab"), Turns()
        self.private, self.starting_files = scratch / "private", starting_files(rubric)
        self.sandbox = Sandbox(rubric, self.lab.folder, scratch / "work", self.lab.program("confine"), self.lab.tools())
        self.seconds_left = rubric.limits.total_seconds
        self.c_files: set[str] = set()
        self.errors: dict[Path, str] = {}  # for each plug-in that was asked for
        scratch.chmod(0o755)
        self.private.mkdir(0o700)
        self.build_baselines()
        if ways:
            hidden = [*secrets, *rubric.files.values(), rubric.path, self.private]
            self.sandbox.choose(ways, hidden, self.sandbox.work / "home")
            self.rehearse()

    @property
    def most_at_once(self) -> int:
        """Submissions that share a user and no namespace could use up each other's processes."""
        return 1 if self.sandbox.way == "user" and not self.sandbox.user else os.cpu_count() or 1

    def another(self) -> Workshop:
        """For a submission that is graded at the same time."""
        other = copy(self)
        other.sandbox = self.sandbox.another(Path(tempfile.mkdtemp(prefix="work-", dir=self.private.parent)))
        return other

    def kill(self) -> None:
        self.sandbox.kill()

    def build_baselines(self) -> None:
        rubric = self.rubric
        if not rubric.baselines:
            return
        # A GPU's baseline is a given file, which OpenCL reads only when it runs.
        sources = self.private / "sources" if rubric.device == "cpu" else self.lab.folder / "given"
        tree.write_files(worked_files(rubric) if rubric.device == "cpu" else self.starting_files, sources)
        for name in rubric.baselines:
            if error := self.compile(name, PLAIN, sources, self.baseline_in(self.private, name)):
                raise UsageError(f"{rubric.path}: baseline: {name} does not build by itself:\n{error}")

    def baseline_in(self, folder: Path, name: str) -> Path:
        return folder / "baselines" / str(self.rubric.baselines.index(name)) / plug_in_name("baseline", name, PLAIN)

    def rehearse(self) -> None:
        """With no compiler, card or simulator in the sandbox, the whole class would score 0."""
        self.take(Work({name: path.read_bytes() for name, path in self.rubric.files.items()}))
        rehearsals = {(part.check == "oclgrind", ""): replace(part, speed=None) for part in self.rubric.parts}
        for part in self.rubric.parts:
            if counts := part.counts:
                tiny = replace(part, counts=replace(counts, sizes=["8"], hidden_sizes=[]))
                rehearsals |= {(False, tool): tiny for tool in counts.tools[:1] if tool in TRACERS or self.sandbox.gpu}
        for (_, tool), part in rehearsals.items():
            run = self.run(part, tool, [] if tool else ["--case", "1"])
            if not run.own or run.own[0].text("status") not in ("pass", "wrong"):
                said = f"{run.output.strip()} {run.own[0].text('reason') if run.own else ''}"
                raise UsageError(f"the worked {part.kernel} cannot be graded here. {said.strip()}")
            own = not self.rubric.files.get(part.kernel, ROOT).is_relative_to(ROOT)
            if own and run.own[0].text("signature") in OTHER_COURSES and not self.rubric.rules.square_dgemm:
                raise UsageError(
                    f"{self.rubric.path}: rules.square_dgemm: it must be true for the worked {part.kernel}"
                )
        self.sandbox.empty_work()

    def execute(self, command: Sequence[str], home: Path, variables: dict[str, str], files: Sequence[int]) -> Finished:
        limits = self.rubric.limits
        seconds = min(limits.run_seconds, self.seconds_left)
        with self.turns.shared():
            start = time.monotonic()
            finished = self.sandbox.run(command, home, seconds, variables, files) if seconds > 0 else Finished(None, "")
            self.seconds_left -= time.monotonic() - start
        if finished.status is None:
            whole = f"{limits.total_seconds:g} s for the whole submission"
            finished.output = (
                f"It ran past the limit of {f'{seconds:g} s' if seconds == limits.run_seconds else whole}."
            )
        return finished

    def compile(self, kernel: str, build: str, sources: Path, plug_in: Path) -> str:
        """Returns the errors."""
        command, variables = self.lab.make(kernel, build, sources, self.c_files, plug_in)
        made = self.execute(command, plug_in.parent, variables, ())
        lines = (line for line in made.output.replace(f"{sources}/", "").splitlines() if not line.startswith("make"))
        return "" if made.status == 0 else "\n".join(lines) or "The compiler was stopped."

    def take(self, work: Work) -> None:
        self.seconds_left, self.c_files, self.errors = self.rubric.limits.total_seconds, work.c_files, {}
        self.sandbox.empty_work()
        tree.write_files({**self.starting_files, **work.files}, self.sandbox.work / "sources")

    def plug_in(self, kernel: str, tool: str = "") -> Path:
        """It is built when first needed. If that fails, self.errors says why."""
        build = SIMULATOR if self.rubric.simulated else tool if tool in (*TRACERS, SIMULATOR) else PLAIN
        sources, number = self.sandbox.work / "sources", [part.kernel for part in self.rubric.parts].index(kernel)
        folder = f"{PLAIN if build == TRACER else build}-{number}"  # the tracer reuses the plain build's assembly
        plug_in = self.sandbox.work / folder / plug_in_name("yours", kernel, build)
        if plug_in not in self.errors:
            errors = self.compile(kernel, build, sources, plug_in)
            breach = library_used(plug_in.parent, sources, self.lab.folder, self.rubric.libraries)
            if build != PLAIN and not breach:
                breach = tampering((sources / name).read_bytes() for name in self.rubric.files)
            self.errors[plug_in] = breach or (errors and f"It does not build:\n{errors}")
        return plug_in

    @contextmanager
    def baselines(self) -> Iterator[None]:
        """They are never there during a build, since a compiler can embed any file that it sees."""
        if self.rubric.baselines:
            shutil.copytree(self.private / "baselines", self.sandbox.work / "baselines")
        try:
            yield
        finally:
            shutil.rmtree(self.sandbox.work / "baselines", ignore_errors=True)

    def options(self, part: Part, tool: str) -> list[str]:
        """The last of them takes the file for the results."""
        rubric, sizes = self.rubric, ["--sizes", ",".join(part.sizes)]
        options = ["--threads", str(part.threads), "--timeout", str(rubric.limits.hang_seconds), "--ref", "builtin"]
        options += ["--untrusted"] * (sys.platform == "linux") + ["--allow-strassen"] * rubric.rules.strassen
        options += ["--layout", rubric.layout] * bool(rubric.layout)
        if part.speed:
            name, peer = part.speed.baseline, "none"
            if name != PEAK:
                peer = os.path.relpath(self.baseline_in(self.sandbox.work, name), self.lab.folder)
            return [*options, *sizes, "--budget", str(part.speed.budget), "--vs", peer, "--csv"]
        if not tool:
            return [*options, "--oclgrind" if part.check == "oclgrind" else "--check-only", "--csv"]
        options += ["--case", "1", *sizes]  # in place of all the checks, which it has passed
        if tool in TRACERS:
            return [*options, "--check-only", "--standard-caches", "--counts"]
        return [*options, "--budget", str(WATCH_SECONDS), "--vs", "none", "--csv"]

    def run(self, part: Part, tool: str = "", more: Sequence[str] = ()) -> Run:
        """Checks the part's kernel and its pieces, and times it if the part is about speed. Or counts, with a tool."""
        plug_in = self.plug_in(part.kernel, tool)
        if self.errors[plug_in]:
            return Run(self.errors[plug_in])
        home = self.sandbox.work / "home"
        home.mkdir(exist_ok=True)
        # The file has no name, so only ./test_gemm can reach it.
        with self.baselines(), tempfile.TemporaryFile(dir=home) as results:
            number = results.fileno()
            os.fchmod(number, 0o666)
            command = [
                str(self.lab.program("test_gemm")),
                str(plug_in),
                *more,
                *self.options(part, tool),
                f"/dev/fd/{number}",
            ]
            finished = self.execute(command, home, {}, [number])
            results.seek(0)
            text = results.read().decode(errors="replace")
        output = re.sub(rf"(\.\./|{re.escape(str(self.private.parent))}/)work[^/]*/sources/", "", finished.output)
        run = Run(output.replace(str(plug_in), part.kernel), finished.status is None)
        try:
            for record in find_sheet(text, [COLUMNS]):
                (run.baseline if record.text("role") == "peer" else run.own).append(record)
        except LineError:
            return Run(run.output[max(0, run.output.rfind("test_gemm: ")) :], run.late)
        return run
