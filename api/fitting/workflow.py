"""Finding a formula for a table."""

import dataclasses
import os
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, overload

from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError, Interrupted
from formulafit.core.family import Context, Family, Progress
from formulafit.core.formula import Formula
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.settings import make_settings, setting
from formulafit.core.table import as_table, find_target
from formulafit.fitting.front import Digits, assess, choose, make_model, rounded
from formulafit.fitting.preparation import Names, Prepared, as_names, find_constraints, prepare

DEFAULT_FAMILY = "gp"


@dataclasses.dataclass(frozen=True)
class FitOptions:
    """The single-valued options of `fit`, which apply to every family."""

    max_size: int | None = setting(None, "Hard cap on the formula's size. Only searches have a default.", low=1)
    seconds: float | None = setting(None, "Search for this long, instead of for a fixed amount of work.", low=0.001)
    work: int | None = setting(None, "The search's budget as a count of work, to repeat a timed run.", low=1)
    seed: int = setting(0, "The same seed gives the same split and the same formula.", low=0, high=2**32 - 1)
    jobs: int | None = setting(None, "Cores to use; all by default. The result does not depend on it.", low=-1)
    test_fraction: float = setting(0.2, "The share of rows held out for the test score.", low=0, high=0.9)
    digits: Literal["auto", "full"] | int = setting("auto", "Significant digits of fitted constants.", low=1, high=15)
    fill: bool = setting(False, "Fill blank inputs with the training mean, instead of leaving those rows out.")

    @classmethod
    def of(cls, **given: Any) -> "FitOptions":
        if isinstance(digits := given.get("digits"), str) and digits.isdecimal():
            given["digits"] = int(digits)
        return make_settings(cls, given, "fit")

    @property
    def cores(self) -> int:
        return self.jobs if self.jobs and self.jobs > 0 else os.cpu_count() or 1


@overload
def fit(table: Any, target: str, family: str = ..., **options: Any) -> Model: ...
@overload
def fit(table: Any, target: list[str] | tuple[str, ...], family: str = ..., **options: Any) -> dict[str, Model]: ...
def fit(
    table: Any,
    target: Names,
    family: str = DEFAULT_FAMILY,
    *,
    inputs: Names | None = None,
    drop: Names = (),
    max_size: int | None = None,
    seconds: float | None = None,
    work: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    test_fraction: float = 0.2,
    group_by: str | None = "auto",
    split_by: str | None = None,
    fill: bool = False,
    digits: Digits = "auto",
    symbols: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    increasing: Names = (),
    decreasing: Names = (),
    require: Names = (),
    bounds: tuple[float | None, float | None] | None = None,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    settings: Mapping[str, Any] | None = None,
    **family_settings: Any,
) -> Model | dict[str, Model]:
    """Find a formula for the column `target` of a DataFrame, a mapping of columns, or a file.

    A column can be named by any unambiguous start of its header. A list of targets gives a model for each,
    by header, and no target is another's input.

    The test rows are a share `test_fraction` of whole groups, or those that the column `split_by` marks "test".
    `group_by` is "auto" (one mix at several ages is a group), "none", or a column. The formula is neither
    fitted to the test rows nor chosen by them.

    `increasing`, `decreasing`, `require` and `bounds` hold over the whole of the training ranges.
    `progress(fraction, message)` is called as the search goes. Ctrl-C, or setting `stop`, ends it early with
    the best formula so far. Other keywords, and `settings`, are the family's: see `formulafit.families()`.
    """
    options = FitOptions.of(
        max_size=max_size, seconds=seconds, work=work, seed=seed, jobs=jobs,
        test_fraction=test_fraction, digits=digits, fill=fill,
    )  # fmt: skip
    found = usable_family(family)
    chosen: Any = make_settings(found.settings, {**(settings or {}), **family_settings}, found.name)
    table = as_table(table)
    targets = list(dict.fromkeys(find_target(table, name) for name in as_names(target)))
    if not targets:
        raise FormulaFitError("No target was given. Name the column to predict.")
    # Every target is checked before any time is spent on the first.
    plans = {}
    for header in targets:
        prepared = prepare(
            table, header, inputs=inputs, drop=drop, other_targets=[t for t in targets if t != header],
            test_fraction=options.test_fraction, group_by=group_by, split_by=split_by, fill=options.fill,
            symbols=symbols, units=units, seed=options.seed,
        )  # fmt: skip
        plans[header] = prepared, find_constraints(prepared.data, increasing, decreasing, require, bounds)
    models = {}
    with _stoppable(stop) as stop:
        for header, (prepared, constraints) in plans.items():
            context = Context(constraints=constraints, on_progress=progress, stop=stop)
            models[header] = fit_prepared(prepared, found, chosen, options, context)
            if stop.is_set():
                break
    return models if isinstance(target, Iterable) and not isinstance(target, str) else models[targets[0]]


def families() -> dict[str, Family]:
    """The installed model families, by name."""
    return dict(host().families)


def usable_family(name: str) -> Family:
    family = host().family(name)
    if reason := family.unavailable():
        raise FormulaFitError(f"The family {family.name} cannot run here. {reason}")
    return family


def fit_prepared(
    prepared: Prepared, family: Family, settings: Any, options: FitOptions, context: Context | None = None
) -> Model:
    """Fit one family to prepared rows. `context` may bring constraints, a progress callback and a stop event."""
    context = dataclasses.replace(
        context or Context(),
        seed=options.seed,
        max_size=options.max_size or family.default_max_size,
        seconds=options.seconds,
        work=options.work,
        jobs=options.cores,
    )
    if options.seconds and options.work:
        raise FormulaFitError("seconds and work are two kinds of budget. Give one of them.")
    train, constraints = prepared.train, context.constraints
    if refused := constraints.kinds - family.constraints:
        able = [name for name, other in host().families.items() if constraints.kinds <= other.constraints]
        raise FormulaFitError(
            f"{family.name} cannot honour {' or '.join(sorted(refused))}. These families can: {', '.join(able)}."
        )
    formulas = [rounded(f, train, options.digits, constraints) for f in _run(family, train, settings, context)]
    unmet = [constraints.unmet(formula, train.inputs) for formula in formulas]
    if all(unmet):
        raise FormulaFitError(
            f"{family.name} found no formula that {unmet[0]}. Search longer, raise max_size, or relax the constraints."
        )
    candidates = [assess(formula, prepared) for formula, fault in zip(formulas, unmet, strict=True) if not fault]
    chosen, front = choose(candidates, family.name, context.max_size, getattr(settings, "loss", "squared"))
    if context.cancelled() and family.searches:
        context.warn("The search was stopped early; this is the best formula found by then.")
    if (options.seconds or context.cancelled()) and context.work_done:
        context.warn(f"To repeat this search exactly, give work={context.work_done} as its budget.")
    return make_model(
        chosen, prepared, context.warnings, candidates=front, family=family.name, settings=dataclasses.asdict(settings),
        seed=options.seed, max_size=context.max_size, work=context.work_done, constraints=constraints,
        origin="fitted", guide_rows=context.guide_rows,
    )  # fmt: skip


def _run(family: Family, train: Dataset, settings: Any, context: Context) -> Sequence[Formula]:
    formulas = family.fit(train, settings, context)
    if not formulas and context.cancelled():
        raise Interrupted("Stopped before any formula was found.")
    headers = {column.header for column in train.inputs}
    listed = isinstance(formulas, Sequence) and len(formulas) > 0
    if not listed or not all(isinstance(f, Formula) and headers.issuperset(f.headers) for f in formulas):
        raise FormulaFitError(
            f"The family {family.name} did not return a list of formulas in the table's inputs. Tell its author."
        )
    return formulas


@contextmanager
def _stoppable(stop: threading.Event | None) -> Iterator[threading.Event]:
    """The caller's own event, or one that the first Ctrl-C sets. A second Ctrl-C interrupts as usual."""
    if stop is not None or threading.current_thread() is not threading.main_thread():
        yield stop or threading.Event()
        return
    event = threading.Event()

    def first_press(*_: object) -> None:
        event.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, first_press)
    try:
        yield event
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL if previous is None else previous)
