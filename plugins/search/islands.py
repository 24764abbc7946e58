"""Spends a search's budget in rounds, over a fixed number of islands, on any number of threads."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

import numpy as np

from formulafit.core.family import Context

from .compiling import wait_for_kernels
from .problem import Problem

T = TypeVar("T")

# In rows: a table of 1,000, and what a unit of work costs besides its rows.
_USUAL_ROWS, _OVERHEAD = 1250, 250
# A search that starts from others' formulas has something to show already, and begins with rounds this much longer.
_RESUMED = 4


def island_seeds(context: Context, count: int) -> list[int]:
    return np.random.SeedSequence(context.seed).generate_state(count, np.uint64).tolist()


class Rounds:
    """The budget of one search. A run depends on the work done alone, never on the clock or on `jobs`.

    So nothing in a round may depend on how much budget is left: that is what lets `work` replay `seconds`.
    Those count the problem's set-up, and not the wait for the kernels.
    """

    def __init__(self, family: str, problem: Problem, context: Context, default_work: int) -> None:
        wait_for_kernels(family, context)
        self.context, self.problem = context, problem
        # A unit of work takes longer on more rows, so a small table gets more of them, and a large one no fewer.
        usual = default_work * context.share * min(max(_USUAL_ROWS / (problem.rows + _OVERHEAD), 1), 3)
        self.limit = context.work or (None if context.seconds else max(round(usual), 1))
        self.done = 0
        self._threads = ThreadPoolExecutor(context.jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # A search that ended early by itself would do so again, and its folds may need the whole budget.
        cut_short = self.limit is None or self.context.cancelled()
        self.context.record_work(self.done if cut_short else self.limit or 0)
        self._threads.shutdown()

    def run(self, step: Callable[[T], None], islands: Sequence[T]) -> None:
        """`step` on every island. Each may touch only its own records."""
        list(self._threads.map(step, islands) if self.context.jobs > 1 else map(step, islands))

    def shares(self, islands: int, report: Callable[[float], None]) -> Iterator[int]:
        """The work for each island in each round. There is always one round.

        Short rounds give a quick fit something to show; long ones let a model be rebuilt.
        """
        tuning, seconds, began = self.problem.tuning, self.context.seconds, time.perf_counter()
        length = float(tuning.first_round) * (_RESUMED if self.context.leads else 1)
        while True:
            share = int(length) // islands
            if self.limit is not None:
                share = min(share, -(-(self.limit - self.done) // islands))
            self.done += share * islands
            yield share
            length = min(length * tuning.round_growth, tuning.longest_round)
            searched = time.perf_counter() - began
            elapsed = searched + self.problem.set_up_seconds
            fraction = max(self.done / self.limit if self.limit else 0, elapsed / seconds if seconds else 0)
            report(min(fraction, 1.0))
            late = seconds and elapsed + searched / self.done * length / 2 > seconds
            if fraction >= 1 or late or self.context.cancelled():
                return
