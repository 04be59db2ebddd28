"""Folders and archives, seen alike. No name in an archive ever becomes a path on disk, and no link is followed."""

from __future__ import annotations

import io
import logging
import re
import stat
import tempfile
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo, is_zipfile

from gemmlab.results import grouped

MOST_INNER_ARCHIVE_BYTES = 100 << 20
MOST_ENTRIES = 500_000
# A tar, 7z or rar can only be read whole. It may grow to the larger of these.
MOST_UNPACKED_BYTES, MOST_GROWTH = 200 << 20, 10
ARCHIVE_SUFFIX = re.compile(r"(?i)(\.tar)?\.(zip|7z|rar|tar|tgz|tbz2?|txz|gz|bz2|xz|zst)$")
SOURCE_SUFFIX = re.compile(r"(?i)\.(c|cc|cpp|cxx|c\+\+|h|hh|hpp|cu|cuh|cl)(\.txt)?$")
LEFT_BEHIND = ("__macosx", "build", "thumbs.db", "desktop.ini")
# Left to itself, libarchive takes a rar that ends in a stored zip for that zip.
RAR_SIGNATURES = {b"Rar!\x1a\x07\x00": "rar", b"Rar!\x1a\x07\x01": "rar5"}
NO_LIBRARY = "only a zip can be opened without the Python package libarchive-c"
# What reading a damaged or encrypted archive may raise.
DAMAGE = (OSError, EOFError, ValueError, RuntimeError, BadZipFile, zlib.error)

Opener = Callable[[], IO[bytes]]


class UnreadableError(Exception):
    """Why a submission cannot be graded, in words for the student."""


@dataclass
class Node:
    """A file, a folder, or something that is neither, such as a link."""

    name: str
    open: Opener | None = None
    list_folder: Callable[[], Iterator[Node]] | None = None
    on_disk: Path | None = None
    path: str = ""  # from what was given, through any archives
    upload: int = 0  # Canvas's number for the file that it is or lies in, which is higher for a later one

    def __post_init__(self) -> None:
        text = self.name.encode(errors="surrogateescape").decode(errors="backslashreplace")
        self.name = unicodedata.normalize("NFC", text)  # macOS keeps an accent apart from its letter
        self.path = self.path or self.name

    @property
    def is_archive(self) -> bool:
        return self.open is not None and ARCHIVE_SUFFIX.search(self.name) is not None

    @property
    def is_container(self) -> bool:
        return self.is_archive or self.list_folder is not None

    @property
    def why_skipped(self) -> str:
        if not (self.open or self.list_folder):
            return "skipped: a link, or no ordinary file"
        left_behind = self.name.startswith(".") or self.name.lower() in LEFT_BEHIND
        return "skipped: hidden, or left behind by a tool" if left_behind else ""

    def children(self) -> list[Node]:
        try:
            nodes = self.list_folder() if self.list_folder else archive_folder(archive_entries(self))
            below = (replace(node, path=f"{self.path}/{node.name}", upload=self.upload) for node in nodes)
            return sorted(below, key=lambda node: node.name)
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
        return (node_at(child, without) for child in path.iterdir() if child != without)

    if path.is_symlink() or not (path.is_dir() or path.is_file()):
        return Node(path.name)
    if path.is_dir():
        return Node(path.name, list_folder=list_folder)
    return Node(path.name, lambda: path.open("rb"), on_disk=path)


Entry = tuple[list[str], "Opener | None"]  # a path in an archive, and how to open the file if it is an ordinary one


def path_parts(name: str) -> list[str]:
    return [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def archive_folder(entries: list[Entry]) -> Iterator[Node]:
    """Each entry comes with its path below this folder."""
    for name, own in grouped((entry for entry in entries if entry[0]), lambda entry: entry[0][0]).items():
        if deeper := [(path[1:], opener) for path, opener in own if len(path) > 1]:
            yield Node(name, list_folder=partial(archive_folder, deeper))
        else:
            yield Node(name, own[-1][1])


def archive_entries(node: Node) -> list[Entry]:
    """Python reads an ordinary zip itself, so that an autograder needs nothing else."""
    source = node.on_disk or io.BytesIO(node.read(MOST_INNER_ARCHIVE_BYTES))
    if node.name.lower().endswith(".zip") and is_zipfile(source):
        archive = ZipFile(source)
        # Python would unpack a file in any other way whole, however large.
        if all(entry.compress_type in (ZIP_STORED, ZIP_DEFLATED) for entry in archive.infolist()):
            return zip_entries(archive)
    return libarchive_entries(source, node.name)


def name_in_zip(entry: ZipInfo) -> str:
    with suppress(UnicodeError):  # macOS writes UTF-8 without the flag that says so
        return entry.filename if entry.flag_bits & 0x800 else entry.filename.encode("cp437").decode()
    return entry.filename


def open_in_zip(archive: ZipFile, entry: ZipInfo) -> IO[bytes]:
    if entry.flag_bits & 1:
        raise ValueError("its zip has a password")
    return archive.open(entry)


def zip_entries(archive: ZipFile) -> list[Entry]:
    if len(archive.infolist()) > MOST_ENTRIES:
        raise ValueError(f"it has over {MOST_ENTRIES} entries")
    return [
        (path_parts(name_in_zip(e)), None if stat.S_ISLNK(e.external_attr >> 16) else partial(open_in_zip, archive, e))
        for e in archive.infolist()
        if not e.filename.endswith(("/", "\\"))
    ]


def open_slice(spool: IO[bytes], start: int, end: int) -> IO[bytes]:
    spool.seek(start)
    return io.BytesIO(spool.read(min(end - start, MOST_INNER_ARCHIVE_BYTES + 1)))


def libarchive_entries(source: Path | io.BytesIO, name: str) -> list[Entry]:
    """The files lie end to end in one temporary file, which goes when the last of their nodes does."""
    try:
        import libarchive
    except ImportError:
        raise ValueError("it is no ordinary zip" if name.lower().endswith(".zip") else NO_LIBRARY) from None
    logging.getLogger("libarchive").setLevel(logging.ERROR)  # its warnings name no student
    stem = ARCHIVE_SUFFIX.sub("", name)
    one_file = re.fullmatch(r"(?i)\.(gz|bz2|xz|zst)", name[len(stem) :]) and SOURCE_SUFFIX.search(stem)  # dgemm.c.gz
    spool = tempfile.SpooledTemporaryFile(1 << 20)  # noqa: SIM115 (it outlives this function)
    entries: list[Entry] = []
    with source.open("rb") if isinstance(source, Path) else source as file:
        most_bytes = max(MOST_UNPACKED_BYTES, MOST_GROWTH * file.seek(0, io.SEEK_END))
        file.seek(0)
        kind = "raw" if one_file else RAR_SIGNATURES.get(file.read(7), "all")
        file.seek(0)
        try:
            with libarchive.stream_reader(file, kind, block_size=1 << 16) as archive:
                for number, entry in enumerate(archive):
                    if archive.format_name == b"mtree":  # a list of names, for which almost any text passes
                        raise ValueError("it is no archive")
                    start = spool.tell()
                    for block in entry.get_blocks(1 << 16):
                        if max(start + (entry.size or 0), spool.tell()) > most_bytes:
                            raise ValueError(f"it unpacks to over {most_bytes >> 20} MB")
                        spool.write(block)
                    if number >= MOST_ENTRIES:
                        raise ValueError(f"it has over {MOST_ENTRIES} entries")
                    path = stem if one_file else entry.pathname or "unnamed"
                    path = path.decode(errors="backslashreplace") if isinstance(path, bytes) else path
                    opener = partial(open_slice, spool, start, spool.tell()) if entry.isreg else None
                    entries += [] if entry.isdir else [(path_parts(path), opener)]
        except libarchive.ArchiveError as error:
            raise ValueError(error.msg or "it is damaged") from error
    return entries
