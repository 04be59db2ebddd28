"""An instructor's own assignment: outside the project, in C, row-major, and of several files."""

import zipfile

import pytest
from course_kit import gradebook, lend_harness, run, script, workshop_for, write

from gemmlab.course import handout
from gemmlab.course import rubric as rubrics
from gemmlab.results import UsageError

RUBRIC = """
format = 2
title = "Homework 3"
files = ["dgemm/my_dgemm.c", "kernels/axpy.c"]
given = ["include/*", "kernels/*.c", "*.md"]
layout = "row"
with = { "dgemm/my_dgemm.c" = ["kernels/*.c"] }
rules = { square_dgemm = true }

[[part]]
name = "right"
kernel = "dgemm/my_dgemm.c"
check = "gemm"
points = 40

[[part]]
name = "speed"
kernel = "dgemm/my_dgemm.c"
check = "speed"
points = 60
baseline = "dgemm/my_dgemm.c"
peak_share = 0.1
sizes = [24]
thresholds = [[1e-6, 1]]
budget = 0.001
"""
WORKED = {
    "dgemm/my_dgemm.c": """#include <axpy.h>
void bl_dgemm(int m, int n, int k, double* restrict A, int lda, double* B, int ldb, double* C, int ldc) {
\t/* Exercise: add rows of B to each row of C. */
// A comment in the first column.
\tfor (int new = 0; new < m; ++new)
for (int p = 0; p < k; ++p) axpy(n, A[new * lda + p], B + p * ldb, C + new * ldc);
}
""",
    "kernels/axpy.c": """#include "axpy.h"
void axpy(int n, double a, const double* x, double* y) {  // Exercise: y += a x.\r
  for (int i = 0; i < n; ++i) y[i] += a * x[i] * one();\r
}
""",
}
GIVEN = {
    "include/axpy.h": "void axpy(int n, double a, const double* x, double* y);\ndouble one(void);\n",
    "include/axpy.h~": "an editor's backup",
    "kernels/one.c": "double one(void) { return 1; }\n",
    "TASK.md": "See [the header](include/axpy.h) and [the rubric](hw3.toml).\n",
}


def course(tmp_path, changes=None):
    return write(tmp_path / "my course", {"hw3.toml": RUBRIC, **WORKED, **GIVEN, **(changes or {})}) / "hw3.toml"


def test_it_is_handed_out_done_and_graded(tmp_path):
    rubric, tree = course(tmp_path), tmp_path / "ada"
    told = script("handout", rubric, "-o", tree).stdout
    assert ("make check" in told, "TASK.md links to hw3.toml" in told, "axpy.h" in told) == (True, True, False)
    assert not any("for (" in (tree / name).read_text() for name in WORKED)
    assert [(tree / name).exists() for name in ("include/axpy.h", "include/axpy.h~", "hw3.toml")] == [
        True,
        False,
        False,
    ]
    assert (tree / "TASK.md").read_text() == "See [the header](include/axpy.h) and the rubric.\n"
    lend_harness(tree)
    write(tree, WORKED)
    made = run("make", "-s", "-C", tree, "check", "submit", "ARGS=--case 5x4x3")
    assert made.returncode == 0, made.stdout + made.stderr

    by_columns = WORKED["dgemm/my_dgemm.c"].replace("new * lda + p", "new + p * lda")
    write(tmp_path / "bo", {**WORKED, "dgemm/my_dgemm.c": by_columns})
    (tree / "submission.zip").rename(tmp_path / "ada.zip")
    done = script("grade", rubric, tmp_path / "ada.zip", tmp_path / "bo", "-o", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert {name: row["score"] for name, row in gradebook(tmp_path / "out").items()} == {"ada": "100", "bo": "0"}


def test_a_rule_that_would_fail_the_whole_class_is_refused(tmp_path):
    rubric = course(tmp_path, {"hw3.toml": RUBRIC.replace("square_dgemm = true", "")})
    with pytest.raises(UsageError, match="square_dgemm: it must be true"), workshop_for(rubric, "user"):
        pass


def test_its_export_needs_nothing_from_the_instructors_folder(tmp_path):
    assert script("grade", course(tmp_path), "--export", "gradescope", "-o", tmp_path).returncode == 0
    zipfile.ZipFile(tmp_path / "autograder.zip").extractall(tmp_path / "source")
    exported = rubrics.load(str(tmp_path / "source/gemmlab/assignment.json"))
    assert {name: path.read_bytes().decode() for name, path in exported.files.items()} == WORKED
    assert exported.companions == {"dgemm/my_dgemm.c": ["kernels/axpy.c", "kernels/one.c"]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kernels/old.c": WORKED["kernels/axpy.c"]}, "given: kernels/old.c marks an answer"),
        ({"TASK.md": WORKED["dgemm/my_dgemm.c"].replace("\t", "")}, "TASK.md would give away an answer of dgemm/my_"),
        ({"kernels/axpy.c": "// Exercise. Add.\n"}, r"axpy\.c: line 1: write"),
        ({"readme.md": "Mine"}, "GemmLab needs the name readme.md"),
    ],
)
def test_a_handout_that_would_leak_or_lose_something_is_refused(tmp_path, changes, message):
    with pytest.raises(UsageError, match=message):
        handout.write_handout(rubrics.load(str(course(tmp_path, changes))), tmp_path / "tree")
    assert not (tmp_path / "tree").exists()
