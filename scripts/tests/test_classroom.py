"""An output folder from run to run: attempts, changes to the rubric, aliases, interruptions and cores."""

import json
import random
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from class_kit import PARTS, Course
from course_kit import RIGHT, ROOT, gradebook, script, tiny, write
from messy_class import blackboard, canvas, messy_class, put

from gemmlab.course import rubric as rubrics
from gemmlab.course.grades import Mark
from gemmlab.course.turns import Turns
from gemmlab.results import UsageError

FORMAT_1 = Path(__file__).with_name("format_1")  # as that version wrote it, with --aliases
CLASS = {"ada_1003_9003_dgemm.c": "50", "bo_1004_9004_dgemm.c": "70"}


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)


def test_late_work_counts_and_an_older_download_does_not_undo_it(course):
    first = course.download(CLASS)
    course.grade(first)
    course.grade(course.download({"ada_LATE_1003_9010_dgemm-1.c": "90"}))
    course.grade(course.download({"cy_LATE_1005_9011_dgemm.c": "10"}))
    assert course.grade(first).count("(unchanged)") == 2
    course.grade(course.download({"ada_1003_9001_dgemm.c": "20"}))
    assert (course.column(), course.marked) == ({"ada_1003": "90", "bo_1004": "70", "cy_1005": "10"}, [])
    attempts = [line[2] for line in course.lines("files.csv") if line[1] == "ada_1003"]
    assert attempts == ["1", "2", "3"]


def test_an_attempt_that_cannot_be_graded_voids_nothing(course):
    course.grade(course.download(CLASS))
    course.grade(course.download({"ada_1003_9010_hw.zip": "cut short"}))
    assert course.column()["ada_1003"] == "50"
    assert "number 1 counts. The last: This submission cannot be graded: hw.zip" in course.column("notes")["ada_1003"]


def test_a_new_name_or_a_mailed_file_reaches_the_same_student(course):
    course.grade(course.download(CLASS))
    course.grade(course.download({"kingada_1003_9010_dgemm.c": "60"}))
    course.grade(course.file("mail/fixed.c", "80"), "--student", "1004")
    assert course.column() == {"ada_1003": "60", "bo_1004": "80"}
    assert "bo_1004: 70 of" in course.grade(course.file("mail/fixed.c", "70"), "--student", "bo", "--report", "text")
    assert course.column()["bo_1004"] == "70"


def test_only_the_parts_that_a_change_touches_are_regraded(course):
    course.grade(course.download(CLASS))
    course.set_rubric(title="Another", part=[{**PARTS[0], "name": "correct"}, PARTS[1]])
    course.grade()
    assert (course.column("correct"), course.marked) == ({"ada_1003": "10", "bo_1004": "14"}, [])
    course.set_rubric(part=[PARTS[0], {**PARTS[1], "points": 180}])
    course.grade()
    assert course.marked == [("50", ["speed"]), ("70", ["speed"])]
    assert course.column() == {"ada_1003": "100", "bo_1004": "140"}
    course.set_rubric()
    course.grade()
    assert (course.column(), course.marked) == ({"ada_1003": "50", "bo_1004": "70"}, [])
    course.grade(course.download({"bo_1004_9004_dgemm.c": "70"}), "--again")
    assert course.marked == [("70", ["right", "speed"])]


def test_aliases_stay_until_they_are_refused(course):
    course.grade(course.download(CLASS), "--aliases")
    alias = course.column("alias")["ada_1003"]
    course.grade(course.download({"ada_1003_9010_dgemm.c": "60"}))
    assert "_100" not in course.text("leaderboard.html")
    assert alias in course.text("leaderboard.html")
    assert alias in course.text("feedback/ada_1003.txt")
    course.grade("--no-aliases")
    assert "ada_1003" in course.text("leaderboard.html")


def test_an_interruption_loses_nobody(course):
    course.grade(course.download({"bo_1004_9001_dgemm.c": "30"}))
    with pytest.raises(SystemExit, match="130"):
        course.grade(
            course.download({**CLASS, "bo_1004_9004_dgemm.c": "interrupt", "cy_1005_9005_dgemm.c": "interrupt"})
        )
    assert course.column() == {"ada_1003": "50", "bo_1004": "30", "cy_1005": ""}


@pytest.mark.parametrize("system", [canvas, blackboard])
def test_a_messy_class_of_200_gets_200_rows(course, system):
    course.rubric = "step2"
    course.mark = lambda workshop, work, parts: [Mark(p.name, len(work.files) / 4 * p.points, 0, "") for p in parts]
    tree, expected = messy_class(1, system, 200, dict.fromkeys(rubrics.load("step2").files, ""))
    course.grade(*(put(course.folder, tree) / name for name in tree))
    assert course.column() == {
        student: "100" if isinstance(right, dict) else mock.ANY for student, right in expected.items()
    }
    notes = course.column("notes")
    assert all(right in notes[student] for student, right in expected.items() if isinstance(right, str))


def test_a_dry_run_shows_the_files_and_writes_nothing(course):
    said = course.grade(course.download({**CLASS, "cy_1005_text.html": "x", "notes.txt": "x"}), "--dry-run")
    for text in ("ada_1003_9003_dgemm.c is taken as step3/dgemm.cpp", "but text.html", "nobody's: ", "3 students"):
        assert text in said
    assert (course.out.exists(), course.marked) == (False, [])


def test_a_folder_of_format_1_opens_whole(course):
    shutil.copytree(FORMAT_1, course.out)
    course.grade(course.download({"dee_1006_9006_dgemm.c": "40"}))
    before, after = gradebook(FORMAT_1), gradebook(course.out)
    for student, row in before.items():
        assert row | {"notes": ""} == after[student] | {"notes": ""}
        assert (
            course.text(f"feedback/{student}.txt").splitlines()[1:]
            == ((FORMAT_1 / f"feedback/{student}.txt").read_text().splitlines()[1:])
        )
    assert before["lovelaceada_1003"]["alias"] in course.text("leaderboard.html")
    course.grade(course.download({"lovelaceada_1003_9010_dgemm.c": "60"}))
    stored = json.loads(course.text("grades/lovelaceada_1003.json"))
    assert [sum(mark["points"] for mark in attempt["gradings"][0]) for attempt in stored["attempts"]] == [100, 60]
    assert stored["alias"] == before["lovelaceada_1003"]["alias"]


def test_what_is_not_this_runs_to_overwrite_is_left_alone(course):
    course.file("out/gradebook.csv", "mine")
    with pytest.raises(UsageError, match="did not write"):
        course.grade(course.download(CLASS))
    (course.out / "gradebook.csv").unlink()
    course.grade(course.download(CLASS))
    with pytest.raises(UsageError, match="each run writes over"):
        course.grade("--roster", course.out / "gradebook.csv")
    course.rubric, rubric = "step1", course.rubric
    with pytest.raises(UsageError, match="another assignment"):
        course.grade(course.download(CLASS))
    course.rubric = rubric
    course.file("out/grades/bo_1004.json", "{")
    with pytest.raises(UsageError, match=r"bo_1004\.json is damaged"):
        course.grade()


def test_nothing_runs_beside_a_timing():
    turns, running, seen = Turns(), [], []

    def submission(seed):
        dice = random.Random(seed)
        for kind in dice.choices(("shared", "alone"), (3, 1), k=30):
            with getattr(turns, kind)(), turns.shared():
                running.append(kind)
                time.sleep(dice.random() / 2000)
                seen.append(list(running))
                running.remove(kind)

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(submission, range(6)))
    assert {len(kinds) for kinds in seen if "alone" in kinds} == {1}
    assert max(map(len, seen)) > 1


def test_a_real_class_survives_bad_submissions_and_a_signal(tmp_path):
    hostile = "=<b>&Zoë"
    files = {f"{hostile}/dgemm.cpp": RIGHT, "ada.zip": "broken", "bo.cpp": "#error \x1b[2J", "cy.cpp": RIGHT + "\n//"}
    out = tmp_path / "class/out"
    words = [tiny("contest", tmp_path, part=PARTS), write(tmp_path / "class", files), "-o", out, "-j", "2"]
    with subprocess.Popen([sys.executable, ROOT / "scripts/grade", *words], stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        first.send_signal(signal.SIGTERM)
    assert gradebook(out)[f"'{hostile}"]["score"] == "100"
    assert f"{hostile}: 100 of 100  (unchanged)" in script("grade", *words).stdout
    book = gradebook(out)
    assert {name: row["score"] for name, row in book.items()} == {
        f"'{hostile}": "100",
        "ada": "0",
        "bo": "0",
        "cy": "100",
    }
    assert "ada.zip cannot be read" in book["ada"]["notes"]
    assert "\x1b" not in (out / "feedback/bo.txt").read_text()
    board = (out / "leaderboard.html").read_text()
    assert (board.count("<rect"), "<b>" in board, "=&lt;b&gt;&amp;Zoë" in board) == (2, False, True)
