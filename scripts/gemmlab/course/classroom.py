"""One run of scripts/grade: takes work in, has what is due marked, and writes the results."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from gemmlab.course import marking, returns, similarity, standings
from gemmlab.course import policy as policies
from gemmlab.course.downloads import NOBODYS, find_submissions
from gemmlab.course.grades import Archive, Attempt, file_name, replace_file
from gemmlab.course.marking import Job
from gemmlab.course.nodes import NO_LIBRARY
from gemmlab.course.outcomes import Judge, Outcome, note_time_of_last_attempt
from gemmlab.course.roster import Roster, encoding_of, read_bytes
from gemmlab.course.rows import Row, class_rows, rows_called
from gemmlab.course.rubric import Rubric
from gemmlab.course.sandbox import WAYS
from gemmlab.course.standings import some_of
from gemmlab.course.submissions import Collector
from gemmlab.course.workshop import Workshop
from gemmlab.readers.sheet import printable
from gemmlab.results import UsageError, distinct

WRITTEN = ("gradebook.csv", "files.csv", "upload", "feedback", "grades")


class Classroom:
    def __init__(self, rubric: Rubric, options: argparse.Namespace) -> None:
        self.rubric, self.options, self.folder = rubric, options, options.output
        self.archive = Archive(self.folder / "grades", writable=not options.dry_run)
        self.settings = settings = self.archive.settings
        listed = {name for record in self.archive.records.values() for a in record.attempts for name in a.listed}
        if listed and not listed & set(rubric.files):
            raise UsageError(f"{self.folder} holds the grades of another assignment: choose another folder")
        settings.aliases = settings.aliases if options.aliases is None else options.aliases
        settings.policy = str(options.policy.resolve()) if options.policy else settings.policy
        settings.column = options.column or settings.column
        self.policy = policies.load(Path(settings.policy), rubric) if settings.policy else policies.Policy()
        for path in (*options.roster, *self.policy.paths):
            if any(path.resolve().is_relative_to(self.folder.resolve() / name) for name in WRITTEN):
                raise UsageError(f"each run writes over {path}: give a copy that lies elsewhere")
        rosters = {str(path): read_bytes(path) for path in options.roster}
        self.roster = Roster(rosters or {name: self.archive.kept(copy) for name, copy in settings.rosters.items()})
        settings.rosters = {name: self.archive.keep(content) for name, content in rosters.items()} or settings.rosters
        sheets = rosters | {str(path): read_bytes(path) for path in self.policy.paths[1:]}
        self.not_unicode = [name for name, content in sheets.items() if not encoding_of(content).startswith("utf")]
        self.judge = Judge(rubric, self.policy, settings.aliases)
        self.rows: list[Row] = []
        self.unknown_names: list[str] = []  # in the policy
        self.given: list[Attempt] = []
        self.strays: dict[str, str] = {}
        self.confinement = ""
        self.uploads([])  # a mistake in the roster or the column shows before anything is graded

    def find_rows(self) -> None:
        self.rows, self.unknown_names = class_rows(list(self.archive.records.values()), self.roster, self.policy)

    def student_meant(self) -> str | None:
        """--student may give a number or a login, for work that came by mail."""
        name: str | None = self.options.student
        rows = rows_called(name, self.rows, self.roster) if name else []
        return rows[0].student if len(rows) == 1 else name

    def take_in(self) -> None:
        """Every attempt is stored before any is graded, so an interruption loses nobody."""
        options, archive, collector = self.options, self.archive, Collector(self.rubric)
        self.find_rows()
        submissions, self.strays = find_submissions(
            options.submissions,
            collector,
            lambda name: archive.knows(name) or self.roster.knows(name),
            self.student_meant(),
            self.folder.resolve(),
        )
        students = distinct(submission.student for submission in submissions)
        if options.submissions and not students:
            raise UsageError(f"no student's work was found in {some_of(list(map(str, options.submissions)))}")
        if options.report and len(students) != 1:
            raise UsageError(f"--report takes one submission, and these are {len(students)}; --student makes them one")
        for submission in submissions:
            work = collector.collect(submission)
            lacking = [path for path, fate in work.fates.items() if NO_LIBRARY in fate]
            if lacking and not options.report:  # it is no fault of the student's
                raise UsageError(f"{printable(lacking[0])}: {NO_LIBRARY}: run `make setup`")
            self.given.append(archive.add(submission, work, self.rubric.files, as_last=bool(options.student)))
        self.settings.strays.update(self.strays)
        self.find_rows()
        for row in self.rows if self.policy.due else ():
            if note_time_of_last_attempt(row):
                archive.save(row.record_of(row.attempts[-1]))
        self.outcomes()  # and so does one in the policy
        archive.save_settings()

    def outcomes(self) -> list[Outcome]:
        return [self.judge.outcome(row) for row in self.rows]

    def to_grade(self, row: Row) -> list[Attempt]:
        reported = [attempt for attempt in self.given[-1:] if self.options.report and attempt in row.attempts]
        return distinct([*row.candidates(self.policy), *reported])

    def jobs(self) -> dict[Attempt, Job]:
        jobs: dict[Attempt, Job] = {}
        alike: dict[tuple[str, ...], Job] = {}
        for row in self.rows:
            for attempt in filter(self.judge.can_grade, self.to_grade(row)):
                again = self.options.again and (attempt in self.given or not self.given)
                parts = self.rubric.parts if again else self.judge.parts_due(attempt)
                if parts and attempt not in jobs:
                    jobs[attempt] = alike.setdefault((attempt.work, *(part.name for part in parts)), Job(parts, []))
                    jobs[attempt].owners.append((row.record_of(attempt), attempt))
        return jobs

    def grade(self) -> None:
        options, jobs, given = self.options, self.jobs(), set(self.given)
        waiting = [
            row for row in self.rows if any(a in jobs or a in given for a in row.attempts) and not options.report
        ]
        total = len(waiting)

        def print_rows_that_are_done() -> None:
            while waiting and all(jobs[a].done for a in waiting[0].attempts if a in jobs):
                row = waiting.pop(0)
                outcome = self.judge.outcome(row)
                score = f"{outcome.grade.score:g} of {outcome.grade.max_score:g}" if outcome.grade else "no grade"
                unchanged = outcome.attempt and outcome.attempt.gradings and not any(a in jobs for a in row.attempts)
                remarks = " ".join(["(unchanged)"] * bool(unchanged) + outcome.notes[:1])
                print(f"{total - len(waiting)}/{total}  {row.student}: {score}  {remarks}".rstrip(), flush=True)

        if jobs:
            ways = {None: WAYS, "none": ()}.get(options.confine, (options.confine,))
            private = (self.folder, *options.submissions, *options.roster, *options.earlier, *self.policy.paths)
            with tempfile.TemporaryDirectory(prefix="gemmlab-") as scratch:
                workshop = Workshop(self.rubric, Path(scratch).resolve(), ways, [path.resolve() for path in private])
                self.confinement = workshop.sandbox.way
                most = options.jobs or marking.cores_for(self.rubric)
                marking.run_jobs(
                    distinct(jobs.values()), workshop, most, self.judge, self.archive, print_rows_that_are_done
                )
        print_rows_that_are_done()

    def show_plan(self) -> None:
        jobs = self.jobs()
        for row in self.rows:
            attempts, counted = row.attempts, self.to_grade(row)
            print(" ".join([f"{row.student}:", *["nothing was handed in"] * (not attempts), *row.remarks]))
            for attempt in counted:
                due = jobs[attempt].parts if attempt in jobs else []
                plan = "all parts" if due == self.rubric.parts else ", ".join(part.name for part in due) or "nothing"
                print(f"  attempt {attempts.index(attempt) + 1} of {len(attempts)}; to grade: {plan}")
                if self.policy.minds_lateness and (days := self.judge.days_late(Outcome(row, attempt, None), attempt)):
                    print(f"    It is {days} day{'s' * (days > 1)} late.")
                taken = {fate: path for path, fate in attempt.fates.items() if fate.startswith("taken")}
                for line in [*(f"{path} is {fate}" for fate, path in taken.items()), *attempt.notes]:
                    print(f"    {printable(line)}")
        print(*self.warnings([]), f"{len(self.rows)} students. Nothing was graded or written.", sep="\n")

    def uploads(self, outcomes: list[Outcome]) -> dict[str, tuple[str | bytes, set[str]]]:
        """Each file for a learning system, with what the instructor should know of it."""
        title, max_score = self.rubric.title, self.rubric.max_score + sum(self.policy.by_hand.values())
        files: dict[str, tuple[str | bytes, set[str]]] = {
            f"{system}.csv": returns.filled_export(system, sheet, outcomes, title, self.settings.column, max_score)
            for system, sheet in self.roster.exports.items()
        }
        if feedback := returns.canvas_feedback(outcomes, title)[0]:
            files["canvas_feedback.zip"] = (feedback, set())
        return files

    def warnings(self, outcomes: list[Outcome]) -> list[str]:
        last = {row: row.attempts[-1] for row in self.rows if row.attempts}
        gradable = {row: attempt for row, attempt in last.items() if attempt.is_gradable}
        kinds = {
            "Handed in nothing": [row.student for row in self.rows if row not in last],
            "The last attempt cannot be graded": [row.student for row in last if row not in gradable],
            "Some files are missing": [row.student for row, a in gradable.items() if len(a.files) < len(a.listed)],
            "The roster has another name for these; if they are groups, give the group set's CSV as --roster too": [
                row.student for row in self.rows if row.may_be_a_groups
            ],
            'Not Unicode, so the accents were guessed; if they are wrong, save as "CSV UTF-8"': self.not_unicode,
            "Files that are nobody's": [path for path, fate in self.strays.items() if fate == NOBODYS],
            "Not on the roster": [row.student for row in self.rows if self.roster.people and not row.person],
            "Names in the policy that fit no one student": self.unknown_names,
            "Columns of the policy's sheet that are no key, and were not read": self.policy.unread_columns,
            "Not final, so in no upload (the gradebook says why)": [o.row.student for o in outcomes if not o.is_final],
        }
        return [f"{kind}: {some_of(names)}." for kind, names in kinds.items() if names]

    def publish(self) -> list[str]:
        """Returns what there is to tell."""
        folder, rubric, outcomes = self.folder, self.rubric, self.outcomes()
        for outcome in outcomes:
            if outcome.grade:
                name = file_name(outcome.row.student)
                replace_file(folder / "feedback" / f"{name}.txt", outcome.grade.feedback(rubric.title))
        replace_file(folder / "gradebook.csv", standings.gradebook(outcomes, rubric, self.policy))
        replace_file(folder / "files.csv", standings.file_list(self.archive))
        replace_file(folder / "leaderboard.html", standings.leaderboard(outcomes, rubric, self.settings.aliases))
        confinement = f" Confinement: {self.confinement}." * bool(self.confinement)
        told = [f"Wrote gradebook.csv, files.csv, leaderboard.html and feedback/ in {folder}.{confinement}"]
        for name, (content, remarks) in self.uploads(outcomes).items():
            replace_file(folder / "upload" / name, content)
            told.append("; ".join([f"Wrote upload/{name}", *sorted(remarks)]) + ".")
        if unreached := returns.canvas_feedback(outcomes, rubric.title)[1]:  # all of them, as no file lists them
            advice = "Canvas can show no feedback on what these uploaded, so send them their files from feedback/"
            told.append(f"{advice}: {', '.join(unreached)}.")
        return told + self.warnings(outcomes)

    def compare(self) -> str:
        page, pairs = similarity.report(self.outcomes(), self.archive, self.options.earlier, self.rubric)
        replace_file(self.folder / "similarity.html", page)
        return f"Wrote similarity.html, with {pairs} pair{'s' * (pairs != 1)} to look at."
