"""Submissions, the way students and learning systems send them. Nothing is compiled."""

import io
import sys
import tarfile
import unicodedata
import zipfile
from gzip import compress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from messy_class import ARCHIVES, SYSTEMS, leaves, messy_class, packed, put

from gemmlab.course import nodes
from gemmlab.course import rubric as rubrics
from gemmlab.course.downloads import find_submissions
from gemmlab.course.skeleton import starting_files
from gemmlab.course.submissions import Collector
from gemmlab.results import UsageError

STEP2, CONTEST = Collector(rubrics.load("step2")), Collector(rubrics.load("contest"))
WORK = {"step2/pack.h": "pack\r\n", "step2/2_packed.cpp": "packed"}
PACK = {"step2/pack.h": "p"}
TIME = "2027-01-01-10-00-00"
DGEMM = "step3/dgemm.cpp"


def skeleton(collector):
    return {name: text for name, text in starting_files(collector.rubric).items() if name in collector.rubric.files}


def read(*paths, collector=STEP2, known=(), fates=None):
    """Each student's files from their last attempt, or why those cannot be graded."""
    submissions, strays = find_submissions(paths, collector, known.__contains__)
    found, fates = {}, {} if fates is None else fates
    fates.update(strays)
    for submission in sorted(submissions, key=lambda submission: submission.stamp.order):
        work = collector.collect(submission)
        fates.update(work.fates)
        found[submission.student] = {name: text.decode() for name, text in work.files.items()} or work.notes[0]
    return found


def read_tree(folder, tree, **options):
    return read(*(put(folder, tree) / name for name in tree), **options)


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(("seed", "size"), [(0, 200), *((seed, 1 + seed % 4) for seed in range(1, 13))])
def test_a_messy_class_gives_a_right_row_for_each_student_and_a_fate_for_each_file(tmp_path, system, seed, size):
    tree, expected = messy_class(f"{system.__name__} {seed}", system, size, skeleton(STEP2))
    fates = {}
    found = read_tree(tmp_path, tree, fates=fates)
    assert found.keys() == expected.keys()
    for student, right in expected.items():
        assert found[student] == right if isinstance(right, dict) else right in found[student], found[student]
    for path in leaves(tree):
        assert sum("/".join(path.split("/")[:end]) in fates for end in range(1, path.count("/") + 2)) == 1, path


@pytest.mark.parametrize("suffix", ["", *ARCHIVES])
def test_a_folder_and_its_archives_are_read_alike(tmp_path, suffix):
    files = {"lab": {**WORK, "step2/old/pack.h": "x", "build/pack.h": "x", "submission.zip": {"pack.h": "stale"}}}
    assert read_tree(tmp_path, {unicodedata.normalize("NFD", "José") + suffix: files}) == {"José": WORK}


@pytest.mark.parametrize(
    ("tree", "students"),
    [
        ({"ada": {"src": PACK, "report": {"a.pdf": "x"}}}, ["ada"]),
        ({"ada": {"code.zip": PACK, "plots.zip": {"a.png": "x"}}}, ["ada"]),
        ({"ada": {"pack.h": "p", "times_1024_2048_cold.csv": "x"}}, ["ada"]),
        ({"ada": {"my_pack.h": "p"}}, ["ada"]),
        ({"late.zip": {"ada": PACK}}, ["ada"]),
        ({"late": {"ada_pack.h": "p", "ada_report.pdf": "x"}}, ["ada"]),
        ({"x.zip": {"ada_12_34_pack.h": "p"}}, ["ada_12"]),
        (
            {"x.zip": {"team_1_1003_9003_pack.h": "p", "team_2_LATE_1004_9004_pack.h": "p"}},
            ["team_1_1003", "team_2_1004"],
        ),
        ({"x.zip": {"ada_1003_9003_pack.h": "p", "bo_1004_9004_pack.h": "p", "pack.h": "x"}}, ["ada_1003", "bo_1004"]),
        ({"x.zip": {"Default group_assignsubmission_file": PACK}}, ["Default group"]),
        ({"x.zip": {f"HW_3_{user}_attempt_2027-01-01-10-00-00_pack.h": "p" for user in ("a_b", "c")}}, ["a_b", "c"]),
        ({"x": {"ada_2027_11_14.zip": PACK, "bo_2027_11_14.zip": PACK}}, ["ada_2027_11_14", "bo_2027_11_14"]),
        ({"x": {"ada.zip": PACK, "ada": PACK, "bo_pack.h": "p"}}, ["ada", "bo"]),
        ({"x": {"Makefile": "x", "pack.h": "x", "ada": PACK, "bo": PACK, "cy": PACK}}, ["ada", "bo", "cy"]),
        ({"x": {"am": {"ada": PACK, "bo": PACK}, "pm": {"cy": PACK, "dee": PACK}}}, ["ada", "bo", "cy", "dee"]),
        ({"x": {"ada": PACK, "bo": PACK, "late": {"cy": PACK}}}, ["ada", "bo", "cy"]),
        (
            {"x": {"a.zip": {"ada_1003_9003_pack.h": "p"}, "b.zip": {"bo_1004_9004_pack.h": "p"}}},
            ["ada_1003", "bo_1004"],
        ),
        ({"ada_1003_9003_a.zip": {"a.png": "x"}, "ada_1003_9004_b.zip": PACK}, ["ada_1003"]),
        ({"x": {"ada_1003_9003_pack.h": "old", "ada_LATE_1003_9010_hw.zip": PACK}}, ["ada_1003"]),
        ({"x": {"late": {"zoe": PACK}, "ada": PACK, "zoe": {"pack.h": "old"}}}, ["ada", "zoe"]),
        ({"x.zip": {"step2": {"ada": PACK, "bo": PACK, "cy": PACK}}}, ["ada", "bo", "cy"]),
        ({"x": {f"T_ada_poging_{TIME}.txt": "Naam: Ada (ada)", f"T_ada_poging_{TIME}_pack.h": "p"}}, ["ada"]),
        ({"ada": {**PACK, f"run_log_{TIME}.txt": "x"}}, ["ada"]),
        ({"x": {"Ada L - pack.h": "p", "bo-pack (1).h": "p"}}, ["Ada L", "bo"]),
        ({"a/Ada": PACK, "b/ada": PACK}, ["Ada", "ada (2)"]),
    ],
)
def test_whose_work_it_is(tmp_path, tree, students):
    assert read_tree(tmp_path, tree) == dict.fromkeys(students, PACK)


def test_a_known_name_settles_a_doubt(tmp_path):
    tree = {"monday": {"ada": PACK}}
    assert list(read_tree(tmp_path, tree)) == ["monday"]
    assert list(read_tree(tmp_path, tree, known=["ada"])) == ["ada"]


@pytest.mark.parametrize(("content", "cause"), [(PACK, "add --student NAME"), ("cut short", "cannot be read")])
def test_a_download_is_never_taken_for_a_student(tmp_path, content, cause):
    with pytest.raises(UsageError, match=cause):
        read_tree(tmp_path, {"submissions (2).zip": content})


def test_bare_files_are_one_submission(tmp_path):
    folder = put(tmp_path / "ada", {**WORK, "step2/notes.txt": "x"})
    assert read(*(folder / "step2").iterdir()) == {"ada": WORK}


def test_a_text_box_or_a_misnamed_file_gets_a_row_with_the_cause(tmp_path):
    found = read_tree(tmp_path, {"x": {"ada_1003_text.html": "x", "bo_1004_9004_hw.cpp": "x", "cy.cpp": "x"}})
    assert {name: cause.split(", but ")[1] for name, cause in found.items()} == {
        "ada_1003": "text.html.",
        "bo_1004": "hw.cpp.",
        "cy": "cy.cpp.",
    }


def test_the_contest_takes_other_courses_files(tmp_path):
    handout = {**starting_files(CONTEST.rubric), "testcpp/test_gemm.cpp": "x", "Makefile": "x"}
    tree = {
        "ada.c": "a",
        "bo.cc": "b",
        "cy": {"dgemm-naive.c": "x", "dgemm-blocked.c": "c"},
        "dee": {**handout, "dgemm.c": "d"},
        "eve": {"fast.c": "e", "benchmark.c": "int main() {}"},
        "fay.c.gz": compress(b"f"),
        "flo": handout,
    }
    found = read(put(tmp_path, tree), collector=CONTEST)
    right = {"ada": "a", "bo": "b", "cy": "c", "dee": "d", "eve": "e", "fay": "f", "flo": handout[DGEMM].decode()}
    assert {name: files[DGEMM] for name, files in found.items()} == right
    assert read(tmp_path / "cy", collector=CONTEST) == {"cy": found["cy"]}
    submission = find_submissions([put(tmp_path, {"gus.c.txt": "g"}) / "gus.c.txt"], CONTEST)[0][0]
    assert (submission.student, CONTEST.collect(submission).c_files) == ("gus", {DGEMM})


def test_a_near_name_is_taken_where_nothing_else_fits(tmp_path):
    assert read_tree(tmp_path, {"ada": {"packed.cpp": "packed", "pack_final.h": "pack\r\n"}}) == {"ada": WORK}


@pytest.mark.parametrize("name", ["2 packed.cpp", "2-packed.cpp", "2Packed.cpp", "packed_v2.cc", "2_packed-1.txt"])
def test_other_spellings_of_a_name_are_taken(tmp_path, name):
    assert read_tree(tmp_path, {"ada": {name: "void f();"}}) == {"ada": {"step2/2_packed.cpp": "void f();"}}


def test_notes_are_not_taken_for_code(tmp_path):
    assert read_tree(tmp_path, {"ada": {**PACK, "2_packed.txt": "17 GFLOP/s"}}) == {"ada": PACK}


@pytest.mark.parametrize("suffix", [".zip", ".tgz", ".7z"])
@pytest.mark.parametrize("name", ["submission", "hw.zip.pdf"])
def test_a_misnamed_archive_is_opened(tmp_path, name, suffix):
    fates, archive = {}, packed(suffix, {**PACK, ".DS_Store": "x"})
    tree = {"x": {f"ada_1003_9003_{name}": archive, "ada_1003_9004_report.pdf": "%PDF"}}
    assert read_tree(tmp_path, tree, fates=fates) == {"ada_1003": PACK}
    assert sorted(fate.split()[0] for fate in fates.values()) == ["not", "skipped:", "taken"]


def test_utf_16_is_read_and_its_skeleton_is_still_known(tmp_path):
    untouched = skeleton(STEP2)["step2/pack.h"].decode().encode("utf-16")
    tree = {"ada": {"pack.h": untouched, "mine/pack.h": "// Zoë".encode("utf-16")}}
    assert read_tree(tmp_path, tree) == {"ada": {"step2/pack.h": "// Zoë"}}


@pytest.mark.parametrize(
    ("header", "included"),
    [("pack.hpp", "pack.hpp"), ("pack.h", "Pack.h"), ("pack-1.hpp", "pack.hpp"), ("ada_pack-2.h", "ada_pack.h")],
)
def test_a_renamed_header_is_included_by_the_rubrics_name(tmp_path, header, included):
    text = '#include "../step2/{}"\n#include "other.hpp"\n// "pack.hpp"'
    tree = {f"ada_1003_9003_{header}": "p", "ada_1003_9004_2_packed.cpp": text.format(included)}
    assert read_tree(tmp_path, {"x": tree}) == {"ada_1003": {**PACK, "step2/2_packed.cpp": text.format("pack.h")}}


def test_an_empty_or_locked_upload_is_called_so(tmp_path):
    locked = bytearray(packed(".zip", {"pack.h": "p"}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    tree = {"ada.zip": b"", "bo.zip": {}, "cy.zip": bytes(locked), "dee.zip": {"a.docx": packed(".zip", {"a": "x"})}}
    causes = [cause.split(": ")[-1].split(", ")[-1] for cause in read_tree(tmp_path, tree).values()]
    assert causes == ["it is empty.", "it is empty.", "its zip has a password.", "but a.docx."]
    submission = find_submissions([put(tmp_path / "eve", {"pack.h": ""})], STEP2)[0][0]
    assert "step2/pack.h is empty." in STEP2.collect(submission).notes


def test_a_version_that_is_passed_over_is_named(tmp_path):
    submission = find_submissions([put(tmp_path / "ada", {"pack.h": "a", "new/pack.h": "b"})], STEP2)[0][0]
    assert "ada/pack.h was graded, and not ada/new/pack.h." in STEP2.collect(submission).notes


def test_links_are_not_followed_and_no_path_escapes(tmp_path):
    answer = STEP2.rubric.files["step2/pack.h"]
    (put(tmp_path / "class/ada", {"2_packed.cpp": "packed"}) / "pack.h").symlink_to(answer)
    with tarfile.open(tmp_path / "class/bo.tar", "w") as tar:
        tar.add(tmp_path / "class/ada/pack.h", "pack.h")
        tar.add(tmp_path / "class/ada/2_packed.cpp", "../2_packed.cpp")
    before = set(tmp_path.rglob("*"))
    assert read(tmp_path / "class") == {name: {"step2/2_packed.cpp": "packed"} for name in ("ada", "bo")}
    assert set(tmp_path.rglob("*")) == before


def test_what_is_too_large_or_too_deep_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(nodes, "MOST_UNPACKED_BYTES", 4 << 20)
    deep = PACK
    for _ in range(20):
        deep = {"a.zip": deep}
    found = read_tree(tmp_path, {"ada.zip": {"pack.h": " " * (3 << 20)}, "bo.tgz": {"a": " " * (5 << 20)}, "cy": deep})
    assert "over the limit of 2 MB" in found["ada"]
    assert "it unpacks to over 4 MB" in found["bo"]
    assert "past 16 levels" in found["cy"]


def test_odd_zips_are_read_and_an_ordinary_one_needs_no_package(tmp_path, monkeypatch):
    squeezed = io.BytesIO()
    with zipfile.ZipFile(squeezed, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("pack.h", "p")
    tree = {
        "ada.zip": {"step2\\pack.h": "p"},
        "bo.zip": squeezed.getvalue(),
        "cy.zip": packed(".7z", PACK),
        "dee.7z": PACK,
    }
    assert read_tree(tmp_path, tree) == dict.fromkeys(("ada", "bo", "cy", "dee"), PACK)
    monkeypatch.setitem(sys.modules, "libarchive", None)
    found = read(tmp_path)
    assert (found["ada"], nodes.NO_LIBRARY in found["dee"]) == (PACK, True)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(packed(".zip", WORK)) - 1), st.integers(0, 255))
def test_a_damaged_zip_is_read_or_refused_in_words(tmp_path, at, byte):
    data = bytearray(packed(".zip", WORK))
    data[at] = byte
    (files,) = read_tree(tmp_path, {"ada.zip": bytes(data)}).values()
    assert isinstance(files, str) or files.items() <= WORK.items() or "" in files.values()


@pytest.mark.parametrize("suffix", [".zip", ".tgz", ".tar.xz", ".7z", ".rar"])
def test_an_archive_that_is_cut_short_gives_no_half_file(tmp_path, suffix):
    data = packed(suffix, WORK).rstrip(b"\0")
    for end in range(0, len(data), 7):
        (files,) = read_tree(tmp_path, {f"ada{suffix}": data[:end]}).values()
        assert isinstance(files, str) or files.items() <= WORK.items()
