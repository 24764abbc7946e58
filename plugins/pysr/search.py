"""A PySR search from start to finish: the request, the wait, and its equations as our formulas."""

import math
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context
from formulafit.core.formula import Formula, Node, evaluate, fitted, size_of
from formulafit.core.formula.algebra import simplify
from formulafit.core.formula.bounds import prove
from formulafit.plugins.pysr import PySRSettings
from formulafit.plugins.pysr.hall_of_fame import Entry, HallOfFame, to_node
from formulafit.plugins.pysr.installation import VARIABLE, unavailable
from formulafit.plugins.pysr.julia import LOSSES, Operators, translate
from formulafit.plugins.pysr.process import Run, started
from formulafit.plugins.search.settings import DEFAULT_MAX_SIZE, stated_loss

# About the candidates that PySR tries in one iteration, which makes `work` comparable with the other searches'.
WORK_PER_ITERATION = 25_000
DEFAULT_ITERATIONS = 40
_ENDLESS = 1_000_000
_LEAST_MAXSIZE = 7
_BATCHED_ROWS = 10_000
_POLL_SECONDS = 0.2
# PySR looks at its clock only between cycles, and the first also compiles.
_GRACE_SECONDS = 60


def search(data: Dataset, settings: PySRSettings, context: Context) -> list[Formula]:
    if reason := unavailable():
        raise FormulaFitError(reason)
    if settings.loss == "relative" and not data.y.all():
        raise FormulaFitError(
            f"Relative error is undefined where {data.target.header!r} is 0. Use loss=squared or loss=absolute."
        )
    operators = translate([*settings.operators, *settings.custom_operators])
    inputs, matrix = data.features()
    constant = Formula(fitted(data.y.mean()))
    if context.cancelled() or not inputs:
        return [] if inputs else [constant]
    request = _request(operators, inputs, len(data), settings, context)
    with tempfile.TemporaryDirectory(prefix="formulafit-pysr-", ignore_cleanup_errors=True) as folder:
        hall = HallOfFame(Path(folder, "run"))
        with started(Path(folder), request, matrix, data.y) as run:
            finished = _watch(run, hall, settings, context)
        hall.refresh()
        if not hall.entries:
            return []
        context.warn(f"Searched with PySR {run.version}.")
    if finished and not context.seconds and request["threads"] == 1:
        context.record_work(request["arguments"]["niterations"] * WORK_PER_ITERATION)
    else:
        context.warn("PySR cannot repeat a search that was timed, cut short or run on several cores.")
    return _ranked(
        [*_formulas(hall.entries, inputs, operators, context), constant], data, stated_loss(settings), context
    )


def _request(
    operators: Operators, inputs: Sequence[Node], rows: int, settings: PySRSettings, context: Context
) -> dict[str, Any]:
    threads = 1 if settings.repeatable else context.jobs
    iterations = math.ceil(context.work / WORK_PER_ITERATION if context.work else DEFAULT_ITERATIONS * context.share)
    arguments = {
        "binary_operators": operators.binary,
        "unary_operators": operators.unary,
        "complexity_of_operators": operators.costs or None,
        "maxsize": max(context.max_size or DEFAULT_MAX_SIZE, _LEAST_MAXSIZE),
        "niterations": _ENDLESS if context.seconds else iterations,
        "timeout_in_seconds": context.seconds,
        "populations": settings.populations,
        "population_size": settings.population_size,
        "batching": rows > _BATCHED_ROWS,
        "random_state": context.seed,
        "deterministic": threads == 1,
        "precision": 64,
        "print_precision": 17,
        "progress": False,
        "update": False,
    }
    return {
        "arguments": {name: value for name, value in arguments.items() if value is not None},
        "loss": LOSSES[stated_loss(settings)],
        "own": list(operators.own),
        "input_costs": [size_of(node) for node in inputs],
        "threads": threads,
    }


def _watch(run: Run, hall: HallOfFame, settings: PySRSettings, context: Context) -> bool:
    """Report progress until the search ends or has to be ended. True if it ran its course."""
    first_result, last_result = math.inf, time.monotonic()
    while True:
        ended, now = run.has_ended(_POLL_SECONDS), time.monotonic()
        if hall.refresh():
            first_result, last_result = min(first_result, now), now
        if not hall.entries:
            context.progress(None, "starting PySR; compiling its Julia code can take some minutes")
        else:
            share = min(1.0, max(0.0, now - first_result) / context.seconds) if context.seconds else run.share_done
            context.progress(share, f"PySR's lowest loss is {min(entry.loss for entry in hall.entries):.4g}")
        if ended and not run.child.returncode and hall.entries:
            return True
        if context.cancelled() or now > first_result + (context.seconds or math.inf) + _GRACE_SECONDS:
            return False
        if ended or now > last_result + settings.patience:
            problem = _problem(run, settings.patience)
            if not hall.entries:
                raise FormulaFitError(problem)
            context.warn(f"{problem} These are the formulas that it had found by then.")
            return False


def _problem(run: Run, patience: float) -> str:
    if run.child.returncode is None:
        cure = "If it is only slow, raise the setting patience."
        return f"PySR gave no result for {patience:g} s, and was stopped. {cure}"
    if not run.version:
        return (
            f"PySR could not start ({run.last_words}). Check that `import pysr` works in its Python, which needs "
            f"internet access the first time; or set {VARIABLE} to a Python in which it does."
        )
    return f"PySR {run.version} failed ({run.last_words}). Try other settings, or the gp family."


def _formulas(entries: Sequence[Entry], inputs: Sequence[Node], own: Operators, context: Context) -> list[Formula]:
    found = []
    for entry in entries:
        try:
            with np.errstate(all="ignore"):
                found.append(Formula(simplify(to_node(entry.equation, inputs, own.own))))
        except FormulaFitError as error:
            problem = str(error).splitlines()[0].rstrip(".")
            context.warn(f"One of PySR's equations was left out: {problem}.")
    return found


def _ranked(formulas: Sequence[Formula], data: Dataset, loss: str, context: Context) -> list[Formula]:
    """Those that are small enough and defined on every row, led by the most accurate one without a pole."""

    def error(formula: Formula) -> float:
        residuals = (evaluate(formula, data.values, len(data)) - data.y) / (data.y if loss == "relative" else 1)
        with np.errstate(over="ignore"):
            return float(np.mean(np.abs(residuals) if loss == "absolute" else residuals**2))

    scored = [(error(formula), formula) for formula in formulas if formula.size <= (context.max_size or math.inf)]
    ranked = [f for _, f in sorted((s for s in scored if math.isfinite(s[0])), key=lambda s: (s[0], s[1].size))]
    for position, formula in enumerate(ranked):
        if formula.headers and prove(formula, data.inputs, max_boxes=2000).status == "proved":
            if position:
                context.warn("PySR's most accurate formula may be undefined within the training ranges; another leads.")
            return [formula, *ranked[:position], *ranked[position + 1 :]]
    if ranked and ranked[0].headers:
        context.warn("This formula may be undefined within the training ranges. Audit it before use.")
    return ranked
