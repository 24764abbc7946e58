"""Finding a formula for a table."""

import dataclasses
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, overload

from formulafit.core.family import Context, Family, Progress
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.reading import ReadOptions
from formulafit.core.settings import as_names, keywords, make_settings, take
from formulafit.core.stopping import stoppable
from formulafit.core.table import load_table
from formulafit.fitting.drafts import drafting
from formulafit.fitting.options import DEFAULT_FAMILY, FitOptions
from formulafit.fitting.preparation import find_constraints, prepare
from formulafit.fitting.procedure import fit_prepared, usable_family
from formulafit.fitting.steadiness import with_drift_note
from formulafit.fitting.strays import with_stray_note


@overload
def fit(table: Any, target: str, family: str = ..., **options: Any) -> Model: ...
@overload
def fit(table: Any, target: list[str] | tuple[str, ...], family: str = ..., **options: Any) -> dict[str, Model]: ...
@keywords(FitOptions, ReadOptions)
def fit(
    table: Any,
    target: str | Sequence[str],
    family: str = DEFAULT_FAMILY,
    *,
    progress: Progress | None = None,
    preview: Callable[[Model], None] | None = None,
    stop: threading.Event | None = None,
    **given: Any,
) -> Model | dict[str, Model]:
    """Find a formula for the column `target` of a DataFrame, a mapping of columns, or a file.

    A column can be named by any unambiguous start of its header. A list of targets gives a model for each,
    by header, and no target is another's input.

    The formula is fitted to all rows. `scores["test"]` is the method's score on unseen data, from repeating the
    whole fit on grouped folds.

    `progress(fraction, message)` is called as the search goes, and so is `preview(draft)`, with a model whose `front`
    is unproved and has training scores alone. Ctrl-C, or setting `stop`, ends it early with the best formula so far.
    Other keywords, and `settings`, are the family's: see `formulafit.families()`.
    """
    options = take(FitOptions, given := {"family": family, **given})
    reading = take(ReadOptions, given)
    found = usable_family(options.family)
    chosen: Any = make_settings(found.settings, {**options.settings, **given}, found.name)
    found.warm_up()
    table = load_table(table, reading)
    targets = table.targets(as_names(target))
    # Every target is checked before any time is spent on the first.
    plans = {}
    for header in targets:
        prepared = prepare(table, header, options, other_targets=[t for t in targets if t != header])
        plans[header] = prepared, find_constraints(prepared.data, options)
    seconds = options.seconds and options.seconds / len(plans)
    work = options.work and max(options.work // len(plans), 1)
    options = dataclasses.replace(options, seconds=seconds, work=work)
    models = {}
    with stoppable(stop) as stop:
        for header, (prepared, constraints) in plans.items():
            on_front = preview and drafting(prepared.train, found.name, preview)
            context = Context(constraints=constraints, on_progress=progress, on_front=on_front, stop=stop)
            model = with_stray_note(fit_prepared(prepared, found, chosen, options, context))
            models[header] = with_drift_note(model, table, options)
            if stop.is_set():
                break
    return models if isinstance(target, Iterable) and not isinstance(target, str) else models[targets[0]]


def families() -> dict[str, Family]:
    """The installed model families, by name."""
    return dict(host().families)
