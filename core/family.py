"""What a model family declares, and what it is given to work with."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.formula import Formula, Node
from formulafit.core.settings import NoSettings

Progress = Callable[[float | None, str], None]


@dataclass
class Context:
    """One fit's circumstances. `work` and `seconds` are budgets; with neither, a search spends `share` of its
    default one, since a command runs it on each fold too. `relative` asks for errors to count relative to the target,
    which is then a factor on a known formula. `simplest` says that `max_size` is only the family's default, and that
    the simplest adequate formula is wanted. With `find_trends` a search may hold the trends that the data show, and
    then lists them in `trends`. If it counted errors relative to a power of the prediction, that is `error_power`.
    A family that `resumes` leaves what it found in `lead`, in any form, and may start from the `leads` of other fits.
    """

    seed: int = 0
    max_size: int | None = None
    seconds: float | None = None
    work: int | None = None
    share: float = 1.0
    jobs: int = 1
    constraints: Constraints = field(default_factory=Constraints)
    relative: bool = False
    simplest: bool = False
    find_trends: bool = False
    leads: Sequence[Any] = ()
    on_progress: Progress | None = None
    on_front: Callable[[Sequence[Formula]], None] | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    warnings: list[str] = field(default_factory=list)
    work_done: int | None = None
    guide_rows: int = 0
    trends: Constraints = field(default_factory=Constraints)
    error_power: float = 0.0
    lead: Any = None

    def progress(self, fraction: float | None, message: str = "") -> None:
        """Report the share that is done. None marks a stage of unknown length, such as compiling."""
        if self.on_progress:
            self.on_progress(fraction, message)

    def preview(self, formulas: Callable[[], Sequence[Formula]]) -> None:
        """Show the formulas so far, the recommended one first. They are made only if someone is watching."""
        if self.on_front and (found := formulas()):
            self.on_front(found)

    def cancelled(self) -> bool:
        """Once this is true, return the best formulas so far."""
        return self.stop.is_set()

    def warn(self, text: str) -> None:
        """Say something to the user. It is kept among the model's notes."""
        if text not in self.warnings:
            self.warnings.append(text)

    def record_work(self, work: int) -> None:
        """State the `work` budget that would repeat this run exactly."""
        self.work_done = int(work)

    def record_guide(self, rows: int) -> None:
        """State how many synthetic rows, predicted by another model, were fitted beside the measured ones."""
        self.guide_rows = int(rows)


@dataclass(frozen=True)
class Family:
    """A way to find formulas.

    `fit` gets complete training rows, an instance of `settings` and a context. It returns the formula that it
    recommends, then any others worth offering at other sizes. `unavailable` says why the family cannot run here
    and how to mend that. `constraints` lists the kinds that it honours. `sweep` holds the settings that a
    comparison tries, one mapping a trial. `warm_up` starts what a first fit would wait for, such as compiling,
    and returns at once; `fit` must work without it. `loss` gives, for the settings, the error by which the front
    is ordered. `single_tree` says that its formulas have leaves, even one that never branches.
    `short_constants` says, for the settings, that `digits="auto"` may move its constants to short values.
    `concurrent` says that two of its fits may run in threads at once. `resumes` asks for a last fit to all rows, after
    the folds, which is given their `Context.leads`. A family that fits a weighted sum by
    ordinary least squares gives `terms`, all those that it offers for these rows; its models get their statistics.
    `title` is its name in a paper, as within a sentence and with any abbreviation: "genetic programming (GP)".
    """

    name: str
    summary: str
    fit: Callable[[Dataset, Any, Context], Sequence[Formula]]
    settings: type = NoSettings
    searches: bool = False
    default_max_size: int | None = None
    constraints: frozenset[str] = frozenset()
    unavailable: Callable[[], str | None] = lambda: None
    sweep: Sequence[Mapping[str, Any]] = ()
    warm_up: Callable[[], object] = lambda: None
    loss: Callable[[Any], Literal["squared", "absolute", "relative"]] = lambda settings: "squared"
    single_tree: bool = False
    short_constants: Callable[[Any], bool] = lambda settings: False
    concurrent: bool = False
    resumes: bool = False
    terms: Callable[[Dataset, Any], Sequence[Node]] | None = None
    title: str = ""
