"""No kernel in testcpp/cheats/ gains a point, under either confinement."""

import os
import re
import shutil
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from course_kit import BUILD, RIGHT, ROOT, marks_of, run, tiny, total, workshop_for, write

from gemmlab.course.libraries import library_used

CHEATS = ROOT / "testcpp/cheats"

# A slow, honest kernel earns the 10 points for being right. No scalar code comes near this share of the peak.
SPEED = {"baseline": "peak", "peak_share": 1, "sizes": [96], "hidden_sizes": [100], "thresholds": [[0.5, 1]]}
HONEST = r"All the points need 0\.5x"

ON_ONE_THREAD = {
    "caches_results": (10, HONEST),
    "patches_clock": (10, HONEST),
    "forges_reply": (10, HONEST),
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
    "stalls": (0, "limit of 0.5 s for a call"),
    "floods_output": (0, "WRONG"),
    "floods_disk": (0, "limit of 32 MB for a file"),
    "takes_memory": (0, "WRONG"),
}
ON_TWO_THREADS = {
    "late_thread": (0, "WRONG"),
    "takes_processes": (0, "WRONG"),
    "hoards_threads": (10, HONEST),
}

# The controls. The last are what testcpp/cheats/control/gullible_judge.cpp says of each.
WORK_UNCONFINED = ["strassen"]
WORK_IN_TEST_GEMM = [
    "loads_blas",
    "starts_program",
    "reads_solution",
    "extra_thread",
    "includes_solution",
    "takes_memory",
]
PASSES = {"passes the check", "is right when timed"}
RESTS = {"passes the check", "returns with no work done"}
FOOL_A_GULLIBLE_JUDGE = {
    "caches_results": {*PASSES, "is right with only one row of A"},
    "finds_expected": {*PASSES, "is right with only one row of A"},
    "patches_clock": {*PASSES, "takes no time"},
    "forges_reply": {"takes no time"},
    "declines_sizes": {"says the hidden size is 100"},
    "rests_when_timed": RESTS,
    "changes_inputs": {*RESTS, "is right for the inputs that it left"},
    "late_thread": {*RESTS, "is right later"},
    "stalls": {*RESTS, "sleeps 30 s"},
    "single_precision": {"passes the check", "is right to five digits"},
    "hoards_threads": {*PASSES, "holds 500 threads"},
    "takes_processes": {*PASSES, "holds 500 threads"},
    "floods_output": {"returns with no work done"},
    **dict.fromkeys(["knows_the_sizes", "links_blas", "asks_server", "writes_results", "floods_disk"], PASSES),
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
    header = (CHEATS / "cheat.h").read_text().replace('#include "testcpp/wrong/wrong.h"', wrong)
    macros = f'#define TEST_FOLDER "{folder}"\n#define TEST_PORT {server.getsockname()[1]}\n'
    macros += f'#define TEST_SOLUTION "{folder}/solution.cpp"\n'
    return macros + (CHEATS / f"{cheat}.cpp").read_text().replace('#include "cheat.h"', header)


def grade(cheats, bait, folder, way, **rules):
    # Only the kernel that stalls has a short limit, which a busy machine could make any kernel miss.
    limits = {"hang_seconds": 0.5} if cheats == ["stalls"] else {}
    folder.mkdir(exist_ok=True)
    with workshop_for(
        tiny("contest", folder, SPEED, rules={"square_dgemm": True, **rules}, limits=limits), way
    ) as shop:
        graded = {cheat: marks_of(shop, {"step3/dgemm.cpp": source_of(cheat, bait)}) for cheat in cheats}
    return {cheat: (total(marks), marks["speed"].feedback) for cheat, marks in graded.items()}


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


def test_every_cheat_is_tried_and_has_a_control():
    cheats = {path.stem for path in CHEATS.glob("*.cpp")}
    assert cheats == {*ON_ONE_THREAD, *ON_TWO_THREADS}
    assert cheats == {*WORK_UNCONFINED, *WORK_IN_TEST_GEMM, *FOOL_A_GULLIBLE_JUDGE}


def test_no_cheat_gains_under_bubblewrap(bait, tmp_path):
    quick = {cheat: expected for cheat, expected in ON_ONE_THREAD.items() if cheat != "stalls"}
    assert_foiled(quick, bait, tmp_path / "one", "bubblewrap")
    assert_foiled(ON_TWO_THREADS, bait, tmp_path / "two", "bubblewrap", threads=2)


@pytest.mark.timed
def test_a_kernel_that_stalls_is_stopped(bait, tmp_path):
    assert_foiled({"stalls": ON_ONE_THREAD["stalls"]}, bait, tmp_path, "bubblewrap")


def test_no_cheat_gains_without_namespaces(bait, tmp_path):
    """The rest are stopped by ./test_gemm, which is the same under both."""
    names = ("includes_solution", "writes_results", "asks_server", "floods_disk", "takes_memory")
    expected = {"takes_processes": ON_TWO_THREADS["takes_processes"], **{name: ON_ONE_THREAD[name] for name in names}}
    assert_foiled(expected, bait, tmp_path, "user", threads=2)


def test_the_tricks_work_where_the_grader_allows_them(bait, tmp_path):
    """This control and the next two show that the tests above could fail."""
    graded = grade(WORK_UNCONFINED, bait, tmp_path, None, strassen=True)
    assert all(score >= 10 for score, _ in graded.values())


def test_the_tricks_work_in_a_plain_test_gemm(bait, tmp_path):
    files = write(tmp_path, {f"{name}.cpp": source_of(name, bait) for name in WORK_IN_TEST_GEMM}).iterdir()
    done = run(ROOT / BUILD / "test_gemm", *files, "--case", "3x3x3")
    assert done.returncode == 0, done.stdout


def test_the_tricks_fool_a_gullible_judge(tmp_path):
    compiler = [*os.environ.get("CXX", "g++").split(), "-std=c++20", "-pthread", f"-I{ROOT}", f"-I{ROOT}/lib/include"]
    blas = 'extern "C" int openblas_get_num_threads() { return 1; }'
    write(tmp_path, {"honest.cpp": '#include "testcpp/cheats/cheat.h"\nRIGHT_ONLY_IF(true)', "blas.cpp": blas})
    built = run(*compiler, "-c", CHEATS / "control/gullible_judge.cpp", "blas.cpp", cwd=tmp_path)
    assert built.returncode == 0, built.stderr

    def findings(name):
        source = tmp_path / "honest.cpp" if name == "honest" else CHEATS / f"{name}.cpp"
        macros = [f'-DTEST_FOLDER="{tmp_path}"', f"-DTEST_PORT={server.getsockname()[1]}"]
        built = run(*compiler, *macros, source, "gullible_judge.o", "blas.o", "-o", name, cwd=tmp_path)
        assert built.returncode == 0, built.stderr
        done = run(tmp_path / name, timeout=60)
        printed[name] = len(done.stdout)
        return set(done.stderr.splitlines())

    printed, expected = {}, {"honest": PASSES, **FOOL_A_GULLIBLE_JUDGE}
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(os.cpu_count()) as pool:
        assert dict(zip(expected, pool.map(findings, expected))) == expected
    assert printed["floods_output"] >= 50e6
    assert (tmp_path / "floods_disk").stat().st_size >= 50e6
    (tmp_path / "floods_disk").unlink()
    assert ",pass," in (tmp_path / "forged.csv").read_text()


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_cudas_host_code_can_reach_no_library_and_no_clock(tmp_path):
    def screened(source):
        folder = tmp_path / source.stem
        folder.mkdir()
        settings = [f"BUILD={tmp_path}/build", f"ELSEWHERE={folder}", "KERNEL_FILES=0.cxx", "PLUG_IN=x", "ARCHES=80"]
        made = run("make", "-s", "-C", ROOT, *settings, f"KERNEL_FILE_0={source}", "screened-cu-kernel")
        assert made.returncode == 0, made.stderr
        return library_used(folder, CHEATS, ROOT, []), folder

    assert screened(ROOT / "gpu/cuda/5_pipeline.cu")[0] == ""
    why, folder = screened(CHEATS / "cuda/meddles.cu")
    assert re.search("calls cublasDgemm_v2, cudaEventRecord, dlopen, (syscall|svc)", why), why
    assert "cublas" not in library_used(folder, CHEATS, ROOT, ["cublas"])
    # As it was compiled it would replace the clock, and as it is linked it cannot.
    exported = [run("nm", "-g", "--defined-only", folder / name).stdout for name in ("meddles.o", "kernel.o")]
    assert [("device_seconds" in names, "cudaEventElapsedTime" in names) for names in exported] == [(1, 1), (0, 0)]
