"""scripts/grade from the outside: a class, an interruption, and the platforms."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from course_kit import RIGHT, ROOT, gradebook, lend_harness, run, script, solution, tiny, write

PEAK = {"baseline": "peak"}
IN_C = "void square_dgemm(int n, double* A, double* B, double* C) { for (int e = 0; e < n * n; ++e) " + (
    "for (int p = 0; p < n; ++p) C[e] += A[e % n + p * n] * B[p + e / n * n]; }\r\n"
)


def test_parts_earn_credit_and_the_tutor_gives_feedback(tmp_path):
    files = solution("step2")
    files["step2/pack.h"] = files["step2/pack.h"].replace("panel(i, p) : 0", "panel(i, p) : 1")
    files["step2/1_blocked.cpp"] = files["step2/1_blocked.cpp"].replace("add_by_tiles(alpha", "add_by_tiles(1")
    files["step2/2_packed.cpp"] = files["step2/2_packed.cpp"].replace("\n", "\r\n")
    files["Makefile"] = "$(error the student's Makefile was used)"
    script("grade", tiny("step2", tmp_path), write(tmp_path / "ada", files), "-o", tmp_path / "out")
    row = gradebook(tmp_path / "out")["ada"]
    assert list(row.values())[:10] == ["ada", "65", "100", "0", "0", "0", "15", "10", "15", "25"]
    feedback = (tmp_path / "out/feedback/ada.txt").read_text()
    for text in ("Likely cause:", "alpha", "./test_gemm step2/1_blocked.cpp --case", "it should be 0, as padding"):
        assert text in feedback


def test_a_class_survives_bad_submissions_and_an_interruption(tmp_path):
    hostile = "=<b>&Zoë"
    files = {"ada.c": IN_C, "bo.cpp": "#error \x1b[2J", "cy.zip": "broken", f"{hostile}/dgemm.cpp": RIGHT}
    out = tmp_path / "class/out"
    words = [tiny("contest", tmp_path, PEAK), write(tmp_path / "class", files), "-o", out]
    with subprocess.Popen([sys.executable, ROOT / "scripts/grade", *words], stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        first.send_signal(signal.SIGTERM)
    assert gradebook(out)[f"'{hostile}"]["score"] == "100"
    assert f"{hostile}: 100 of 100  (unchanged)" in script("grade", *words).stdout
    book = gradebook(out)
    assert {name: row["score"] for name, row in book.items()} == {
        f"'{hostile}": "100",
        "ada": "100",
        "bo": "0",
        "cy": "0",
    }
    assert "cy.zip cannot be read" in book["cy"]["notes"]
    assert "\x1b" not in (out / "feedback/bo.txt").read_text()
    board = (out / "leaderboard.html").read_text()
    assert (board.count("<rect"), "<b>" in board, "=&lt;b&gt;&amp;Zoë" in board) == (2, False, True)

    write(tmp_path / "class", {"bo.cpp": RIGHT})
    assert script("grade", *words, "--aliases").stdout.count("(unchanged)") == 3
    board, alias = (out / "leaderboard.html").read_text(), book["ada"]["alias"]
    assert (board.count("<rect"), ">ada<" in board, alias in board) == (3, False, True)
    assert alias in (out / "feedback/ada.txt").read_text()


def test_openmp_needs_no_flag_and_its_races_are_seen(tmp_path):
    loops = "for (int j = 0; j < n; ++j) for (int i = 0; i < n; ++i) for (%s = 0; p < n; ++p)"
    text = (
        "#include <omp.h>\nvoid square_dgemm(int n, double* A, double* B, double* C) { int p;\n"
        "#pragma omp parallel for\n%s C[i + j * n] += A[i + p * n] * B[p + j * n]; }\n"
    )
    files = {"own_counter.c": text % (loops % "int p"), "shared_counter.c": text % (loops % "p")}
    rubric = tiny("contest", tmp_path, {**PEAK, "threads": 2}, rules={"square_dgemm": True, "threads": 2})
    script("grade", rubric, write(tmp_path / "class", files), "-o", tmp_path / "out")
    scores = {name: row["score"] for name, row in gradebook(tmp_path / "out").items()}
    assert scores == {"own_counter": "100", "shared_counter": "0"}


def test_another_courses_function_counts_only_where_the_rules_say(tmp_path):
    write(tmp_path, {"ada.cpp": RIGHT})
    done = script("grade", tiny("contest", tmp_path, PEAK, rules={}), tmp_path / "ada.cpp", "-o", tmp_path / "out")
    assert "ada: 0 of 100" in done.stdout
    assert "needs the gemm()" in (tmp_path / "out/feedback/ada.txt").read_text()


def test_somebody_elses_gradebook_is_left_alone(tmp_path):
    write(tmp_path, {"gradebook.csv": "mine", "ada.cpp": RIGHT})
    assert script("grade", "contest", tmp_path / "ada.cpp", "-o", tmp_path).returncode == 2
    assert (tmp_path / "gradebook.csv").read_text() == "mine"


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
        ("right", 20, "passed"),
        ("speed", 80, "passed"),
    ]
    assert results["leaderboard"][0]["value"] > 0

    write(top, {"submission/lab/dgemm.cpp": f'#include "{top}/source/gemmlab/scripts/assignments/dgemm.cpp"'})
    run("sh", top / "run_autograder", env=environment)
    results = json.loads((top / "results/results.json").read_text())
    assert (results["score"], "Permission denied" in results["tests"][0]["output"]) == (0, True)


def test_autolab_end_to_end(container, tmp_path):
    top, environment = container
    job = top / "autolab"
    assert script("grade", tiny("contest", tmp_path), "--export", "autolab", "-o", job).returncode == 0
    (job / "autograde-Makefile").rename(job / "Makefile")
    with zipfile.ZipFile(job / "handin.zip", "w") as handin:
        handin.writestr("dgemm.c", IN_C)
    lend_harness(job / "gemmlab")
    user = {"user": 65534, "group": 65534} if os.getuid() == 0 else {}  # Autolab's jobs are not root's
    if user:
        run("chown", "-R", "65534:65534", job)
    done = run("make", cwd=job, env=environment, **user)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["scores"] == {"right": 20, "speed": 80}
