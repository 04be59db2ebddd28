"""Folders and zips, seen alike. Nothing is unpacked, and no link is followed."""

from __future__ import annotations

import io
import stat
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from gemmlab.results import grouped

MOST_INNER_ZIP_BYTES = 100 << 20
MOST_ZIP_ENTRIES = 500_000
# What reading a damaged, encrypted or oddly compressed zip may raise.
DAMAGE = (OSError, EOFError, ValueError, RuntimeError, BadZipFile, zlib.error)


class UnreadableError(Exception):
    """Why a submission cannot be graded, in words for the student."""


@dataclass
class Node:
    name: str
    open: Callable[[], IO[bytes]] | None = None  # of a file
    list_folder: Callable[[], Iterator[Node]] | None = None
    on_disk: Path | None = None

    def __post_init__(self) -> None:
        self.name = unicodedata.normalize("NFC", self.name)  # macOS keeps an accent apart from its letter

    @property
    def is_zip(self) -> bool:
        return self.open is not None and self.name.lower().endswith(".zip")

    @property
    def is_container(self) -> bool:
        return self.is_zip or self.list_folder is not None

    def children(self) -> list[Node]:
        """Without what macOS, editors, git and make leave behind."""
        try:
            nodes = self.list_folder() if self.list_folder else zip_children(self) if self.is_zip else iter(())
            kept = (node for node in nodes if not node.name.startswith(".") and node.name not in ("__MACOSX", "build"))
            return sorted(kept, key=lambda node: node.name)
        except DAMAGE as error:
            raise UnreadableError(f"{self.name} cannot be read: {error}") from error

    def read(self, most_bytes: int) -> bytes:
        assert self.open
        try:
            with self.open() as file:
                content = file.read(most_bytes + 1)
        except DAMAGE as error:
            raise UnreadableError(f"{self.name} cannot be read: {error}") from error
        if len(content) > most_bytes:
            raise UnreadableError(f"{self.name} is over the limit of {most_bytes >> 20} MB")
        return content


def node_at(path: Path, without: Path | None) -> Node:
    def list_folder() -> Iterator[Node]:
        ordinary = (child for child in path.iterdir() if child.is_file() or child.is_dir())
        return (node_at(child, without) for child in ordinary if not child.is_symlink() and child != without)

    if path.is_dir():
        return Node(path.name, list_folder=list_folder)
    return Node(path.name, lambda: path.open("rb"), on_disk=path)


def path_in_zip(entry: ZipInfo) -> list[str]:
    name = entry.filename
    with suppress(UnicodeError):  # macOS writes UTF-8 without the flag that says so
        name = name if entry.flag_bits & 0x800 else name.encode("cp437").decode()
    return [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]


def open_entry(archive: ZipFile, entry: ZipInfo) -> IO[bytes]:
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # Python would unpack the others whole, however large
        raise ValueError("it is compressed in an unusual way; make an ordinary zip")
    return archive.open(entry)


def zip_folder(archive: ZipFile, entries: list[tuple[list[str], ZipInfo]]) -> Iterator[Node]:
    """Each entry comes with its path below this folder."""
    for name, own in grouped(entries, lambda entry: entry[0][0]).items():
        if deeper := [(path[1:], entry) for path, entry in own if len(path) > 1]:
            yield Node(name, list_folder=partial(zip_folder, archive, deeper))
        else:
            yield Node(name, partial(open_entry, archive, own[-1][1]))


def zip_children(node: Node) -> Iterator[Node]:
    archive = ZipFile(node.on_disk or io.BytesIO(node.read(MOST_INNER_ZIP_BYTES)))
    if len(archive.infolist()) > MOST_ZIP_ENTRIES:
        raise ValueError(f"it has over {MOST_ZIP_ENTRIES} entries")
    ordinary = (entry for entry in archive.infolist() if not stat.S_ISLNK(entry.external_attr >> 16))
    files = (entry for entry in ordinary if not entry.filename.endswith(("/", "\\")))
    return zip_folder(archive, [(path, entry) for entry in files if (path := path_in_zip(entry))])
