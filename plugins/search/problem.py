"""A dataset, a loss and constraints, laid out for the kernels."""

import time

import numpy as np

from formulafit.core.columns import Floats, Ints
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context
from formulafit.core.formula import IsIn

from .features import choose_features
from .guide import Guess, guess
from .kernels import layout
from .kernels.layout import Workspace
from .kernels.opcodes import ARITY, CUSTOM, MAX
from .operators import OperatorSet
from .polishing import baseline
from .prices import CAPPED_TREND, Prices
from .settings import DEFAULT_MAX_SIZE, SearchSettings, stated_loss
from .steep import steep_shapes
from .surroundings import Probes, make_boxes, make_probes
from .survey import Survey, survey
from .tuning import Tuning

# No model that the kernels can hold and fit is larger.
LARGEST_SIZE = 250
_MOST_BITS = 60
# A trend is dropped if more than this share of the guide's slope runs against it.
_CONTRARY = 0.14
# Past this tangle, a table is no power law, and what looks like growing errors is a plain formula's misfit.
_TANGLED = 3.5
# Where there is next to no scatter, this much tangle already shows another law.
_BENT = 2.0
# Over decades even a lab's scatter would pass for an exact law, so the logarithm's variance counts as this at most.
_MOST_SPREAD = 0.4
# How far a sum heeds a power law beyond the rows. More would bend a true sum, such as c + k*x, to imitate it.
_FOR_SUMS = 0.1


class Problem:
    """What all islands of one search share.

    The kernels see at most `MAX_ROWS` rows, the features in `nodes`, and `(y - shift) / scale`.
    `max_size` is what is left of the cap once bounds on the prediction have their place.
    `is_noiseless` says that the rows may follow an exact law. `steep` has the shapes of the features that are no
    powers in what is otherwise a power law.
    """

    def __init__(self, data: Dataset, settings: SearchSettings, context: Context, tuning: Tuning | None = None) -> None:
        began = time.perf_counter()
        self.data, self.loss, self.constraints = data, stated_loss(settings), context.constraints
        self.tuning = Tuning.new() if tuning is None else tuning
        self.operators = OperatorSet.named((*settings.operators, *settings.custom_operators))
        self.cap = context.max_size or DEFAULT_MAX_SIZE
        limits = sum(limit is not None for limit in (self.constraints.lower, self.constraints.upper))
        self.max_size = max(min(self.cap - 2 * limits, LARGEST_SIZE), 1)
        self._check()
        spread = float(data.y.std()) or 1.0
        # Whether the target can be modelled as a product of factors, and whether their exponents would be readable.
        self.is_positive = bool(data.y.min() >= 0 and 0 < data.y.mean() < 200 * spread)
        self.spreads = bool(data.y.mean() < 10 * spread)
        self.shift, self.scale = 0.0 if self.is_positive else float(data.y.mean()), spread

        generator, features = np.random.default_rng(context.seed), choose_features(data, context)
        self._rows = _sample(data, [*features.values.argmin(axis=1), *features.values.argmax(axis=1)], generator)
        self._features = features._replace(values=features.values[:, self._rows])
        y, groups = data.y[self._rows], data.groups[self._rows]
        self._group_ends = np.append(np.flatnonzero(np.diff(groups)) + 1, len(groups))
        self.nodes, self.rows, self.groups = features.nodes, len(y), len(self._group_ends)
        self.context, self._safeguarded = context, self.tuning.guide_worth > 0
        self.simplest, self._guided = context.simplest and self._safeguarded, settings.guided and self._safeguarded
        if not self.simplest:
            self.tuning.broken_trend = CAPPED_TREND
        if settings.operators != type(settings)().operators:
            self.tuning.kink = 0

        found = survey(self._features.values, y, groups)
        self.steep = {}
        if found.lawful:
            self.steep = steep_shapes(self._features.values, y, self.groups, self.tuning.largest_power)
        self.lawful, self.boxes, probes, known = self._surround(found, generator)
        self.floor, self.power = self._floor(settings), self._power(settings, found, known)
        self.prices = Prices(
            self.tuning, self.rows, self.groups, len(self.nodes), self.simplest, self.lawful, known.tangle
        )
        if self.power == 1 and y.min() > 0:
            self.tuning.nearly_exact *= _MOST_SPREAD / max(float(np.var(np.log(y))), _MOST_SPREAD)
        self.is_noiseless, self._guide_error = known.error < self.tuning.nearly_exact, known.error
        self._effects = np.where(found.curved, layout.CURVED, layout.STRAIGHT * found.evident)
        # Where other inputs turn an effect around, the guide sees it.
        directions = found.directions * (found.directions * (2 * known.upward - 1) > 1 - 2 * _CONTRARY)
        self.trends = self._trends(directions) if context.find_trends and self._safeguarded else {}
        sizes = np.concatenate([y if self.loss == "relative" else found.fitted, known.values])
        self._lay_out(np.concatenate([y, known.values]), sizes, probes, known.trust)
        self.set_up_seconds = time.perf_counter() - began

    def _floor(self, settings: SearchSettings) -> float | None:
        """What predictions are kept at or above, where the user has set no bound of their own."""
        allowed, least = MAX in self.operators or settings.operators == type(settings)().operators, self.data.y.min()
        needed = self._safeguarded and least > 0 and self.constraints.lower is None
        return float(f"{least / 2:.1g}") if allowed and needed else None

    def _power(self, settings: SearchSettings, found: Survey, known: Guess) -> float:
        """The power of the prediction that errors count relative to."""
        if settings.loss != "auto" or not self._safeguarded or self.data.y.min() <= 0:
            return float(self.loss == "relative")
        # Accuracy within a cap is judged by R², which the largest rows decide, so there the weighting is milder still.
        power = max(found.power * (known.tangle < _TANGLED), known.power)
        grown = max(power - 0.5 * (not self.simplest), 0.0)
        self.context.error_power = 1.0 if self.context.relative else grown
        return self.context.error_power

    def _surround(self, found: Survey, generator: np.random.Generator) -> tuple[bool, dict[int, Floats], Probes, Guess]:
        """Whether to hold to a power law, the boxes, and the probes with the guide's guess at them."""
        features, y, groups = self._features, self.data.y[self._rows], self.data.groups[self._rows]
        for lawful in (found.lawful and self._safeguarded, False):
            boxes = make_boxes(features, self.groups, lawful)
            probes = make_probes(features, boxes[layout.WIDE], generator, lawful)
            ones = np.ones(len(probes.emphasis))
            known = Guess(y.mean() * ones, ones, 1.0, (found.directions + 1) / 2)
            if self._guided:
                robust = self.loss == "absolute"
                law = self.steep if lawful else None
                known = guess(features.values, y, groups, probes.values, generator, found.evident, law, robust)
                self.context.record_guide(len(known.values))
            # An exact law of another kind needs no holding to a power law.
            if not lawful or known.tangle < (_TANGLED if known.error >= self.tuning.nearly_exact else _BENT):
                break
        return lawful, boxes, probes, known

    def _trends(self, directions: Ints) -> dict[int, int]:
        """The direction of each feature that has one, where the user has said nothing of it."""
        stated = {*self.constraints.increasing, *self.constraints.decreasing}
        features = zip(self.nodes, self._features.headers, directions.tolist(), strict=True)
        free = [
            (j, way)
            for j, (node, h, way) in enumerate(features)
            if way and h not in stated and not isinstance(node, IsIn)
        ]
        return dict(free[:_MOST_BITS])

    def kept_trends(self, broken: int) -> Constraints:
        """The trends of the data that a model keeps, given its `broken`."""
        kept = [
            (self._features.headers[j], way)
            for bit, (j, way) in enumerate(self.trends.items())
            if not broken >> bit & 1
        ]
        return Constraints(tuple(h for h, way in kept if way > 0), tuple(h for h, way in kept if way < 0))

    def _lay_out(self, y: Floats, sizes: Floats, probes: Probes, trust: Floats) -> None:
        """The rows, then the probes, as the kernels' vectors. An error counts relative to a power of its row's size.

        `baseline` is the loss of the best constant.
        """
        self._inputs = np.hstack([self._features.values, probes.values])
        self._measured = (y - self.shift) / self.scale
        # Over several decades, relative error is nearly 1 for every poor model, and shows no way to a better one.
        self._logarithmic = self.power == 1 and self.loss == "squared" and self.is_positive
        # Beyond the rows a product is held firmly to a power law. So is a sum, unless products have their own emphasis.
        heed = 1.0 if self.lawful and not self._logarithmic else trust * (_FOR_SUMS if self.lawful else 1.0)
        self._emphasis = np.append(np.ones(self.rows), probes.emphasis * np.where(probes.beyond, heed, 1.0))
        if self.power:
            sizes = np.abs(sizes)
            self._emphasis *= (
                np.median(sizes[: self.rows]) / np.maximum(sizes, sizes[: self.rows].min())
            ) ** self.power
        # Far probes of a steep law would outweigh the rows, so beyond those an error always counts relatively.
        largest = np.abs(y[: self.rows]).max()
        self._emphasis *= (largest / np.maximum(np.abs(y), largest)) ** (1 - self.power)
        self.baseline = baseline(self._measured[: self.rows], self._emphasis[: self.rows], self.loss == "absolute")
        if self._logarithmic:
            typical = np.median(sizes[: self.rows]) / self.scale
            self._in_logarithms = np.log(self._measured), typical * np.append(np.ones(self.rows), probes.emphasis)
            self.baseline = max(self.baseline, float(np.var(self._in_logarithms[0][: self.rows]) * typical**2))

    def _check(self) -> None:
        if self.loss == "relative" and not self.data.y.all():
            raise FormulaFitError(
                f"Relative error is undefined where {self.data.target.header!r} is 0. "
                "Use loss=squared or loss=absolute."
            )
        if len(self.constraints.require) > _MOST_BITS:
            raise FormulaFitError(f"At most {_MOST_BITS} inputs can be required.")

    @property
    def scaled_rows(self) -> tuple[Floats, Floats]:
        """The features and the target of the measured rows, as the kernels see them."""
        return self._features.values, self._measured[: self.rows]

    @property
    def is_sampled(self) -> bool:
        return self.rows < len(self.data)

    def set_caution(self, w: Workspace) -> None:
        """An exact law may well have a pole beyond the data, or add inputs whose units can only be guessed."""
        count, unitless, wary = len(self.nodes), self._features.unitless, not self.is_noiseless
        domain = self.boxes[layout.DOMAIN if wary else layout.WIDE]
        w.low[layout.DOMAIN, :count], w.high[layout.DOMAIN, :count] = domain
        doubts = np.where(self.boxes[layout.DATA][0] == 0, self.tuning.unlike_ingredient, self.tuning.unlike)
        w.doubt[:count], w.has_units = doubts * unitless * (wary and self.simplest), wary or not unitless.any()
        w.steepness_price, w.tuning.broken_trend = w.steepness_price * wary, w.tuning.broken_trend * wary
        w.tuning.remote_pole *= wary and self.simplest

    def workspace(self, seed: int, max_terms: int = 0, max_nesting: int = 0) -> Workspace:
        """Memory for one island, with its own random stream."""
        tuning, count, width = self.tuning, len(self.nodes), len(self._measured)
        w = Workspace.new(tuning=tuning, random=seed, max_terms=max_terms, max_nesting=max_nesting)
        # The odd stride keeps vectors from competing for the same cache sets.
        w.rows, w.padded, w.stride, w.features = self.rows, width, width + 16, count
        w.groups, w.group_end[: self.groups] = self.groups, self._group_ends
        w.absolute, w.baseline = self.loss == "absolute", self.baseline
        pool = w.pool[: (layout.FEATURES + count) * w.stride].reshape(-1, w.stride)[:, :width]
        pool[layout.FEATURES :] = self._inputs
        pool[layout.MEASURED], pool[layout.EMPHASIS] = self._measured, self._emphasis
        if self._logarithmic:
            w.logarithmic, pool[layout.LN_MEASURED], pool[layout.LN_EMPHASIS] = True, *self._in_logarithms
        for box, (low, high) in self.boxes.items():
            w.low[box, :count], w.high[box, :count] = low, high
        self.prices.set(w, self.max_size, self._guided)
        self.set_caution(w)
        w.guide_error = 0.025 + 0.3 * self._guide_error
        w.positive, w.trend[list(self.trends)] = self.floor is not None, list(self.trends.values())
        w.quantity[:count], w.effect[:count] = self._features.quantities, self._effects
        bits = {header: 1 << place for place, header in enumerate(self.constraints.require)}
        w.required = sum(bits.values())
        for j, (size, header) in enumerate(zip(self._features.sizes, self._features.headers, strict=True)):
            w.feature_size[j], w.feature_bit[j] = size, bits.get(header, 0)
            w.is_test[j] = isinstance(self.nodes[j], IsIn)
            w.direction[j] = (header in self.constraints.increasing) - (header in self.constraints.decreasing)
        w.arity[:] = ARITY
        for k, program in enumerate(self.operators.definitions):
            w.arity[CUSTOM + k] = self.operators.arity(CUSTOM + k)
            w.definitions[k].write(program)
        return w


def _sample(data: Dataset, extremes: list[int], generator: np.random.Generator) -> Ints:
    """The rows to search on, each group's together. Those with an extreme value are never left out."""
    rows = np.arange(len(data))
    if len(rows) > layout.MAX_ROWS:
        priority = generator.random(len(rows))
        priority[extremes] = -1
        rows = np.sort(np.argsort(priority, kind="stable")[: layout.MAX_ROWS])
    return rows[np.argsort(data.groups[rows], kind="stable")]
