"""Fits the lessons and the manual to a handout, which lacks most of the project.

A link to what is not there becomes plain text. An exercise, a command or a sentence that needs it is left out.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import PurePosixPath

from gemmlab.course import tree
from gemmlab.course.rubric import ROOT, RUNG_FOLDERS
from gemmlab.course.shelf import Shelf
from gemmlab.course.skeleton import SOURCES, as_bytes

LINK = re.compile(r"(!?)\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\((?!\w+:)([^)\s]*)\)")
CODE = re.compile(r"`([^`]+)`")
FENCED = re.compile(r"(?ms)(^```.*?^```\n)")
EXERCISES = re.compile(r"(?m)^## Exercises\n\n((?:\d+\. .*\n(?: +.*\n)*)+)")
PICTURES = (".svg", ".png", ".jpg", ".jpeg", ".gif")


def rung_name(name: str) -> str:
    return re.sub(r"^\d+_", "", PurePosixPath(name).stem)


def names_in(files: Mapping[str, str]) -> set[str]:
    """What an exercise may call these rungs' files, and the functions and types in them."""
    defined = (word for text in files.values() for word in re.findall(r"\b(?:void|class|struct) (\w+)", text))
    return {*defined, *map(rung_name, files), *(PurePosixPath(name).name for name in files)}


class Contents:
    def __init__(self, names: Iterable[str], targets: Iterable[str]) -> None:
        self.files, self.targets = set(names), set(targets)
        self.folders = {str(folder) for name in self.files for folder in PurePosixPath(name).parents}
        rungs = tree.names_of(f"{folder}/*" for folder in RUNG_FOLDERS)
        self.rungs = {name: (ROOT / name).read_text("utf-8") for name in rungs if name.endswith(SOURCES)}

    def has(self, name: str) -> bool:
        return posixpath.normpath(name) in self.files | self.folders or name.startswith("build/")

    def lacking_names(self, page: str) -> set[str]:
        """Both GPU ladders have a register_tiles, so a lesson's words are taken to mean its own ladder's."""
        ladders = [folder for folder in RUNG_FOLDERS if folder.endswith(PurePosixPath(page).stem)]
        folders = ladders if ladders and ladders[0].startswith("gpu/") else RUNG_FOLDERS
        rungs = {name: text for name, text in self.rungs.items() if posixpath.dirname(name) in folders}
        present = names_in({name: text for name, text in rungs.items() if name in self.files})
        steps = {folder.split("/")[-1] for folder in RUNG_FOLDERS} - self.targets
        return (names_in(rungs) | steps) - present - {"gemm", "kernel"}

    def can_run(self, command: str, lacking: set[str]) -> bool:
        """Also true of what is no command."""
        steps = re.split(r"&&|\|\|?|;", re.sub(r"^\$ | #.*|'.*?'", "", command))
        return all(self.can_start(step.split(), lacking) for step in steps if step.strip())

    def can_start(self, words: list[str], lacking: set[str]) -> bool:
        program, *arguments = words
        if arguments and any((ROOT / word).is_file() and not self.has(word) for word in words if "/" in word):
            return False
        if program == "make":
            return self.targets.issuperset(word for word in arguments if re.fullmatch(r"[a-z][\w-]*", word))
        if program == "./test_gemm":
            return not any(lacking & {word.split("/")[0], word.split("/")[-1]} for word in arguments)
        return not re.fullmatch(r"\./\w+_gemm", program)


def renumbered(items: str) -> str:
    numbers = count(1)
    return re.sub(r"(?m)^\d+(?=\. )", lambda _: str(next(numbers)), items)


def with_possible_exercises(text: str, contents: Contents, page: str) -> str:
    lacking = contents.lacking_names(page)

    def possible(exercise: str) -> bool:
        spans = [" ".join(span.split()) for span in CODE.findall(exercise)]
        files = (posixpath.join(posixpath.dirname(page), link[3].split("#")[0]) for link in LINK.finditer(exercise))
        named = all(span not in lacking and contents.can_run(span, lacking) for span in spans)
        return named and all(map(contents.has, files))

    def section(match: re.Match[str]) -> str:
        exercises = re.split(r"(?m)^(?=\d+\. )", match[1])[1:]
        kept = list(filter(possible, exercises))
        # If most need what is missing, so do the rest, though they do not name it.
        if 2 * len(kept) < len(exercises):
            return ""
        return "## Exercises\n\n" + renumbered("".join(kept))

    return EXERCISES.sub(section, text)


def with_possible_commands(text: str, contents: Contents, page: str) -> str:
    lacking = contents.lacking_names(page)

    def possible(words: str) -> bool:
        return all(contents.can_run(" ".join(span.split()), lacking) for span in CODE.findall(words))

    def in_prose(paragraph: str) -> str:
        """A table loses rows, a list items, and anything else sentences."""
        item = r"(?m)^(?=\||- |\d+\. )"
        pieces = re.split(item if re.match(item, paragraph.lstrip()) else r"(?<=[.?]\s)(?=[A-Z`*\[])", paragraph)
        return (
            paragraph if all(map(possible, pieces)) else renumbered("".join(filter(possible, pieces)).rstrip() + "\n")
        )

    fitted = []
    for block in FENCED.split(text):
        if block.startswith("```sh"):
            lines = [line for line in block.replace("\\\n", "").splitlines(True) if contents.can_run(line, lacking)]
            fitted.append("".join(lines) if len(lines) > 2 else "")
        elif block.startswith("```"):
            fitted.append(block)
        else:
            fitted.append("\n\n".join(map(in_prose, block.split("\n\n"))))
    return re.sub(r"\n{3,}", "\n\n", "".join(fitted))


def anchors_in(text: str) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", text))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def lost_links(before: bytes, after: bytes) -> list[str]:
    """The targets of the links that fitting a page has made plain text."""
    old, new = ([link[3] for link in LINK.finditer(page.decode(errors="replace"))] for page in (before, after))
    return [target for target in old if target not in new]


def fitted_pages(
    files: Mapping[str, bytes], others: Iterable[str], targets: Iterable[str], shelf: Shelf
) -> dict[str, bytes]:
    """The pages among `files`, and the pictures that they show. `others` names the rest of the handout."""
    pages = {name: text.decode("utf-8", "surrogateescape") for name, text in files.items() if name.endswith(".md")}
    contents, pictures = Contents([*files, *others, *tree.WRITTEN], targets), {}
    for name, text in pages.items():
        if name.startswith("docs/") and shelf.find(name) == ROOT / name:  # an instructor's own words stay
            pages[name] = with_possible_commands(with_possible_exercises(text, contents, name), contents, name)

    def fitted_link(link: re.Match[str], page: str) -> str:
        path, _, anchor = link[3].partition("#")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) if path else page
        if (
            link[1]
            and target.endswith(PICTURES)
            and not target.startswith(("..", "/"))
            and (found := shelf.find(target))
        ):
            pictures[target] = found.read_bytes()
            return link[0]
        alive = contents.has(target) and (not anchor or target not in pages or anchor in anchors_in(pages[target]))
        return link[0] if alive else link[2]

    def with_live_links(page: str) -> str:
        blocks = FENCED.split(pages[page])
        return "".join(b if b.startswith("```") else LINK.sub(lambda link: fitted_link(link, page), b) for b in blocks)

    return {**{page: as_bytes(with_live_links(page)) for page in pages}, **pictures}
