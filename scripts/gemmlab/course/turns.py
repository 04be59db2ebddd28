"""Lets many submissions be built and checked at once, but only one be timed, with nothing beside it."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class StoppedError(Exception):
    """The grading was interrupted, so no more turns are given."""


class Turns:
    """A readers-writer lock. A timing waits until all sharers are done, so that the cores stay full until then.

    It cannot wait for ever, because each thread has only so much to do before its own timing.
    """

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.sharers: list[int] = []  # threads, once for each turn that they are in
        self.timers: list[int] = []  # likewise, but all the same thread
        self.stopped = False

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self.turn(self.sharers, rivals=[self.timers]):
            yield

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Turns of either kind may be taken inside this one, but this one not inside a shared one."""
        with self.turn(self.timers, rivals=[self.timers, self.sharers]):
            yield

    @contextmanager
    def turn(self, holders: list[int], rivals: list[list[int]]) -> Iterator[None]:
        me = threading.get_ident()
        with self.changed:
            self.changed.wait_for(lambda: self.stopped or all(other == me for some in rivals for other in some))
            if self.stopped:
                raise StoppedError
            holders.append(me)
        try:
            yield
        finally:
            with self.changed:
                holders.remove(me)
                self.changed.notify_all()

    def stop(self) -> None:
        with self.changed:
            self.stopped = True
            self.changed.notify_all()
