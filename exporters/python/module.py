"""Filling in the exported module."""

import math
import re

from formulafit.core.columns import NOT_POSITIVE, Column
from formulafit.core.formula.operators import MAX_ANGLE
from formulafit.core.model import Model
from formulafit.core.region import FEWEST_MIXES
from formulafit.core.table import split_unit
from formulafit.core.wording.account import method
from formulafit.exporters.python import source
from formulafit.exporters.python.notation import NumpyPrinter, float_literal
from formulafit.templates import render

# Every global name that `predict`, `in_range` and `flag` use, which an argument would hide.
_RESERVED = (
    "np", "_angle", "_category", "_choose", "_columns", "_finite", "_is", "_numbers", "_power", "_result", "_test",
    "_walk", "_within", "_flags",
)  # fmt: skip
LEVELS = (0.5, 0.8, 0.9, 0.95, 0.975, 0.99)


def module(model: Model) -> str:
    names = source.Namespace(_RESERVED)
    inputs = dict(zip(names.claim_all([column.symbol for column in model.used]), model.used, strict=True))
    arguments = {column.header: name for name, column in inputs.items()}
    code = NumpyPrinter(model.formula, arguments, model.target.symbol, names)
    columns = [f"{source.literal(name)}: {name}" for name, c in inputs.items() if not c.is_category]
    columns += [f"{source.literal(name)}: {code(test)}" for test, name in code.indicators.items()]
    statements = [("_columns", f"{{{', '.join(columns)}}}")] * bool(code.trees) + code.statements
    watched = {names.claim(column.symbol): column for column in model.watched if not column.is_category}
    factors, lower_factors = {}, {}
    if calibration := model.calibration:
        factors = {level: q.factor for level in LEVELS if (q := calibration.limit("to", level))}
        lower_factors = {level: -q.factor for level in LEVELS if (q := calibration.limit("lower", level))}
    return render(
        "python/model.py.j2",
        model=model,
        code=code,
        inputs=inputs,
        arguments=arguments,
        watched=watched,
        region=model.flag_region,
        fewest_mixes=FEWEST_MIXES,
        not_positive=NOT_POSITIVE,
        statements=statements,
        categories=any(column.is_category for column in model.used),
        target=_quantity(model.target),
        about=_about(model),
        example=", ".join(f"{name}={_typical(column)}" for name, column in inputs.items()),
        factors=factors,
        lower_factors=lower_factors,
        confusable=bool({"l", "I", "O"} & names.taken),
        max_angle=MAX_ANGLE,
        describe=_describe,
        record=_record,
        number=float_literal,
        literal=source.literal,
        paragraph=source.paragraph,
        statement=source.statement,
    )


def _quantity(column: Column) -> str:
    header = column.header.strip()
    return header if not column.unit or split_unit(header)[1] else f"{header} ({column.unit})"


def _about(model: Model) -> list[str]:
    """The paragraphs on where the formula comes from and how good it is."""
    found = [f"Written by formulafit, with size {model.size}.", *method(model), model.conditions_text]
    for part, scores in model.scores.items():
        shown = (("R²", scores["r2"], ".3f"), ("RMSE", scores["rmse"], ".4g"), ("MAE", scores["mae"], ".4g"))
        figures = ", ".join(f"{name} {value:{form}}" for name, value, form in shown if math.isfinite(value))
        label = model.validation.label(part).capitalize()
        found.append(f"{label} ({scores['rows']:.0f} rows): {figures or 'no scores'}.")
    return list(filter(None, [*found, model.validation.meaning(model.folds)]))


def _describe(column: Column) -> str:
    if column.levels:
        return f"{column.header}; one of {', '.join(column.levels[:12])}{', ...' * (len(column.levels) > 12)}"
    known = column.low is not None and column.high is not None
    return _quantity(column) + (f"; trained on {column.low:g} to {column.high:g}" if known else "")


def _record(column: Column) -> str:
    fields = [source.literal(column.header), source.literal(column.unit)]
    if column.levels is not None:
        fields.append(f"levels={source.literals(column.levels)}")
    if column.named:
        fields.append(f"named={source.literals(column.named)}")
    elif column.low is not None and column.high is not None:
        fields += [float_literal(column.low), float_literal(column.high)]
    return f"Input({', '.join(fields)})"


def _typical(column: Column) -> str:
    if isinstance(column.typical, float):
        return f"{float(f'{column.typical:.3g}'):g}"
    return f"'{column.typical}'" if column.typical and re.fullmatch(r"[\w .-]+", column.typical) else "..."
