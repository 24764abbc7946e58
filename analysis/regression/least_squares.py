"""A formula's terms fitted by least squares, in coded units and so without a loss of digits."""

from collections.abc import Sequence

import numpy as np

from formulafit.analysis.regression.design import Coded, Design
from formulafit.analysis.regression.mixes import SharedError, shared_error
from formulafit.analysis.regression.omissions import alias_notes, aliases
from formulafit.core.columns import Floats
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import IsIn, Node, evaluate
from formulafit.core.formula.terms import effect, terms_of
from formulafit.core.formula.text import TextPrinter
from formulafit.core.model import Model
from formulafit.core.scoring.regression import Estimate, Regression, Source
from formulafit.core.wording.numbers import fixed

# Shares of a column's length, and of the total sum of squares, that are rounding alone.
_COLLINEAR, _EXACT = 1e-11, 1e-20
# The usual rounding of constants adds at most 0.005² to the residual sum of squares.
_ROUNDING = 1e-4
_INFLATED = 10

_SELECTED = (
    "The terms were chosen on these same rows, so their p-values are too small, and the adjusted and predicted R² too "
    "high. The full model's tests are free of that."
)
_UNCENTRED = (
    "A square or product lacks one of its main effects, so there are no coded units, and the tests of the lower "
    "terms depend on where each input's zero is."
)


def regression(model: Model, design: Design, offered: Sequence[Node], *, chosen_here: bool = True) -> Regression:
    """The statistics of the model's terms. With `chosen_here`, these rows chose them from those `offered`."""
    terms, data, name = terms_of(model.formula), design.data, TextPrinter(model.formula, model.symbols)
    coded = Coded(design, terms)
    matrix, centred = coded.matrix, data.y - data.y.mean()
    if not 0 < (total := float(centred @ centred)) < np.inf:
        raise FormulaFitError(f"{data.target.header!r} does not vary on these rows, so there is nothing to explain.")
    basis, root = _factored(matrix, [name(term) for term in terms])
    inverse, projected = root @ root.T, basis.T @ centred
    weights, errors = root @ projected, centred - basis @ projected
    weights[-1] += data.y.mean()
    squares = float(errors @ errors)
    residual = Source(_kept(squares) if squares > _EXACT * total else 0.0, len(data) - len(weights))
    shared = shared_error(matrix, inverse, errors, data.groups) if residual.squares else None

    def source(chosen: list[int], squares: float | None = None) -> Source:
        if squares is None:
            squares = weights[chosen] @ np.linalg.solve(inverse[np.ix_(chosen, chosen)], weights[chosen])
        return Source(_kept(squares), len(chosen), shared and _kept(shared.p(weights, chosen)))

    effects: dict[Node, list[int]] = {}
    for at, term in enumerate(terms):
        effects.setdefault(effect(term), []).append(at)
    inflations = (np.diag(inverse) * matrix.var(axis=0) * len(data))[:-1]
    free = 1 - np.sum(basis**2, axis=1)
    own = data.y - evaluate(model.formula, data.values, len(data))
    change = coded.to_actual()

    notes = [_mix_note(shared, inverse * residual.mean, len(np.unique(data.groups)))] if shared else []
    if residual.freedom:
        absent = [term for term in offered if term not in terms]
        aliased = aliases(coded, inverse, terms, absent)
        notes += [_SELECTED] * (chosen_here and len(aliased) < len(absent) and residual.squares > 0)
        notes += alias_notes(aliased, name)
    if coded.uncentred:
        notes.append(_UNCENTRED)
    elif inflations.max() > _INFLATED and residual.squares:
        notes.append(
            f"Some terms move together (a VIF of up to {inflations.max():,.0f}), so one with a large p-value may "
            "still matter: others stand in for it."
        )
    return Regression(
        source(list(range(len(terms))), float(projected @ projected)),
        residual,
        Source(_kept(design.pure_error.squares), design.pure_error.freedom),
        _kept(np.sum((errors / free) ** 2)) if free.min() > 1e-9 else None,
        _kept(data.y.mean()),
        tuple(map(source, effects.values())),
        _estimates(change @ weights, change @ root, shared and shared.changed(change)),
        () if coded.uncentred else _estimates(weights, root, shared, inflations.tolist()),
        tuple(design.coding(factor) for factor in coded.factors if not isinstance(factor, IsIn)),
        bool(own @ own > (1 + _ROUNDING) * squares + 1e-12 * total),
        _kept(np.ptp(centred - errors)),
        tuple(notes),
    )


def _factored(matrix: Floats, names: list[str]) -> tuple[Floats, Floats]:
    """Q, and the inverse of R, of the matrix. Its rows must be able to tell every coefficient."""
    if len(matrix) < matrix.shape[1]:
        raise FormulaFitError(f"{len(matrix)} rows cannot give {matrix.shape[1]} coefficients. Give more rows.")
    # With the intercept first, it is never the one to be blamed.
    basis, triangle = np.linalg.qr(turned := np.roll(matrix, 1, axis=1))
    if (lost := np.abs(np.diag(triangle)) <= _COLLINEAR * np.linalg.norm(turned, axis=0)).any():
        raise FormulaFitError(
            f"On these rows the term {names[lost.argmax() - 1]} is constant or follows from the others, so it cannot "
            "be tested. Give rows in which it varies, or fit a model to these."
        )
    return basis, np.roll(np.linalg.inv(triangle), -1, axis=0)


def _estimates(
    weights: Floats, root: Floats, shared: SharedError | None, inflations: Sequence[float] = ()
) -> tuple[Estimate, ...]:
    return tuple(
        Estimate(
            _kept(weights[at]),
            _kept(spread),
            _kept(inflations[at], 5) if at < len(inflations) else None,
            shared and _kept(shared.p(weights, [at])),
        )
        for at, spread in enumerate(np.linalg.norm(root, axis=1))
    )


def _mix_note(shared: SharedError, plain: Floats, mixes: int) -> str:
    return (
        f"The p-values are too small, and the predicted R² too high: the rows come from {mixes:,} mixes, and the rows "
        f"of one mix share their error. Standard errors are really up to {fixed(shared.widening(plain), 1)} times as "
        "large. Judge by “p by mix”, which allows for that."
    )


def _kept(value: float | np.floating, digits: int = 10) -> float:
    """Without the last digits, which differ among machines and would swell the model file."""
    return float(f"{value:.{digits}g}")
