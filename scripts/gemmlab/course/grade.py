"""Grades one submission or a class's, or exports an autograder that does."""

from __future__ import annotations

import argparse
import fcntl
import hashlib
import os
import secrets
import signal
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from gemmlab.course import platforms, scoring, standings
from gemmlab.course import rubric as rubrics
from gemmlab.course.grades import Archive, Grade, Mark, replace_file
from gemmlab.course.nodes import UnreadableError
from gemmlab.course.rubric import ROOT, Rubric
from gemmlab.course.sandbox import WAYS
from gemmlab.course.skeleton import starting_files
from gemmlab.course.submissions import Submission, Work, collect, file_name, find_submissions
from gemmlab.course.workshop import Workshop
from gemmlab.launch import typed_path
from gemmlab.results import UsageError


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("scripts/grade", description=__doc__, epilog="docs/course.md is the manual.")
    add = parser.add_argument
    add("assignment", metavar="ASSIGNMENT", help="step1, step2, step3, opencl, cuda, contest, or a file")
    given = "a folder, a zip or files: one's or a class's"
    add("submissions", nargs="*", type=typed_path, metavar="SUBMISSION", help=given)
    out = "for the gradebook, feedback and leaderboard"
    add("-o", "--output", type=typed_path, required=True, metavar="DIR", help=out)
    add("--student", metavar="NAME", help="all that is given is this one student's")
    add("--aliases", action="store_true", help="no names on the leaderboard; each student's feedback has the alias")
    add("--again", action="store_true", help="grade even what has not changed since it was last graded into DIR")
    add("--confine", choices=(*WAYS, "none"), help="default: the first of these that works, but never none")
    add("--export", choices=platforms.PLATFORMS, type=str.lower, help="write this platform's autograder into DIR")
    add("--report", choices=("text", *platforms.PLATFORMS), help="print one submission's results in this form")
    return parser


def digest(items: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(items)).encode()).hexdigest()


def grade_of(submission: Submission, workshop: Workshop, archive: Archive, again: bool) -> tuple[Grade, bool]:
    """The grade, and whether it is new."""
    rubric, old = workshop.rubric, archive.read(archive.path_of(submission.student))
    try:
        work = collect(submission, rubric)
    except UnreadableError as error:
        work = Work(notes=[scoring.shortened(f"This submission cannot be graded: {error}.", rubric)])
    contents = digest([work.files, sorted(work.c_files), work.notes])
    if old and old.work == contents and not again:
        return old, False
    if work.files:
        workshop.take(work, (part.kernel for part in rubric.parts))
    marks = scoring.mark(workshop) if work.files else [Mark(part.name, 0, part.points, "") for part in rubric.parts]
    alias = old.alias if old else f"kernel-{secrets.token_hex(4)}"
    return Grade(submission.student, alias, archive.rubric, contents, marks, work.notes), True


def grade_all(
    submissions: Sequence[Submission], workshop: Workshop, archive: Archive, options: argparse.Namespace
) -> None:
    rubric = workshop.rubric
    for number, submission in enumerate(submissions, 1):
        grade, new = grade_of(submission, workshop, archive, options.again)
        archive.save(grade)
        alias = f"\nOn the leaderboard you are {grade.alias}.\n" if options.aliases else ""
        feedback = grade.feedback(rubric.title) + alias
        replace_file(options.output / "feedback" / f"{file_name(grade.student)}.txt", feedback)
        if options.report:
            print(feedback if options.report == "text" else platforms.report(grade, rubric, options.report))
        else:
            remarks = " ".join(["(unchanged)"] * (not new) + grade.notes[:1])
            line = f"{number}/{len(submissions)}  {grade.student}: {grade.score:g} of {grade.max_score:g}  {remarks}"
            print(line.rstrip(), flush=True)


def grade_into_folder(submissions: Sequence[Submission], rubric: Rubric, options: argparse.Namespace) -> None:
    folder, ways = options.output, {None: WAYS, "none": ()}.get(options.confine, (options.confine,))
    baselines = [(ROOT / name).read_bytes() for name in sorted(platforms.with_includes(rubric.baselines))]
    archive = Archive(folder / "grades", digest([rubric.table, starting_files(rubric), *baselines]))
    if (folder / "gradebook.csv").exists() and not archive.folder.is_dir():
        raise UsageError(f"{folder} has a gradebook.csv that this program did not write: choose another folder")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    archive.folder.mkdir(0o700, exist_ok=True)
    os.umask(0o022)  # the sandbox's user must read what it is given
    with (archive.folder / ".lock").open("w") as lock, tempfile.TemporaryDirectory(prefix="gemmlab-") as scratch:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another grading is writing to {folder}") from None
        hidden = [path.resolve() for path in (folder, *options.submissions)]
        workshop = Workshop(rubric, Path(scratch).resolve(), ways, hidden)
        try:
            grade_all(submissions, workshop, archive, options)
        finally:
            replace_file(folder / "gradebook.csv", standings.gradebook(archive, rubric))
            replace_file(folder / "leaderboard.html", standings.leaderboard(archive, rubric, options.aliases))
    if not options.report:
        if stale := len(archive.paths()) - sum(1 for _ in archive):
            print(f"Left out: {stale} graded under another rubric. Give those submissions again to bring them back.")
        print(f"Wrote gradebook.csv, leaderboard.html and feedback/ in {folder}. Confinement: {workshop.sandbox.way}.")


def main(arguments: Sequence[str]) -> None:
    options = parser().parse_intermixed_args(arguments)
    rubric = rubrics.load(options.assignment)
    if bool(options.export) == bool(options.submissions):
        raise UsageError("give either submissions or --export")
    if options.export:
        print("Wrote", " and ".join(map(str, platforms.export(rubric, options.export, options.output))))
        return
    submissions = find_submissions(options.submissions, rubric, options.student, options.output.resolve())
    if options.report and len(submissions) != 1:
        raise UsageError(f"--report takes one submission, and these are {len(submissions)}; --student makes them one")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        grade_into_folder(submissions, rubric, options)
    except KeyboardInterrupt:
        print("\nInterrupted. The same command goes on from here.", file=sys.stderr)
        sys.exit(130)
