"""./bench_gemm from the outside, and its JSON through the reader."""

import json
import subprocess

import pytest

from gemmlab.readers import parse
from gemmlab.results import Setting, Shape


@pytest.fixture
def bench(root, build):
    def bench(arguments):
        words = [build / "bench_gemm", "--benchmark_min_time=0.001", "--benchmark_format=json", *arguments.split()]
        return subprocess.run(words, cwd=root, capture_output=True, text=True, check=False)

    return bench


def test_times_kernels_and_peers(bench):
    done = bench("naive --vs loop_order --sizes 8x4x2@3,8x4x2@3 --layout row --transb t --threads 2 --seed 5")
    assert done.returncode == 0
    kernel, peer = parse(done.stdout).rows
    assert (kernel.kernel, kernel.peer, peer.kernel, peer.peer) == ("naive", False, "loop_order", True)
    assert (kernel.shape, kernel.setting) == (Shape(8, 4, 2, 3, "row", "nt"), Setting(False, "d", 2))
    assert kernel.command.startswith("./bench_gemm naive")
    assert kernel.command.endswith("--seed 5")
    entry = json.loads(done.stdout)["benchmarks"][0]
    assert entry["FLOP/s"] * entry["real_time"] * 1e-9 == pytest.approx(2 * 8 * 4 * 2 * 3)


def test_an_effective_rate_is_marked(bench, save):
    source = """#include "testcpp/wrong/wrong.h"
    gemmlab::Method kernel_method() { return gemmlab::Method::kEffective; }
    void gemm(double alpha, In A, In B, double beta, Out C) { plain_gemm(alpha, A, B, beta, C); }"""
    done = bench(f"{save(source, 'clever.cpp')} naive --vs none --sizes 8")
    assert [row.effective for row in parse(done.stdout).rows] == [True, False]


def test_takes_google_benchmarks_flags(bench):
    done = bench("naive --vs none --suite course --benchmark_filter=/31x --benchmark_repetitions=3")
    assert [row.shape.m for row in parse(done.stdout).rows] == [31] * 3


def test_a_square_kernel_gets_only_squares(bench, save):
    loops = "for (int i = 0; i < n; ++i) for (int j = 0; j < n; ++j) for (int p = 0; p < n; ++p)"
    body = loops + " C[i + j * n] += A[i + p * n] * B[p + j * n];"
    source = save(f"void square_dgemm(int n, double* A, double* B, double* C) {{ {body} }}", "square.c")
    done = bench(f"{source} --vs none --sizes 8,8x4x2")
    assert (done.returncode, [row.shape for row in parse(done.stdout).rows]) == (0, [Shape(8, 8, 8)])


@pytest.mark.parametrize(
    ("kernel", "status"), [("all_nan", "wrong"), ("exits", "crash"), ("wrong_when_repeated", "wrong")]
)
def test_a_failure_is_no_speed_and_spares_the_rest(kernel, status, bench):
    done = bench(f"testcpp/wrong/{kernel}.cpp naive --vs none --sizes 100 --benchmark_min_warmup_time=0.01")
    assert done.returncode == 1
    assert [(row.status, bool(row.gflops)) for row in parse(done.stdout).rows] == [(status, False), ("pass", True)]


def test_a_failure_in_a_late_repetition_leaves_the_output_whole(bench, save):
    source = """#include "testcpp/wrong/wrong.h"
    void gemm(double alpha, In A, In B, double beta, Out C) {
      static int calls = 0;
      if (C.rows == 100 && C.cols == 100 && A.cols == 100 && ++calls == 5) return;
      plain_gemm(alpha, A, B, beta, C);
    }"""
    one_call_each = "--benchmark_min_time=1e-9 --benchmark_repetitions=5"
    done = bench(f"{save(source, 'tires.cpp')} --vs none --sizes 100 {one_call_each}")
    assert done.returncode == 1
    assert [row.status for row in parse(done.stdout).rows] == ["pass"] * 3 + ["wrong"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nonesuch", "unknown kernel 'nonesuch'"),
        ("--csv a.csv", "--benchmark_out"),
        ("--budget 1", "--benchmark_min_time"),
        ("--check-only", "--check-only is for ./test_gemm"),
        ("--benchmark_nonesuch", "unknown option"),
        ("naive --vs none --benchmark_filter=nonesuch", "nonesuch"),
    ],
)
def test_bad_usage(arguments, message, bench):
    done = bench(arguments)
    assert done.returncode == 2
    assert message in done.stderr
