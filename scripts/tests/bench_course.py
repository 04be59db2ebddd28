"""The grader's benchmarks, for `make targets-course`. No test depends on them."""

import argparse
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from course_kit import RIGHT, gradebook, script, solution, tiny, write

from gemmlab.course import grade

# Each leaves a kernel between two thresholds, where noise moves the score. The contest's starts there.
SLOWER = {
    "step1": ("step1/register_tile.h", "MR = 4, int NR = 3", "MR = 2, int NR = 2"),
    "step2": ("step2/2_packed.cpp", "MR = 4, NR = 3", "MR = 2, NR = 3"),
    "step3": ("step3/simd_kernel.h", r"MV = \d, NR = \d", "MV = 2, NR = 3"),
    "contest": ("step3/dgemm.cpp", "", ""),
}


def steadiness(assignment, times, busy, folder):
    files, (name, old, new) = solution(assignment), SLOWER[assignment]
    write(folder / "ada", {**files, name: re.sub(old, new, files[name])})
    hog = "while True: bytes(bytearray(64 << 20))"  # takes a core, and keeps flushing the shared cache
    neighbour = subprocess.Popen([sys.executable, "-c", hog if busy else ""])
    scores, seconds = [], []
    try:
        for _ in range(times):
            start = time.monotonic()
            script("grade", assignment, folder / "ada", "-o", folder / "out", "--again").check_returncode()
            seconds.append(time.monotonic() - start)
            scores.append(float(gradebook(folder / "out")["ada"]["score"]))
    finally:
        neighbour.kill()
    print(f"{assignment}{', busy' * busy}: {scores}, range {max(scores) - min(scores):.1f}, up to {max(seconds):.1f} s")


def memory(students, folder):
    files = write(folder / "class", {f"s{number}/dgemm.cpp": RIGHT for number in range(students)})
    start = time.monotonic()
    grade.main(list(map(str, [tiny("contest", folder, {"baseline": "peak"}), files, "-o", folder / "out"])))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{students} submissions: {time.monotonic() - start:.0f} s, and the grader's peak is {megabytes:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=[*SLOWER, "class"])
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--busy", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.what == "class":
            memory(options.times, Path(scratch))
        else:
            steadiness(options.what, options.times, options.busy, Path(scratch))
