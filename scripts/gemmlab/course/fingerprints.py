"""What a part's mark depends on, so that a change to a rubric regrades only the parts that it touches."""

from __future__ import annotations

import hashlib
from dataclasses import replace

from gemmlab.course.rubric import PEAK, Part, Rubric
from gemmlab.course.skeleton import SOURCES, starting_files
from gemmlab.course.workshop import worked_files


def fingerprint(rubric: Rubric, part: Part) -> str:
    """Titles, the names of parts, lessons and the places of files have no say in it."""
    # A fault in any run of a kernel counts against all its parts.
    runs = sorted({(other.threads, *other.sizes) for other in rubric.parts if other.kernel == part.kernel})
    needed = [fingerprint(rubric, other) for other in rubric.parts if other.name == part.needs]
    against_a_file = part.speed and part.speed.baseline != PEAK
    trees = (starting_files(rubric), worked_files(rubric) if against_a_file else {})
    code = [sorted(file for file in files.items() if file[0].endswith(SOURCES)) for files in trees]
    build = (rubric.device, rubric.simulated, rubric.flags, rubric.libraries, rubric.companions)
    terms = (rubric.layout, rubric.rules, rubric.limits, sorted(rubric.tile.items()))
    described = repr((replace(part, name="", needs=""), runs, needed, code, build, terms))
    return hashlib.sha256(described.encode()).hexdigest()
