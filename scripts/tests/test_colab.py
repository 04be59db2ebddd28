"""The Colab notebook's cells, run in order as a reader would. With no card they use the simulator."""

import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CELLS = {cell["id"]: cell for cell in json.loads((ROOT / "docs/colab.ipynb").read_text())["cells"]}

RUN_CELLS = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell

shell = InteractiveShell.instance()
for source in json.load(sys.stdin):
    shell.run_cell(source).raise_error()
    if shell.user_ns.get("_exit_code"):
        sys.exit(f"a command failed in this cell: {source}")
"""


def run_notebook(source, folder, names):
    cells = [f"SOURCE = {source!r}" if name == "source" else "".join(CELLS[name]["source"]) for name in names]
    environment = {name: value for name, value in os.environ.items() if name not in ("BUILD", "MAKEFLAGS", "MAKELEVEL")}
    environment["IPYTHONDIR"] = str(folder / "ipython")
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    command = [sys.executable, "-c", RUN_CELLS]
    return subprocess.run(
        command, input=json.dumps(cells), cwd=folder, env=environment, capture_output=True, text=True, check=False
    )


def tarball(path, names):
    with tarfile.open(path, "w:gz") as archive:
        for name in names:
            archive.add(ROOT / name, f"gemmlab-0.1/{name}")
    return path


def test_goes_from_a_tarball_to_a_checked_kernel_and_a_chart(tmp_path):
    names = ["Makefile", "step1", "gpu", "lib", "ref", "scripts", "testcpp"]
    archive = tarball(tmp_path / "my lab (1).tar.gz", names)
    code = [name for name, cell in CELLS.items() if cell["cell_type"] == "code"]
    finished = run_notebook(archive.name, tmp_path, code)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert re.search(r"cuda/mine +pass", finished.stdout)
    assert list((tmp_path / "gemmlab/build/chart").glob("*.png"))


def test_takes_a_url_and_keeps_the_folder_when_run_again(tmp_path):
    archive = tarball(tmp_path / "lab.tar.gz", ["testcpp/test_gemm.cpp"])
    finished = run_notebook(archive.as_uri(), tmp_path, ["source", "unpack", "unpack"])
    assert finished.returncode == 0, finished.stdout
    assert [path.name for path in (tmp_path / "gemmlab").iterdir()] == ["testcpp"]


def test_says_when_an_archive_is_something_else(tmp_path):
    finished = run_notebook(str(tarball(tmp_path / "other.tar.gz", ["README.md"])), tmp_path, ["source", "unpack"])
    assert "does not hold GemmLab" in finished.stderr
    assert not (tmp_path / "gemmlab").exists()
