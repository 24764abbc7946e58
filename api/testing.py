"""The contract that every model family must keep. Run it on your own:

@pytest.mark.parametrize("check", formulafit.testing.FAMILY_CHECKS)
def test_contract(check):
    check("my-family")

Keywords after the name go to `formulafit.fit`, such as a small `work` budget.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any
from unittest.mock import patch

import numpy as np

from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError, Interrupted
from formulafit.core.family import Context
from formulafit.core.formula import Formula, evaluate
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.scoring.metrics import score
from formulafit.core.settings import describe, make_settings
from formulafit.core.stored.modelfile import dumps, loads
from formulafit.fitting.workflow import fit
from formulafit.typed.models import from_text

FAMILY_CHECKS: list[Callable[..., None]] = []

_INPUTS = ["Cement (kg/m³)", "w/c", "lambda", "fly_ash", "curing"]


def check_family(family: str, **options: Any) -> None:
    """Run every check. The first that fails raises an AssertionError."""
    for check in FAMILY_CHECKS:
        check(family, **options)


def sample_table(rows: int = 120, seed: int = 0) -> dict[str, Any]:
    """Made-up mixes with awkward headers, a column that is often 0, and a category."""
    rng = np.random.default_rng(seed)
    cement, ratio, age = rng.uniform(250, 500, rows), rng.uniform(0.3, 0.65, rows), rng.uniform(3, 90, rows)
    ash, curing = rng.uniform(20, 150, rows) * (rng.random(rows) < 0.5), rng.choice(["air", "steam", "water"], rows)
    strength = (0.02 * cement + 0.02 * ash + 2.2 / ratio) * np.log(age) + 6 * (curing == "steam")
    columns = dict(zip(_INPUTS, (cement, ratio, age, ash, curing.tolist()), strict=True))
    return {**columns, "strength": strength + rng.normal(0, 1, rows)}


def _check(function: Callable[..., None]) -> Callable[..., None]:
    @wraps(function)
    def check(family: str, **options: Any) -> None:
        host().family(family)
        try:
            function(family, **options)
        except AssertionError:
            raise
        except Exception as error:
            raise AssertionError(f"A family must get through {function.__name__}, not raise {error!r}.") from error

    FAMILY_CHECKS.append(check)
    return check


def _fit(family: str, options: dict[str, Any], table: dict[str, Any] | None = None, **more: Any) -> Model:
    """One call of the family: with a test fraction there are no folds."""
    return fit(table or sample_table(), "strength", family, **{"jobs": 1, "test_fraction": 0, **options, **more})


class _Stop(threading.Event):
    looks = 0

    def is_set(self) -> bool:
        self.looks += 1
        return super().is_set()


@dataclass
class _Conduct:
    """What the family itself did in a fit, before formulafit made up for it."""

    model: Model | None = None
    refusal: FormulaFitError | None = None
    formulas: Sequence[Formula] | None = None
    changed_rows: bool = False
    looks: int = 0
    reports: int = 0
    work: int = 0


def _watch(family: str, options: dict[str, Any], stopped: bool = False, **more: Any) -> _Conduct:
    found, seen, stop = host().family(family), _Conduct(), _Stop()

    def progress(*_: Any) -> None:
        seen.reports += 1

    def watched(data: Dataset, settings: Any, context: Context) -> Sequence[Formula]:
        if stopped:
            stop.set()
        stop.looks, context.on_progress = 0, progress
        before = [values.copy() for values in (data.y, *data.values.values())]
        seen.formulas = found.fit(data, settings, context)
        seen.changed_rows = not all(map(np.array_equal, before, (data.y, *data.values.values())))
        seen.looks, seen.work = stop.looks, context.work_done or 0
        return seen.formulas

    with patch.dict(host().families, {found.name: replace(found, fit=watched)}):
        try:
            seen.model = _fit(family, options, stop=stop, **more)
        except FormulaFitError as error:
            seen.refusal = error
    return seen


def _demand(condition: Any, promise: str) -> None:
    if not condition:
        raise AssertionError(f"A family must {promise}.")


@_check
def describes_itself(family: str, **_: Any) -> None:
    found = host().family(family)
    settings = describe(found.settings)
    _demand(found.summary and all(s.help for s in settings), "have a summary, and help for each setting")
    typed: Any = make_settings(found.settings, {s.name: s.default for s in settings}, family)
    _demand(typed == found.settings(), "have defaults that read back from the text that `families` shows")
    _demand(found.loss(typed) in ("squared", "absolute", "relative"), "have a squared, absolute or relative loss")
    for trial in found.sweep:
        make_settings(found.settings, trial, family)


@_check
def learns(family: str, **options: Any) -> None:
    scores = _fit(family, options, test_fraction=0.2).scores
    _demand(scores["test"]["r2"] > 0.5, f"learn a smooth trend; held-out R² was {scores['test']['r2']:.2f}")
    _demand(not scores["test"]["undefined"], "predict every held-out row")


@_check
def scores_are_the_formulas_own(family: str, **options: Any) -> None:
    table = sample_table()
    seen = _watch(family, options)
    _demand(seen.model, f"fit the sample table: {seen.refusal}")
    _demand(not seen.changed_rows, "leave its data as it was, since the formulas are ranked on it")
    front = seen.model.front if seen.model else []
    for model in front:
        predicted = from_text(model.text).predict(table)
        _demand(np.allclose(predicted, model.predict(table), rtol=1e-12, atol=0), "print what it predicts")
        again = score(table["strength"], predicted)["rmse"]
        _demand(np.isclose(again, model.scores["train"]["rmse"], rtol=1e-9), "be scored as printed")
    _demand(loads(dumps(front[-1])).text == front[-1].text, "survive saving and loading")


@_check
def repeats_for_a_seed(family: str, **options: Any) -> None:
    alone, shared = (_fit(family, options, seed=7, jobs=jobs) for jobs in (1, 2))
    _demand([m.text for m in alone.front] == [m.text for m in shared.front], "repeat for a seed, whatever `jobs` is")


@_check
def keeps_to_max_size(family: str, **options: Any) -> None:
    found = host().family(family)
    for cap in (7, 25):
        seen = _watch(family, options, max_size=cap)
        if seen.refusal:
            _demand("max_size" in str(seen.refusal), f"meet max_size or say that it cannot, not {seen.refusal}")
            # A method with one answer has no size to choose, and formulafit refuses on its behalf.
            chooses = found.searches or found.default_max_size
            _demand(not (chooses and seen.formulas), f"keep its search to context.max_size, or raise; it was {cap}")


@_check
def copes_with_awkward_tables(family: str, **options: Any) -> None:
    table = sample_table(40)
    ratio = table["w/c"]
    awkward = {
        "few rows": sample_table(6),
        "one input": {"w/c": ratio, "strength": table["strength"]},
        "only a category": {"curing": table["curing"], "strength": table["strength"]},
        "copied and constant inputs": {**table, "c/w": ratio, "temperature": np.full(40, 20.0)},
        "extreme scales": {"a": ratio * 1e9, "b": -table["lambda"] * 1e-9, "strength": table["strength"] * -1e-7},
    }
    for kind, columns in awkward.items():
        model = _fit(family, options, columns, inputs=[h for h in columns if h != "strength"])
        _demand(model.scores["train"]["r2"] > -0.2, f"do about as well as the mean, or better, on a table with {kind}")


@_check
def stops_when_asked(family: str, **options: Any) -> None:
    whole, cut = _watch(family, options), _watch(family, options, stopped=True)
    usable = cut.model and np.isfinite(cut.model.predict(sample_table())).any()
    _demand(usable or isinstance(cut.refusal, Interrupted), "return a usable formula, or none, when stopped")
    if host().family(family).searches or whole.reports > 2:
        _demand(whole.looks, "ask context.cancelled() as it goes")
        # A run of only a few rounds may have none to spare.
        shorter = cut.looks < whole.looks or cut.reports < whole.reports or cut.work < whole.work
        _demand(shorter or max(whole.looks, whole.reports) < 5, "end early once context.cancelled() is true")


@_check
def honours_or_refuses_constraints(family: str, **options: Any) -> None:
    # Each demand goes against the data, so that a family cannot meet it by luck.
    demands = {"increasing": "w/c", "decreasing": "lambda", "require": "noise", "bounds": (30, 60)}
    table = {**sample_table(), "noise": np.random.default_rng(1).random(120)}
    for kind, demand in demands.items():
        try:
            model = _fit(family, options, table, **{kind: demand})
        except FormulaFitError as error:
            _demand(kind not in host().family(family).constraints, f"honour {kind}, as it declares: {error}")
            continue
        assert model.data is not None
        values = model.data.values
        if kind == "require":
            _demand(demand in model.formula.headers, "use a required input")
        elif kind == "bounds":
            _demand(np.all(np.abs(model.predict(table) - 45) <= 15), "stay within bounds")
        else:
            sweep = [
                evaluate(model.formula, {**values, str(demand): np.full(120, x)}) for x in np.sort(table[str(demand)])
            ]
            _demand(np.all(np.diff(sweep, axis=0) * (1 if kind == "increasing" else -1) > -1e-9), f"be {kind}")
