"""A mistake in a rubric is named, and ratios become points."""

import re
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest
from course_kit import tiny
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gemmlab.course import rubric as rubrics
from gemmlab.course import scoring
from gemmlab.course.workshop import Run
from gemmlab.results import UsageError

STEP3 = (rubrics.READY_MADE / "step3.toml").read_text()
SPEED = rubrics.Speed("peak", 1, ["8", "16"], ["9", "17"], [(0.2, 0), (0.6, 0.8), (1, 1)], 1.5, 0.1)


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
    ],
)
def test_a_mistake_is_reported_with_its_key(save, old, new, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        rubrics.load(str(save(STEP3.replace(old, new, 1), "mine.toml")))


def test_a_rubric_saved_on_windows_is_the_same(save):
    saved = rubrics.load(str(save("\ufeff" + STEP3.replace("\n", "\r\n"), "mine.toml")))
    assert saved.parts == rubrics.load("Step3").parts


VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text("ab/.*[x1 ", max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["mr", "threads"]), inner),
    max_leaves=5,
)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(rubrics.TOP_KEYS[:-1] + rubrics.PART_KEYS + rubrics.SPEED_KEYS), VALUES)
def test_any_value_is_taken_or_refused_in_words(tmp_path, key, value):
    path = tiny("step3", tmp_path, **({key: value} if key in rubrics.TOP_KEYS else {"speed": {key: value}}))
    with suppress(UsageError):
        assert rubrics.load(str(path)).max_score > 0


@given(st.floats(0, 2), st.floats(0, 2))
def test_a_faster_kernel_never_earns_less(one, other):
    low, high = (scoring.share_at(ratio, SPEED.thresholds) for ratio in sorted((one, other)))
    assert 0 <= low <= high <= 1


def test_points_follow_the_thresholds():
    shares = [scoring.share_at(ratio, SPEED.thresholds) for ratio in (0.1, 0.2, 0.4, 0.8, 1, 9)]
    assert shares == pytest.approx([0, 0, 0.4, 0.9, 1, 1])


def test_neither_an_absurd_time_nor_the_published_sizes_lift_the_mean():
    assert scoring.mean_ratio([1e9, 0.06], replace(SPEED, hidden_sizes=[])) == pytest.approx(0.3)
    assert scoring.mean_ratio([1.2, 1.2, 0.1, 0.1], SPEED) == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("ratios", "runs"), [([1.4], 1), ([0.1], 1), ([0.5, 0.5, 0.5], 3), ([0.4, 0.6] * 5, scoring.MOST_RUNS)]
)
def test_only_a_doubtful_score_is_measured_again(ratios, runs):
    rubric = rubrics.load("contest")
    rubric = replace(rubric, limits=replace(rubric.limits, measuring_seconds=1e6))
    rows = (SimpleNamespace(number={"gflops": ratio, "peak_gflops": 1}.get) for ratio in ratios)
    workshop = SimpleNamespace(rubric=rubric, run=lambda _: Run("", own=[next(rows)] * 4))
    assert len(scoring.measure(workshop, replace(rubric.parts[-1], speed=SPEED))) == runs
