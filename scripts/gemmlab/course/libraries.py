"""Finds a library's work in a submission: by the headers that the compiler read, and by what host code calls."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

# The folders directly under an include/ that belong to C, C++, POSIX, the compiler or CUDA's language.
STANDARD_FOLDERS = re.compile(
    r"c\+\+|.*-linux-.*|bits|sys|gnu|linux|asm|asm-generic|arpa|net\w*|sanitizer|ssp|oneapi|tbb"
    r"|crt|nv|cuda|cccl|cooperative_groups"
)
APPLES_OWN = re.compile(r"(\.sdk|\.xctoolchain|/CommandLineTools)/usr/")
PASTED = re.compile(rb"(?<=\bnamespace )(Eigen|arma|blaze|xt|ublas|cutlass|cute)(?=\s*\{)")
HARNESS_HEADERS = (
    "lib/include",
    "gpu",
    "testcpp/plugin",
    "testcpp/trace",
)  # the rest, such as ref/, is not for kernels
TAMPERING = re.compile(
    rb"gemmlab_(probe|try|wait|run)|GEMMLAB_LOGS|__[at]san_|no_sanitize|sanitizer_instr|testcpp/trace"
)

# All that a CUDA submission's host code may call. It has no way to a file, a socket, a clock or another library.
HOST_CALLS = re.compile(
    r"""(?x) (__)?cuda(?!Event|GetDriverEntryPoint|GetExportTable|Library)\w+
    | _ZN?K?S(?!\w*(file|fstream|thread))\w+ | _Z[nd][awl]\w* | _ZT[ISTV]\w+     # C++'s library, new and delete
    | __cxa_\w+ | __gxx_personality_v0 | _Unwind_Resume | __dso_handle | _GLOBAL_OFFSET_TABLE_
    | __stack_chk_\w+ | __tls_get_addr | __libc_single_threaded | __assert_fail | abort | exit | atexit
    | (__)?(mem|str)[a-z]+(_chk)? | (__)?v?(f|sn?)?printf(_chk)? | f?put(s|c|char) | fwrite | fflush | stdout | stderr
    | (c|m|re|aligned_)alloc | free | (ceil|floor|round|sqrt|fabs|fmin|fmax|fma|pow|log2?)f?
    | _Z12thread_countv | _Z26require_compute_capabilityi"""
)


def headers_read(folder: Path, lab: Path) -> Iterator[str]:
    """From the lists that the compiler left in `folder`, in make's spelling."""
    for listing in sorted(folder.rglob("*.d")):
        for word in re.findall(r"(?:\\.|[^\s\\])+", listing.read_text(errors="replace")):
            if not word.endswith(":"):
                yield os.path.normpath(lab / re.sub(r"\\(.)|\$(\$)", r"\1\2", word))


def tampering(texts: Iterable[bytes]) -> str:
    """Why the counts of a submission with these files cannot be trusted; empty if nothing shows that."""
    found = next(filter(None, map(TAMPERING.search, texts)), None)
    return f"It uses {found[0].decode()}, which could change its counts, so they earn nothing." if found else ""


def is_standard(header: str) -> bool:
    _, include, below = header.rpartition("/include/")
    in_standard_folder = "/" not in below or STANDARD_FOLDERS.fullmatch(below.split("/")[0])
    return bool((include and in_standard_folder) or APPLES_OWN.search(header))


def library_used(build: Path, sources: Path, lab: Path, allowed: Sequence[str]) -> str:
    """Why the kernel that was built in `build` breaks the rule against libraries; empty if it does not."""

    def forbidden(name: str) -> bool:
        return not any(library in name.lower() for library in allowed)

    ours = tuple(f"{folder}/" for folder in (sources, build, *(lab / name for name in HARNESS_HEADERS)))
    for header in headers_read(build, lab):
        if not header.startswith(ours) and not is_standard(header) and forbidden(header):
            name = header.removeprefix(f"{lab}/")
            return f"It includes {name}, and this assignment allows only the standard headers and its own."
        if header.startswith(f"{sources}/") and Path(header).is_file():
            for name in filter(forbidden, map(bytes.decode, PASTED.findall(Path(header).read_bytes()))):
                return f"It holds the library {name}'s code, and this assignment does not allow that."
    listing = build / "host-calls"
    calls = listing.read_text(errors="replace").split() if listing.exists() else []
    if others := [call for call in calls if not HOST_CALLS.fullmatch(call) and forbidden(call)]:
        return f"Its host code calls {', '.join(others[:5])}. It may only launch kernels and manage the card's memory."
    return ""
