"""The scripts, from the outside."""

import shutil
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from samples import TRIALS, peer, row, sheet

from gemmlab import figures
from gemmlab import plot as plot_module
from gemmlab.course import grade, handout
from gemmlab.results import UsageError
from gemmlab.runs import load


def run(*words):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_plots_what_test_gemm_writes(root, build, tmp_path):
    csv = tmp_path / "results.csv"
    kernels = ["naive", root / "testcpp/wrong/all_nan.cpp"]
    run(build / "test_gemm", *kernels, "--sizes", "8,16", "--budget", "0.001", "--vs", "loop_order", "--csv", csv)
    rows = load([csv]).rows
    assert [(r.kernel, bool(r.gflops), r.peer) for r in rows[:3]] == [
        ("naive", True, False),
        ("all_nan", False, False),
        ("loop_order", True, True),
    ]
    assert "-O3" in rows[0].compiler
    assert "--seed" in rows[0].command
    outputs = [word for name in ("{}.svg", "a.PNG", "new/a.pdf") for word in ("-o", tmp_path / name)]
    assert run(sys.executable, root / "scripts/plot", csv, *outputs).returncode == 0
    assert {path.stem for path in tmp_path.glob("*.svg")} == {"sizes", "ladder", "ratios", "roofline"}
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "new/a.pdf").read_bytes().startswith(b"%PDF")


def test_says_in_one_line_what_to_install(root, tmp_path):
    shutil.copytree(root / "scripts", tmp_path / "scripts")  # away from build/venv
    done = run(sys.executable, "-S", tmp_path / "scripts/plot", "a.csv", "-o", "a.png")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "pip install matplotlib" in done.stderr


def test_falls_back_on_the_python_of_make_setup(root):
    done = run(sys._base_executable, "-S", root / "scripts/plot", "absent.csv", "-o", "a.png")
    assert (done.returncode, done.stderr) == (2, "plot: cannot read absent.csv: No such file or directory\n")


@pytest.mark.parametrize(("redirection", "cause"), [(">/dev/full", "No space left"), (">&-", "Bad file descriptor")])
@pytest.mark.parametrize(
    "command",
    [
        *(f"$PYTHON scripts/{name} --help" for name in ("plot", "figures", "handout", "grade")),
        "$PYTHON -u scripts/handout step1 -o $FOLDER/step1",
        "$BUILD/bench_gemm --help",
        "$BUILD/bench_gemm naive 4 --vs none --benchmark_list_tests",
    ],
)
def test_lost_output_is_an_error(command, redirection, cause, root, build, tmp_path):
    variables = (f"PYTHON={sys.executable}", f"BUILD={build}", f"FOLDER={tmp_path}")
    done = run("env", "-C", root, *variables, "sh", "-c", f"{command} {redirection}")
    assert done.returncode == 2
    assert f": cannot write to standard output: {cause}" in done.stderr.splitlines()[-1]


def test_a_tilde_that_no_shell_expanded_is_the_home_folder(save, tmp_path, monkeypatch):
    save(sheet(row()), "home/cpu-small.csv")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    plot_module.main(["~/cpu-small.csv", "--output=~/chart.svg"])
    handout.main(["step1", "-o~/step1"])
    grade.main(["step1", "--export=autolab", "--output=~/export"])
    assert {path.name for path in tmp_path.glob("*/*")} == {"cpu-small.csv", "chart.svg", "step1", "export"}
    assert not (tmp_path / "~").exists()


def test_never_overwrites_results(save, plot):
    results = save(sheet(row()))
    with pytest.raises(UsageError, match="should end in"):
        plot(results, output=results.name)
    assert results.read_text() == sheet(row())


def test_chooses_kernels_and_shapes(save, plot):
    results = save(sheet(*(row(kernel, size=size) for kernel in ("first", "second") for size in (1024, 2048))))
    svg = plot(results, "--only", "First", "--sizes", "1k")
    assert ("first" in svg, "second" in svg, "1024 x 1024 x 1024" in svg) == (True, False, True)
    with pytest.raises(UsageError, match="no kernel 'third'; these files have first, second"):
        plot(results, "--only", "third")
    with pytest.raises(UsageError, match="no shape '8x8'"):
        plot(results, "--sizes", "8x8")


def test_the_report_stands_alone_and_keeps_text_as_text(save, plot, capsys):
    name, command = "<script>alert(1)</script>", "./test_gemm '<i>&.cpp' --seed 7"
    old = save(sheet(row(name, 10, command=command, machine="<u>Acme"), peer()), "<b>.csv")
    new = save(sheet(row(name, 20, machine="<u>Acme")), "new.csv")
    page = Page(plot(old, new, save(TRIALS, "trials.csv"), output="report.html"))
    assert not page.tags & {"script", "link", "b", "i", "u"}
    assert all(address.startswith(("#", "data:")) for address in page.addresses)
    assert {name, command, "<u>Acme", f"{name}: g++ 12 -O3", "OpenBLAS 0.3.1", "FASTER", "72.5"} <= set(page.texts)
    assert "FASTER" in capsys.readouterr().out


def test_figures_give_each_suites_ratio_with_its_losses(save, tmp_path):
    small = sheet(row("lib", 400, 8), peer(size=8), row("lib", 25, 9), peer(size=9), peer("B|AS", 1, 9))
    files = [save(small, "cpu-small.csv"), save(sheet(row("lib", status="wrong"), peer()), "cpu-large.csv")]
    files += [save(sheet(row("lib", threads=t)), f"cpu-scaling.{t}.csv") for t in (1, 2)]
    gpu_page = save("measured elsewhere", "out/cuda.md")
    figures.main([*map(str, files), "-o", str(tmp_path / "out")])
    page = (tmp_path / "out/cpu.md").read_text()
    assert "| Shapes lost | OpenBLAS | B\\|AS |" in page
    assert "| small | 100.0 | 71.2% | 1.00x | 0.25x | 1 of 2 | 100.0 | 1.00 |" in page
    assert "| large | FAILED (wrong) |" in page
    assert "Acme 9. OpenBLAS 0.3.1" in page
    assert "Thread scaling" in (tmp_path / "out/cpu-scaling.svg").read_text()
    assert gpu_page.read_text() == "measured elsewhere"
