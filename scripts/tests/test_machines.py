"""What docs/machines.md promises: a clone made on Windows, a Mac's make, editors, and the line for what is missing."""

import os
import re
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
OWN_MAKE = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "BUILD", "CXX")


def run(*command, cwd=ROOT, **variables):
    environment = {name: value for name, value in os.environ.items() if name not in OWN_MAKE}
    return subprocess.run(command, cwd=cwd, env={**environment, **variables}, capture_output=True, text=True)


def write_programs(folder, **scripts):
    folder.mkdir(parents=True, exist_ok=True)
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(scope="module")
def windows_clone(tmp_path_factory):
    """The working tree as Git for Windows checks it out, and then without its execute bits."""
    folder = tmp_path_factory.mktemp("windows")
    git = ["git", "--git-dir", folder / "git", "--work-tree", ROOT, "-c", "user.name=T", "-c", "user.email=t@t"]
    for command in (["init"], ["add", "-A"], ["commit", "-m", "Test"]):
        assert run(*git, *command).returncode == 0
    defaults = ["-c", "core.autocrlf=true", "-c", "core.symlinks=false"]
    assert run("git", "clone", *defaults, folder / "git", folder / "lab").returncode == 0
    for path in (folder / "lab").rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)
    return folder / "lab"


def test_a_windows_clone_has_the_very_same_files(windows_clone):
    names = run("git", "ls-files", "-z", cwd=windows_clone).stdout.split("\0")[:-1]
    assert "Makefile" in names
    assert [name for name in names if (windows_clone / name).read_bytes() != (ROOT / name).read_bytes()] == []
    # Windows and macOS ignore the case of a name, and Windows forbids some.
    assert len({name.lower() for name in names}) == len(names)
    assert [name for name in names if re.search(r'(?i)[<>:"\\|?*]|(^|/)(aux|con|nul|prn)([./]|$)', name)] == []


def test_make_needs_no_execute_bits(windows_clone):
    done = run("make", "have-matplotlib", cwd=windows_clone, PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    assert done.returncode == 0, done.stderr


def test_a_drive_without_links_gets_a_script(windows_clone, tmp_path):
    write_programs(windows_clone / "build/stand-in", tune_gemm='printf "[%s]" "$@"')
    path = f"{write_programs(tmp_path, ln='exit 1')}:{os.environ['PATH']}"
    run("make", "BUILD=build/stand-in", "--old-file=build/stand-in/tune_gemm", "tuner", cwd=windows_clone, PATH=path)
    assert not (windows_clone / "tune_gemm").is_symlink()
    assert run(windows_clone / "tune_gemm", "a b", "c").stdout == "[a b][c]"


@pytest.mark.parametrize(
    ("kernel", "manager", "command"),
    [
        ("Darwin", "brew", "To get it: brew install libomp"),
        ("Linux", "apt-get", "To get it: sudo apt install libomp-dev"),
        ("Linux", "dnf", "To get it: sudo dnf install libomp-devel"),
        ("Linux", "pacman", "On Debian it comes from: sudo apt install libomp-dev"),
    ],
)
def test_each_system_is_told_its_own_command(tmp_path, kernel, manager, command):
    write_programs(tmp_path, uname=f"echo {kernel}", **{manager: ""})
    said = run("/bin/sh", "scripts/missing", "openmp", PATH=str(tmp_path)).stdout
    assert said == f"OpenMP's library is missing. {command}\n"


@pytest.mark.parametrize(
    ("compiler", "said"),
    [
        ("exit 127", "A C++ compiler is missing"),
        ("echo __clang_major__ 9", "g++ 11, clang 14 or a later one is missing"),
        ("echo 13 4", "g++ 11, clang 14 or a later one is missing"),
    ],
)
def test_an_unfit_compiler_is_named_in_one_line(tmp_path, compiler, said):
    write_programs(tmp_path, cxx=compiler)
    variables = [f"CXX={tmp_path}/cxx", f"BUILD={tmp_path}/build"]
    (line,) = run("make", *variables, "step1").stderr.splitlines()
    assert said in line
    assert run("make", *variables, "help").returncode == 0


@pytest.mark.parametrize(("header", "named"), [("omp.h", True), ("misspelt.h", False)])
def test_a_kernel_that_needs_openmp_is_told_how_to_get_it(tmp_path, save, header, named):
    save("#error not installed\n", "omp.h")
    kernel = save(f"#include <{header}>\n", "kernel.c")
    variables = [f"BUILD={tmp_path}/build", f"ELSEWHERE={tmp_path}", f"CXXFLAGS=-I{tmp_path}"]
    done = run("make", *variables, f"{tmp_path}/0.c.o", KERNEL_FILE_0=str(kernel))
    assert done.returncode == 2
    assert ("OpenMP's library is missing" in done.stderr) == named


# From the NEWS of make 3.82 to 4.4.
NEWER_THAN_3_81 = re.compile(
    r"\$[({](file|let|intcmp|guile) "
    r"|\.(ONESHELL|SHELLFLAGS|RECIPEPREFIX|SHELLSTATUS|EXTRA_PREREQS|NOTINTERMEDIATE|WAIT)\b"
    r"|^[^\t#]*(\bprivate |\bundefine |&:)|^[\w-]+ *(!=|::=)|^(override )?define \S+ *[:+?]?=|--output-sync|--eval"
)


def test_the_makefiles_use_nothing_newer_than_a_macs_make(windows_clone):
    files = [windows_clone / "Makefile", *windows_clone.rglob("*.mk")]
    lines = [line for file in files for line in file.read_text().splitlines()]
    assert len(lines) > 500
    assert list(filter(NEWER_THAN_3_81.search, lines)) == []
    assert all(map(NEWER_THAN_3_81.search, ["A != date", "a b &: c", "define A =", "a: private B = 1", "$(file >a)"]))


# From Apple's sources of these tools.
ONLY_IN_GNU_TOOLS = re.compile(
    r"\b(sed|find)\b[^']*'[^']*\\[|+?]|\bsed -[a-z]*[isz]|\bgrep -[a-zA-Z]*P|\bxargs -[ad]|\b(cp|mv|ln|install) -[DTt]"
    r"|\becho -[en] |\bfind\b.* -(printf|regextype)|\bstat -c|\b(sed|find|cp|mv|ln|rm|cut|tr|awk) --"
)


def test_the_makefiles_ask_nothing_of_a_macs_tools_that_they_lack(windows_clone):
    files = [windows_clone / "Makefile", windows_clone / "scripts/missing", *windows_clone.rglob("*.mk")]
    lines = [line for file in files for line in file.read_text().splitlines() if not line.startswith("#")]
    assert list(filter(ONLY_IN_GNU_TOOLS.search, lines)) == []
    assert all(
        map(ONLY_IN_GNU_TOOLS.search, [r"find . -regex 'c\|h'", "sed -i s/a/b/ f", "install -D a b", "echo -n a"])
    )


def shadowed_rules(database):
    """Later makes take the pattern rule with the shortest stem, but 3.81 takes the first that fits."""
    implicit = database[database.index("# Implicit Rules") : database.index("implicit rules,")]
    rules = re.findall(r"(?m)^(\S*%\S*): (\S*%\S*).*\n#  (?:recipe|commands) to execute", implicit)
    return [
        later
        for (first, source), (later, later_source) in combinations(rules, 2)
        if (stem := re.fullmatch(re.escape(first).replace("%", "(.+)"), later))
        and source.replace("%", stem[1]) == later_source
    ]


def test_no_pattern_rule_hides_behind_an_earlier_one(windows_clone, save):
    assert shadowed_rules(run("make", "-pn", "help", cwd=windows_clone).stdout) == []
    control = save("all:\n%.so: %.o\n\tone\ngpu/%.so: gpu/%.o\n\ttwo\n", "control.mk")
    assert shadowed_rules(run("make", "-prn", "-f", control).stdout) == ["gpu/%.so"]


def editors_errors(tree, name):
    if not shutil.which("clangd"):
        pytest.skip("clangd is not installed")
    log = run("clangd", f"--check={tree / name}", "--check-lines=1", cwd="/").stderr
    assert "All checks completed" in log
    return re.findall(r"(?m)^E\[.*?\] (\[.*)", log)


@pytest.mark.parametrize(
    "name", ["step2/2_packed.cpp", "step3/simd_kernel.h", "gpu/cuda/6_tensor_cores.cu", "gpu/opencl/4_double_buffer.cl"]
)
def test_clangd_understands_a_rung(name):
    assert editors_errors(ROOT, name) == []


def test_clangd_works_in_a_handout_and_sees_a_mistake(tmp_path):
    assert run(sys.executable, "scripts/handout", "step1", "-o", tmp_path).returncode == 0
    rung = tmp_path / "step1/1_naive.cpp"
    rung.write_text(rung.read_text() + "Index rows(Matrix<double> C) { return C.rowz; }\n")
    (error,) = editors_errors(tmp_path, rung)
    assert "rowz" in error
