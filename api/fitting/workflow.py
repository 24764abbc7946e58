"""Finding a formula for a table."""

import dataclasses
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, overload

from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError, Interrupted
from formulafit.core.family import Context, Family, Progress
from formulafit.core.formula import Formula
from formulafit.core.host import host
from formulafit.core.messages import option
from formulafit.core.model import Model
from formulafit.core.settings import as_names, keywords, make_settings, take
from formulafit.core.table import as_table, find_target
from formulafit.fitting.front import assess, choose, make_model, rounded
from formulafit.fitting.options import DEFAULT_FAMILY, FitOptions
from formulafit.fitting.preparation import Prepared, find_constraints, prepare


@overload
def fit(table: Any, target: str, family: str = ..., **options: Any) -> Model: ...
@overload
def fit(table: Any, target: list[str] | tuple[str, ...], family: str = ..., **options: Any) -> dict[str, Model]: ...
@keywords(FitOptions)
def fit(
    table: Any,
    target: str | Sequence[str],
    family: str = DEFAULT_FAMILY,
    *,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    **given: Any,
) -> Model | dict[str, Model]:
    """Find a formula for the column `target` of a DataFrame, a mapping of columns, or a file.

    A column can be named by any unambiguous start of its header. A list of targets gives a model for each,
    by header, and no target is another's input.

    `progress(fraction, message)` is called as the search goes. Ctrl-C, or setting `stop`, ends it early with
    the best formula so far. Other keywords, and `settings`, are the family's: see `formulafit.families()`.
    """
    options = take(FitOptions, given := {"family": family, **given})
    found = usable_family(options.family)
    chosen: Any = make_settings(found.settings, {**options.settings, **given}, found.name)
    table = as_table(table)
    targets = list(dict.fromkeys(find_target(table, name) for name in as_names(target)))
    if not targets:
        raise FormulaFitError("No target was given. Name the column to predict.")
    # Every target is checked before any time is spent on the first.
    plans = {}
    for header in targets:
        prepared = prepare(table, header, options, other_targets=[t for t in targets if t != header])
        plans[header] = prepared, find_constraints(prepared.data, options)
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
            f"{family.name} found no formula that {unmet[0]}. Search longer, raise {option('max_size')}, "
            "or relax the constraints."
        )
    candidates = [assess(formula, prepared) for formula, fault in zip(formulas, unmet, strict=True) if not fault]
    chosen, front = choose(candidates, family.name, context.max_size, getattr(settings, "loss", "squared"))
    if context.cancelled() and family.searches:
        context.warn("The search was stopped early; this is the best formula found by then.")
    if (options.seconds or context.cancelled()) and context.work_done:
        context.warn(f"To repeat this search exactly, give {option('work', context.work_done)} as its budget.")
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
