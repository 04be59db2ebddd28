"""A mistake in a rubric is named, and ratios become points."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest
from course_kit import FORMAT_1, tiny, write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gemmlab.course import rubric as rubrics
from gemmlab.course import scoring, speeds
from gemmlab.course.fingerprints import fingerprint
from gemmlab.course.grades import Mark
from gemmlab.course.keys import read_table
from gemmlab.course.measures import Speed, share_at
from gemmlab.course.turns import Turns
from gemmlab.course.workshop import Run
from gemmlab.results import UsageError

STEP3 = (FORMAT_1 / "step3.toml").read_text()
SPEED = Speed("peak", 1, ["8", "16"], ["9", "17"], [(0.2, 0), (0.6, 0.8), (1, 1)], 1.5, 0.1)
COUNTED = 'check = "counts"\nsizes = [8]\ncounts'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("title =", "titel =", "titel: there is no such key; did you mean title?"),
        ('goal = "step3"', "goal = step3", "line 3"),
        ('goal = "step3"', 'goal = "step9"', "goal: it should be one of step1"),
        ('"step3/simd_kernel.h"', '"step3/none.h"', "files: the project has no file step3/none.h"),
        ('"step3/simd_kernel.h"', '"../x.h"', "files: '../x.h' should be a path inside the project"),
        ("threads = 2", 'threads = "2"', "rules.threads: it should be a whole number, not '2'"),
        ("threads = 1", "threads = 3", "part 1: threads: rules.threads allows only 2"),
        ("points = 15", "points = -1", "part 2: points: it should be above 0"),
        ("points = 15", "", "part 2: points: it is missing"),
        ("points = 15", "points = 15\ncap = 2", "part 2: cap: it belongs only in a part with"),
        ('name = "simd"', 'name = "micro-kernel"', "part 2: name: each part needs a name of its own"),
        ("[1008]", '["12x"]', "part 4: sizes: '12x' is no size"),
        ("[[0.3, 0], [0.9, 1]]", "[[0.9, 0], [0.3, 1]]", "part 5: thresholds: the ratios must rise"),
        ("[[0.3, 0], [0.9, 1]]", "[[0.3, 0], [0.9, 35]]", "part 5: thresholds: ratios must be above 0, and shares"),
        ("[1008]", '["8K"]', "limits.memory_mb: size 8K needs at least"),
        ("peak_share = 0.8", "", "part 4: peak_share: it is needed"),
        ("[rules]", '[tile]\na_panels = "up"\n[rules]', "tile.a_panels: it should be one of col, row"),
        ("title =", "format = 3\ntitle =", "format: this GemmLab reads formats up to 2"),
        ("title =", 'layout = "C"\ntitle =', "layout: it should be one of col, row"),
        ("title =", 'with = { "step3/1_simd.cpp" = [] }\ntitle =', "a rung is one source file"),
        ("title =", 'with = { "a.c" = ["b.c"] }\ntitle =', "with.a.c: b.c is no source file under"),
        ("points = 15", 'points = 15\nneeds = "threads"', "part 2: needs: it should be the name of an earlier part"),
        ('check = "gemm"', 'check = "counts"', "part 2: counts: it is missing"),
        ('check = "gemm"', f"{COUNTED}.lanes = []", "counts.lanes: there is no such key"),
        ('check = "gemm"', f"{COUNTED}.shared_reuse = []", "counts.shared_reuse: there is no such key"),
        ('check = "gemm"', f"{COUNTED}.lanes_per_fma = [[2, 1]]", "lanes_per_fma: it needs two counts or more"),
        ('check = "gemm"', f"{COUNTED}.threads_at_once = [[1, 0], [2, 1]]", "it needs rules.threads above 1"),
    ],
)
def test_a_mistake_is_reported_with_its_key(save, old, new, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        rubrics.load(str(save(STEP3.replace(old, new, 1), "mine.toml")))


def test_a_rubric_saved_on_windows_is_the_same(save):
    saved = rubrics.load(str(save("\ufeff" + STEP3.replace("\n", "\r\n"), "mine.toml")))
    assert saved.parts == rubrics.load(str(FORMAT_1 / "step3.toml")).parts
    assert rubrics.load("Step3").goal == "step3"


@pytest.mark.parametrize("path", sorted(FORMAT_1.iterdir()), ids=lambda path: path.stem)
def test_format_1_means_what_it_meant(path, save, tmp_path):
    """It knew only the project's files, and graded CUDA on a card."""
    table = read_table(path)
    for name in table["files"]:
        write(tmp_path, {name: "a stray copy beside the rubric"})
    rubric = rubrics.load(str(save(path.read_text(), "mine.toml")))
    assert all(rubrics.ROOT in worked.parents for worked in rubric.files.values())
    assert (list(rubric.files), rubric.simulated, rubric.layout) == (table["files"], False, "")
    for part, keys in zip(rubric.parts, table["part"]):
        read = {**vars(part), **vars(part.speed or part)}
        assert all(
            json.dumps(read[key]).replace('"', "") == json.dumps(keys[key]).replace('"', "")
            for key in keys
            if key not in ("points", "cap")
        )
        assert (part.points, part.counts, part.needs) == (keys["points"], None, "")
    assert len(rubric.parts) == len(table["part"])


def test_a_change_to_a_rubric_touches_only_the_parts_that_it_can_change(save):
    def fingerprints(old="", new=""):
        rubric = rubrics.load(str(save(STEP3.replace(old, new, 1), "mine.toml")))
        return [fingerprint(rubric, part) for part in rubric.parts]

    def touched(old, new):
        return [n for n, pair in enumerate(zip(fingerprints(), fingerprints(old, new)), 1) if pair[0] != pair[1]]

    assert (
        touched("whole processor", "lot") == touched('"simd"', '"SIMD"') == touched(', "docs/step[123].md"', "") == []
    )
    assert touched("points = 15", "points = 16") == [2]
    assert touched("[0.3, 0]", "[0.4, 0]") == [5]
    assert touched("[1020]", "[1021]") == [3, 4]
    assert touched("[rules]", "[rules]\nstrassen = true") == [1, 2, 3, 4, 5]


VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text("ab/.*[x1 ", max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["mr", "threads"]), inner),
    max_leaves=5,
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(rubrics.TOP_KEYS[:-1] + rubrics.PART_KEYS + rubrics.SPEED_KEYS + ("counts",)), VALUES)
def test_any_value_is_taken_or_refused_in_words(tmp_path, key, value):
    path = tiny("step3", tmp_path, **({key: value} if key in rubrics.TOP_KEYS else {"speed": {key: value}}))
    with suppress(UsageError):
        assert rubrics.load(str(path)).max_score > 0


@given(st.floats(0, 2), st.floats(0, 2))
def test_a_faster_kernel_never_earns_less(one, other):
    low, high = (share_at(ratio, SPEED.thresholds) for ratio in sorted((one, other)))
    assert 0 <= low <= high <= 1


def test_points_follow_the_thresholds():
    shares = [share_at(ratio, SPEED.thresholds) for ratio in (0.1, 0.2, 0.4, 0.8, 1, 9)]
    assert shares == pytest.approx([0, 0, 0.4, 0.9, 1, 1])
    assert [share_at(count, [(1.5, 0), (1, 1)]) for count in (2, 1.5, 1.25, 1, 0)] == [0, 0, 0.5, 1, 1]


def test_a_part_earns_no_larger_share_than_the_one_that_it_needs():
    part = rubrics.Part("b", "b.cpp", "gemm", 10, 1, needs="a")
    points = [scoring.capped(Mark("b", 6, 10, ""), part, Mark("a", earned, 20, "")).points for earned in (0, 5, 20)]
    assert points == [0, 2.5, 6]


def test_a_time_that_the_device_could_not_make_earns_nothing():
    def points(gflops):
        cells = {"gflops": gflops, "peak_gflops": 100, "floor_seconds": 1}
        run = Run("", own=[SimpleNamespace(number=cells.get, text=cells.get)] * 4)
        return speeds.speed_mark(rubrics.Part("a", "a.cu", "speed", 10, 1, SPEED), SPEED, [run]).points

    assert (points(100), points(1000)) == (10, 0)


def test_neither_an_absurd_time_nor_the_published_sizes_lift_the_mean():
    assert speeds.mean_ratio([1e9, 0.06], replace(SPEED, hidden_sizes=[])) == pytest.approx(0.3)
    assert speeds.mean_ratio([1.2, 1.2, 0.1, 0.1], SPEED) == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("ratios", "runs"), [([1.4], 1), ([0.1], 1), ([0.5, 0.5, 0.5], 3), ([0.4, 0.6] * 5, speeds.MOST_RUNS)]
)
def test_only_a_doubtful_score_is_measured_again(ratios, runs):
    rubric = rubrics.load("contest")
    rubric = replace(rubric, limits=replace(rubric.limits, measuring_seconds=1e6))
    rows = (SimpleNamespace(number={"gflops": ratio, "peak_gflops": 1}.get) for ratio in ratios)
    workshop = SimpleNamespace(rubric=rubric, turns=Turns(), run=lambda _: Run("", own=[next(rows)] * 4))
    assert len(speeds.measure(workshop, rubric.parts[-1], SPEED)) == runs
