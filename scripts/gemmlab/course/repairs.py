"""Undoes what a student's editor or disk has done to files that built on the student's own machine."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable

INCLUDE = re.compile(rb'(?m)^([ \t]*#[ \t]*include[ \t]*"(?:[^"\n]*/)?)([^"/\n]+)(?=")')


def is_utf_16(content: bytes) -> bool:
    return content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def without_utf_16(content: bytes) -> bytes:
    """Notepad and PowerShell can write it, and g++ cannot read it."""
    return content.decode("utf-16", errors="replace").encode() if is_utf_16(content) else content


def with_includes_renamed(content: bytes, right_name: Callable[[str], str]) -> bytes:
    """Every line keeps its number, so the compiler's errors still fit the student's own copy."""

    def renamed(match: re.Match[bytes]) -> bytes:
        return match[1] + right_name(match[2].decode(errors="surrogateescape")).encode(errors="surrogateescape")

    return INCLUDE.sub(renamed, content)
