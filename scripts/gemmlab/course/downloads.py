"""Whose work is where, in whatever the instructor gives."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path, PurePosixPath

from gemmlab.course.grades import unused_name
from gemmlab.course.nodes import ARCHIVE_SUFFIX, SOURCE_SUFFIX, Node, UnreadableError, node_at
from gemmlab.course.stamps import Stamp, stamps_of
from gemmlab.course.submissions import DEEPEST, Collector, Submission, plain_name
from gemmlab.readers.sheet import printable
from gemmlab.results import UsageError, grouped

# Names that are nobody's: those of a download, and those of the folders inside one student's work.
DOWNLOAD_NAME = re.compile(r"(?i)((.*[-_ ])?submissions|class|late([-_ ]?work)?|downloads?|students|handins)[-_ (\d)]*")
INNER_NAME = re.compile(r"(?i)src|sources?|code|include|final|old|new|backup|submission|(v|lab|hw|step|part)[-_ ]?\d*")
CROWD = 3  # so many folders of work make a class, whatever lies beside them
NOBODYS = "nobody's"


@dataclass
class Contents:
    """What a container holds, below any folders that only wrap it."""

    names: list[str]  # of the container and those folders
    path: str
    nodes: list[Node] = field(default_factory=list)
    passed: list[Node] = field(default_factory=list)  # what was skipped, or lay beside a wrapping folder
    damage: str = ""

    @property
    def containers(self) -> list[Node]:
        return [node for node in self.nodes if node.is_container]

    @property
    def files(self) -> list[Node]:
        return [node for node in self.nodes if not node.is_container]


def student_of(name: str) -> str:
    return printable(SOURCE_SUFFIX.sub("", ARCHIVE_SUFFIX.sub("", name))).strip() or "unnamed"


def names_a_download(name: str) -> bool:
    return DOWNLOAD_NAME.fullmatch(student_of(name)) is not None


def at_least(number: int, items: Iterable[object]) -> bool:
    return len(list(islice(items, number))) == number


class Finder:
    """`is_known` tells whether a name is that of a student on the roster, or of one who has been graded."""

    def __init__(self, collector: Collector, is_known: Callable[[str], bool]) -> None:
        rubric = collector.rubric
        self.holds_work, self.is_known = collector.holds_work, is_known
        others = [name for names in rubric.other_names.values() for name in names]
        names = [plain_name(PurePosixPath(name).name) for name in [*rubric.files, *others]]
        self.names, self.wildcards = [n for n in names if "*" not in n], [n for n in names if "*" in n]
        self.folders = {part.lower() for name in rubric.files for part in name.split("/")[:-1]}
        self.signs = {"makefile", "cmakelists.txt", *self.names, *self.folders}  # of one student's work
        self.strays: dict[str, str] = {}  # the fate of each file that is in no submission

    def is_sign(self, node: Node) -> bool:
        return plain_name(node.name) in self.signs

    def leave(self, nodes: Iterable[Node]) -> None:
        self.strays.update((node.path, node.why_skipped or NOBODYS) for node in nodes)

    def look_into(self, node: Node) -> Contents:
        contents = Contents([node.name], node.path)
        try:
            for _ in range(DEEPEST):
                children = node.children()
                contents.path, contents.nodes = node.path, [child for child in children if not child.why_skipped]
                contents.passed += [child for child in children if child.why_skipped]
                telling = (SOURCE_SUFFIX.search(file.name) for file in contents.files)
                if len(contents.containers) != 1 or any(telling) or any(stamps_of(contents.nodes)):
                    break
                node = contents.containers[0]
                contents.names.append(node.name)
                contents.passed += contents.files
                contents.nodes = [node]
        except UnreadableError as error:
            contents.damage = str(error)
        return contents

    def is_download(self, nodes: Sequence[Node], given: bool) -> bool:
        """Whether a learning system named these. What was `given` by name needs less proof than what lies deeper."""
        stamped = [(node, stamp) for node, stamp in zip(nodes, stamps_of(nodes)) if stamp]
        if any(stamp.system != "canvas" for _, stamp in stamped):
            return True
        if any(map(self.is_sign, nodes)):
            owners = {stamp.id for node, stamp in stamped if self.holds_work(replace(node, name=stamp.file))}
            return len(owners) > 1 and any(stamp.is_certain for _, stamp in stamped)
        believed = [(node, stamp) for node, stamp in stamped if given or stamp.is_certain]
        if any(self.holds_work(replace(node, name=stamp.file)) for node, stamp in believed):
            return True
        return 2 * len(believed) >= len(nodes) > 0 and not any(map(self.holds_work, nodes))

    def of_stamped(self, nodes: Sequence[Node], download: str) -> tuple[list[Submission], list[Node]]:
        """Also returns the nodes that have no stamp."""
        pairs = list(zip(nodes, stamps_of(nodes)))
        stamped: list[tuple[Node, Stamp]] = [
            (replace(n, name=s.file or n.name, upload=s.order), s) for n, s in pairs if s
        ]
        found = []
        for (student, _), own in grouped(stamped, lambda pair: (pair[1].student, pair[1].time)).items():
            last = max((stamp for _, stamp in own), key=lambda stamp: stamp.order)
            found.append(Submission(student or "unnamed", [node for node, _ in own], last, download))
        return found, [node for node, stamp in pairs if not stamp]

    def owner_of(self, file: Node) -> tuple[str, Node] | None:
        """ada_pack.h is Ada's pack.h, and in a contest ada.c is hers too. The owner of a bare pack.h is empty."""
        plain = plain_name(file.name)
        prefixes = [plain.removesuffix(name) for name in self.names if plain.endswith(name)]
        if prefixes := [prefix for prefix in prefixes if not prefix or prefix[-1] in "-_ "]:
            end = min(map(len, prefixes))
            return printable(file.name[:end].rstrip("-_ ")), replace(file, name=file.name[end:])
        return (student_of(file.name), file) if any(fnmatchcase(plain, pattern) for pattern in self.wildcards) else None

    def of_loose_files(self, files: Sequence[Node], download: str, home: str = "") -> list[Submission]:
        """Files with the rubric's bare names are those of `home`, if there is one."""
        owned: dict[str, list[Node]] = {}
        others = []
        for file in files:
            match = self.owner_of(file)
            if match and (match[0] or home):
                owned.setdefault(match[0] or home, []).append(match[1])
            else:
                others.append(file)
        for file in others:
            owner = max((o for o in owned if file.name.startswith((f"{o}_", f"{o}."))), key=len, default="")
            owner = owner or (home if home in owned else "")
            if not owner and SOURCE_SUFFIX.search(file.name) and not self.is_sign(file):
                owner = student_of(file.name)
            if owner:
                owned.setdefault(owner, []).append(file)
            else:
                self.leave([file])
        return [Submission(owner, nodes, download=download) for owner, nodes in owned.items()]

    def workers_in(self, contents: Contents, guess: bool) -> Iterable[str]:
        """The names of those who would have work, if this were a class."""
        owners = map(self.owner_of, contents.files)
        yield from {match[0] for match in owners if match and match[0] and (guess or self.is_sign(match[1]))}
        for node in contents.containers:
            inner = self.is_sign(node) or INNER_NAME.fullmatch(student_of(node.name))
            if not inner and self.holds_work(node, guess):
                yield student_of(node.name)

    def is_plain_class(self, contents: Contents, alone: bool) -> bool:
        named = any(map(names_a_download, contents.names))
        known = not named and self.is_known(student_of(contents.names[0]))
        if known or any(map(self.is_sign, contents.nodes)) or self.folders & set(contents.names[1:]):
            return at_least(CROWD, self.workers_in(contents, guess=named))
        workers = list(islice(self.workers_in(contents, guess=True), 2))
        if len(workers) != 1:
            return bool(workers)
        others = [node for node in contents.containers if student_of(node.name) != workers[0]]
        return named or self.is_known(workers[0]) or (alone and bool(others))

    def student_in(self, contents: Contents) -> str:
        """late.zip with only ada/ inside is Ada's, but ada.zip with only lab/ inside is not lab's."""
        names = [student_of(name) for name in contents.names]
        personal = [n for n in names if not (names_a_download(n) or INNER_NAME.fullmatch(n) or n in self.folders)]
        return next(filter(self.is_known, personal), (personal or names)[0])

    def of_class(self, contents: Contents, given: bool) -> list[Submission]:
        self.leave(contents.passed)
        found: list[Submission] = []
        if self.is_download(contents.nodes, given):
            found, rest = self.of_stamped(contents.nodes, contents.path)
            contents = replace(contents, nodes=rest)
        # A class in sections has several students in every folder.
        sections = bool(contents.containers) and all(
            not self.is_known(student_of(node.name)) and at_least(2, self.workers_in(self.look_into(node), guess=False))
            for node in contents.containers
        )
        for node in contents.containers:
            inside = self.look_into(node)
            named = names_a_download(node.name) and self.is_plain_class(inside, alone=False)
            if sections or named or self.is_download(inside.nodes, given=False):
                found += self.of_class(inside, given=False)
            else:
                student = self.student_in(inside) if names_a_download(node.name) else ""
                found.append(Submission(student or student_of(node.name), [node], download=contents.path))
        return found + self.of_loose_files(contents.files, contents.path)

    def of_given_container(self, node: Node, home: str, alone: bool) -> list[Submission]:
        contents = self.look_into(node)
        downloads = (self.is_download(self.look_into(inner).nodes, given=False) for inner in contents.containers)
        if self.is_download(contents.nodes, given=True) or self.is_plain_class(contents, alone) or any(downloads):
            return self.of_class(contents, given=True)
        student = self.student_in(contents)
        if names_a_download(student):  # the next one of this name would be taken for a second attempt
            cause = contents.damage or "no student's name is in it; if it is one student's, add --student NAME"
            raise UsageError(printable(f"{node.path}: {cause}"))
        return [Submission(student, [node], download=home)]

    def of_given(self, nodes: dict[Path, Node]) -> list[Submission]:
        def home_of(path: Path) -> Path:
            return next((parent for parent in path.parents if parent.name.lower() not in self.folders), path.parent)

        found: list[Submission] = []
        for home, paths in grouped(nodes, home_of).items():
            own = [nodes[path] for path in paths]
            if self.is_download(own, given=True):
                stamped, own = self.of_stamped(own, str(home))
                found += stamped
            files = [node for node in own if not node.is_container]
            found += self.of_loose_files(files, str(home), student_of(home.name))
            for node in own:
                found += self.of_given_container(node, str(home), len(nodes) == 1) if node.is_container else []
        return found


def joined(found: Sequence[Submission]) -> list[Submission]:
    """ada.zip beside ada/ is one attempt, and late/ada a second. Elsewhere the same name is another student."""
    plain = grouped((s for s in found if not s.stamp.system), lambda s: (s.download, s.student))
    attempts, late = [submission for submission in found if submission.stamp.system], []
    taken: set[str] = set()
    for (download, student), own in plain.items():
        nodes = [node for submission in own for node in submission.nodes]
        if re.search(r"(?i)(^|/)late[^a-z/]*(work|submissions)?(\.[\w.]+)?(/|$)", download):
            late.append(Submission(student, nodes, download=download))
        else:
            attempts.append(Submission(unused_name(student, taken), nodes, download=download))
    return attempts + late


def find_submissions(
    paths: Sequence[Path],
    collector: Collector,
    is_known: Callable[[str], bool] = lambda name: False,
    student: str | None = None,
    output: Path | None = None,
) -> tuple[list[Submission], dict[str, str]]:
    """Also returns the fate of each file that is in none of them.

    With a `student`, all of it is that student's. The `output` folder may lie among them, and is left alone.
    """
    nodes = {path: node_at(path, output) for path in map(Path.resolve, paths) if path != output}
    for own in grouped(nodes, lambda path: path.name).values():
        for path in own if len(own) > 1 else ():  # two downloads are often both called submissions.zip
            nodes[path].path = str(path)
    if student:
        return [Submission(printable(student), list(nodes.values()))], {}
    finder = Finder(collector, is_known)
    return joined(finder.of_given(nodes)), finder.strays
