"""Lets many submissions be built and checked at once, but only one be timed, with nothing beside it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class StoppedError(Exception):
    """The grading was interrupted, so no more turns are given."""


class Turns:
    """A readers-writer lock. Sharers go on until each has reached a timing, and then all of those are timed in a row.

    So the cores are full in one phase, and quiet in the next.
    """

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.sharers: list[int] = []  # threads, once for each turn that they are in
        self.timers: list[int] = []  # likewise, but all the same thread
        self.waiting_timers = 0
        self.timing_phase = False
        self.stopped = False

    @contextmanager
    def shared(self) -> Iterator[None]:
        me = threading.get_ident()
        with self.changed:
            self.wait_until(lambda: me in self.timers or not self.kept_quiet())
            self.timing_phase = me in self.timers
            self.sharers.append(me)
        try:
            yield
        finally:
            self.leave(self.sharers)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Turns of either kind may be taken inside this one, but this one not inside a shared one."""
        me = threading.get_ident()
        with self.changed:
            self.waiting_timers += 1
            self.wait_until(lambda: all(other == me for other in self.timers + self.sharers))
            self.waiting_timers -= 1
            self.timing_phase = True
            self.timers.append(me)
        try:
            yield
        finally:
            self.leave(self.timers)

    def kept_quiet(self) -> bool:
        return bool(self.timers) or (self.timing_phase and self.waiting_timers > 0)

    def wait_until(self, free: Callable[[], bool]) -> None:
        self.changed.wait_for(lambda: self.stopped or free())
        if self.stopped:
            raise StoppedError

    def leave(self, holders: list[int]) -> None:
        with self.changed:
            holders.remove(threading.get_ident())
            self.changed.notify_all()

    def stop(self) -> None:
        with self.changed:
            self.stopped = True
            self.changed.notify_all()
