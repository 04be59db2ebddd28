"""Grades one submission or a class's, or exports an autograder that does."""

from __future__ import annotations

import argparse
import fcntl
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from gemmlab.course import platforms
from gemmlab.course import rubric as rubrics
from gemmlab.course.classroom import Classroom
from gemmlab.course.rubric import Rubric
from gemmlab.course.sandbox import WAYS
from gemmlab.launch import restart_in_venv, typed_path
from gemmlab.results import UsageError

CLASS_PACKAGES = ("libarchive", "dateutil", "copydetect")  # one student's zip needs none of them


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("scripts/grade", description=__doc__, epilog="docs/grading.md is the manual.")
    add = parser.add_argument
    add("assignment", metavar="ASSIGNMENT", help="step1, step2, step3, opencl, cuda, contest, or a file")
    given = "a folder, an archive or files: one's or a class's"
    add("submissions", nargs="*", type=typed_path, metavar="SUBMISSION", help=given)
    out = "for the gradebook, feedback and leaderboard"
    add("-o", "--output", type=typed_path, metavar="DIR", help=out)
    add("--dry-run", action="store_true", help="show who was found and which files would be graded; write nothing")
    add("--student", metavar="NAME", help="all that is given is this one student's")
    roster = "the learning system's export, to be filled in; repeat it for a list of groups"
    add("--roster", type=typed_path, action="append", default=[], metavar="FILE", help=roster)
    add("--column", metavar="NAME", help="the assignment to fill in, in an export that has several")
    add("--policy", type=typed_path, metavar="FILE", help="lateness, extensions, points by hand and overrides")
    aliases = "no names on the leaderboard; each student's feedback has the alias"
    add("--aliases", action=argparse.BooleanOptionalAction, help=aliases)
    add("--similarity", action="store_true", help="write a report of submissions that are alike")
    earlier = "an earlier year's download or output folder, for that report; it may be repeated"
    add("--earlier", type=typed_path, action="append", default=[], metavar="PATH", help=earlier)
    add("--again", action="store_true", help="grade even what has not changed since it was last graded into DIR")
    add("-j", "--jobs", type=int, metavar="N", help="submissions to build and check at once; default: one a core")
    add("--confine", choices=(*WAYS, "none"), help="default: the first of these that works, but never none")
    add("--export", choices=platforms.PLATFORMS, type=str.lower, help="write this platform's autograder into DIR")
    add("--report", choices=("text", *platforms.PLATFORMS), help="print one submission's results in this form")
    return parser


def check(options: argparse.Namespace) -> None:
    if not options.output and (options.export or not options.dry_run):
        raise UsageError("-o DIR is needed, to say where the results go")
    if options.export and (options.submissions or options.dry_run):
        raise UsageError("--export takes no submissions, and no --dry-run")
    graded_before = options.output and (options.output / "grades").is_dir()
    if not (options.export or options.submissions or (graded_before and not options.student)):
        raise UsageError("give either submissions or --export")
    if options.jobs is not None and options.jobs < 1:
        raise UsageError("--jobs should be 1 or more")
    for path in (*options.submissions, *options.earlier):
        if not (path.is_file() or path.is_dir()):
            raise UsageError(f"there is no file or folder {path}")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    for name in ("gradebook.csv", "files.csv"):
        if (folder / name).exists() and not (folder / "grades").is_dir():
            raise UsageError(f"{folder} has a {name} that this program did not write: choose another folder")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    (folder / "grades").mkdir(0o700, exist_ok=True)
    with (folder / "grades" / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another grading is writing to {folder}") from None
        yield


def report(classroom: Classroom, form: str) -> str:
    """Of the work that was given, whether or not it is the attempt that counts."""
    attempt, rubric = classroom.given[-1], classroom.rubric
    row = next(row for row in classroom.rows if attempt in row.attempts)
    grade = classroom.judge.outcome_of_attempt(row, attempt).grade
    assert grade
    return grade.feedback(rubric.title) if form == "text" else platforms.report(grade, rubric, form)


def grade_into_folder(rubric: Rubric, options: argparse.Namespace) -> None:
    with locked(options.output):
        os.umask(0o022)  # the sandbox's user must read what it is given
        classroom = Classroom(rubric, options)
        classroom.take_in()
        try:
            classroom.grade()
        finally:
            told = classroom.publish()
        print(report(classroom, options.report) if options.report else "\n".join(told))
        if options.similarity or options.earlier:
            print(classroom.compare(), file=sys.stderr if options.report else sys.stdout)


def main(arguments: Sequence[str]) -> None:
    options = parser().parse_intermixed_args(arguments)
    if not options.export and not all(map(find_spec, CLASS_PACKAGES)):
        restart_in_venv()
    rubric = rubrics.load(options.assignment)
    check(options)
    if options.export:
        print("Wrote", " and ".join(map(str, platforms.export(rubric, options.export, options.output))))
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if options.dry_run:
            options.output = options.output or Path(os.devnull)  # a folder with no grades in it
            classroom = Classroom(rubric, options)
            classroom.take_in()
            classroom.show_plan()
        else:
            grade_into_folder(rubric, options)
    except KeyboardInterrupt:
        print("\nInterrupted. The same command goes on from here.", file=sys.stderr)
        sys.exit(130)
