"""From the options as they were typed to `Knowledge` about a table's columns."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from formulafit.core.columns import Column, Floats
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Formula, Ref, Step, Var, evaluate, parse, rewrite
from formulafit.core.formula.formula import STEP_NAME
from formulafit.core.formula.naming import named_column, substituted, with_levels
from formulafit.core.knowledge import Knowledge
from formulafit.core.table import find_column
from formulafit.core.table.dimensions import conversion
from formulafit.core.wording.messages import option, some
from formulafit.core.wording.notes import name_rows
from formulafit.fitting.options import Known
from formulafit.knowledge.variables import change_for, names_in, unused_name


def read_knowledge(data: Dataset, known: Known) -> Knowledge:
    """Whatever is wrong with the options is refused here, before any time is spent on a search."""
    steps: list[Step] = []
    derived = []
    for typed, text in known.define.items():
        name, subject = "".join(typed.split()), option("define", {typed: text})
        if not STEP_NAME.fullmatch(name) or name in ("pi", "π", "in"):
            raise FormulaFitError(f"{typed!r} cannot name a derived input. Use a plain name, or a ratio such as w/b.")
        if name in _names(data, steps):
            raise FormulaFitError(f"{subject}: {name} is a name in use already. Choose another.")
        values = _add_step(steps, name, str(text), data, subject)
        derived.append(Column(name, name).measured(values))
    base = ""
    if known.base:
        base = unused_name("base", _names(data, steps))
        values = _add_step(steps, base, known.base, data, option("base", known.base))
        if len(rows := data.rows[values <= 0]):
            raise FormulaFitError(
                f"{option('base', known.base)} is 0 or less in {name_rows(rows)}, where no factor can correct it. "
                "Change the formula, or leave those rows out."
            )
    if known.reference and not known.dimensional:
        raise FormulaFitError(
            f"{option('reference')} is for dimensional formulas. Give {option('dimensional', True)} too, "
            f"or define the ratio yourself with {option('define')}."
        )
    columns = [*data.inputs, *derived, data.target]
    references = dict(_reference(name, value, columns) for name, value in known.reference.items())
    knowledge = Knowledge(tuple(steps), tuple(derived), base, known.dimensional, tuple(references.items()))
    if known.dimensional:
        change_for(data, knowledge)
    return knowledge


def _names(data: Dataset, steps: Sequence[Step]) -> set[str]:
    return {step.name for step in steps} | names_in(data)


def _add_step(steps: list[Step], name: str, text: str, data: Dataset, subject: str) -> Floats:
    """Add the formula in `text` to `steps`, and give its values."""
    formula = parse(text).formula
    earlier = {step.name for step in steps}
    meanings = {used: _input(used, data, subject) for used in formula.headers if used not in earlier}
    if not formula.headers:
        raise FormulaFitError(f"{subject} uses no column. Write it in the table's inputs.")
    if clash := [step.name for step in formula.steps if step.name in {name, *_names(data, steps)}]:
        raise FormulaFitError(f"{subject}: {clash[0]} is a name in use already. Choose another.")
    formula = with_levels(substituted(formula, meanings), data.inputs)
    for step in (*formula.steps, Step(name, formula.result)):
        linked = rewrite(step.node, lambda n: Ref(n.header) if isinstance(n, Var) and n.header in earlier else n)
        steps.append(Step(step.name, linked))
    values = evaluate(Formula(Ref(name), tuple(steps)), data.values, len(data))
    if len(rows := data.rows[np.isnan(values)]):
        raise FormulaFitError(
            f"{subject} has no value in {name_rows(rows)}. Look for a division by 0, or a root or logarithm out of "
            "its range; if(test, a, b) can give those rows a value."
        )
    return values


def _input(name: str, data: Dataset, subject: str) -> Var:
    if column := named_column(name, data.inputs):
        return Var(column.header)
    if named_column(name, [data.target]):
        raise FormulaFitError(f"{subject} uses the target, which is not known when predicting. Use inputs alone.")
    raise FormulaFitError(
        f"{subject} uses {name}, which is not an input. The inputs are {some([c.symbol for c in data.inputs], 40)}. "
        f"A column that was left out comes back with {option('inputs')}."
    )


def _reference(name: str, given: Any, columns: Sequence[Column]) -> tuple[str, float]:
    """A header and its value, which may come with a unit of its own, as in `200 mm`."""
    by_header = {column.header: column for column in columns}
    column = named_column(name, columns) or by_header[find_column(by_header, name)]
    subject = option("reference", {name: given})
    match = re.fullmatch(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\d,.].*)?", str(given))
    if column.is_category or not match or not math.isfinite(float(match[1])):
        raise FormulaFitError(f"{subject} needs a column of numbers and a value, such as d=200 or d=200mm.")
    if not match[2]:
        return column.header, float(match[1])
    if not (change := conversion(match[2], column.unit)):
        raise FormulaFitError(
            f"{subject} cannot be converted to the unit of {column.symbol} ({column.unit or 'not given'}). "
            "Give a plain number in the column's own unit."
        )
    return column.header, float(f"{float(match[1]) * change[0] + change[1]:.12g}")
