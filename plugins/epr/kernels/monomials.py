"""A row of exponents as a term, and changes to it."""

from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.kernels.compiler import kernel
from formulafit.plugins.search.kernels.layout import Term, Vector, Workspace
from formulafit.plugins.search.kernels.random import below, uniform
from formulafit.plugins.search.kernels.terms import push

from .layout import Rules


@kernel
def _push_product(rules: Rules, row: Vector, term: Term, side: int) -> bool:
    """The product of the factors above the line (`side` 1) or below it (-1). False if there are none."""
    start = term.length
    for column in range(len(row)):
        base, power, first = rules.bases[column], side * rules.exponents[row[column]], term.length == start
        if power <= 0:
            continue
        push(term, ops.INPUT, base.feature, 0.0, 0.0)
        if base.logarithm:
            push(term, ops.LN, 0, 0.0, 0.0)
        if power in (0.5, 2.0, 3.0) and not base.is_test:
            push(term, ops.SQRT if power == 0.5 else ops.SQUARE if power == 2 else ops.CUBE, 0, 0.0, 0.0)
        elif power != 1 and not base.is_test:
            push(term, ops.FIXED, 0, power, 0.0)
            push(term, ops.POW, 0, 0.0, 0.0)
        if not first:
            push(term, ops.MUL, 0, 0.0, 0.0)
    return term.length > start


@kernel
def express(rules: Rules, row: Vector, term: Term) -> None:
    """A row of zeros gives an empty term."""
    term.length = 0
    above = _push_product(rules, row, term, 1)
    if _push_product(rules, row, term, -1):
        push(term, ops.DIV if above else ops.INVERSE, 0, 0.0, 0.0)


@kernel
def _some_factor(w: Workspace, row: Vector) -> int:
    """A random column whose exponent is not 0, or -1."""
    chosen, seen = -1, 0
    for column in range(len(row)):
        if row[column]:
            seen += 1
            chosen = column if below(w, seen) == 0 else chosen
    return chosen


@kernel
def mutate(w: Workspace, rules: Rules, row: Vector) -> None:
    """Change one exponent. Most are 0, so those in use are picked as often as the rest."""
    column, draw = _some_factor(w, row), uniform(w)
    if column >= 0 and draw < 0.25:
        row[column] = 0
        return
    if column < 0 or draw > 0.55:
        column = below(w, len(row))
    base = rules.bases[column]
    choice = base.choices[below(w, base.count)]
    # A second draw favours the exponents that take no room to write.
    other = base.choices[below(w, base.count)]
    row[column] = other if abs(rules.exponents[other]) == 1 else choice


@kernel
def keep_to_degree(w: Workspace, rules: Rules, row: Vector) -> None:
    degree = 0.0
    for choice in row:
        degree += abs(rules.exponents[choice])
    while degree > rules.degree + 1e-9:
        column = _some_factor(w, row)
        degree -= abs(rules.exponents[row[column]])
        row[column] = 0
