"""Why a formula lacks some of the terms that its family offers: they are aliased, or were eliminated."""

from collections.abc import Callable, Sequence

import numpy as np

from formulafit.analysis.regression.design import Coded
from formulafit.core.columns import Floats
from formulafit.core.formula import Node
from formulafit.core.formula.terms import effect, factors
from formulafit.core.wording.messages import some

Aliases = dict[Node, list[Node]]


def aliases(coded: Coded, inverse: Floats, terms: Sequence[Node], absent: Sequence[Node]) -> Aliases:
    """Each absent term that follows from `terms` on these rows, with those that it follows from."""
    matrix = coded.matrix
    # Only a combination of the columns is at right angles to a random residual, which spares a fit for each.
    probe = np.random.default_rng(0).normal(size=len(matrix))
    for _ in range(2):
        probe -= matrix @ (inverse @ (matrix.T @ probe))
    found: Aliases = {}
    lengths = np.linalg.norm(matrix, axis=0)
    for term in absent:
        column = coded.column(factors(term))
        if abs(column @ probe) <= 1e-10 * (length := np.linalg.norm(column)) * np.linalg.norm(probe):
            shares = np.abs(inverse @ (matrix.T @ column)) * lengths
            found[term] = [other for other, share in zip(terms, shares, strict=False) if share > 1e-6 * length]
    return found


def alias_notes(found: Aliases, name: Callable[[Node], str]) -> list[str]:
    def listed(terms: Sequence[Node]) -> str:
        return some(list(dict.fromkeys(name(effect(term)) for term in terms)), 6)

    inputs = {term: others for term, others in found.items() if len(factors(term)) == 1 and others}
    notes = [
        f"On these rows {listed([term])} follows from {listed(others)}, as the last part of a mixture does, so it has "
        "no term. Their coefficients and tests are for a change that it makes up for, not for each one alone."
        for term, others in inputs.items()
    ]
    pairs = [
        f"{listed([term])} with {listed(others)}"
        for term, others in found.items()
        if others and not inputs.keys() & set(factors(term))
    ]
    if pairs := list(dict.fromkeys(pairs)):
        notes.append(
            f"These rows cannot tell some terms apart: {some(pairs, 8, '; ')}. The first of each is left out, and "
            "its effect is in the coefficients of the others."
        )
    return list(dict.fromkeys(notes))
