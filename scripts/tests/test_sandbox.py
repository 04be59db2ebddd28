"""The confinement around make and ./test_gemm, tried with ordinary programs."""

import os
import socket
import tempfile
from pathlib import Path

import pytest
from course_kit import BUILD, write

from gemmlab.course import rubric as rubrics
from gemmlab.course import tree
from gemmlab.course.sandbox import WAYS, Sandbox
from gemmlab.results import UsageError


@pytest.fixture
def scratch():
    with tempfile.TemporaryDirectory() as name:
        folder = write(Path(name), {"secret": "x", "work/given": "x"})
        folder.chmod(0o755)
        tree.copy_files([f"{BUILD}/confine"], folder / "lab")
        yield folder


def sandbox_in(scratch, ways, secret):
    sandbox = Sandbox(rubrics.load("step1"), scratch / "lab", scratch / "work", scratch / "lab" / BUILD / "confine", [])
    sandbox.choose(ways, [scratch / secret], scratch / "work/home")
    return sandbox


@pytest.mark.parametrize("way", WAYS)
def test_a_command_reaches_only_its_own_folders(scratch, way):
    sandbox = sandbox_in(scratch, [way], "secret")

    def status(command, seconds=60):
        return sandbox.run(["bash", "-c", command], scratch / "work/home", seconds).status

    assert status("cat ../work/given > $HOME/copy") == 0
    assert status("cat ../secret") == status("echo > ../work/given") == status("echo > new") == 1
    assert status('test "$(id -u)" != 0') == 0
    assert status("sleep 20", seconds=0.2) is None
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert status(f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}") == 1


def test_the_graders_environment_stays_outside(scratch, monkeypatch):
    monkeypatch.setitem(os.environ, "COURSE_TOKEN", "x")
    assert "COURSE_TOKEN" not in sandbox_in(scratch, WAYS, "secret").run(["env"], scratch / "work/home", 60).output


def test_it_refuses_where_a_secret_is_in_sight(scratch):
    with pytest.raises(UsageError, match=r"bubblewrap: it could read .*given.*; user: it could read .*given"):
        sandbox_in(scratch, WAYS, "work/given")
