"""What Canvas, Moodle and Blackboard add to the name of each file in a download."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from os.path import commonprefix

from gemmlab.course.nodes import Node, UnreadableError
from gemmlab.readers.sheet import printable

# lovelaceada_LATE_1003_9003_pack.h has the user's number and the attachment's. A text box or a link has no attachment.
CANVAS = re.compile(
    r"(?:(?:LATE_)?(?P<anonymous>anon_[A-Za-z0-9]{5})|(?P<name>.*?)(?:_LATE|_late)?_(?P<id>[1-9]\d*))"
    r"_(?:(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?:text|link)\.html)"
)
# A group called team_1 keeps its number, which would pass for the user's.
CANVAS_GROUP = re.compile(
    r"(?P<anonymous>)(?P<name>\D*_\d\d?)(?:_LATE)?_(?P<id>[1-9]\d{2,})_(?P<attachment>[1-9]\d{3,})_(?P<file>.+)"
)
# A folder Ada Lovelace_50001_assignsubmission_file, or a file that begins so. The default group has no number.
MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?")
# HW3_ada_attempt_2027-01-01-10-00-00_pack.h, beside a receipt that ends in .txt straight after the time.
BLACKBOARD = re.compile(r"(?P<head>.+?)_(?P<word>[^\W\d_]+)_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
MOST_RECEIPT_BYTES = 1 << 20


@dataclass(frozen=True)
class Stamp:
    system: str = ""
    name: str = ""  # of the student or the group
    id: str = ""
    file: str = ""  # the name that the student gave it
    order: int = 0  # it rises from one attempt to the next, in the systems that tell
    time: str = ""  # in ISO form
    late: bool = False

    @property
    def student(self) -> str:
        return printable(f"{self.name}_{self.id}" if self.id and self.id != self.name else self.name)

    @property
    def is_certain(self) -> bool:
        """A student's own times_64_64_cold.csv has Canvas's form too, but a real attachment's number is large."""
        return self.system != "canvas" or not self.order or (self.order >= 1000 and str(self.order) != self.id)


def canvas_stamp(name: str) -> Stamp | None:
    match = CANVAS_GROUP.fullmatch(name) or CANVAS.fullmatch(name)
    if not match:
        return None
    owner, number, order = match["anonymous"] or match["name"], match["id"] or "", int(match["attachment"] or 0)
    if re.fullmatch(r"20\d\d", number) and 0 < order <= 12:  # a date
        return None
    before_file = name[: match.start("file")] if match["file"] else name
    late = re.search(r"^LATE_|_(LATE|late)_\d", before_file) is not None
    return Stamp("canvas", owner, number, match["file"] or name.rsplit("_", 1)[1], order, late=late)


def user_in_receipt(receipt: Node, head: str) -> str:
    """In any language, its first line is like "Name: Ada Lovelace (ada)", or for a group like "Name: Team 1"."""
    with suppress(UnreadableError):
        line = receipt.read(MOST_RECEIPT_BYTES).decode(errors="replace").partition("\n")[0].strip()
        for user in (*re.findall(r"\(([^()]+)\)$", line), line.partition(": ")[2]):
            if user and head.endswith(f"_{user}"):
                return str(user)
    return ""


def blackboard_users(nodes: Sequence[Node]) -> dict[str, str]:
    """The user in each TITLE_USER. Both may hold underscores, so the receipts are asked where the title ends.

    Only a receipt can vouch for a name that has another language's word for "attempt".
    """
    matches = [(node, match) for node in nodes if (match := BLACKBOARD.fullmatch(node.name))]
    told = {m["head"]: user_in_receipt(node, m["head"]) for node, m in matches if node.open and not m["file"]}
    heads = sorted({match["head"] for _, match in matches if match["word"] == "attempt" or told.get(match["head"])})
    titles = [head[: -len(user)] for head, user in told.items() if user]
    title = titles[0] if titles else "".join(commonprefix(heads).rpartition("_")[:2])
    return {head: told.get(head) or head.removeprefix(title) for head in heads}


def stamps_of(nodes: Sequence[Node]) -> list[Stamp | None]:
    """For the files of one folder."""
    users = blackboard_users(nodes)

    def stamp(name: str) -> Stamp | None:
        if match := MOODLE.fullmatch(name):
            return Stamp("moodle", match["name"], match["id"] or "", match["file"] or "")
        if (match := BLACKBOARD.fullmatch(name)) and match["head"] in users:
            with suppress(ValueError):
                time, user = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S"), users[match["head"]]
                order = int(match["time"].replace("-", ""))
                return Stamp("blackboard", user, user, match["file"] or "Blackboard's receipt", order, time.isoformat())
        return canvas_stamp(name)

    return [stamp(node.name) for node in nodes]
