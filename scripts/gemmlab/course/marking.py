"""Marks what is due, with a submission on each core."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, replace
from queue import SimpleQueue

from gemmlab.course import scoring
from gemmlab.course.grades import Archive, Attempt, Mark, Record
from gemmlab.course.outcomes import Judge
from gemmlab.course.rubric import Part, Rubric
from gemmlab.course.workshop import Workshop


@dataclass(eq=False)
class Job:
    """Partners who each hand in the same files get the very same marks."""

    parts: list[Part]
    owners: list[tuple[Record, Attempt]]
    done: bool = False


def cores_for(rubric: Rubric) -> int:
    """No more than the memory holds, since each submission runs several processes."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    megabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
    return max(1, min(cores, megabytes // (2 * rubric.limits.memory_mb)))


@contextmanager
def threads_for(workshops: Sequence[Workshop]) -> Iterator[ThreadPoolExecutor]:
    """Whatever ends it, no command is left running."""
    threads = ThreadPoolExecutor(len(workshops))
    try:
        yield threads
    finally:
        workshops[0].turns.stop()
        for workshop in workshops:
            workshop.kill()
        threads.shutdown(cancel_futures=True)


def save_marks(job: Job, marks: Sequence[Mark], judge: Judge, archive: Archive) -> None:
    new = {mark.name: replace(mark, fingerprint=judge.fingerprints[mark.name]) for mark in marks}
    for record, attempt in job.owners:
        every = (new.get(part.name) or judge.standing_mark(attempt, part) for part in judge.rubric.parts)
        grading = [mark for mark in every if mark]
        attempt.gradings += [grading] * (grading not in attempt.gradings[-1:])
        archive.save(record)
    job.done = True


def run_jobs(
    jobs: Sequence[Job], first: Workshop, most: int, judge: Judge, archive: Archive, progress: Callable[[], None]
) -> None:
    """Each job's marks are saved as soon as they are known."""
    workshops = [first, *(first.another() for _ in range(min(most, first.most_at_once, len(jobs)) - 1))]
    idle: SimpleQueue[Workshop] = SimpleQueue()
    for workshop in workshops:
        idle.put(workshop)

    def mark(job: Job) -> list[Mark]:
        workshop = idle.get()
        try:
            return scoring.mark(workshop, archive.work_of(job.owners[0][1]), job.parts)
        finally:
            idle.put(workshop)

    with threads_for(workshops) as threads:
        running = {threads.submit(mark, job): job for job in jobs}
        for finished in as_completed(running):
            save_marks(running[finished], finished.result(), judge, archive)
            progress()
