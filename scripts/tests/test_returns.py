"""Rosters, the instructor's policy, and the files that go back to the learning system."""

import io
import re
import tarfile
import zipfile

import pytest
from class_kit import Course

from gemmlab.results import UsageError

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Notes,HW 2 (51),Lab three (52),Current Score
,,,,,,Manual Posting,,
    Points Possible,,,,,,10.00,50.00,(read only)
"Lovelace, Ada",1003,s1,ada@example.edu,A,,9.00,,90.00
"Núñez, José",1004,s2,jn,A,,8.00,,80.00
=cmd(),1005,s3,cy,A,,7.00,,70.00
"Excused, Dee",1006,s4,dee,A,,7.00,EX,70.00
"Oral, Eve",1007,s5,eve,A,,7.00,41.00,70.00
"Student, Test",1999,,0a1b,A,,,,
"""
CANVAS_GROUPS = """name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"Lovelace, Ada",1003,s1,ada@example.edu,A,Team 1,7,
"Núñez, José",1004,s2,jn,A,Team 1,7,
"""
MOODLE = """\ufeffIdentifier,"Full name","Email address",Status,Group,Grade,"Maximum grade","Grade can be changed",\
"Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 12","Ada Lovelace",ada@example.edu,Submitted,Red,,10.00,Yes,"Monday, 4 January 2027, 4:09 PM",-,Well done.
"Participant 13","José Núñez",jn@example.edu,"Submitted - Extension granted until: Tuesday, 5 January 2027, 9:00 AM",\
Red,,10.00,Yes,"Monday, 4 January 2027, 4:09 PM",-,
"Participant 14","Cy Young",cy@example.edu,"No submission",Blue,,10.00,Yes,-,-,
"""
BLACKBOARD = """"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"HW 3 [Total Pts: 100 Score] |664"
"Lovelace"\t"Ada"\t"ada_l"\t"1"\t"Needs Grading"
"Young"\t"Cy"\t"cy"\t"2"\t""
"""
TWO = {"lovelaceada_1003_9003_dgemm.c": "50 <b>", "núñezjosé_LATE_1004_9004_hw.tar.gz": {"dgemm.c": "70"}}


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)


def attempt(user, time, text):
    prefix = f"HW 3_{user}_attempt_2027-01-{time}-00"
    return {f"{prefix}.txt": f"Name: Some One ({user})\n", f"{prefix}_dgemm.c": text}


def test_canvas_gets_its_own_export_with_one_column_filled(course):
    said = course.grade(course.download(TWO), "--roster", course.file("r.csv", CANVAS), "--column", "lab three")
    assert course.lines("upload/canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Lab three (52)"],
        ["    Points Possible", "", "", "", "", "50"],
        ["Lovelace, Ada", "1003", "s1", "ada@example.edu", "A", "25"],
        ["Núñez, José", "1004", "s2", "jn", "A", "35"],
        ["'=cmd()", "1005", "s3", "cy", "A", "0"],
    ]
    assert "out of 50" in said
    assert "stays for excuseddee_1006 (EX), oraleve_1007 (41.00)" in said
    assert len(course.column()) == 5
    assert course.column("notes")["cmd_1005"] == "Nothing was handed in."
    feedback = zipfile.ZipFile(course.out / "upload/canvas_feedback.zip")
    assert feedback.namelist() == list(TWO)
    plain, packed = map(feedback.read, TWO)
    assert plain.decode() == course.text("feedback/lovelaceada_1003.txt")
    with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        assert b"70 of 100" in tar.extractfile("feedback.txt").read()

    course.grade(course.download({"cmd_LATE_1005_9005_dgemm.c": "20"}))
    assert (len(course.column()), course.lines("upload/canvas.csv")[-1][-1]) == (5, "10")


@pytest.mark.parametrize(
    ("encoding", "separator", "end"), [("cp1252", ",", "\r\n"), ("cp1252", ";", "\r\n"), ("mac_roman", ",", "\r")]
)
def test_a_roster_that_excel_saved_again_gives_the_same_grades(course, encoding, separator, end):
    text = CANVAS.replace("Lovelace", "Nguyễn").replace("\n", end)
    text = text if separator == "," else re.sub(",(?! )", ";", text).replace(".00", ",00")
    download = course.download({name.replace("lovelace", "nguyễn"): content for name, content in TWO.items()})
    said = course.grade(download, "--roster", course.file("r.csv", text.encode(encoding, "replace")), "--column", "52")
    lines = course.lines("upload/canvas.csv")[2:]
    assert [(line[1], line[-1]) for line in lines] == [("1003", "25"), ("1004", "35"), ("1005", "0")]
    assert (lines[1][0], "accents were guessed" in said) == ("Núñez, José", True)


def test_feedback_is_never_text_under_the_name_of_a_pdf(course):
    uploads = ["ada_1003_9003_a.pdf", "bo_1004_9004_a.pdf", "bo_1004_9005_notes.txt", "cy_1005_text.html"]
    assert "from feedback/: ada_1003, cy_1005." in course.grade(course.download(dict.fromkeys(uploads, "x")))
    assert zipfile.ZipFile(course.out / "upload/canvas_feedback.zip").namelist() == ["bo_1004_9005_notes.txt"]


def test_a_dry_run_tells_who_is_late_and_who_needs_a_look(course):
    download = course.download(TWO | {"cmd_1005_9005_a.pdf": "x"})
    roster = course.file("r.csv", CANVAS.replace("Excused, Dee", "Oral, Eve"))
    policy = course.file("policy.toml", 'percent_per_day = 10\nstudents."Oral, Eve".score = 1')
    said = course.grade(download, "--roster", roster, "--policy", policy, "--dry-run")
    assert said.count("It is 1 day late.") == 1
    assert "Handed in nothing: oraleve_1006, oraleve_1007.\nThe last attempt cannot be graded: cmd_1005.\n" in said
    assert "Oral, Eve (it may be oraleve_1006 or oraleve_1007)" in said


def test_no_column_of_grades_is_filled_on_a_guess(course):
    words = [course.download(TWO), "--roster", course.file("r.csv", CANVAS)]
    with pytest.raises(UsageError, match=r"HW 2 \(51\); Lab three \(52\)$"):
        course.grade(*words, "--column", "HW 9")
    assert "a new one" in course.grade(*words)
    assert [line[-1] for line in course.lines("upload/canvas.csv")[:3]] == ["HW 3", "100", "50"]


def test_a_canvas_group_reaches_its_members_and_nobody_gets_0_in_doubt(course):
    words = [course.download({"team1_1003_9003_dgemm.c": "50"}), "--roster", course.file("r.csv", CANVAS)]
    assert re.search(r"(?s)group set's CSV as --roster too: team1_1003\..*Not final", course.grade(*words))
    assert [line[1] for line in course.lines("upload/canvas.csv")[2:]] == ["1003"]
    course.grade(*words, "--roster", course.file("groups.csv", CANVAS_GROUPS))
    course.grade(course.download({"team1_1004_9010_dgemm.c": "60"}))
    assert [line[-1] for line in course.lines("upload/canvas.csv")[2:5]] == ["60", "60", "0"]
    assert (len(course.column()), course.text("leaderboard.html").count("<rect")) == (5, 1)


def test_one_who_has_left_puts_nobody_in_doubt(course):
    said = course.grade(course.download({"gone_77_9001_dgemm.c": "50"}), "--roster", course.file("r.csv", CANVAS))
    assert ("Not on the roster: gone_77." in said, "Not final" in said) == (True, False)


def test_anonymous_students_are_not_listed_twice(course):
    download = course.download({"anon_aB3dE_9001_dgemm.c": "50", "anon_ab3de_9002_dgemm.c": "60"})
    for _ in range(2):
        course.grade(download, "--roster", course.file("r.csv", CANVAS))
        assert course.column() == {"anon_aB3dE": "50", "anon_ab3de (2)": "60"}


@pytest.mark.parametrize("folders", [["Red_14"], ["Red-Ada Lovelace_12", "Red-José Núñez_13"]])
def test_moodle_gets_its_worksheet_with_groups_lateness_and_feedback(course, folders):
    download = course.download({f"{name}_assignsubmission_file": {"dgemm.c": "50 <b>"} for name in folders})
    policy = course.file("policy.toml", "due = 2027-01-03\npercent_per_day = 10")
    course.grade(download, "--roster", course.file("r.csv", MOODLE), "--policy", policy)
    header, *lines = course.lines("upload/moodle.csv")
    assert (header[0], len(header), len(course.marked), len(course.column())) == ("Identifier", 11, 1, 3)
    assert [(line[0], line[5], line[9]) for line in lines] == [
        ("Participant 12", "4.5", "-"),
        ("Participant 13", "5", "-"),
        ("Participant 14", "0", "-"),
    ]
    assert re.fullmatch(r"Well done\.<pre>[^<]*1 day late[^<]*50 &lt;b&gt;[^<]*</pre>", lines[0][10])

    course.grade(course.download({f"{name}_assignsubmission_file": {"dgemm.c": "90"} for name in folders}))
    assert "fresh grading worksheet" in course.text("gradebook.csv")
    assert [line[0] for line in course.lines("upload/moodle.csv")[1:]] == ["Participant 14"]


def test_blackboard_gets_its_download_back(course):
    download = course.download(attempt("ada_l", "01-10-00", "90") | attempt("ada_l", "02-10-00", "50"))
    course.grade(download, "--roster", course.file("gc.xls", BLACKBOARD.encode("utf-16")))
    header, ada, cy = course.lines("upload/blackboard.csv")
    assert (header[3], ada[2:4], cy[2:4]) == ("HW 3 [Total Pts: 100 Score] |664", ["ada_l", "50"], ["cy", "0"])


def test_a_login_gets_back_the_zeros_that_a_spreadsheet_dropped(course):
    roster = course.file("gc.csv", BLACKBOARD.replace("ada_l", "123"))
    course.grade(course.download(attempt("00123", "01-10-00", "90")), "--roster", roster)
    assert [line[2:4] for line in course.lines("upload/blackboard.csv")[1:]] == [["00123", "90"], ["cy", "0"]]


def test_folders_are_matched_to_a_roster_by_login_or_name(course):
    download = course.download({name: {"dgemm.c": "50"} for name in ("ada", "Jose Nunez", "who")})
    assert "Not on the roster: who." in course.grade(download, "--roster", course.file("r.csv", CANVAS))
    assert [line[1] for line in course.lines("upload/canvas.csv")[2:]] == ["1003", "1004"]
    course.grade("--policy", course.file("policy.toml", '[students]\neve = { handed_in_as = "who" }'))
    assert [line[-1] for line in course.lines("upload/canvas.csv")[2:]] == ["50", "50", "0", "0", "50"]


POLICY = """
due = 2027-01-10 12:00:00
grace_minutes = 10
percent_per_day = 10
most_days = 3
sheet = "marks.csv"
by_hand = { report = 20 }
[students]
extended = { extension_days = 1 }
set = { score = 77, comment = "=Illness." }
gone = { score = 1 }
"""
MARKS = "Marks\n\nStudent;Report;Speed\n" + "grace;20;\nlate;20;\nextended;20;\ntoo_late;20;\npart;17,5;0\n"


def test_the_policy_is_applied_and_stays(course):
    times = {"grace": "10-12-10", "late": "11-12-11", "extended": "11-12-11", "too_late": "13-12-11"}
    times |= {"set": "20-00-00", "part": "01-00-00", "unread": "01-00-00"}
    download = course.download({n: t for user in times for n, t in attempt(user, times[user], "80").items()})
    files = course.file("policy.toml", POLICY), course.file("marks.csv", MARKS)
    said = course.grade(download, "--policy", files[0])
    right = {"grace": "100", "late": "80", "extended": "90", "too_late": "0", "set": "77", "part": "33.5"}
    assert course.column() == right | {"unread": "80"}
    assert "fit no one student: gone." in said
    assert "says why): unread." in said
    assert "It is 2 days late, which costs 20%: 20 points." in course.text("feedback/late.txt")
    course.grade(download)
    assert course.column() == right | {"unread": "80"}
    assert [file.read_text() for file in files] == [POLICY, MARKS]


@pytest.mark.parametrize(
    ("policy", "score"), [("", "40"), ('counts = "best"', "60"), ("students.ada.attempt = 1", "30")]
)
def test_which_attempt_counts(course, policy, score):
    tree = attempt("ada", "01-10-00", "30") | attempt("ada", "02-10-00", "60") | attempt("ada", "04-10-00", "80")
    policy = course.file("policy.toml", f"due = 2027-01-03\npercent_per_day = 50\n{policy}")
    course.grade(course.download(tree), "--policy", policy)
    assert course.column() == {"ada": score}


def test_canvas_tells_only_that_work_is_late(course):
    course.grade(course.download(TWO), "--policy", course.file("policy.toml", "percent_per_day = 10"))
    assert list(course.column().values()) == ["50", "63"]
    course.grade("--policy", course.file("policy.toml", "percent_per_day = 10\nstudents.1004.days_late = 3"))
    assert list(course.column().values()) == ["50", "49"]


@pytest.mark.parametrize(
    ("option", "text", "cause"),
    [
        ("--policy", "percent_a_day = 10", "did you mean percent_per_day"),
        ("--policy", 'due = "1/2/2027"\nmost_days = 0', "write it like 2027-01-31"),
        ("--policy", "by_hand.report = 20\nstudents.ada.report = 21", "report: it should be a number from 0 to 20"),
        ("--policy", "students.1003.attempt = 2", "has no attempt 2"),
        ("--policy", 'sheet = "absent.csv"', "there is no file"),
        ("--roster", "a,b\n1,2", "Canvas's gradebook"),
        ("--roster", CANVAS.replace("1004", "x"), "given:5: id is 'x'"),
        ("--roster", CANVAS.encode().replace(b"Ada", b"\x81"), "given:4: this is not UTF-8"),
        ("--roster", b"PK\x03\x04", "this is a workbook"),
    ],
)
def test_a_mistake_is_named_before_anything_is_graded(course, option, text, cause):
    with pytest.raises(UsageError, match=cause):
        course.grade(course.download(TWO), option, course.file("given", text))
    assert course.marked == []
