"""Each node's linear equation, and cutting back the subtrees that do no better than it."""

import numpy as np

from formulafit.core.columns import Floats
from formulafit.plugins.m5p.growth import TreeNode

_RIDGE = 1e-8
# A standardised coefficient above this is taken as a sign of collinearity.
_COLLINEAR = 1.5


def fit_models(node: TreeNode, matrix: Floats, y: Floats) -> set[int]:
    """Give every node an equation in the attributes tested at or below it, and return those attributes."""
    tested = {node.attribute}.union(*[fit_models(side, matrix, y) for side in node.sides]) if node.sides else set()
    inputs, targets = matrix[node.rows], y[node.rows]
    varies = (inputs != inputs[0]).any(axis=0)
    varying = [index for index in sorted(tested) if varies[index]]
    node.equation = np.zeros(matrix.shape[1] + 1)
    if varying:
        node.equation[varying] = _slopes(inputs[:, varying], targets)
    node.equation[-1] = targets.mean() - inputs.mean(axis=0) @ node.equation[:-1]
    node.sse = float(np.sum((targets - inputs @ node.equation[:-1] - node.equation[-1]) ** 2))
    return tested


def _slopes(inputs: Floats, y: Floats) -> Floats:
    """Least squares with M5's greedy removal of attributes, by Akaike's criterion."""
    n, scale = len(y), inputs.std(axis=0, ddof=1)
    standard, centred = (inputs - inputs.mean(axis=0)) / scale, y - y.mean()
    gram, moments = standard.T @ standard + _RIDGE * np.eye(len(scale)), standard.T @ centred

    def solve(kept: list[int]) -> tuple[Floats, float]:
        weights = np.linalg.solve(gram.take(kept, 0).take(kept, 1), moments.take(kept))
        errors = centred - standard.take(kept, 1) @ weights
        return weights, float(errors @ errors)

    kept = list(range(inputs.shape[1]))
    weights, full_sse = solve(kept)
    largest = _COLLINEAR * y.std(ddof=1)
    while kept and np.abs(weights).max() > largest:
        kept.pop(int(np.abs(weights).argmax()))
        weights, full_sse = solve(kept)
    full_count = len(kept) + 1
    criterion = float(n + full_count)
    while kept and full_sse > 0:
        weakest = int(np.abs(weights).argmin())
        fewer = kept[:weakest] + kept[weakest + 1 :]
        trial, sse = solve(fewer)
        trial_criterion = sse / full_sse * (n - full_count) + 2 * (len(fewer) + 1)
        if trial_criterion >= criterion:
            break
        kept, weights, criterion = fewer, trial, trial_criterion
    slopes = np.zeros(inputs.shape[1])
    slopes[kept] = weights / scale[kept]
    return slopes


def prune(node: TreeNode, root_spread: float) -> tuple[float, int]:
    """Prune from the leaves up. Returns the squared error and the parameter count of what remains."""
    own = node.sse, int(np.count_nonzero(node.equation[:-1])) + 1
    if not node.sides:
        return own
    (left_sse, left_count), (right_sse, right_count) = (prune(side, root_spread) for side in node.sides)
    subtree = left_sse + right_sse, left_count + right_count + 1
    error = _expected_error(len(node.rows), *own)
    if error <= _expected_error(len(node.rows), *subtree) or error < 1e-5 * root_spread:
        node.sides = ()
        return own
    return subtree


def _expected_error(n: int, sse: float, parameters: int) -> float:
    return (sse / n) ** 0.5 * (10 if n <= parameters else (n + 2 * parameters) / (n - parameters))


def cut_weakest(root: TreeNode, count: int) -> None:
    """Of the splits into two leaves, remove the `count` that gain least."""
    twigs = [node for node in root.walk() if node.sides and not any(side.sides for side in node.sides)]
    for node in sorted(twigs, key=lambda node: node.sse - sum(side.sse for side in node.sides))[:count]:
        node.sides = ()
