"""Spends a search's budget in rounds, over a fixed number of islands, on any number of threads."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

import numpy as np
from numba.core import event

from formulafit.core.errors import Interrupted
from formulafit.core.family import Context

T = TypeVar("T")
R = TypeVar("R")

ISLANDS = 8


def island_seeds(context: Context, count: int = ISLANDS) -> list[int]:
    return np.random.SeedSequence(context.seed).generate_state(count, np.uint64).tolist()


class _Announcer(event.Listener):
    """numba calls this for each function that it compiles, and not for one that it finds in its cache."""

    def __init__(self, context: Context) -> None:
        self.context, self.thread, self.said = context, threading.get_ident(), False

    def on_start(self, _event: Any) -> None:
        if threading.get_ident() != self.thread:
            return
        if self.context.cancelled():
            raise Interrupted("Stopped while compiling the search, before any formula was found.")
        if not self.said:
            self.said = True
            self.context.progress(None, "Compiling the search (first run only, under a minute)")

    def on_end(self, _event: Any) -> None:
        pass


def warm_up(context: Context, first_call: Callable[[], object]) -> None:
    """Make a first, empty call to the kernels, and say so if that compiles them. Ctrl-C is heard meanwhile."""
    with event.install_listener("numba:compile", _Announcer(context)):
        first_call()


class Rounds:
    """The budget of one search. A run depends on the work done alone, never on the clock or on `jobs`.

    So nothing in a round may depend on how much budget is left: that is what lets `work` replay `seconds`.
    """

    def __init__(self, context: Context, default_work: int) -> None:
        self.context = context
        self.limit = context.work or (None if context.seconds else max(round(default_work * context.share), 1))
        self.done = 0
        self.message = ""
        self._threads = ThreadPoolExecutor(context.jobs) if context.jobs > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.context.record_work(self.done)
        if self._threads:
            self._threads.shutdown()

    def map(self, step: Callable[[T], R], islands: Sequence[T]) -> list[R]:
        """`step` on every island. Each may touch only its own records."""
        return list(self._threads.map(step, islands) if self._threads else map(step, islands))

    def shares(self, length: Callable[[int], int], islands: int = ISLANDS) -> Iterator[int]:
        """The work for each island in each round, `length(round)` or what is left. There is always one round."""
        began, seconds, number = time.perf_counter(), self.context.seconds, 0
        while True:
            share = length(number)
            if self.limit is not None:
                share = min(share, -(-(self.limit - self.done) // islands))
            self.done += share * islands
            yield share
            number += 1
            elapsed = time.perf_counter() - began
            fraction = max(self.done / self.limit if self.limit else 0, elapsed / seconds if seconds else 0)
            self.context.progress(min(fraction, 1.0), self.message)
            half_round = elapsed / self.done * length(number) * islands / 2
            if fraction >= 1 or self.context.cancelled() or (seconds and elapsed + half_round > seconds):
                return
