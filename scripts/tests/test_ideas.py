"""Points are for the idea: any honest style earns them all, and an earlier rung at most a tenth."""

import os
import re
import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

import pytest
from course_kit import ROOT, marks_of, solution, tiny, total, with_one_case, workshop_for

from gemmlab.course import rubric as rubrics
from gemmlab.course.scoring import counts_mark, speed_ups
from gemmlab.course.submissions import Work

GEMM = "void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C)"
THREADED = f"""#include <thread>
#include "simd_kernel.h"
#include "step2/five_loops.h"
{GEMM} {{
  const Index threads = C.cols < 200 ? 1 : thread_count(), width = ceil_div(C.cols, threads);
  const auto share = [=](Index t) {{
    five_loops<MR, NR, simd_micro_kernel>(alpha, A, B.block(0, t * width, B.rows, width), beta,
                                          C.block(0, t * width, C.rows, width));
  }};
  if (threads == 1) return share(0);
  %s
}}
"""


def text(name):
    return (ROOT / name).read_text()


@pytest.fixture(scope="module")
def workshops(tmp_path_factory):
    with ExitStack() as stack:

        @cache
        def workshop(assignment):
            rubric = tiny(assignment, tmp_path_factory.mktemp(assignment), {"baseline": "peak"})
            return stack.enter_context(workshop_for(rubric))

        yield workshop


@pytest.mark.parametrize("assignment", ["step1", "step2", "step3", "opencl", "cuda"])
def test_the_worked_solution_earns_all(workshops, assignment):
    workshop = workshops(assignment)
    # The simulator's own suite runs all the checks on CUDA's rungs.
    marks = marks_of(with_one_case(workshop) if assignment == "cuda" else workshop, solution(assignment))
    assert total(marks) == 100, [mark for mark in marks.values() if mark.points < mark.most]


@pytest.mark.parametrize(
    ("assignment", "kernel", "files"),
    [
        ("step1", "loop_order", {"step1/2_loop_order.cpp": "step1/1_naive.cpp"}),
        ("step1", "register_tile", {"step1/3_register_tile.cpp": "step1/2_loop_order.cpp"}),
        ("step1", "register_tile", {"step1/3_register_tile.cpp": "testcpp/cheats/counts/pads_the_arithmetic.cpp"}),
        ("step2", "blocked", {"step2/1_blocked.cpp": '#include "step1/3_register_tile.cpp"'}),
        ("step2", "packed", {"step2/2_packed.cpp": "step2/1_blocked.cpp"}),
        ("step3", "simd", {"step3/1_simd.cpp": '#include "step2/2_packed.cpp"'}),
        ("opencl", "local_tiles", {"gpu/opencl/2_local_tiles.cl": "gpu/opencl/1_naive.cl"}),
        ("opencl", "register_tiles", {"gpu/opencl/3_register_tiles.cl": "gpu/opencl/2_local_tiles.cl"}),
        ("opencl", "double_buffer", {"gpu/opencl/4_double_buffer.cl": "gpu/opencl/3_register_tiles.cl"}),
        ("cuda", "coalesced", {"gpu/cuda/2_coalesced.cu": "gpu/cuda/1_naive.cu"}),
        ("cuda", "shared_tiles", {"gpu/cuda/3_shared_tiles.cu": "gpu/cuda/2_coalesced.cu"}),
        ("cuda", "register_tiles", {"gpu/cuda/4_register_tiles.cu": "gpu/cuda/3_shared_tiles.cu"}),
        ("cuda", "pipeline", {"gpu/cuda/5_pipeline.cu": "gpu/cuda/4_register_tiles.cu"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_earlier_rung_earns_a_tenth_at_most(workshops, assignment, kernel, files):
    files = {name: source if "#" in source else text(source) for name, source in files.items()}
    marks = marks_of(with_one_case(workshops(assignment)), {**solution(assignment), **files}, kernel)
    assert 0 < total(marks) <= sum(mark.most for mark in marks.values()) / 10, marks


@pytest.mark.parametrize(
    ("assignment", "kernel", "name", "old", "new"),
    [
        ("step1", "register_tile", "step1/register_tile.h", "MR = 4, int NR = 3", "MR = 2, int NR = 2"),
        ("step3", "simd", "step3/simd_kernel.h", r"kLanes = \d, MV = \d, NR = \d", "kLanes = 2, MV = 2, NR = 4"),
        ("cuda", "shared_tiles", "gpu/cuda/3_shared_tiles.cu", "kTile = 32", "kTile = 8"),
    ],
)
def test_another_tile_earns_all(workshops, assignment, kernel, name, old, new):
    files = {**solution(assignment), name: re.sub(old, new, text(name))}
    assert files[name] != text(name)
    marks = marks_of(with_one_case(workshops(assignment)), files, kernel)
    (idea,) = (mark for name, mark in marks.items() if " uses " in name or " reuses " in name)
    assert idea.points == idea.most, idea.feedback


def test_the_vectoriser_may_do_the_work_on_a_tile_that_suits_it(workshops):
    scalar = text("step2/2_packed.cpp").replace("MR = 4, NR = 3", "MR = 16, NR = 4").replace('"five', '"step2/five')
    kernel = scalar.replace(
        "      for (int i = 0; i < MR; ++i) sums", "#pragma omp simd\nfor (int i = 0; i < MR; ++i) sums"
    )
    marks = marks_of(with_one_case(workshops("step3")), {**solution("step3"), "step3/1_simd.cpp": kernel}, "simd")
    assert marks["simd uses vectors"].points == 44, marks


def test_a_kernel_that_looks_for_the_tracer_has_no_counts(workshops):
    looks = '#include <cstdlib>\nbool traced = std::getenv("GEMMLAB_LOGS");\n' + text("step1/2_loop_order.cpp")
    marks = marks_of(
        with_one_case(workshops("step1")), {**solution("step1"), "step1/2_loop_order.cpp": looks}, "loop_order"
    )
    assert (total(marks), "could change its counts" in marks["loop_order walks down columns"].feedback) == (4, True)
    assert '"GEMMLAB_LOGS"' in text("testcpp/trace/cpu/log.h")


def test_being_right_is_a_tenth_of_the_contest():
    assert [(part.check, part.points) for part in rubrics.load("contest").parts] == [("gemm", 10), ("speed", 90)]


@pytest.mark.parametrize(
    ("body", "points"),
    [
        ("std::thread one(share, 0), other(share, 1); one.join(); other.join();", 35),
        ('_Pragma("omp parallel for") for (int t = 0; t < 2; ++t) share(t);', 35),
        ("std::thread(share, 0).join(); std::thread(share, 1).join();", 0),
    ],
    ids=["spawned workers", "OpenMP", "one after another"],
)
def test_threads_earn_their_points_by_working_at_once(workshops, body, points):
    files = {**solution("step3"), "step3/2_threads.cpp": THREADED % body}
    marks = marks_of(with_one_case(workshops("step3")), files, "threads")
    assert total(marks) == points, marks


@pytest.mark.timed
def test_off_linux_the_gain_from_threads_is_measured(workshops, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    workshop = workshops("step1").another()
    workshop.take(Work({name: source.encode() for name, source in solution("step1").items()}))
    part = next(part for part in workshop.rubric.parts if part.counts)
    (gain,) = speed_ups(workshop, replace(part, threads=2))
    if gain is None and os.getloadavg()[0] > os.cpu_count() / 2:
        pytest.skip("the machine is too busy to give a figure")
    assert gain > 0


def test_the_worst_count_on_the_worst_size_settles_the_points():
    part, way = (
        rubrics.Part("a", "a.cpp", "counts", 10, 1),
        {"lanes_per_fma": [(1, 0), (2, 1)], "a_copies": [(9, 0), (1, 1)]},
    )

    def points(lanes, copies):
        return counts_mark(part, way, {"lanes_per_fma": lanes, "a_copies": copies}).points

    assert [points([2, 8], [1, 5]), points([1, 2], [1, 1]), points([2, 2], [1, None])] == [5, 0, 0]
