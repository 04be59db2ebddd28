"""Each ready-made assignment: its handout is whole, its skeleton builds and fails, and no answer survives."""

import json
import re
import shutil
import sys
import zipfile

import pytest
from course_kit import BUILD, ROOT, lend_harness, marks_of, run, script, solution, tiny, total, workshop_for, write

from gemmlab.course import handout, skeleton
from gemmlab.course import rubric as rubrics
from gemmlab.results import UsageError

ASSIGNMENTS = sorted(path.stem for path in rubrics.READY_MADE.glob("*.toml"))
BARE_PYTHON = """import runpy, sys
sys.modules["tomllib"], sys.argv, sys.path[0] = None, sys.argv[1:], "scripts"
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def squeezed(text):
    return re.sub(r"\s+|//.*", "", text)


@pytest.fixture(scope="module", params=ASSIGNMENTS)
def handed_out(request, tmp_path_factory):
    tree = tmp_path_factory.mktemp(request.param)
    handout.write_handout(rubrics.load(request.param), tree)
    return request.param, tree, {str(p.relative_to(tree)): p.read_text() for p in tree.rglob("*") if p.is_file()}


def test_no_answer_survives(handed_out):
    assignment, _, texts = handed_out
    rubric = rubrics.load(assignment)
    everything = squeezed("\n".join(texts.values()))
    for name, worked in solution(assignment).items():
        answers = skeleton.answers_of(rubric.files[name])
        assert texts[name].count("// TODO: ") == len(answers) == worked.count("Exercise:")
        for answer in answers:
            assert answer.count("{") == answer.count("}")
            assert squeezed(answer) not in everything
    kernels = {name for name in texts if re.match(r"step\d/|gpu/\w+/[^/]*\.(cu|cuh|cl|cpp)$", name)}
    assert kernels <= {*rubric.files, *rubric.given}
    private = r"lib/(?!include/|common/opencl_api)|testcpp/(wrong|right|cheats|tests)/|scripts/(assignments|tests)/"
    private += r"|\.git/|build/"
    assert not [name for name in texts if re.match(private, name) or "tuned" in name]
    assert not any("// Exercise: " in texts[name] for name in kernels)
    assert "hidden_sizes" not in texts["assignment.json"]
    for part in json.loads(texts["assignment.json"])["part"]:
        assert part.get("baseline", "peak") in ("peak", *rubric.given)


def test_the_readme_fits_the_rubric(handed_out):
    assignment, tree, texts = handed_out
    rubric, readme = rubrics.load(assignment), texts["README.md"]
    for name in rubric.files:
        assert (f"`{name}` has no `TODO`" in readme) == ("TODO" not in texts[name])
    assert ("A speed is" in readme) == (assignment in ("step3", "contest"))
    assert ("A count comes" in readme) == (assignment != "contest")
    assert handout.remarks(rubric, tree) == []


def test_no_link_or_include_is_dead(handed_out):
    _, tree, texts = handed_out
    links = 0
    for name, text in texts.items():
        folder = (tree / name).parent
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text) if name.endswith(".md") else []:
            target, links = folder / path if path else tree / name, links + 1
            assert target.exists(), (name, path)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower()) if anchor else [""]
            assert re.sub(r"\W", "", anchor) in [re.sub(r"\W", "", heading) for heading in headings], (name, anchor)
        # The adapters in ref/ for other devices are never built here.
        for path in re.findall(r'(?m)^#include "(.*)"', text) if not name.startswith("ref/") else []:
            assert (folder / path).exists() or (tree / path).exists(), (name, path)
    assert links > 20


def test_every_target_and_command_works_there(handed_out):
    assignment, tree, texts = handed_out
    offered = set(re.findall(r"(?m)^  make (\S+)", run("make", "-C", tree, "help").stdout))
    assert {rubrics.load(assignment).goal, "chart", "grade", "submit"} <= offered
    planned = run("make", "-n", "-C", tree, *offered - {"clean"})
    assert planned.returncode == 0, planned.stderr
    rungs = {re.sub(r".*/\d_|\..*", "", name) for name in texts}
    lacking = {re.sub(r"\d_", "", path.stem) for path in ROOT.glob("step?/[1-9]_*")} - rungs
    for name in (name for name in texts if name.endswith(".md")):
        assert set(re.findall(r"(?m)(?:`|^)make ([a-z][\w-]*)", texts[name])) <= offered, name
        for command in re.findall(r"(?:`|```sh\n|&& )(\./\w+_gemm [^`#\n]*)", texts[name]):
            assert command.startswith("./test_gemm"), (name, command)
            assert not lacking & set(command.split()), (name, command)
    for step in offered & {"step1", "step2", "step3"}:
        assert any(name.startswith(step) for name in texts)


def test_exercises_stay_only_where_they_can_be_done(tmp_path):
    handout.write_handout(rubrics.load("step3"), tmp_path)
    exercises = (tmp_path / "docs/step3.md").read_text().split("## Exercises")[1]
    assert ("`threads`" in exercises, "`small`" in exercises) == (True, False)
    assert (tmp_path / "docs/step1.md").read_text().count("./test_gemm") == (ROOT / "docs/step1.md").read_text().count(
        "./test_gemm"
    )
    assert "`small`" in (ROOT / "docs/step3.md").read_text().split("## Exercises")[1]


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_the_skeleton_builds_and_earns_nothing(assignment, tmp_path):
    rubric = rubrics.load(assignment)
    handout.write_handout(rubric, tmp_path)
    lend_harness(tmp_path)
    if rubric.device == "cpu":  # with warnings, which the grader leaves out
        made = run("make", "-s", "-C", tmp_path, rubric.goal)
        assert (made.returncode, made.stderr) == (0, "")
        assert run("./test_gemm", "--case", "5x5x5", "--in-process", cwd=tmp_path).returncode == 1
    with workshop_for(tiny(assignment, tmp_path, {"baseline": "peak"})) as workshop:
        marks = marks_of(workshop, {})
    assert total(marks) == 0
    assert not any("does not build" in mark.feedback for mark in marks.values())


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_the_cuda_skeleton_compiles(tmp_path):
    rubric = rubrics.load("cuda")
    handout.write_handout(rubric, tmp_path)
    objects = {f"{BUILD}/{part.kernel}.o" for part in rubric.parts}
    made = run("make", "-s", "-j2", "-C", tmp_path, "ARCHES=80", *objects)
    assert (made.returncode, made.stderr) == (0, "")


def test_a_student_charts_grades_and_submits(tmp_path):
    tree, bare_python = tmp_path / "my lab", write(tmp_path, {"bare.py": BARE_PYTHON}) / "bare.py"
    script("handout", tiny("contest", tmp_path), "-o", tree)
    lend_harness(tree)
    write(tree, solution("contest"))
    (tree / "build/venv").symlink_to(ROOT / "build/venv")
    made = run(
        "make", "-s", "-C", tree, "step3", "chart", "submit", "ARGS=dgemm --case 8 --sizes 8 --budget 0.001 --vs none"
    )
    assert made.returncode == 0, made.stderr
    assert (tree / "build/chart/report.html").exists()
    assert zipfile.ZipFile(tree / "submission.zip").namelist() == ["dgemm.cpp"]
    # As on a Mac, with no package and no TOML.
    graded = run("make", "-s", "-C", tree, "grade", f"PYTHON={sys.executable} -S -B {bare_python}")
    assert "You: 100 of 100 points" in graded.stdout, graded.stderr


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
    with workshop_for(rubric) as workshop:
        own, copied = marks_of(workshop, own), marks_of(workshop, solution("step2"))
    assert (total(own), total(copied)) == (48, 0)
    assert "mr must be 3, and is 4" in copied["packed"].feedback


def test_the_contest_is_on_the_course_suite():
    suite = re.search(r"Problems course.*?: \{(.*?)\}", (ROOT / "testcpp/harness/problem/suites.cpp").read_text(), re.S)
    assert rubrics.load("contest").parts[-1].speed.sizes == re.findall(r"\d+", suite[1])
