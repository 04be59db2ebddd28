"""Submissions, the way students send them."""

import io
import unicodedata
import zipfile

import pytest
from course_kit import write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gemmlab.course import rubric as rubrics
from gemmlab.course.nodes import UnreadableError
from gemmlab.course.submissions import collect, find_submissions

STEP2, CONTEST = rubrics.load("step2"), rubrics.load("contest")
WORK = {"step2/pack.h": "pack\r\n", "step2/2_packed.cpp": "packed"}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def read(*paths, rubric=STEP2):
    """Each student's files, or why they cannot be read."""
    found = {}
    for submission in find_submissions(paths, rubric):
        try:
            found[submission.student] = {n: text.decode() for n, text in collect(submission, rubric).files.items()}
        except UnreadableError as error:
            found[submission.student] = str(error)
    return found


@pytest.mark.parametrize(
    "files",
    [
        WORK,
        under("my lab/final (2)", WORK),
        {**under("lab", WORK), **under("__MACOSX/lab", WORK), "lab/step2/._pack.h": "x", ".DS_Store": "x"},
        {"Pack.H": "pack\r\n", "2_packed (1).cpp": "packed", "report.pdf": "x"},
        {**WORK, "step2/old/pack.h": "x", "build/pack.h": "x", "Makefile": "x", "submission.zip": "x"},
    ],
)
def test_a_folder_and_its_zip_are_read_alike(tmp_path, files):
    name = unicodedata.normalize("NFD", "José Núñez")
    (tmp_path / f"{name}.zip").write_bytes(zipped(files))
    assert read(write(tmp_path / name, files)) == read(tmp_path / f"{name}.zip") == {"José Núñez": WORK}


def test_bare_files_are_one_submission(tmp_path):
    folder = write(tmp_path / "ada", {**WORK, "step2/notes.txt": "x"})
    assert read(*(folder / "step2").iterdir()) == {"ada": WORK}


def test_a_class_may_be_a_folder_or_a_zip(tmp_path):
    canvas = {f"dee_LATE_1234_98765_{name[6:]}": text for name, text in WORK.items()}
    files = {**under("ada/lab", WORK), "cy/notes.txt": "x", "eve.zip": "broken", "index.html": "x", **canvas}
    windows = zipped({name.replace("/", "\\"): text for name, text in WORK.items()})
    (write(tmp_path / "class", files) / "bo.zip").write_bytes(windows)
    (tmp_path / "all.zip").write_bytes(zipped(under("class", {**files, "bo.zip": windows})))
    found = read(tmp_path / "class")
    assert found == read(tmp_path / "all.zip")
    assert found["ada"] == found["bo"] == found["dee_1234"] == WORK
    assert "not a folder or a zip with any of" in found["cy"]
    assert "eve.zip cannot be read" in found["eve"]
    assert len(found) == 5


def test_two_students_of_one_name_both_count(tmp_path):
    assert set(read(write(tmp_path / "a/Ada", WORK), write(tmp_path / "b/ada", WORK))) == {"Ada", "ada (2)"}


def test_the_contest_takes_other_courses_files(tmp_path):
    write(tmp_path, {"ada.c": "a", "bo.cpp": "b", "cy/dgemm-naive.c": "x", "cy/dgemm-blocked.c": "c"})
    found = read(tmp_path, rubric=CONTEST)
    assert {name: files["step3/dgemm.cpp"] for name, files in found.items()} == {"ada": "a", "bo": "b", "cy": "c"}
    assert read(tmp_path / "cy", rubric=CONTEST) == {"cy": found["cy"]}
    assert collect(find_submissions([tmp_path / "ada.c"], CONTEST)[0], CONTEST).c_files == {"step3/dgemm.cpp"}


def test_links_are_not_followed(tmp_path):
    (write(tmp_path / "ada", {"2_packed.cpp": "packed"}) / "pack.h").symlink_to(STEP2.files["step2/pack.h"])
    assert read(tmp_path / "ada") == {"ada": {"step2/2_packed.cpp": "packed"}}


def test_what_is_too_large_or_ambiguous_is_refused(tmp_path):
    (tmp_path / "ada.zip").write_bytes(zipped({"pack.h": " " * (3 << 20)}))
    write(tmp_path / "bo", {"pack.h": "a", "pack (1).h": "b"})
    found = read(tmp_path / "ada.zip", tmp_path / "bo")
    assert "over the limit of 2 MB" in found["ada"]
    assert "could be any of bo/pack (1).h, bo/pack.h" in found["bo"]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(zipped(WORK)) - 1), st.integers(0, 255))
def test_a_damaged_zip_is_read_or_refused_in_words(tmp_path, at, byte):
    data = bytearray(zipped(WORK))
    data[at] = byte
    (tmp_path / "ada.zip").write_bytes(data)
    for files in read(tmp_path / "ada.zip").values():
        assert isinstance(files, str) or files.items() <= WORK.items() or "" in files.values()
