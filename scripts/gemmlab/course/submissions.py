"""Whose work is where, and which of its files are the ones that the rubric lists."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import count, islice
from pathlib import Path, PurePosixPath

from gemmlab.course.nodes import Node, UnreadableError, node_at
from gemmlab.course.rubric import Rubric
from gemmlab.readers.sheet import printable
from gemmlab.results import UsageError, grouped

MOST_FILES, DEEPEST, MOST_ZIPS = 20_000, 12, 4
Found = tuple[tuple[str, ...], Node]  # a file, after its path in lower case


@dataclass
class Submission:
    student: str
    nodes: list[Node]


@dataclass
class Work:
    files: dict[str, bytes] = field(default_factory=dict)  # under the rubric's names
    c_files: set[str] = field(default_factory=set)  # those of them that came as C
    notes: list[str] = field(default_factory=list)


def plain_name(name: str) -> str:
    """Without what a browser or Canvas adds to a second copy: "pack (1).h", "pack-1.h"."""
    return re.sub(r"( ?\(\d+\)|-\d+)(?=\.\w+$)", "", name.lower())


def files_in(top: Sequence[Node]) -> list[Found]:
    """A zip inside is opened only where no source file lies beside it."""
    zips_opened = count()

    def walk(nodes: Sequence[Node], path: tuple[str, ...]) -> Iterator[Found]:
        loose = any(re.search(r"\.(c|cpp|h|cu|cuh|cl)$|^makefile$", node.name.lower()) for node in nodes)
        for node in nodes:
            below = (*path, node.name.lower())
            if not node.is_container:
                yield below, node
            elif len(path) < DEEPEST and not (node.is_zip and (loose or next(zips_opened) >= MOST_ZIPS)):
                yield from walk(node.children(), below)

    found = list(islice(walk(top, ()), MOST_FILES + 1))
    if len(found) > MOST_FILES:
        raise UnreadableError(f"it holds over {MOST_FILES} files; hand in what `make submit` writes")
    return found


def candidates(name: str, found: Sequence[Found], rubric: Rubric) -> list[Found]:
    """The best matches for a listed file: by its name and folder, or else by the rubric's other names."""
    wanted = PurePosixPath(name.lower())
    for pattern in (wanted.name, *rubric.other_names.get(name, ())):
        matches = [(path, node) for path, node in found if fnmatchcase(plain_name(path[-1]), plain_name(pattern))]
        ranks = grouped(matches, lambda m: (m[0][-2:-1] != (wanted.parent.name,), len(m[0])))
        if ranks:
            return ranks[min(ranks)]
    return []


def collect(submission: Submission, rubric: Rubric) -> Work:
    """Reads the listed files, and no other. Raises UnreadableError."""
    found = files_in(submission.nodes)
    work, most_bytes = Work(), rubric.limits.unpacked_mb << 20
    for name in rubric.files:
        matches = candidates(name, found, rubric)[:8]
        contents = {node.read(most_bytes) for _, node in matches}
        if len(contents) > 1:
            raise UnreadableError(f"{name} could be any of {', '.join('/'.join(path[-3:]) for path, _ in matches)}")
        if not contents:
            work.notes.append(f"{name} was not handed in, so the handout's was used.")
            continue
        work.files[name] = contents.pop()
        if matches[0][0][-1].endswith(".c"):
            work.c_files.add(name)
    if not work.files:
        raise UnreadableError(f"it is not a folder or a zip with any of {', '.join(rubric.files)}")
    if sum(map(len, work.files.values())) > most_bytes:
        raise UnreadableError(f"its files are over the limit of {rubric.limits.unpacked_mb} MB")
    return work


class Finder:
    def __init__(self, rubric: Rubric) -> None:
        self.rubric = rubric
        self.names = [PurePosixPath(name.lower()).name for name in rubric.files]
        self.names += [name.lower() for names in rubric.other_names.values() for name in names if "*" not in name]
        self.signs = {"makefile", *self.names, *(name.split("/")[0].lower() for name in rubric.files)}

    def holds_work(self, node: Node) -> bool:
        try:
            found = files_in([node])
        except UnreadableError:
            return True  # for all that can be told
        return any(candidates(name, found, self.rubric) for name in self.rubric.files)

    def of_loose_files(self, nodes: Sequence[Node], folder: str) -> list[Submission]:
        """pack.h is the folder's; ada_pack.h and Canvas's ada_LATE_12_34_pack.h are Ada's; so is ada.c in a contest."""
        owned = []
        for node in nodes:
            plain = plain_name(node.name)
            listed = max((name for name in self.names if f"_{plain}".endswith(f"_{name}")), key=len, default="")
            if listed:
                prefix = node.name[: len(plain) - len(listed)].rstrip("_")
                owned.append((prefix or folder, Node(listed, node.open)))
            elif self.holds_work(node):
                owned.append((Path(node.name).stem, node))
        by_owner = grouped(owned, lambda pair: student_of(pair[0]))
        return [Submission(owner, [node for _, node in own]) for owner, own in by_owner.items()]

    def of_container(self, node: Node, alone: bool) -> list[Submission]:
        """One student's, or a class's with a folder, a zip or some files for each."""
        whole = [Submission(student_of(node.name), [node])]
        try:
            inside = node.children()
            for _ in range(DEEPEST):
                if len(inside) != 1 or not inside[0].is_container or inside[0].name.lower() in self.signs:
                    break
                inside = inside[0].children()
        except UnreadableError:
            return whole
        if any(plain_name(child.name) in self.signs for child in inside):
            return whole
        containers = [child for child in inside if child.is_container]
        loose = self.of_loose_files([child for child in inside if not child.is_container], node.name)
        with_work = len(loose) + len(list(islice(filter(self.holds_work, containers), 2)))
        if with_work < 2 and not (alone and with_work and len(containers) + len(loose) > 1):
            return whole
        return [Submission(student_of(child.name), [child]) for child in containers] + loose


def student_of(name: str) -> str:
    """Without .zip, and without the numbers that Canvas and Moodle add."""
    name = re.sub(r"(?i)\.zip$", "", name)
    name = re.sub(r"(?i)(_late)?_(\d{4,})_(\d{4,}|assignsubmission)(_.*)?$", r"_\2", name)
    return printable(name).strip() or "unnamed"


def file_name(student: str) -> str:
    return re.sub(r'[/\\:*?"<>|]|^\.', "_", student).encode()[:200].decode(errors="ignore")


def find_submissions(
    paths: Sequence[Path], rubric: Rubric, student: str | None = None, output: Path | None = None
) -> list[Submission]:
    """With a `student`, all of it is that student's. The `output` folder may lie among them, and is nobody's."""
    for path in paths:
        if not (path.is_file() or path.is_dir()):
            raise UsageError(f"there is no file or folder {path}")
    nodes = {path: node_at(path, output) for path in map(Path.resolve, paths) if path != output}
    if student:
        return [Submission(printable(student), list(nodes.values()))]
    finder, found = Finder(rubric), []
    folders = {PurePosixPath(part).name for name in rubric.files for part in name.split("/")[:-1]}
    loose = [path for path, node in nodes.items() if not node.is_container]
    for home, files in grouped(loose, lambda path: next(p for p in path.parents if p.name not in folders)).items():
        own = finder.of_loose_files([nodes[path] for path in files], home.name)
        strays = [path for path in files if not finder.of_loose_files([nodes[path]], home.name)]
        if not any(submission.student == student_of(home.name) for submission in own):
            own += [Submission(student_of(path.stem), [nodes[path]]) for path in strays]
        found += own
    for node in nodes.values():
        found += finder.of_container(node, alone=len(nodes) == 1) if node.is_container else []
    taken: set[str] = set()
    for submission in found:
        names = (submission.student if n == 1 else f"{submission.student[:40]} ({n})" for n in count(1))
        submission.student = next(name for name in names if file_name(name).casefold() not in taken)
        taken.add(file_name(submission.student).casefold())
    return found
