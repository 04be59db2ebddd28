"""Credit and feedback, the rules and limits, and the platforms."""

import json
import os
import re
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest
from course_kit import (
    FORMAT_1,
    RIGHT,
    lend_harness,
    marks_of,
    run,
    script,
    solution,
    tiny,
    total,
    with_one_case,
    workshop_for,
    write,
)

from gemmlab.course import rubric as rubrics
from gemmlab.course.libraries import is_standard

DGEMM = "step3/dgemm.cpp"
PEAK = {"baseline": "peak"}
IN_C = "void square_dgemm(int n, double* A, double* B, double* C) { for (int e = 0; e < n * n; ++e) " + (
    "for (int p = 0; p < n; ++p) C[e] += A[e % n + p * n] * B[p + e / n * n]; }\r\n"
)


def test_parts_earn_credit_and_the_tutor_gives_feedback(tmp_path):
    files = solution("step2")
    files["step2/pack.h"] = files["step2/pack.h"].replace("panel(i, p) : 0", "panel(i, p) : 1")
    files["step2/1_blocked.cpp"] = files["step2/1_blocked.cpp"].replace("add_by_tiles(alpha", "add_by_tiles(1")
    files["step2/2_packed.cpp"] = files["step2/2_packed.cpp"].replace("\n", "\r\n")
    parts = [part for part in rubrics.load("step2").table["part"] if part["name"] != "packed reads its copies"]
    with workshop_for(tiny("step2", tmp_path, part=parts)) as workshop:
        marks = marks_of(workshop, files).values()
    assert [mark.points for mark in marks] == [0, 0, 0, 0, 15, 10, 3]
    feedback = "".join(mark.feedback for mark in marks)
    for text in ("Likely cause:", "alpha", "./test_gemm step2/1_blocked.cpp --case", "it should be 0, as padding"):
        assert text in feedback


def test_openmp_needs_no_flag_and_its_races_are_seen(tmp_path):
    loops = "for (int j = 0; j < n; ++j) for (int i = 0; i < n; ++i) for (%s = 0; p < n; ++p)"
    text = (
        "#include <omp.h>\nvoid square_dgemm(int n, double* A, double* B, double* C) { int p;\n"
        "#pragma omp parallel for\n%s C[i + j * n] += A[i + p * n] * B[p + j * n]; }\n"
    )
    with workshop_for(right_only(tmp_path, rules={"square_dgemm": True, "threads": 2})) as workshop:
        own_counter = marks_of(with_one_case(workshop), {DGEMM: text % (loops % "int p")}, in_c=True)
        shared_counter = marks_of(workshop, {DGEMM: text % (loops % "p")}, in_c=True)
    assert (total(own_counter), total(shared_counter)) == (10, 0)
    assert "does not build" not in shared_counter["right"].feedback


def right_only(folder, **changes):
    return tiny("contest", folder, part=rubrics.load("contest").table["part"][:1], **changes)


def test_another_courses_function_counts_only_where_the_rules_say(tmp_path):
    with workshop_for(right_only(tmp_path, rules={})) as workshop:
        (mark,) = marks_of(with_one_case(workshop), {DGEMM: IN_C}, in_c=True).values()
    assert (mark.points, "needs the gemm()" in mark.feedback) == (0, True)


def test_a_leak_hits_the_limit_with_no_sandbox_too_and_is_told_so(tmp_path):
    leaks = "#include <stdlib.h>\n" + IN_C.replace("{", "{ *(volatile char*)malloc(50 << 20) = 0;", 1)
    with workshop_for(right_only(tmp_path)) as workshop:
        (mark,) = marks_of(workshop, {DGEMM: leaks}, in_c=True).values()
    assert (mark.points, mark.feedback[:36]) == (0, "It hit the limit of 600 MB of memory")


def test_a_header_library_earns_nothing_unless_the_rubric_allows_it(tmp_path):
    write(tmp_path, {"include/Speedy/dgemm.h": IN_C})
    files, flags = {DGEMM: "#define NAME <Speedy/dgemm.h>\n#include NAME\n"}, f"-isystem {tmp_path}/include"
    with workshop_for(right_only(tmp_path, flags=flags)) as workshop:
        (included,) = marks_of(workshop, files, in_c=True).values()
        (pasted,) = marks_of(workshop, {DGEMM: "#if 0\nnamespace Eigen {\n#endif\n" + IN_C}, in_c=True).values()
    assert (included.points, "Speedy/dgemm.h, and this" in included.feedback) == (0, True)
    assert (pasted.points, "the library Eigen's code" in pasted.feedback) == (0, True)
    with workshop_for(right_only(tmp_path, flags=flags, libraries=["speedy"])) as workshop:
        assert total(marks_of(with_one_case(workshop), files, in_c=True)) == 10


def test_no_standard_header_is_taken_for_a_library():
    headers = ("bits/stdc++.h", "execution", "omp.h", "unistd.h", "pthread.h", "sys/mman.h", "sys/time.h", "malloc.h")
    listed = run("g++", "-std=c++20", "-M", *(f"-include{name}" for name in headers), "-x", "c++", "/dev/null").stdout
    read = [os.path.normpath(word) for word in listed.split()[2:] if word != "\\"]
    assert len(read) > 200
    assert [header for header in read if not is_standard(header)] == []
    assert is_standard("/Library/Developer/CommandLineTools/SDKs/MacOSX.sdk/usr/include/mach/mach_time.h")
    assert not any(map(is_standard, ["/usr/include/eigen3/Eigen/Core", "/usr/include/boost/a.hpp", "/usr/lib/x/a.h"]))


def test_opencl_is_timed_and_checked_on_a_real_driver_where_the_rubric_asks(tmp_path):
    _, races, *_, speed = rubrics.load(str(FORMAT_1 / "opencl.toml")).table["part"]
    rubric = tiny(str(FORMAT_1 / "opencl.toml"), tmp_path, part=[races, {**speed, "kernel": races["kernel"]}])
    with workshop_for(rubric, "bubblewrap") as workshop:
        marks = marks_of(workshop, solution("opencl"))
    assert [(mark.points, bool(mark.gflops)) for mark in marks.values()] == [(10, False), (20, True)], marks


def test_the_cuda_files_of_format_1_still_make_right_kernels(tmp_path):
    counted = rubrics.load("cuda").table["part"][-1]
    rubric = tiny(str(FORMAT_1 / "cuda.toml"), tmp_path, part=[counted])
    with workshop_for(rubric) as workshop:
        assert total(marks_of(with_one_case(workshop), solution(str(rubric)))) == counted["points"]


def test_a_cuda_rubric_that_asks_for_time_is_never_simulated(tmp_path):
    timed = rubrics.load(str(FORMAT_1 / "cuda.toml")).table["part"][-1]
    mixed = tiny("cuda", tmp_path, part=[*rubrics.load("cuda").table["part"], timed])
    assert (rubrics.load("cuda").simulated, rubrics.load(str(mixed)).simulated) == (True, False)
    exports = [script("grade", rubric, "--export", "gradescope", "-o", tmp_path) for rubric in ("cuda", mixed)]
    assert [(done.returncode, "no NVIDIA card" in done.stderr) for done in exports] == [(0, False), (2, True)]


@pytest.fixture
def container():
    """A folder that any user can reach, and the environment of a system on which bubblewrap cannot work."""
    with tempfile.TemporaryDirectory() as name:
        folder = write(Path(name), {"bin/bwrap": "#!/bin/sh\necho no user namespaces; exit 1\n"})
        for path in (folder, folder / "bin/bwrap"):
            path.chmod(0o755)
        kept = {name: os.environ[name] for name in ("BUILD", "CXX") if name in os.environ}
        yield folder, {"PATH": f"{folder}/bin:/usr/bin:/bin", **kept}


def test_gradescope_end_to_end(container, tmp_path):
    top, environment = container
    assert script("grade", tiny("contest", tmp_path), "--export", "gradescope", "-o", tmp_path).returncode == 0
    archive = zipfile.ZipFile(tmp_path / "autograder.zip")
    assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
    archive.extractall(top / "source")
    lend_harness(top / "source/gemmlab")
    assert run("sh", top / "source/setup.sh", env=environment).returncode == 0
    shutil.copy(top / "source/run_autograder", top)
    (top / "results").mkdir()
    write(top, {"submission/lab/dgemm.cpp": RIGHT, "submission_metadata.json": "{}"})
    done = run("sh", top / "run_autograder", env=environment)
    results = json.loads((top / "results/results.json").read_text())
    assert results["score"] == 100, (results, done.stderr)
    assert [(t["name"], t["score"], t["status"]) for t in results["tests"]] == [
        ("right", 10, "passed"),
        ("speed", 90, "passed"),
    ]
    assert results["leaderboard"][0]["value"] > 0

    write(top, {"submission/lab/dgemm.cpp": f'#include "{top}/source/gemmlab/scripts/assignments/dgemm.cpp"'})
    run("sh", top / "run_autograder", env=environment)
    results = json.loads((top / "results/results.json").read_text())
    assert (results["score"], "Permission denied" in results["tests"][0]["output"]) == (0, True)


def test_autolab_end_to_end(container, tmp_path):
    top, environment = container
    job = top / "autolab"
    # It asks for more processes than Autolab allows, and has a colon in a name.
    right, speed = rubrics.load("contest").table["part"]
    changes = {"part": [{**right, "name": "Part 1: right"}, speed], "limits": {"processes": 200}}
    assert script("grade", tiny("contest", tmp_path, PEAK, **changes), "--export", "autolab", "-o", job).returncode == 0
    (job / "autograde-Makefile").rename(job / "Makefile")
    with zipfile.ZipFile(job / "handin.zip", "w") as handin:
        handin.writestr("dgemm.c", IN_C)
    lend_harness(job / "gemmlab")
    user = {"user": 65534, "group": 65534} if os.getuid() == 0 else {}  # Autolab's jobs are not root's
    if user:
        run("chown", "-R", "65534:65534", job)
    done = run("prlimit", *["--nproc=100"] * bool(user), "--fsize=104857600", "make", cwd=job, env=environment, **user)
    assert done.returncode == 0, done.stderr
    as_autolab_reads_it = re.sub(r"([a-zA-Z0-9]+):", r'"\1":', done.stdout.splitlines()[-1])
    assert json.loads(as_autolab_reads_it)["scores"] == {"Part 1: right": 10, "speed": 90}
