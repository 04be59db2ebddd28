"""For `make test-portable`, whose ./test_gemm takes the branches that it has for a Mac."""

import csv
import os
import re
import subprocess

import pytest


@pytest.fixture
def lab(root, build):
    def run(*arguments, **variables):
        command = [build / "test_gemm", "--seed", "1", "--timeout", "60", *arguments]
        return subprocess.run(command, cwd=root, env={**os.environ, **variables}, capture_output=True, text=True)

    return run


def test_a_kernel_runs_in_a_program_started_afresh(lab, save):
    source = """#include <cstdlib>
        #include <fstream>
        #include "step1/1_naive.cpp"
        static std::ofstream note(std::getenv("NOTE"), std::ios::app);
        static const bool noted(note << std::ifstream("/proc/self/cmdline").rdbuf() << std::flush);"""
    note = save("", "note")
    done = lab(save(source, "notes.cpp"), "--case", "3x3x3", NOTE=str(note))
    assert done.returncode == 0, done.stderr
    assert "/test_gemm\0--as-host\0" in note.read_text()


@pytest.mark.parametrize(
    ("kernel", "said"),
    [
        ("reads_past_a.cpp", r"it touched A\(\d+, \d+\).* past the end"),
        ("buffers/local_column_too_short.cpp", r"local_column_too_short\.cpp:\d+"),
    ],
)
def test_the_tutor_explains_a_crash(lab, kernel, said):
    done = lab(f"testcpp/wrong/{kernel}", "--check-only")
    assert done.returncode == 1
    assert re.search(said, done.stdout, re.IGNORECASE), done.stdout


def test_the_graders_limit_on_a_files_size_does_not_end_the_run(root, build):
    command = ["sh", "-c", 'ulimit -f 20000 && "$0" naive --case 3x3x3', build / "test_gemm"]
    assert subprocess.run(command, cwd=root).returncode == 0


def test_an_overflow_of_the_stack_is_known_by_its_address(lab, save):
    source = """void square_dgemm(int n, double* a, double* b, double* c) {
        volatile char frame[1000] = {0};
        square_dgemm(n, a, b, c);
        *c = frame[n];
    }"""
    assert "stack overflowed" in lab(save(source, "recurses.c"), "--case", "1x1x1").stdout


@pytest.mark.parametrize(
    ("name", "variable", "file"),
    [
        ("Accelerate", "GEMMLAB_PEER_PATH", "Accelerate.framework/Accelerate"),
        ("BLASFEO", "HOMEBREW_PREFIX", "opt/blasfeo/lib/libblasfeo.so"),
    ],
)
def test_a_macs_libraries_can_be_run_and_be_the_reference(lab, build, tmp_path, name, variable, file):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).symlink_to(build / "lib/libgemmlab.so")
    results = tmp_path / "results.csv"
    done = lab(name, "--ref", name.lower(), "--case", "8x8x8", "--csv", results, **{variable: str(tmp_path)})
    assert done.returncode == 0, done.stderr
    (row,) = csv.DictReader(results.read_text().splitlines())
    assert (row["kernel"], row["status"], row["reference"]) == (name, "pass", name)


@pytest.mark.parametrize(("options", "variables"), [(["--precision", "s"], {}), ([], {"GEMMLAB_ISA": "generic"})])
def test_the_starter_library_gives_way_when_a_run_needs_more(lab, build, options, variables):
    core, plug_in = build / "lib/libgemmlab_core.a", build / "step3/4_tuned.cpp.so"
    core.unlink(missing_ok=True)
    plug_in.unlink(missing_ok=True)
    assert lab("tuned", "--case", "40x30x20").returncode == 0
    assert not core.exists()
    assert "built with only double precision" in lab(plug_in, "--case", "40x30x20", "--precision", "s").stderr

    done = lab("tuned", "--case", "40x30x20", *options, **variables)
    assert done.returncode == 0, done.stderr
    assert lab(plug_in, "--case", "40x30x20", "--precision", "z").returncode == 0


def test_a_cuda_kernel_is_simulated(lab):
    assert lab("cuda/pipeline", "--simulate", "--case", "20x20x20").returncode == 0
    done = lab("testcpp/wrong/cuda/writes_past_c.cu", "--simulate", "--case", "20x20x20")
    assert done.returncode == 1
    assert re.search(r"C\(\d+, \d+\)", done.stdout), done.stdout


def test_a_kernel_is_traced(lab, tmp_path):
    done = lab("register_tile", "--check-only", "--case", "1", "--sizes", "32", "--counts", tmp_path / "counts.csv")
    assert done.returncode == 0, done.stderr
    assert "register_tile" in (tmp_path / "counts.csv").read_text()
