"""Everything that a report is made from. The numbers about each model are worked out once, on first use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from formulafit.analysis.dependence import Curve, parametric_curves
from formulafit.analysis.selection import Standing, fold_errors
from formulafit.analysis.sensitivity import Importance, Sensitivity, permutation_importance, sensitivities
from formulafit.analysis.statistics import score_intervals
from formulafit.core.columns import Column, Floats, Ints, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.scoring.metrics import METRICS, Scores, score
from formulafit.core.scoring.validation import HELD_OUT, TRAINING
from formulafit.core.wording.models import naming
from formulafit.core.wording.notes import storable
from formulafit.core.wording.symbols import within
from formulafit.core.wording.tabular import Phrase, Table


def named(part: str) -> str:
    """What a report calls a part. The parts are keyed as a model's scores are, or as "all" if they cannot be told."""
    return {"train": TRAINING, "test": HELD_OUT}.get(part, part)


class Outlier(NamedTuple):
    row: int
    column: Column
    value: float
    dropped: bool


class Folds(NamedTuple):
    """Each training row's fold, and each fold's name."""

    numbers: Ints
    names: tuple[str, ...]
    kind: Literal["grouped", "random", "source"]


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Each training row predicted by a fit that did not see it. `undefined` rows count as blind guesses.

    `metric` names the score that models are ranked by, and `errors` has it for each fold.
    """

    measured: Floats
    predicted: Floats
    undefined: Mask
    folds: Ints
    metric: Literal["rmse", "ln_error"] = "rmse"

    @cached_property
    def errors(self) -> Floats:
        if self.metric == "ln_error":
            return np.array([scores["ln_error"] for scores in self.by_fold])
        return fold_errors(self.measured, self.predicted, self.folds)

    @property
    def as_predicted(self) -> Floats:
        """With NaN in place of the guesses."""
        return np.where(self.undefined, np.nan, self.predicted)

    @cached_property
    def pooled(self) -> Scores:
        return score(self.measured, self.predicted)

    @cached_property
    def by_fold(self) -> list[Scores]:
        return [score(self.measured[self.folds == k], self.predicted[self.folds == k]) for k in np.unique(self.folds)]

    def spread(self, metric: str) -> tuple[float, float]:
        """The mean and standard deviation over the folds in which the metric is defined."""
        values = np.array([scores[metric] for scores in self.by_fold])
        values = values[np.isfinite(values)]
        with np.errstate(over="ignore"):
            return (float(values.mean()), float(values.std(ddof=1))) if len(values) > 1 else (np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class TrialResult:
    """One line of a sweep. A trial with an `error` has no model."""

    settings: Mapping[str, Any]
    model: Model | None = None
    validation: OutOfFold | None = None
    error: str = ""


@dataclass(frozen=True, eq=False)
class Contender:
    """A family, or a typed formula, in the comparison.

    `chosen` is the trial that gave its model. `validation` scores the sweep as a whole, and `contrast` is the
    chosen trial in the other kind of folds.
    """

    trials: Sequence[TrialResult]
    chosen: TrialResult
    validation: OutOfFold
    standing: Standing
    contrast: OutOfFold | None = None


class Choice(NamedTuple):
    """The recommended model, and the one that the other folds recommend for each fold.

    If `discounted`, the recommended model carries the score of those, which is worse than its own.
    """

    label: str
    by_fold: tuple[str, ...]
    discounted: bool


@dataclass(frozen=True, eq=False)
class Comparison:
    folds: Folds
    contrast: Folds | None
    contenders: Mapping[str, Contender]
    best: str
    choice: Choice
    failures: Mapping[str, str]
    left_out: Mapping[str, str]

    @property
    def metric(self) -> str:
        return self.contenders[self.best].validation.metric

    @property
    def error_name(self) -> str:
        return METRICS[self.metric].label


@dataclass(frozen=True, eq=False)
class Entry:
    """A model with its predictions for the report's rows. `parts` marks training rows first, then test rows.

    `unseen` has each training row's prediction by the fold that left it out, if the model was scored that way.
    """

    label: str
    model: Model
    data: Dataset
    predicted: Floats
    parts: Mapping[str, Mask]
    unseen: Floats | None = None

    @property
    def name(self) -> str:
        """What a legend or a column's heading calls the model."""
        return naming(self.label).name

    @property
    def title(self) -> str:
        return naming(self.label).title

    @property
    def words(self) -> str:
        return naming(self.label).words

    @cached_property
    def pairs(self) -> dict[str, tuple[Floats, Floats]]:
        """The measured and predicted values behind each score."""
        found = {}
        for part, rows in self.parts.items():
            found[part] = self.data.y[rows], self.predicted[rows]
            if part == "train" and self.unseen is not None:
                found[self.model.validation.label("test")] = self.data.y[rows], self.unseen[rows]
        return found

    @property
    def plotted(self) -> dict[str, tuple[Floats, Floats]]:
        """Each row once, and by its fold's prediction where it has one."""
        return {part: pair for part, pair in self.pairs.items() if part != "train" or self.unseen is None}

    @cached_property
    def scores(self) -> dict[str, Scores]:
        return {part: score(*pair) for part, pair in self.pairs.items()}

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """Of the scores of the last part."""
        rows = list(self.parts.values())[-1]
        return score_intervals(self.data.y[rows], self.predicted[rows], self.data.groups[rows])

    @cached_property
    def curves(self) -> list[Curve]:
        return parametric_curves(self.model.formula, self.model.used)

    @cached_property
    def sensitivities(self) -> list[Sensitivity]:
        return sensitivities(self.model.formula, self.model.used, self.model.target)

    @cached_property
    def importances(self) -> list[Importance]:
        """On the rows of the last part."""
        rows = list(self.parts.values())[-1]
        return permutation_importance(self.model.formula, self.model.used, self.data.take(rows))

    @cached_property
    def reviews(self) -> list[Table]:
        return host().reviews(self.model)


@dataclass(frozen=True, eq=False)
class Findings:
    """`data` has the rows as they were measured, gaps included. `record` is a list of names and values.

    `codes` are typed formulas that stand beside the entries in measured/predicted alone.
    """

    data: Dataset
    parts: Mapping[str, Mask]
    entries: Sequence[Entry]
    recommended: Entry
    split: str
    notes: Sequence[str] = ()
    outliers: Sequence[Outlier] = ()
    comparison: Comparison | None = None
    record: Mapping[str, str] = field(default_factory=dict)
    codes: Sequence[Entry] = ()
    shows_rows: bool = True

    def without_rows(self) -> "Findings":
        """For a report that shows no single row, with models that hold none."""
        bare = {entry: replace(entry, model=entry.model.without_rows()) for entry in self.entries}
        if (comparison := self.comparison) is not None:
            numbered = tuple(str(number) for number, _ in enumerate(comparison.folds.names, 1))
            comparison = replace(comparison, folds=comparison.folds._replace(names=numbered))
        return replace(
            self,
            comparison=comparison,
            entries=[*bare.values()],
            recommended=bare[self.recommended],
            notes=storable(self.notes),
            shows_rows=False,
        )

    @property
    def columns(self) -> list[Column]:
        """With the ranges of all the rows."""
        data = self.data.measured()
        return [*data.inputs, data.target]

    def typeset(self, sentence: str) -> Phrase:
        return within(sentence, *self.data.inputs, self.data.target)

    @property
    def judged_on(self) -> str:
        """The part whose scores matter most: the test rows, if there are any."""
        return list(self.parts)[-1]
