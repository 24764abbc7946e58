"""Other symbols and units for a report, without fitting the model again."""

from dataclasses import replace

import msgspec

from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.table import describe_headers, find_column
from formulafit.core.table.units import unit_key
from formulafit.core.wording.messages import option
from formulafit.core.wording.symbols import written
from formulafit.fitting.options import Notation


def renamed(model: Model, notation: Notation) -> Model:
    if not (notation.symbols or notation.units):
        return model
    old = {column.header: column for column in (*model.inputs, model.target)}
    by_symbol = {column.symbol: header for header, column in old.items()}
    symbols, units = (
        {by_symbol.get(name) or find_column(old, name): str(value) for name, value in given.items()}
        for given in (notation.symbols, notation.units)
    )
    for header, unit in units.items():
        if old[header].unit and unit_key(unit) != unit_key(old[header].unit):
            raise FormulaFitError(
                f"The formula takes {header!r} in {old[header].unit}, and a report cannot convert it. "
                f"Leave it out of {option('units')}."
            )
    if taken := {step.name for step in model.formula.steps}.intersection(symbols.values()):
        raise FormulaFitError(f"{min(taken)} already names a part of the formula. Choose another symbol.")
    described = describe_headers(
        old, {h: c.unit for h, c in old.items()} | units, {h: written(c) for h, c in old.items()} | symbols
    )
    new = {
        c.header: msgspec.structs.replace(old[c.header], symbol=c.symbol, unit=c.unit, written=c.written)
        for c in described
    }
    target = new.pop(model.target.header)
    inputs = tuple(new.values())
    data = None if model.data is None else replace(model.data, inputs=inputs, target=target)
    return replace(model, inputs=inputs, target=target, data=data)
