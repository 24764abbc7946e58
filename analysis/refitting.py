"""New constants for an old shape, from what may be only a few rows.

First the whole prediction is corrected to `a*f + b`, or to `a*f` if a constant cannot be added. Then each constant
may move as well, held back by anchor points at which the formula should stay near that correction.
Cross-validation on the new rows sets how firmly.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from formulafit.analysis.ranges import Box
from formulafit.core.columns import Floats, Values
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Branch, Call, Const, Formula, Node, Step, call, evaluate, walk, weighted_sum
from formulafit.core.formula.constants import Constants
from formulafit.core.formula.loss import Loss
from formulafit.core.formula.shortening import Shortening
from formulafit.core.model import Model
from formulafit.core.scoring.split import folds

# The anchors count as this many rows for each constant.
_FIRMNESS = (1e4, 10.0, 3.0, 1.0, 0.3, 0.1, 0.01, 1e-8)
_ANCHORS = 600
# Before seeing its rows, a plant is expected to differ by about this share.
_EXPECTED_SHIFT = 0.25
# With fewer groups, constants move only if that cuts the squared error on left-out rows to this share.
_FEWEST_GROUPS, _CLEAR_GAIN = 8, 0.01
_MAX_CONSTANTS = 400
# A formula without constants gains an added one only if chance would give it less often than this.
_CHANCE_OFFSET = 0.003
# The share by which short constants may raise the squared error.
_DIGITS_COST = 0.02


class Refit(NamedTuple):
    formula: Formula
    how: str


def refits(model: Model, train: Dataset) -> Iterator[Refit]:
    """Formulas of the model's shape for the rows in `train`: the best first, then ever more cautious ones."""
    old = evaluate(model.formula, train.values, len(train))
    train, old = train.take(np.isfinite(old)), old[np.isfinite(old)]
    if len(train) < 2:
        raise FormulaFitError("The formula is undefined on nearly all of these rows. Check the columns' units.")
    anchors, anchored = _anchors(model, train)
    prior = _Prior.of(model, anchored)
    constants = Constants(model.formula)
    if model.constraints.knowledge.dimensional or not _can_shift(constants, anchors, len(anchored)):
        prior = prior._replace(spread=0.0)
    a, b = _correction(old, train.y, prior, sparing=not len(constants))
    whole = f"every prediction p became about {a:.3g}*p" + f" {'-' if b < 0 else '+'} {abs(b):.3g}" * bool(b)
    if 0 < len(constants) <= _MAX_CONSTANTS:
        problem = _Anchored(Constants(_with_floor_scaled(model, a)), train, old, anchors, anchored, prior)
        for firmness in _FIRMNESS[problem.best_firmness() :: -1]:
            how = "the new rows set the constants, with the old formula as a guide where they are silent"
            few = f"within this shape, the new rows support no more than an overall correction, so {whole}"
            yield Refit(problem.solved(firmness, a, b), few if firmness == _FIRMNESS[0] else how)
    if not len(constants):
        scaled = _with_leaves_scaled(model.formula, a, b)
        if scaled != model.formula and np.allclose(evaluate(scaled, anchors, len(anchored)), a * anchored + b):
            yield Refit(scaled, whole)
    yield Refit(
        Formula(weighted_sum([a], [model.formula.result], b), model.formula.steps), f"{whole}, written around it"
    )


def _can_shift(constants: Constants, values: Mapping[str, Values], count: int) -> bool:
    """Whether the formula can take an added constant. A product would bend its exponents to imitate one."""
    if not 0 < len(constants) <= _MAX_CONSTANTS:
        return True
    slopes = constants.slopes(constants.start, values, count)
    slopes = slopes[slopes.any(axis=1)] / (np.abs(slopes).max(axis=0) + 1e-300)
    return bool(np.allclose(slopes @ np.linalg.lstsq(slopes, np.ones(len(slopes)))[0], 1, atol=1e-4))


def with_short_digits(formula: Formula, model: Model, train: Dataset) -> Formula:
    """A refit of `model` with as few digits as the scatter of the new rows allows, also where those are silent."""
    if not len(Constants(formula)):
        return formula
    anchors, anchored = _anchors(model, train)
    values = {h: np.concatenate([train.values[h], anchors[h]]) for h in formula.headers}
    predicted = evaluate(formula, values, len(train) + len(anchored))
    if not np.isfinite(predicted).all():
        return formula
    prior = _Prior.of(model, anchored)
    emphasis = prior.emphasis(predicted)
    own = Loss(train.values, train.y, emphasis[: len(train)])(formula)
    room = _DIGITS_COST * max(own, prior.scatter**2 * (len(train) < _FEWEST_GROUPS))
    return next(Shortening(formula, Loss(values, predicted, emphasis), room, cap=0).digits()).formula


class _Prior(NamedTuple):
    """Errors count relative to this `power` of the prediction, as they did in the model's own fit.

    `spread` sizes an added constant, and is 0 if there may be none. `scatter` sizes an error at a `typical`
    prediction. No prediction counts as below `least`.
    """

    spread: float
    scatter: float
    power: float = 0.0
    typical: float = 1.0
    least: float = 1.0

    @classmethod
    def of(cls, model: Model, anchored: Floats) -> "_Prior":
        scores, least = model.scores.get("test", model.scores.get("train", {})), model.target.low or 0
        if not model.error_power or least <= 0:
            return cls(float(np.std(anchored)) or 1.0, scores.get("rmse", 0.0))
        sizes, power = np.maximum(anchored, least), model.error_power
        # A constant that suited the large predictions would swamp the small ones.
        small, typical = float(np.mean((least / sizes) ** (2 * power)) ** (-0.5 / power)), float(np.median(sizes))
        return cls(least * small, typical * scores.get("mape", 0.0) / 100, power, typical, least)

    def emphasis(self, predicted: Floats) -> Floats:
        return (self.typical / np.maximum(predicted, self.least)) ** self.power


def _correction(old: Floats, y: Floats, prior: _Prior, sparing: bool = False) -> tuple[float, float]:
    """`a` and `b` by Bayesian regression, which stays near 1 and 0 until the rows say otherwise.

    If `sparing`, `b` is 0 unless a t test tells it from that.
    """
    emphasis = prior.emphasis(old)
    design = _EXPECTED_SHIFT * np.column_stack([old, np.full(len(y), prior.spread)]) * emphasis[:, None]
    missed = (y - old) * emphasis
    # A handful of rows can line up by chance, so there the model's own scatter stands in, or else that about a factor.
    lacking = max(0, 5 - len(y))
    scatter = prior.scatter or np.sqrt(_unexplained(design[:, :1], missed) / max(len(y) - 1, 1))
    noise = (_unexplained(design, missed) + lacking * scatter**2) / max(len(y) - 2 + lacking, 1)
    solver = np.linalg.pinv(np.vstack([design, np.sqrt(noise) * np.eye(2)]))
    shift = solver @ np.append(missed, [0, 0])
    if sparing:
        from scipy.special import stdtrit

        needed = stdtrit(max(len(y) - 2, 1), 1 - _CHANCE_OFFSET / 2) * np.sqrt(noise) * np.linalg.norm(solver[1])
        if abs(shift[1]) < needed:
            return _correction(old, y, prior._replace(spread=0.0))
    a = 1 + _EXPECTED_SHIFT * float(shift[0])
    if a > (0.05 if prior.spread else 0):
        return a, _EXPECTED_SHIFT * prior.spread * float(shift[1])
    # A negative factor would turn every trend around.
    return 1.0, float(np.average(y - old, weights=emphasis**2)) * bool(prior.spread)


def _unexplained(design: Floats, y: Floats) -> float:
    """The sum of squares that least squares leaves."""
    left = y - design @ np.linalg.lstsq(design, y)[0]
    return float(left @ left)


def _anchors(model: Model, train: Dataset) -> tuple[dict[str, Values], Floats]:
    """The old rows and points over the old ranges, with the old formula's values there."""
    generator = np.random.default_rng(0)
    new = {column.header: column for column in train.inputs}
    box = Box([column if column.low is not None or column.levels else new[column.header] for column in model.used])
    rows = model.data or train
    real = generator.permutation(box.points(rows.values, len(rows)))[:_ANCHORS]
    points = np.vstack([real[np.isfinite(real).all(axis=1)], box.sample(_ANCHORS, generator)])
    values = evaluate(model.formula, box.values(points), len(points))
    if not np.isfinite(values).any():
        return dict(train.values), evaluate(model.formula, train.values, len(train))
    # Near a pole, one anchor would outweigh all the rest.
    low, high = np.nanquantile(values, [0.1, 0.9])
    kept = (values >= low - 2 * (high - low)) & (values <= high + 2 * (high - low))
    return box.values(points[kept]), values[kept]


class _Anchored:
    def __init__(
        self,
        constants: Constants,
        train: Dataset,
        old: Floats,
        anchors: Mapping[str, Values],
        anchored: Floats,
        prior: _Prior,
    ) -> None:
        self.constants, self.train, self.old, self.anchored = constants, train, old, anchored
        self.values = {h: np.concatenate([train.values[h], anchors[h]]) for h in constants.formula.headers}
        self.count = len(train) + len(anchored)
        self.prior, self.emphasis = prior, prior.emphasis(np.append(old, anchored))
        slopes = constants.slopes(constants.start, self.values, self.count) * self.emphasis[:, None]
        self.on_rows, self.on_anchors = slopes[: len(train)], slopes[len(train) :]
        # A slight pull towards the old values settles constants that neither rows nor anchors can tell apart.
        reach = np.linalg.norm(self.on_anchors, axis=0)
        self.pull = 1e-3 * np.where(reach > 0, reach, 1.0)

    def weight(self, firmness: float) -> float:
        return float(np.sqrt(firmness * len(self.constants) / len(self.anchored)))

    def best_firmness(self) -> int:
        """The firmest that predicts left-out groups within a standard error of the best, on the linearised formula."""
        groups, y = self.train.groups, self.train.y
        if (count := len(np.unique(groups))) < min(_FEWEST_GROUPS, len(self.constants) + 1):
            return 0
        fold = folds(self.train, min(count, 5), 0)
        errors = np.empty((len(_FIRMNESS), len(y)))
        held = np.vstack([self.on_anchors, np.diag(self.pull)]) / self.pull
        basis, triangle = np.linalg.qr(held)
        rows, missed = self.on_rows / self.pull, (y - self.old) * self.emphasis[: len(y)]
        for out in (fold == number for number in range(fold.max() + 1)):
            a, b = _correction(self.old[~out], y[~out], self.prior)
            wanted = basis[: len(self.anchored)].T @ (((a - 1) * self.anchored + b) * self.emphasis[len(y) :])
            for index, weight in enumerate(map(self.weight, _FIRMNESS)):
                design = np.vstack([rows[~out], weight * triangle])
                step = np.linalg.lstsq(design, np.append(missed[~out], weight * wanted))[0]
                errors[index, out] = (missed[out] - rows[out] @ step) ** 2
        member = np.unique(groups, return_inverse=True)[1]
        by_group = np.array([np.bincount(member, row) for row in errors])
        # Among a handful of rows, chance alone can favour any constants.
        if count < _FEWEST_GROUPS and by_group.sum(axis=1).min() > _CLEAR_GAIN * by_group[0].sum():
            return 0
        excess = by_group - by_group[by_group.sum(axis=1).argmin()]
        return int(np.argmax(excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(count)))

    def solved(self, firmness: float, a: float, b: float) -> Formula:
        constants, weight = self.constants, self.weight(firmness)
        weights = self.emphasis * np.append(np.ones(len(self.train)), np.full(len(self.anchored), weight))
        wanted = np.append(self.train.y, a * self.anchored + b)

        def residuals(vector: Floats) -> Floats:
            misfit = weights * (constants.predictions(vector, self.values, self.count) - wanted)
            return np.append(misfit, weight * self.pull * (vector - constants.start))

        def slopes(vector: Floats) -> Floats:
            found = weights[:, None] * constants.slopes(vector, self.values, self.count)
            return np.vstack([found, np.diag(weight * self.pull)])

        steps = int(np.clip(600 // len(constants), 4, 60))
        return constants.formula_at(constants.minimise(residuals, slopes, constants.start, steps)[0])


def _with_floor_scaled(model: Model, a: float) -> Formula:
    """The floor that a search put under its formula follows the plant's factor. One that the user gave stays."""

    def scaled(node: Node) -> Node:
        match node:
            case Call("max", (part, Const(floor, "fixed"))) if floor != model.constraints.lower:
                if any(isinstance(inner, Const) and inner.kind == "fitted" for inner in walk(part)):
                    return call("max", part, Const(float(f"{a * floor:.2g}")))
        return node

    return model.formula if model.family == "typed" else model.formula.rewritten(scaled)


def _with_leaves_scaled(formula: Formula, a: float, b: float) -> Formula:
    """Each plain number at the end of a branch as `a*value + b`, which corrects a tree or a forest in place."""

    def scaled(node: Node) -> Node:
        if isinstance(node, Branch):
            return Branch(node.test, scaled(node.then), scaled(node.otherwise))
        return Const(float(f"{a * node.value + b:.15g}")) if isinstance(node, Const) else node

    return Formula(scaled(formula.result), tuple(Step(step.name, scaled(step.node)) for step in formula.steps))
