"""scikit-learn's regression tree and random forest, as formulas that give its own predictions."""

from dataclasses import dataclass
from decimal import ROUND_FLOOR
from decimal import Context as Precision
from functools import lru_cache
from typing import Any

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.dataset import Dataset
from formulafit.core.family import Context, Family
from formulafit.core.formula import Branch, Compare, Const, Formula, IsIn, Node, Ref, Step, Term, at_most, total
from formulafit.core.formula.formula import MAX_DEPTH
from formulafit.core.hookspecs import hookimpl
from formulafit.core.settings import setting

# What a workbook's node table and a model file hold with ease.
MAX_LEAVES = 150_000
_DEEPEST = MAX_DEPTH - 10
# A leaf and the test above it print as `if`, `<=`, an input, a threshold and a value.
_SIZE_A_LEAF = 5


@dataclass(frozen=True)
class TreeSettings:
    max_depth: int | None = setting(None, "The most conditions on the way to a leaf.", low=1, high=_DEEPEST)
    min_samples_leaf: int = setting(1, "The fewest rows in a leaf.", low=1)
    max_leaf_nodes: int | None = setting(None, "The most leaves in a tree.", low=2)


@dataclass(frozen=True)
class ForestSettings(TreeSettings):
    trees: int = setting(100, "The number of trees (scikit-learn's n_estimators).", low=1, high=1000)
    max_features: float = setting(1.0, "The share of the inputs tried at each split.", low=0.01, high=1)


def fit_tree(data: Dataset, settings: TreeSettings, context: Context) -> list[Formula]:
    from sklearn.tree import DecisionTreeRegressor

    nodes, matrix, y, units = _features(data)
    limits = _limits(settings, 1, len(data), context)
    grown = DecisionTreeRegressor(**limits).fit(matrix, y)
    fewer = [count for count in (2, 3, 4, 6, 8, 12, 16, 24, 32, 64) if count < grown.get_n_leaves()]
    smaller = [DecisionTreeRegressor(**limits | {"max_leaf_nodes": count}).fit(matrix, y) for count in fewer]
    return [Formula(_convert(tree.tree_, nodes, units)) for tree in (grown, *reversed(smaller))]


def fit_forest(data: Dataset, settings: ForestSettings, context: Context) -> list[Formula]:
    from sklearn.ensemble import RandomForestRegressor

    nodes, matrix, y, units = _features(data)
    # A bootstrap sample holds about 63% of the rows.
    limits = _limits(settings, settings.trees, round(0.65 * len(data)), context)
    forest = RandomForestRegressor(settings.trees, max_features=settings.max_features, n_jobs=context.jobs, **limits)
    trees = forest.fit(matrix, y).estimators_
    steps = tuple(Step(f"tree{number}", _convert(tree.tree_, nodes, units)) for number, tree in enumerate(trees, 1))
    return [Formula(total(Term(Const(1.0), Ref(step.name)) for step in steps) / len(steps), steps)]


def _features(data: Dataset) -> tuple[list[Node], Floats, Floats, Floats]:
    """The inputs and the target, and the unit in which each is given to scikit-learn, the target's last.

    It works in single precision, and takes inputs within 1e-7 and a variance under 2e-16 for nothing. So a column
    of unusual scale is divided by a power of two, which changes no digit.
    """
    # Constant columns stay, as they take part in scikit-learn's random choice among equally good splits.
    nodes, matrix = data.features(every_level=True, constant=True)
    spans = np.append(np.ptp(matrix, axis=0), np.ptp(data.y))
    units = np.where((spans < 0.01) | (spans > 1e12), np.ldexp(1.0, np.frexp(spans)[1] - 8), 1.0)
    return nodes, np.where(spans[:-1] > 0, matrix, 0.0) / units[:-1], data.y / units[-1], units


def _limits(settings: TreeSettings, trees: int, rows: int, context: Context) -> dict[str, Any]:
    """scikit-learn's arguments, with fewer leaves where max_size or the limit on a model's leaves calls for it."""
    leaves = settings.max_leaf_nodes
    expected = min(leaves or rows, rows // settings.min_samples_leaf, 2 ** (settings.max_depth or _DEEPEST))
    if expected * trees > MAX_LEAVES:
        leaves = expected = MAX_LEAVES // trees
        context.warn(f"Each tree was limited to {leaves:,} leaves (max_leaf_nodes), as a model holds {MAX_LEAVES:,}.")
    if context.max_size is not None:
        # A forest's mean costs one more for each tree, and one besides.
        affordable = (context.max_size - (trees + 1 if trees > 1 else 0)) // trees
        allowed = max(2, (affordable + _SIZE_A_LEAF - 1) // _SIZE_A_LEAF)
        leaves = allowed if allowed < 2 * expected and allowed < (leaves or np.inf) else leaves
    return {
        "max_depth": settings.max_depth or _DEEPEST,
        "min_samples_leaf": settings.min_samples_leaf,
        "max_leaf_nodes": leaves,
        "random_state": context.seed,
    }


def _convert(tree: Any, nodes: list[Node], units: Floats) -> Node:
    left, right, feature = tree.children_left.tolist(), tree.children_right.tolist(), tree.feature.tolist()
    boundary = (_boundaries(tree.threshold) * units[np.maximum(tree.feature, 0)]).tolist()
    value = (tree.value.ravel() * units[-1]).tolist()

    def convert(index: int) -> Node:
        if left[index] < 0:
            return _leaf(value[index])
        low, high, subject = convert(left[index]), convert(right[index]), nodes[feature[index]]
        if isinstance(subject, IsIn):
            return Branch(subject, high, low)
        return Branch(_test(subject, boundary[index]), low, high)

    return convert(0)


# A forest has the same few thousand leaves and tests over and over.
@lru_cache(1 << 14)
def _leaf(value: float) -> Const:
    """Fixed, so that it is never rounded away from scikit-learn's own prediction."""
    return Const(float(f"{value:.15g}"))


@lru_cache(1 << 14)
def _test(subject: Node, boundary: float) -> Compare:
    return at_most(subject, float(Precision(prec=15, rounding=ROUND_FLOOR).create_decimal_from_float(boundary)))


def _boundaries(thresholds: Any) -> Any:
    """The largest float64 inputs that still go left. scikit-learn rounds an input to float32 before comparing."""
    below = thresholds.astype(np.float32)
    below = np.where(below > thresholds, np.nextafter(below, np.float32(-np.inf)), below)
    middle = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
    return np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))


@hookimpl
def formulafit_families() -> list[Family]:
    return [
        Family(
            "tree",
            "scikit-learn's regression tree: conditions with a constant in each leaf.",
            fit_tree,
            TreeSettings,
            sweep=[{"max_depth": 4}, {"min_samples_leaf": 5}, {}],
            single_tree=True,
            title="regression tree",
        ),
        Family(
            "forest",
            "scikit-learn's random forest: accurate, but far too long to read.",
            fit_forest,
            ForestSettings,
            title="random forest",
        ),
    ]
