"""The similarity report flags copies, however they are disguised, and neither the skeleton nor honest work."""

import re

from class_kit import Course
from course_kit import ROOT

from gemmlab.course import rubric as rubrics
from gemmlab.course.skeleton import starting_files

OWN = """
static double dot(int n, const double* x, long step, const double* y) {
  double even = 0.0, odd = 0.0;
  while (n >= 2) { even += *x * y[0]; odd += x[step] * y[1]; x += 2 * step; y += 2; n -= 2; }
  return n ? even + odd + *x * *y : even + odd;
}
void square_dgemm(int n, double* A, double* B, double* C) {  // </pre><script>
  for (double* end = C + n * n; C != end; B += n) { int row = 0; do *C++ += dot(n, A + row, n, B); while (++row < n); }
}
"""
OTHER = """
void square_dgemm(int n, double* A, double* B, double* C) {
  for (int j = 0; j < n; ++j)
    for (int p = 0; p < n; ++p)
      for (int i = 0; i < n; ++i) C[i + j * n] += A[i + p * n] * B[p + j * n];
}
"""


def disguised(code):
    return re.sub(r"\b(even|odd|x|y|row|i|j|p)\b", r"my_\1", code).replace(";", " ; /* mine */\r\n\t")


def test_copies_are_flagged_and_no_grade_changes(tmp_path):
    course = Course(tmp_path)
    skeleton = starting_files(rubrics.load("contest"))["step3/dgemm.cpp"].decode()
    lessons = "".join((ROOT / name).read_text() for name in ("step3/simd_kernel.h", "step2/five_loops.h"))
    work = {"ada": OWN, "bo": disguised(OWN), "cy": skeleton + OTHER, "dee": skeleton, "eve": disguised(lessons)}
    work["flo"] = skeleton + OTHER.replace("p < n", "p != n")
    download = course.download({f"{name}.cpp": f"50 {code}" for name, code in work.items()})
    course.grade(download)
    before = course.text("gradebook.csv")
    course.grade("--earlier", course.file("2026.zip", {"gus.cpp": OWN, "hal.cpp": skeleton}))
    page = course.text("similarity.html")
    assert set(re.findall(r"<td>(\w+)</td><td>([^<]*)</td><td>([\w ]+)</td>", page)) == {
        ("ada", "bo", "classmate"),
        ("ada", "gus (2026.zip)", "earlier year"),
        ("bo", "gus (2026.zip)", "earlier year"),
        ("eve", "the lessons&#x27; kernels", "public"),
    }
    assert ("<mark>" in page, "<script>" in page, course.text("gradebook.csv")) == (True, False, before)

    next_year = Course(tmp_path)
    next_year.out = tmp_path / "next"
    next_year.grade(course.file("ida.cpp", f"50 {OWN}"), "--earlier", course.out)
    assert "<td>ida</td><td>ada (out)</td>" in next_year.text("similarity.html")
