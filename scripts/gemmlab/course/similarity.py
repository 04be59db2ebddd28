"""Sets each submission against classmates', earlier years' and the public answers. It changes no grade.

copydetect takes names, comments and layout out of the code, and hashes every passage of what is left.
"""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path
from typing import Any

from gemmlab import markup
from gemmlab.course.downloads import find_submissions
from gemmlab.course.grades import Archive
from gemmlab.course.nodes import SOURCE_SUFFIX
from gemmlab.course.outcomes import Outcome
from gemmlab.course.rubric import ROOT, Rubric
from gemmlab.course.skeleton import starting_files
from gemmlab.course.submissions import Collector
from gemmlab.markup import Html, tag
from gemmlab.results import UsageError
from gemmlab.tables import Table

PASSAGE = 35  # characters, where a name counts as one
LEAST_SHARE = 0.5
LEAST_PASSAGES = 120  # two plain triple loops have up to 90 in common
COMMON_AMONG = 10  # a passage is an idiom if more students than this have it, and over a quarter of the class
MOST_BYTES, MOST_SHOWN = 200_000, 50
LESSONS = {"cpu": ("step1", "step2", "step3"), "cuda": ("gpu/cuda",), "opencl": ("gpu/opencl",)}
ABOUT = (
    "A pair is listed where half of the shorter one's code is in the other, whatever the names, comments and layout. "
    "The handout's own code is left out, and so, between students, is what much of the class has. "
    "Short exercises have few right answers, so a listing is a reason to read the two, and proves nothing."
)


@dataclass(eq=False)
class Text:
    name: str
    group: str
    fingerprint: Any


@dataclass
class Pair:
    student: Text
    other: Text
    kind: str
    passages: set[int]
    share: float


def fingerprint_of(files: Iterable[bytes]) -> Any:
    try:
        from copydetect import CodeFingerprint
    except ImportError:
        raise UsageError("--similarity needs the Python package copydetect: run `make setup`") from None
    code = b"\n".join(files)[:MOST_BYTES].decode(errors="replace").replace("\ufeff", "")
    # The lexer would drop returns and outer blank lines, which would shift what is marked.
    return CodeFingerprint("", PASSAGE, 1, language="cpp", fp=io.StringIO(code.strip("\r\n"), newline=None))


def public_answers(rubric: Rubric) -> dict[str, list[bytes]]:
    lessons = [path for folder in LESSONS[rubric.device] for path in sorted((ROOT / folder).glob("*"))]
    return {
        "the worked solution": [path.read_bytes() for path in rubric.files.values()],
        "the lessons' kernels": [path.read_bytes() for path in lessons if SOURCE_SUFFIX.search(path.name)],
    }


def earlier_work(path: Path, rubric: Rubric) -> Iterator[tuple[str, Iterable[bytes]]]:
    """From an output folder of this program, or from a download."""
    if not (path / "grades" / ".lock").exists():
        collector = Collector(rubric)
        for submission in find_submissions([path], collector)[0]:
            yield f"{submission.student} ({path.name})", collector.collect(submission).files.values()
        return
    archive = Archive(path / "grades", writable=False)
    if not any(attempt.files for record in archive.records.values() for attempt in record.attempts):
        raise UsageError(f"--earlier: {path} holds grades but not the files; give that year's download")
    for record in archive.records.values():
        for attempt in [attempt for attempt in record.attempts if attempt.files][-1:]:
            yield f"{record.student} ({path.name})", archive.work_of(attempt).files.values()


def alike(pairs: Iterable[tuple[Text, Text]], kind: str, left_out: set[int]) -> Iterator[Pair]:
    own: dict[Text, set[int]] = {}
    for student, other in pairs:
        for text in {student, other} - own.keys():
            own[text] = text.fingerprint.hashes - left_out
        shared = own[student] & own[other]
        share = len(shared) / max(1, min(len(own[student]), len(own[other])))
        if share >= LEAST_SHARE and len(shared) >= LEAST_PASSAGES and not (student.group == other.group != ""):
            yield Pair(student, other, kind, shared, share)


def flagged_pairs(students: Sequence[Text], earlier: Sequence[Text], rubric: Rubric) -> list[Pair]:
    """The likest first."""
    starting = starting_files(rubric)
    given = [content for name, content in starting.items() if SOURCE_SUFFIX.search(name)]
    # The files to hand in are also joined as a student's are, for the passages that span two of them.
    handouts = [*([content] for content in given), [starting[name] for name in rubric.files]]
    skeleton = {passage for files in handouts for passage in fingerprint_of(files).hashes}
    counts = Counter(passage for text in students for passage in text.fingerprint.hashes)
    idioms = {passage for passage, count in counts.items() if count > max(COMMON_AMONG, len(students) / 4)}
    answers = [Text(name, "", fingerprint_of(files)) for name, files in public_answers(rubric).items()]
    public = sorted(alike(product(students, answers), "public", skeleton), key=lambda pair: pair.share)
    pairs = [
        *{pair.student: pair for pair in public}.values(),  # each student's closest
        *alike(combinations(students, 2), "classmate", skeleton | idioms),
        *alike(product(students, earlier), "earlier year", skeleton | idioms),
    ]
    return sorted(pairs, key=lambda pair: (-pair.share, -len(pair.passages)))


def side_by_side(pair: Pair) -> Html:
    from copydetect import compare_files, utils

    prints = [copy(text.fingerprint) for text in (pair.student, pair.other)]
    for fingerprint in prints:
        fingerprint.hashes = pair.passages
    cells = []
    for fingerprint, slices in zip(prints, compare_files(*prints)[2]):
        marked, _ = utils.highlight_overlap(fingerprint.raw_code, slices, "<mark>", "</mark>", 3, escape_html=True)
        cells.append(tag("td", tag("pre", Html(marked)), style="vertical-align: top"))
    names = tag("tr", tag("th", pair.student.name), tag("th", pair.other.name))
    return tag("div", tag("table", names, tag("tr", *cells)), class_="table")


def report(outcomes: Sequence[Outcome], archive: Archive, earlier: Sequence[Path], rubric: Rubric) -> tuple[str, int]:
    """The page, and the number of pairs on it."""
    counted: Mapping[Any, Outcome] = {outcome.attempt: outcome for outcome in outcomes if outcome.attempt}
    students = [
        Text(o.row.record_of(attempt).student, o.row.group, fingerprint_of(archive.work_of(attempt).files.values()))
        for attempt, o in counted.items()
        if attempt.files
    ]
    before = [Text(name, "", fingerprint_of(files)) for path in earlier for name, files in earlier_work(path, rubric)]
    pairs = flagged_pairs(students, before, rubric)
    lines = [[str(n), p.student.name, p.other.name, p.kind, f"{p.share:.0%}"] for n, p in enumerate(pairs, 1)]
    caption = f"{len(pairs)} pairs, among {len(students)} submissions and {len(before)} earlier ones"
    body = [
        tag("p", ABOUT),
        markup.table(Table(caption, ["pair", "student", "other", "kind", "shared"], lines, (0, 4))),
    ]
    if lacking := [o.row.student for attempt, o in counted.items() if attempt.is_gradable and not attempt.files]:
        body.append(tag("p", f"Not compared, until their submissions are given again: {', '.join(lacking)}."))
    for number, pair in enumerate(pairs[:MOST_SHOWN], 1):
        body += [tag("h2", f"Pair {number}: {pair.share:.0%}"), side_by_side(pair)]
    return markup.page(f"Similarity: {rubric.title}", *body), len(pairs)
