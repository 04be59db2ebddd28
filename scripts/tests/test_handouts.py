"""Each ready-made assignment: its skeleton builds and fails, its solution passes, and no answer survives."""

import json
import re
import shutil
import zipfile

import pytest
from course_kit import BUILD, ROOT, gradebook, lend_harness, run, script, solution, tiny, write

from gemmlab.course import handout, skeleton
from gemmlab.course import rubric as rubrics
from gemmlab.results import UsageError

ASSIGNMENTS = sorted(path.stem for path in rubrics.READY_MADE.glob("*.toml"))


def squeezed(text):
    return re.sub(r"\s+|//.*", "", text)


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_no_answer_survives(assignment, tmp_path):
    rubric = rubrics.load(assignment)
    handout.write_handout(rubric, tmp_path)
    texts = {str(p.relative_to(tmp_path)): p.read_text() for p in tmp_path.rglob("*") if p.is_file()}
    everything = squeezed("\n".join(texts.values()))
    for name, worked in solution(assignment).items():
        answers = [match[3] for match in skeleton.ANSWER.finditer(worked)]
        assert texts[name].count("// TODO: ") == len(answers) == worked.count("Exercise:")
        for answer in answers:
            assert answer.count("{") == answer.count("}")
            assert squeezed(answer) not in everything
    kernels = {name for name in texts if re.match(r"step\d/|gpu/\w+/[^/]*\.(cu|cuh|cl|cpp)$", name)}
    assert kernels <= {*rubric.files, *rubric.given}
    private = r"lib/(?!include/)|testcpp/(wrong|right|cheats|unit|cli|gpu)/|scripts/(assignments|tests)/|\.git/|build/"
    assert not [name for name in texts if re.match(private, name) or "tuned" in name]
    assert not any("// Exercise: " in texts[name] for name in kernels)
    assert "hidden_sizes" not in texts["assignment.json"]
    for part in json.loads(texts["assignment.json"])["part"]:
        assert part.get("baseline", "peak") in ("peak", *rubric.given)


@pytest.mark.parametrize("assignment", [name for name in ASSIGNMENTS if name != "cuda"])
def test_the_skeleton_fails_and_the_solution_passes(assignment, tmp_path):
    rubric, tree = tiny(assignment, tmp_path), tmp_path / "class/skeleton"
    goal = rubrics.load(assignment).goal
    assert script("handout", rubric, "-o", tree).returncode == 0
    lend_harness(tree)
    made = run("make", "-s", "-C", tree, goal)
    assert (made.returncode, made.stderr) == (0, "")
    assert run("./test_gemm", "--case", "5x5x5", "--in-process", cwd=tree).returncode == 1
    write(tmp_path / "class/worked", solution(assignment))
    assert script("grade", rubric, tmp_path / "class", "-o", tmp_path / "out").returncode == 0
    scores = {name: (row["score"], row["max_score"]) for name, row in gradebook(tmp_path / "out").items()}
    assert scores == {"skeleton": ("0", "100"), "worked": ("100", "100")}
    assert "does not build" not in (tmp_path / "out/feedback/skeleton.txt").read_text()


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_the_cuda_skeleton_compiles(tmp_path):
    rubric = rubrics.load("cuda")
    handout.write_handout(rubric, tmp_path)
    objects = {f"{BUILD}/{part.kernel}.o" for part in rubric.parts}
    made = run("make", "-s", "-j2", "-C", tmp_path, "ARCHES=80", *objects)
    assert (made.returncode, made.stderr) == (0, "")


def test_a_student_charts_grades_and_submits(tmp_path):
    tree = tmp_path / "my lab"
    script("handout", tiny("contest", tmp_path), "-o", tree)
    lend_harness(tree)
    write(tree, solution("contest"))
    (tree / "build/venv").symlink_to(ROOT / "build/venv")
    made = run("make", "-s", "-C", tree, "step3", "chart", "submit", "ARGS=dgemm --sizes 8 --budget 0.001 --vs none")
    assert made.returncode == 0, made.stderr
    assert (tree / "build/chart/report.html").exists()
    assert zipfile.ZipFile(tree / "submission.zip").namelist() == ["dgemm.cpp"]
    assert "You: 100 of 100 points" in run("make", "-s", "-C", tree, "grade").stdout


@pytest.mark.parametrize("assignment", ["step1", "opencl", "cuda"])
def test_a_handout_offers_only_what_works_there(assignment, tmp_path):
    handout.write_handout(rubrics.load(assignment), tmp_path)
    offered = set(re.findall(r"(?m)^  make (\S+)", run("make", "-C", tmp_path, "help").stdout))
    assert {"chart", "grade", "submit"} <= offered
    assert offered <= {"step1", "step2", "step3", "all", "opencl", "cuda", "chart", "grade", "submit", "clean", "help"}
    assert set(re.findall(r"`make ([a-z-]+)", (tmp_path / "docs/charts.md").read_text())) <= offered


def test_a_folder_with_work_is_left_alone(tmp_path):
    write(tmp_path, {"step1/scale.h": "mine"})
    done = script("handout", "step1", "-o", tmp_path)
    assert (done.returncode, "may hold work" in done.stderr) == (2, True)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_files_without_a_marker_are_not_handed_out(tmp_path):
    part = {"name": "a", "kernel": "step1/1_naive.cpp", "check": "gemm", "points": 1}
    rubric = rubrics.load(str(tiny("step1", tmp_path, files=["step1/1_naive.cpp"], part=[part])))
    with pytest.raises(UsageError, match="the answers would stay in"):
        handout.write_handout(rubric, tmp_path / "tree")


def test_a_varied_tile_fails_the_public_solution(tmp_path):
    parts = [part for part in rubrics.load("step2").table["part"] if part["kernel"].endswith("packed.cpp")][:-1]
    tile = {"mr": 3, "nr": 5, "a_panels": "col", "b_panels": "row"}
    rubric = tiny("step2", tmp_path, tile=tile, part=parts)
    start = skeleton.starting_files(rubrics.load(str(rubric)))
    assert b"MR = 3, NR = 5;" in start["step2/2_packed.cpp"]
    assert b"{{MR}, {NR, true}," in start["step2/five_loops.h"]
    own = {name: skeleton.with_tile(text, tile) for name, text in solution("step2").items()}
    own["step2/2_packed.cpp"] = own["step2/2_packed.cpp"].replace(", b += NR", ", ++b").replace("b[j]", "b[j * k]")
    own["step2/five_loops.h"] = own["step2/five_loops.h"].replace("pack<NR>", "pack_rows<NR>")
    own["step2/pack.h"] += """template <int Height> void pack_rows(Matrix<const double> X, double* buffer) {
      for (Index i = 0; i < round_up(X.rows, Height); ++i)
        for (Index p = 0; p < X.cols; ++p) *buffer++ = i < X.rows ? X(i, p) : 0;
    }"""
    write(tmp_path / "own", own)
    write(tmp_path / "copied", solution("step2"))
    script("grade", rubric, tmp_path / "own", tmp_path / "copied", "-o", tmp_path / "out")
    assert {name: row["score"] for name, row in gradebook(tmp_path / "out").items()} == {"own": "60", "copied": "0"}
    assert "mr must be 3, and is 4" in (tmp_path / "out/feedback/copied.txt").read_text()


def test_the_contest_is_on_the_course_suite():
    suite = re.search(r"Problems course.*?: \{(.*?)\}", (ROOT / "testcpp/harness/problem/suites.cpp").read_text(), re.S)
    assert rubrics.load("contest").parts[-1].speed.sizes == re.findall(r"\d+", suite[1])
