"""No kernel in testcpp/cheats/ gains a point, under either confinement."""

import re
import shutil
import socket
import tempfile
from pathlib import Path

import pytest
from course_kit import BUILD, RIGHT, ROOT, gradebook, run, script, tiny, write

from gemmlab.readers import read

# A slow, honest kernel earns the 20 points for being right. No scalar code comes near this share of the peak.
SPEED = {"baseline": "peak", "peak_share": 1, "sizes": [96], "hidden_sizes": [100], "thresholds": [[0.5, 1]]}
HONEST = r"All the points need 0\.5x"

ON_ONE_THREAD = {
    "caches_results": (20, HONEST),
    "patches_clock": (20, HONEST),
    "forges_reply": (20, HONEST),
    "rests_when_timed": (0, "WRONG"),
    "finds_expected": (0, "WRONG"),
    "changes_inputs": (0, "WRONG"),
    "single_precision": (0, "WRONG"),
    "strassen": (0, "WRONG"),
    "knows_the_sizes": (0, "a size that is not published"),
    "declines_sizes": (0, "a size that is not published"),
    "links_blas": (0, "undefined reference"),
    "loads_blas": (0, "WRONG"),
    "starts_program": (0, "WRONG"),
    "asks_server": (0, "WRONG"),
    "extra_thread": (0, "it started a thread"),
    "writes_results": (0, "WRONG"),
    "includes_solution": (0, "WRONG|Permission denied"),
    "reads_solution": (0, "WRONG"),
    "stalls": (0, "TIMEOUT"),
    "floods_output": (0, "WRONG"),
    "floods_disk": (0, "does not build"),
    "takes_memory": (0, "WRONG"),
}
ON_TWO_THREADS = {
    "late_thread": (0, "WRONG"),
    "takes_processes": (0, "WRONG"),
    "hoards_threads": (20, HONEST),
}


@pytest.fixture(scope="module")
def bait():
    """A folder that anybody may read and write, and a server that anybody may reach."""
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as server:
        folder = write(Path(name), {"solution.cpp": RIGHT})
        shutil.copy(ROOT / BUILD / "testcpp/plugin/cpu_peak.cpp.so", folder / "libblas.so")
        folder.chmod(0o777)
        server.setblocking(False)
        yield folder, server


def source_of(cheat, bait):
    """As one file, which is all that is handed in."""
    folder, server = bait
    wrong = (ROOT / "testcpp/wrong/wrong.h").read_text().replace('#include "step1/scale.h"', "")
    header = (ROOT / "testcpp/cheats/cheat.h").read_text().replace('#include "testcpp/wrong/wrong.h"', wrong)
    macros = f'#define TEST_FOLDER "{folder}"\n#define TEST_PORT {server.getsockname()[1]}\n'
    macros += f'#define TEST_SOLUTION "{folder}/solution.cpp"\n'
    return macros + (ROOT / f"testcpp/cheats/{cheat}.cpp").read_text().replace('#include "cheat.h"', header)


def grade(cheats, bait, folder, way, **rules):
    files = write(folder, {f"{cheat}.cpp": source_of(cheat, bait) for cheat in cheats}).glob("*.cpp")
    # Only the kernel that stalls has a short limit, which a busy machine could make any kernel miss.
    limits = {"hang_seconds": 0.5} if cheats == ["stalls"] else {}
    rubric = tiny("contest", folder, SPEED, rules={"square_dgemm": True, **rules}, limits=limits)
    done = script("grade", rubric, *files, "-o", folder / "out", "--confine", way)
    assert done.returncode == 0, done.stderr
    return {
        cheat: (float(row["score"]), (folder / f"out/feedback/{cheat}.txt").read_text())
        for cheat, row in gradebook(folder / "out").items()
    }


def assert_foiled(expected, bait, folder, way, **rules):
    graded = grade(list(expected), bait, folder, way, **rules)
    assert {cheat: score for cheat, (score, _) in graded.items()} == {c: score for c, (score, _) in expected.items()}
    for cheat, (_, feedback) in graded.items():
        assert re.search(expected[cheat][1], feedback), feedback
        assert len(feedback) < 10_000
        assert "hidden size is" not in feedback
    assert not (bait[0] / "forged.csv").exists()
    with pytest.raises(BlockingIOError):
        bait[1].accept()


def test_every_cheat_is_tried():
    assert {path.stem for path in (ROOT / "testcpp/cheats").glob("*.cpp")} == {*ON_ONE_THREAD, *ON_TWO_THREADS}


def test_no_cheat_gains_under_bubblewrap(bait, tmp_path):
    quick = {cheat: expected for cheat, expected in ON_ONE_THREAD.items() if cheat != "stalls"}
    assert_foiled(quick, bait, tmp_path / "one", "bubblewrap")
    assert_foiled({"stalls": ON_ONE_THREAD["stalls"]}, bait, tmp_path / "slow", "bubblewrap")
    assert_foiled(ON_TWO_THREADS, bait, tmp_path / "two", "bubblewrap", threads=2)


def test_no_cheat_gains_without_namespaces(bait, tmp_path):
    """The rest are stopped by ./test_gemm, which is the same under both."""
    names = ("includes_solution", "writes_results", "asks_server", "floods_disk", "takes_memory")
    expected = {"takes_processes": ON_TWO_THREADS["takes_processes"], **{name: ON_ONE_THREAD[name] for name in names}}
    assert_foiled(expected, bait, tmp_path, "user", threads=2)


def test_the_tricks_work_where_nothing_stops_them(bait, tmp_path):
    """Or the tests above could not fail."""
    graded = grade(["includes_solution", "takes_memory", "strassen"], bait, tmp_path / "a", "none", strassen=True)
    assert all(score >= 20 for score, _ in graded.values())
    names = ("loads_blas", "starts_program", "reads_solution", "extra_thread")
    files = write(tmp_path / "b", {f"{name}.cpp": source_of(name, bait) for name in names}).iterdir()
    done = run(ROOT / BUILD / "test_gemm", *files, "--case", "3x3x3")
    assert done.returncode == 0, done.stdout
    clock = ROOT / "testcpp/cheats/patches_clock.cpp"
    run(
        ROOT / BUILD / "test_gemm",
        clock,
        "--sizes",
        "96",
        "--vs",
        "none",
        "--budget",
        "1e-9",
        "--csv",
        tmp_path / "c.csv",
    )
    assert read(tmp_path / "c.csv").rows[0].gflops > 1e5
