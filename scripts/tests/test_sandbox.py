"""The confinement around make and ./test_gemm, tried with ordinary programs."""

import os
import socket
import sys
import tempfile
import time
from pathlib import Path

import pytest
from course_kit import BUILD, run, write

from gemmlab.course import rubric as rubrics
from gemmlab.course import tree
from gemmlab.course.sandbox import WAYS, Sandbox
from gemmlab.results import UsageError


@pytest.fixture
def scratch():
    with tempfile.TemporaryDirectory() as name:
        folder = write(Path(name), {"secret": "x", "lab/given": "x"})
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

    assert status("cat given > $HOME/copy") == 0
    assert status("cat ../secret") == status("echo > given") == status("echo > new") == 1
    assert status('test "$(id -u)" != 0') == 0
    assert status("sleep 20", seconds=0.2) is None
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert status(f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}") == 1


# Each changes a file without opening it for writing. Numbers stand for the calls that the C library lacks.
MEDDLING = r"""
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>
int main(int count, char** words) {
  const char* path = words[1];
  const int file = open(path, O_RDONLY), flags = FS_NODUMP_FL;
  const unsigned long how[3] = {O_RDONLY | O_TRUNC};
  const struct timespec times[2] = {{1}, {1}};
  switch (words[2][0]) {
    case 'a': return open(path, O_RDONLY | O_TRUNC) < 0;
    case 'b': return open(path, O_ACCMODE | O_TRUNC) < 0;
    case 'c': return syscall(437, AT_FDCWD, path, how, sizeof how) < 0;
    case 'd': return truncate(path, 0);
    case 'e': return chmod(path, 0);
    case 'f': return fchmod(file, 0);
    case 'g': return fchmodat(AT_FDCWD, path, 0, 0);
    case 'h': return syscall(452, AT_FDCWD, path, 0, 0);
    case 'i': return chown(path, -1, getgid());
    case 'j': return utimensat(AT_FDCWD, path, times, 0);
    case 'k': return setxattr(path, "user.note", "x", 1, 0);
    case 'l': return ioctl(file, FS_IOC_SETFLAGS, &flags);
  }
}
"""


def test_a_file_that_may_be_read_cannot_be_changed(scratch):
    """Not even by its owner, who is all that a grader without root can be."""
    assert run("cc", "-w", "-x", "c", "-", "-o", scratch / "lab/meddle", input=MEDDLING).returncode == 0
    sandbox, path = sandbox_in(scratch, ["user"], "secret"), scratch / "lab/given"

    def changes(trick, confined):
        path.unlink()
        path.write_text("x")
        os.chown(path, sandbox.user or -1, -1)
        os.utime(path, (5, 5))
        before = path.stat()
        time.sleep(0.011)  # any change to a file sets its ctime, by a coarse clock
        command = [str(scratch / "lab/meddle"), str(path), trick]
        sandbox.run(command, scratch / "work/home", 60) if confined else run(*command)
        return path.stat().st_ctime_ns != before.st_ctime_ns

    assert [trick for trick in "abcdefghijkl" if changes(trick, confined=True)] == []
    # The others depend on the version of Linux, and on the file system.
    assert all(changes(trick, confined=False) for trick in "abdefgij")


def test_a_datagram_reaches_no_other_program(scratch):
    sender = "import socket; socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b'x', 'box')"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as box:
        box.bind(str(scratch / "box"))
        confine = [scratch / "lab" / BUILD / "confine", "--calls", "safe", "--"]
        statuses = [run(*start, sys.executable, "-Sc", sender, cwd=scratch).returncode for start in ([], confine)]
    assert statuses == [0, 1]


def test_submissions_that_are_graded_at_once_cannot_see_each_other(scratch):
    for way in WAYS:
        first = sandbox_in(scratch, [way], "secret")
        second = first.another(scratch / "other")
        second.empty_work()
        write(scratch, {"work/mine": "x", "other/mine": "x"})
        statuses = [
            second.run(["cat", f"../{name}/mine"], scratch / "other/home", 60).status for name in ("other", "work")
        ]
        assert statuses == [0, 1]


@pytest.mark.parametrize("way", [*WAYS, "none"])
def test_the_limits_are_the_same_with_any_confinement(scratch, way):
    sandbox = sandbox_in(scratch, WAYS if way == "none" else [way], "secret")
    sandbox.way = way
    said = sandbox.run(["bash", "-c", "ulimit -Hv; ulimit -Hf"], scratch / "work/home", 60).output
    assert said.split() == [str(600 << 10), str(32 << 10)]


def test_the_graders_environment_stays_outside(scratch, monkeypatch):
    monkeypatch.setitem(os.environ, "COURSE_TOKEN", "x")
    assert "COURSE_TOKEN" not in sandbox_in(scratch, WAYS, "secret").run(["env"], scratch / "work/home", 60).output


def test_it_refuses_where_a_secret_is_in_sight(scratch):
    with pytest.raises(UsageError, match=r"bubblewrap: it could read .*given.*; user: it could read .*given"):
        sandbox_in(scratch, WAYS, "lab/given")
