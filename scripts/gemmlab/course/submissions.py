"""Which of a student's files are the ones that the rubric lists."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import count, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from gemmlab.course import tree
from gemmlab.course.nodes import Node, UnreadableError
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

    def matches(self, name: str, found: Sequence[Found], guess: bool = True) -> list[list[Found]]:
        """The files that may be this listed one, in groups of equally likely ones, the likeliest first."""
        wanted = PurePosixPath(name.lower())
        patterns = [wanted.name, *self.rubric.other_names.get(name, ()), f"*[-_ ]{wanted.name}"]
        patterns = [plain_name(pattern) for pattern in patterns if guess or "*" not in pattern]
        # Only where nothing else fits: packed.cpp or 2_packed_final.cpp, for 2_packed.cpp.
        guesses = [re.sub(r"^\d+_", "", wanted.name), f"{wanted.stem}[-_ ]*{wanted.suffix}"] * guess

        def ranked(patterns: Sequence[str]) -> dict[tuple[int, ...], list[Found]]:
            ranks: dict[tuple[int, ...], list[Found]] = {}
            for file in found:
                lower, parent = file.node.name.lower(), "".join(file.folders[-1:])
                if lower != wanted.name and (lower in self.own_names or (parent, lower) in self.harness):
                    continue
                plain = plain_name(lower)
                place = next((n for n, pattern in enumerate(patterns) if fnmatchcase(plain, pattern)), None)
                if place is not None:
                    elsewhere = bool(wanted.parent.name) and parent != wanted.parent.name
                    rank = (place, -file.node.upload, file.archives, elsewhere, len(file.folders))
                    ranks.setdefault(rank, []).append(file)
            return ranks

        ranks = ranked(patterns) or ranked(guesses)
        return [ranks[rank][:MOST_CANDIDATES] for rank in sorted(ranks)][:MOST_CANDIDATES]

    def holds_work(self, node: Node, guess: bool = True) -> bool:
        try:
            found = files_in([node], {})
        except UnreadableError:
            return True  # for all that can be told
        return any(self.matches(name, found, guess) for name in self.rubric.files)

    def is_own_work(self, name: str, content: bytes) -> bool:
        return squeezed(content) not in (b"", self.skeletons[name])

    def choose(self, name: str, groups: Sequence[Sequence[Found]]) -> Found:
        """The likeliest file that the student has written. A skeleton is taken only where there is none."""
        for group in groups:
            read = [(file, file.node.read(self.most_bytes)) for file in group]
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
                other = file.node.read(self.most_bytes)
                if self.is_own_work(name, other) and squeezed(other) != squeezed(content):
                    yield file

    def take_files(self, found: Sequence[Found], work: Work) -> None:
        damage = [fate for fate in work.fates.values() if not fate.startswith("skipped")][:3]
        work.fates.update((file.node.path, "not needed") for file in found)
        for name in self.rubric.files:
            if not (groups := self.matches(name, found)):
                work.notes.append(f"{name} was not handed in, so the handout's was used.")
                continue
            chosen = self.choose(name, groups)
            work.files[name] = chosen.node.read(self.most_bytes)
            work.fates[chosen.node.path] = f"taken as {name}"
            if plain_name(chosen.node.name).endswith(".c"):
                work.c_files.add(name)
            if others := [file.shown for file in islice(self.rivals(name, work.files[name], found), 3)]:
                work.notes.append(f"{chosen.shown} was graded, and not {' or '.join(others)}.")
        if not work.files:
            held = ", ".join(file.node.name for file in found[:5]) + ", ..." * (len(found) > 5) or "nothing"
            raise UnreadableError("; ".join(damage) or f"it has none of {', '.join(self.rubric.files)}, but {held}")
        if sum(map(len, work.files.values())) > self.most_bytes:
            raise UnreadableError(f"its files are over the limit of {self.rubric.limits.unpacked_mb} MB")
        work.notes += [f"{fate}." for fate in damage]

    def collect(self, submission: Submission) -> Work:
        """Where it cannot be graded, the work has no files, and its note says why."""
        work = Work()
        try:
            self.take_files(files_in(submission.nodes, work.fates), work)
        except UnreadableError as error:
            fates = {path: re.sub("^(taken as|not needed).*", "not graded", fate) for path, fate in work.fates.items()}
            fates = fates or {node.path: "not graded" for node in submission.nodes}
            work = Work(notes=[f"{CANNOT}: {str(error).rstrip('.')}."], fates=fates)
        work.notes = [printable(note)[:1000] for note in work.notes]
        return work
