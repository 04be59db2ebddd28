"""The grader's benchmarks, for `make targets-course`. No test depends on them."""

import argparse
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from course_kit import ROOT, gradebook, run, solution, write

# Each makes the worked solution worse. Where speed counts, it then lies between two thresholds, and noise moves it.
WORSE = {
    "step1": ("step1/register_tile.h", "MR = 4, int NR = 3", "MR = 2, int NR = 1"),
    "step2": ("step2/1_blocked.cpp", "KC = 16", "KC = 4"),
    "step3": ("step3/simd_kernel.h", r"MV = \d, NR = \d", "MV = 1, NR = 2"),
    "opencl": ("gpu/opencl/3_register_tiles.cl", "EACH 4", "EACH 2"),
    "cuda": ("gpu/cuda/3_shared_tiles.cu", "kTile = 32", "kTile = 16"),
}
FOR_THE_CONTEST = ("step1/scale.h", "step2/pack.h", "step2/five_loops.h", "step3/simd_kernel.h", "step3/1_simd.cpp")


def worse_solution(assignment):
    if assignment == "contest":
        pasted = re.sub(
            r'#include ".*"|#pragma once', "", "".join((ROOT / name).read_text() for name in FOR_THE_CONTEST)
        )
        return {"step3/dgemm.cpp": re.sub(r"MV = \d, NR = \d", "MV = 2, NR = 3", pasted)}
    files, (name, old, new) = solution(assignment), WORSE[assignment]
    return {**files, name: re.sub(old, new, files[name])}


def timed_grading(project, assignment, given, out):
    """The seconds that it took, and the scores."""
    start = time.monotonic()
    run(sys.executable, project / "scripts/grade", assignment, given, "-o", out, "--again").check_returncode()
    return time.monotonic() - start, [float(row["score"]) for row in gradebook(out).values()]


def steadiness(options, folder):
    write(folder / "ada", worse_solution(options.assignment))
    hog = "while True: bytes(bytearray(64 << 20))"  # takes a core, and keeps flushing the shared cache
    neighbour = subprocess.Popen([sys.executable, "-c", hog if options.busy else ""])
    try:
        runs = [
            timed_grading(options.project, options.assignment, folder / "ada", folder / "out")
            for _ in range(options.times)
        ]
    finally:
        neighbour.kill()
    scores, longest = [score for _, (score,) in runs], max(seconds for seconds, _ in runs)
    name = options.assignment + ", busy" * options.busy
    print(f"{name}: {scores}, range {max(scores) - min(scores):.1f}, up to {longest:.1f} s")


def whole_class(options, folder):
    """Every other student has the worse solution. No two have the same files, which would be graded only once."""
    versions = solution(options.assignment), worse_solution(options.assignment)
    for number in range(options.students):
        files = {name: f"{text}// Student {number}\n" for name, text in versions[number % 2].items()}
        write(folder / f"class/s{number}", files)
    seconds, scores = timed_grading(options.project, options.assignment, folder / "class", folder / "out")
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(
        f"{options.assignment}, {len(scores)} students: {seconds:.0f} s, scores {min(scores):g} to {max(scores):g}",
        end="",
    )
    print(f", largest process {megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignment", choices=[*WORSE, "contest"])
    parser.add_argument("--times", type=int, default=10, help="gradings of one submission")
    parser.add_argument("--busy", action="store_true", help="with another program running")
    parser.add_argument("--students", type=int, help="time a class of this size instead")
    parser.add_argument("--project", type=Path, default=ROOT, help="another checkout, whose grader is to be measured")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (whole_class if options.students else steadiness)(options, Path(scratch))
