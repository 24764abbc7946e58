"""The default inputs for a target: every column that neither keeps the books nor gives the target away."""

from collections.abc import Sequence
from itertools import combinations, groupby

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.table.names import header_words, name_key
from formulafit.core.table.roles.bookkeeping import Role, bookkeeping
from formulafit.core.table.table import DataTable
from formulafit.core.table.units import split_unit
from formulafit.core.table.vocabulary import UNNAMED

# Each pair's larger unit in its smaller one: MPa and psi, ksi and MPa, MPa and kgf/cm², and so on.
_FACTORS = np.array([145.038, 6.89476, 10.1972, 9.80665, 4.44822, 224.809, 25.4, 2.54, 3.28084, 2.20462, 16.0185])
_FACTORS = np.append(_FACTORS, [1.68555, 1.35582, 8.85075, 20.8854, 1000, 1e6])


def _step(values: Floats) -> float:
    """The last decimal place that the values use."""
    places = (10.0**-digits for digits in range(-1, 7))
    return next(
        (step for step in places if np.allclose(values / step, np.round(values / step), rtol=0, atol=1e-6)),
        0.0,
    )


def is_target_again(table: DataTable, header: str, target: str) -> bool:
    """Whether a column is the target in another unit, or a copy of it."""
    if table.columns[header].is_text:
        return False
    x, y = _pairs(table[header], table[target])
    if len(x) < 3 or not np.ptp(x) or not np.ptp(y):
        return False
    units = table.units
    if _correlation(x, y) >= 0.99:
        if name_key(split_unit(header)[0]) == name_key(split_unit(target)[0]):
            return True
        pairs = ((x, y), (y, x))
        if any(np.allclose(b, 1.8 * a + 32, atol=0.6) or np.allclose(b, a + 273.15, atol=0.2) for a, b in pairs):
            return True
    # The median, and the rows that fit it, so that a mistyped cell hides nothing.
    factor = float(np.median(y[x != 0] / x[x != 0]))
    if factor <= 0:
        return False
    # y = 3x may be the law that is sought; a known factor, or units on both columns, say that it is not.
    known = np.isclose(np.append(_FACTORS, 1), max(factor, 1 / factor), rtol=0.003).any()
    slack = (_step(y) + factor * _step(x)) / 2 + (0.01 if known and abs(factor - 1) > 0.1 else 0.001) * np.abs(y)
    fits = np.abs(y - factor * x) <= slack
    if fits.mean() < 0.85 or not (known or (header in units and target in units)):
        return False
    return _correlation(x[fits], y[fits]) > (0.99 if known else 0.9999)


def _correlation(x: Floats, y: Floats) -> float:
    return float(np.corrcoef(x, y)[0, 1]) if len(x) > 2 and np.ptp(x) and np.ptp(y) else 0.0


def _pairs(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    both = np.isfinite(x + y)
    return x[both], y[both]


def _replicates(table: DataTable, target: str, inputs: Sequence[str]) -> list[str]:
    """The neighbouring columns, such as three cubes, whose mean is the target."""
    y = table[target]

    def alike(header: str) -> bool:
        return not table.columns[header].is_text and _correlation(*_pairs(table[header], y)) > 0.8

    for run in (list(run) for similar, run in groupby(inputs, alike) if similar):
        for first, end in combinations(range(min(len(run), 12) + 1), 2):
            mean = np.ma.masked_invalid([table[header] for header in run[first:end]]).mean(axis=0).filled(np.nan)
            if end - first > 1 and np.mean(np.abs(mean - y) <= 0.51 * _step(y) + 0.001 * np.abs(y)) >= 0.85:
                return run[first:end]
    return []


def default_inputs(
    table: DataTable, target: str, candidates: Sequence[str], other_targets: Sequence[str] = ()
) -> tuple[list[str], dict[str, Role]]:
    """The inputs among `candidates`, and what each of the others is."""
    table = table.take(table.columns[target].present)
    roles = {header: role for header, role in bookkeeping(table).items() if header in candidates}
    inputs = [header for header in candidates if header not in roles]
    again = [header for header in inputs if is_target_again(table, header, target)]
    if len(again) < len(inputs):
        roles |= dict.fromkeys(again, Role.FROM_TARGET)
    for other in (other for other in other_targets if not table.columns[other].is_text):
        roles |= {header: Role.FROM_OTHER_TARGET for header in inputs if is_target_again(table, header, other)}
    inputs = [header for header in inputs if header not in roles]
    if len(replicates := _replicates(table, target, inputs)) < len(inputs):
        roles |= dict.fromkeys(replicates, Role.REPLICATES)
    if not inputs:
        # 1, 2, 3... under no telling name is the variable itself when nothing else could be.
        for header in [h for h in roles if roles[h] == Role.ROW_NUMBERS and UNNAMED.fullmatch(header_words(h))][-1:]:
            del roles[header]
    return [header for header in candidates if header not in roles], roles
