"""Which of a student's files are the ones that the rubric lists."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import count, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from gemmlab.course import tree
from gemmlab.course.nodes import Node, UnreadableError
from gemmlab.course.repairs import with_includes_renamed, without_utf_16
from gemmlab.course.rubric import ROOT, Rubric
from gemmlab.course.skeleton import starting_files
from gemmlab.course.stamps import Stamp
from gemmlab.readers.sheet import printable
from gemmlab.results import grouped

MOST_FILES, DEEPEST, MOST_ARCHIVES, MOST_CANDIDATES = 20_000, 16, 16, 32
# What a browser, a file manager or Canvas adds to a second copy. From the eighth, Canvas adds a UUID.
COPY_MARK = re.compile(r"( ?\(\d+\)|-\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|( -)? copy( \d+)?| \d)+(?=\.|$)")
SAME_SUFFIX = {"cc": "cpp", "cxx": "cpp", "c++": "cpp", "hh": "h", "hpp": "h"}
CANNOT = "This submission cannot be graded"


@dataclass
class Submission:
    """One attempt of one student or group."""

    student: str
    nodes: list[Node]
    stamp: Stamp = field(default_factory=Stamp)
    download: str = ""  # the path of the folder or archive that it lay in


@dataclass
class Work:
    files: dict[str, bytes] = field(default_factory=dict)  # under the rubric's names
    c_files: set[str] = field(default_factory=set)  # those of them that came as C
    notes: list[str] = field(default_factory=list)
    fates: dict[str, str] = field(default_factory=dict)  # what became of each file that was handed in


class Found(NamedTuple):
    node: Node
    folders: tuple[str, ...]  # in lower case
    archives: int  # how many it lies inside

    @property
    def shown(self) -> str:
        return "/".join((*self.folders[-2:], self.node.name))


def plain_name(name: str) -> str:
    """The same for Pack.hpp, "pack (1).h", pack-1.h and pack.h.txt."""
    stem, dot, suffix = re.sub(r"(\.[\w+]+)\.txt$", r"\1", COPY_MARK.sub("", name.lower())).rpartition(".")
    return stem + dot + SAME_SUFFIX.get(suffix, suffix)


def near_names(wanted: PurePosixPath) -> list[str]:
    """Patterns for 2_loop_order.cpp, such as "2 loop order.cpp", LoopOrder.cpp and 2_loop_order_final.cpp."""
    stems = [wanted.stem, re.sub(r"^\d+_", "", wanted.stem)]
    spelt = [stem.replace("_", separator) for stem in stems for separator in ("[-_ ]", "")]
    return [*(f"{stem}{end}{wanted.suffix}" for end in ("", "[-_ ]*") for stem in spelt), f"{wanted.stem}.txt"]


def files_in(top: Sequence[Node], fates: dict[str, str]) -> list[Found]:
    """`fates` gets the reason for each thing that is skipped or cannot be opened."""
    archives_opened = count()

    def walk(nodes: Sequence[Node], folders: tuple[str, ...], archives: int) -> Iterator[Found]:
        for node in nodes:
            if folders and node.why_skipped:
                fates[node.path] = node.why_skipped
            elif not node.is_container:
                yield Found(node, folders, archives)
            elif len(folders) >= DEEPEST or (node.is_archive and next(archives_opened) >= MOST_ARCHIVES):
                fates[node.path] = (
                    f"{node.name} cannot be read: it is past {DEEPEST} levels or {MOST_ARCHIVES} archives"
                )
            else:
                try:
                    yield from walk(node.children(), (*folders, node.name.lower()), archives + node.is_archive)
                except UnreadableError as error:
                    fates[node.path] = str(error)

    found = list(islice(walk(top, (), 0), MOST_FILES + 1))
    if len(found) > MOST_FILES:
        raise UnreadableError(f"it holds over {MOST_FILES} files; hand in what `make submit` writes")
    return found


def squeezed(content: bytes) -> bytes:
    """An editor may change the line ends and the indents of a file that was only opened."""
    return b"".join(content.removeprefix(b"\xef\xbb\xbf").split())


class Collector:
    def __init__(self, rubric: Rubric) -> None:
        self.rubric, self.most_bytes = rubric, rubric.limits.unpacked_mb << 20
        self.skeletons = {name: squeezed(content) for name, content in starting_files(rubric).items()}
        self.own_names = {PurePosixPath(name.lower()).name for name in self.skeletons}
        harness = (path for pattern in tree.harness_for(rubric.device) for path in ROOT.glob(pattern))
        self.harness = {(path.parent.name.lower(), path.name.lower()) for path in harness}

    def read(self, file: Found) -> bytes:
        return without_utf_16(file.node.read(self.most_bytes))

    def is_code(self, file: Found) -> bool:
        """pack.txt may be pack.h, or notes about it."""
        with suppress(UnreadableError):
            return re.search(rb"#\s*(include|pragma)|\bvoid\s+\w+\s*\(", self.read(file)) is not None
        return False

    def matches(self, name: str, found: Sequence[Found], guess: bool = True) -> list[list[Found]]:
        """The files that may be this listed one, in groups of equally likely ones, the likeliest first."""
        wanted = PurePosixPath(name.lower())
        patterns = [wanted.name, *self.rubric.other_names.get(name, ()), f"*[-_ ]{wanted.name}"]
        patterns = [plain_name(pattern) for pattern in patterns if guess or "*" not in pattern]

        def ranked(patterns: Sequence[str]) -> dict[tuple[int, ...], list[Found]]:
            ranks: dict[tuple[int, ...], list[Found]] = {}
            for file in found:
                lower, parent = file.node.name.lower(), "".join(file.folders[-1:])
                if lower != wanted.name and (lower in self.own_names or (parent, lower) in self.harness):
                    continue
                plain = plain_name(lower)
                place = next((n for n, pattern in enumerate(patterns) if fnmatchcase(plain, pattern)), None)
                if place is not None and (not plain.endswith(".txt") or wanted.suffix == ".txt" or self.is_code(file)):
                    elsewhere = bool(wanted.parent.name) and parent != wanted.parent.name
                    rank = (place, -file.node.upload, file.archives, elsewhere, len(file.folders))
                    ranks.setdefault(rank, []).append(file)
            return ranks

        ranks = ranked(patterns) or ranked(near_names(wanted) if guess else [])
        return [ranks[rank][:MOST_CANDIDATES] for rank in sorted(ranks)][:MOST_CANDIDATES]

    def holds_work(self, node: Node, guess: bool = True) -> bool:
        try:
            found = files_in([node], {})
        except UnreadableError:
            return True  # for all that can be told
        return self.has_listed_file(found, guess)

    def has_listed_file(self, found: Sequence[Found], guess: bool = True) -> bool:
        return any(self.matches(name, found, guess) for name in self.rubric.files)

    def with_misnamed_archives(self, found: list[Found], fates: dict[str, str]) -> list[Found]:
        """An archive may have lost its suffix, or gained .pdf to get past the learning system's list of types."""
        if self.has_listed_file(found):
            return found
        inner_fates: dict[str, str] = {}
        tried = [replace(file.node, name=f"{file.node.name}.zip") for file in found[:MOST_ARCHIVES]]
        inner = files_in(tried, inner_fates)
        if not self.has_listed_file(inner):
            return found
        opened = {node.path for node in tried if any(file.node.path.startswith(f"{node.path}/") for file in inner)}
        inside = tuple(f"{path}/" for path in opened)
        fates.update((path, fate) for path, fate in inner_fates.items() if path.startswith(inside))
        return inner + [file for file in found if file.node.path not in opened]

    def is_own_work(self, name: str, content: bytes) -> bool:
        return squeezed(content) not in (b"", self.skeletons[name])

    def choose(self, name: str, groups: Sequence[Sequence[Found]]) -> Found:
        """The likeliest file that the student has written. A skeleton is taken only where there is none."""
        for group in groups:
            read = [(file, self.read(file)) for file in group]
            own = [(file, content) for file, content in read if self.is_own_work(name, content)]
            kernels = [pair for pair in own if not re.search(rb"\bint\s+main\s*\(", pair[1])] or own
            if len(grouped(kernels, lambda pair: squeezed(pair[1]))) > 1:
                raise UnreadableError(f"{name} could be any of {', '.join(file.shown for file, _ in kernels[:8])}")
            if kernels:
                return kernels[0][0]
        return groups[0][0]

    def rivals(self, name: str, content: bytes, found: Sequence[Found]) -> Iterator[Found]:
        """Other versions of a listed file, which a person may want to know of."""
        for file in (file for group in self.matches(name, found, guess=False) for file in group):
            with suppress(UnreadableError):
                other = self.read(file)
                if self.is_own_work(name, other) and squeezed(other) != squeezed(content):
                    yield file

    def mend_includes(self, work: Work, given_names: dict[str, str]) -> None:
        """A header that is graded under the rubric's name must be included by that name too."""
        listed = {name: PurePosixPath(name).name for name in self.rubric.files}
        right_names = {plain_name(given): listed[name] for name, given in given_names.items()}
        right_names |= {plain_name(name): name for name in listed.values()}
        others = (self.own_names | {name for _, name in self.harness}) - {name.lower() for name in listed.values()}
        renamed = {}

        def right_name(included: str) -> str:
            if included in listed.values() or included.lower() in others or plain_name(included) not in right_names:
                return included
            renamed[included] = right_names[plain_name(included)]
            return renamed[included]

        work.files = {name: with_includes_renamed(content, right_name) for name, content in work.files.items()}
        work.notes += [f'#include "{old}" was read as "{new}".' for old, new in islice(renamed.items(), 3)]

    def why_nothing_fits(self, found: Sequence[Found]) -> str:
        held = ", ".join(file.node.name for file in found[:5]) + ", ..." * (len(found) > 5)
        return f"it has none of {', '.join(self.rubric.files)}, but {held}" if found else "it is empty"

    def take_files(self, found: Sequence[Found], work: Work) -> None:
        damage = [fate for fate in work.fates.values() if not fate.startswith("skipped")][:3]
        work.fates.update((file.node.path, "not needed") for file in found)
        given_names = {}
        for name in self.rubric.files:
            if not (groups := self.matches(name, found)):
                work.notes.append(f"{name} was not handed in, so the handout's was used.")
                continue
            chosen = self.choose(name, groups)
            work.files[name], given_names[name] = self.read(chosen), chosen.node.name
            work.fates[chosen.node.path] = f"taken as {name}"
            if plain_name(chosen.node.name).endswith(".c"):
                work.c_files.add(name)
            if others := [file.shown for file in islice(self.rivals(name, work.files[name], found), 3)]:
                work.notes.append(f"{chosen.shown} was graded, and not {' or '.join(others)}.")
        if not work.files:
            raise UnreadableError("; ".join(damage) or self.why_nothing_fits(found))
        if sum(map(len, work.files.values())) > self.most_bytes:
            raise UnreadableError(f"its files are over the limit of {self.rubric.limits.unpacked_mb} MB")
        work.notes += [f"{name} is empty." for name, content in work.files.items() if not squeezed(content)]
        work.notes += [f"{fate}." for fate in damage]
        self.mend_includes(work, given_names)

    def collect(self, submission: Submission) -> Work:
        """Where it cannot be graded, the work has no files, and its note says why."""
        work = Work()
        try:
            found = files_in(submission.nodes, work.fates)
            self.take_files(self.with_misnamed_archives(found, work.fates), work)
        except UnreadableError as error:
            fates = {path: re.sub("^(taken as|not needed).*", "not graded", fate) for path, fate in work.fates.items()}
            fates = fates or {node.path: "not graded" for node in submission.nodes}
            work = Work(notes=[f"{CANNOT}: {str(error).rstrip('.')}."], fates=fates)
        work.notes = [printable(note)[:1000] for note in work.notes]
        return work
