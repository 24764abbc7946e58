"""The fits of one target, and the comparison that follows from their outcomes."""

from collections import Counter
from dataclasses import replace

import numpy as np

from formulafit.analysis.intervals import from_errors
from formulafit.analysis.selection import (
    Length,
    chosen_by_other_folds,
    recommended,
    recommended_by_other_folds,
    standings,
)
from formulafit.core.columns import Ints
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Candidate, Model
from formulafit.core.scoring.metrics import with_guesses
from formulafit.core.scoring.validation import Validation
from formulafit.core.stored.modelfile import loads
from formulafit.fitting.front import predictions
from formulafit.fitting.scoring import LeftOut, with_folds
from formulafit.reports.findings import Choice, Comparison, Contender, Entry, Findings, Folds, OutOfFold, TrialResult
from formulafit.study.fits import Fit, Outcome
from formulafit.study.options import StudyOptions
from formulafit.study.plan import Plan
from formulafit.study.running import Runner
from formulafit.study.trials import Trial, TypedTrial, list_trials
from formulafit.typed.constants import check_positive

# Errors that differ by less than this share of the target's standard deviation differ by rounding alone.
_NEGLIGIBLE = 1e-3


class Tournament:
    """Every trial is fitted in every fold and once more on all the training rows, with the same budget each time."""

    def __init__(self, plan: Plan, options: StudyOptions) -> None:
        self.plan = plan
        self.trials, self.left_out = list_trials(options, plan.constraints)
        prepared = plan.prepared
        self._relative = options.loss == "relative"
        if self._relative:
            check_positive(prepared.data)
        for trial in self.trials:
            if isinstance(trial, TypedTrial):
                trial.check(prepared)
        self._finals = [Fit(t, prepared.raw, prepared.held_out, plan.constraints, final=True) for t in self.trials]
        self._folded = [self._fits(trial, plan.folds) for trial in self.trials]

    def expected(self) -> Counter[str]:
        """The number of fits for each label."""
        count = len(self.plan.folds.names)
        labels = Counter(trial.label for trial in self.trials)
        return Counter({label: n * (count + 1) + count * bool(self.plan.contrast) for label, n in labels.items()})

    def run(self, runner: Runner) -> Findings:
        # Fold by fold, so that every family is timed early and the estimate of the time left settles.
        runner.run([*self._finals, *(fit for fold in zip(*self._folded, strict=True) for fit in fold)])
        outcomes: dict[int, list[Outcome]] = {}
        sweeps: dict[str, list[tuple[Trial, TrialResult]]] = {}
        for final, folded in zip(self._finals, self._folded, strict=True):
            sweeps.setdefault(final.trial.label, []).append((final.trial, self._result(runner, final, folded)))
            outcomes[id(final.trial)] = [runner.outcome(fit) for fit in folded]
        scored = {
            label: [(trial, result, result.validation) for trial, result in sweep if result.validation]
            for label, sweep in sweeps.items()
        }
        failures = {label: sweeps[label][0][1].error for label, found in scored.items() if not found}
        if len(failures) == len(sweeps):
            raise FormulaFitError(" ".join(["Every model failed.", *(f"{k}: {why}" for k, why in failures.items())]))
        chosen = {label: min(found, key=lambda t: t[2].errors.mean()) for label, found in scored.items() if found}
        errors = {label: np.array([found[2].errors for found in scored[label]]) for label in chosen}
        validations, picked = {}, {}
        for label in chosen:
            # Each fold counts with the trial that the other folds would choose, in the score and in the intervals.
            picks = chosen_by_other_folds(errors[label])
            validations[label] = _picked([found[2] for found in scored[label]], picks)
            picked[label] = [outcomes[id(scored[label][pick][0])][fold] for fold, pick in enumerate(picks)]
        models = {label: result.model for label, (_, result, _) in chosen.items() if result.model}
        y, lengths = self.plan.training.y, {label: Length.of(model.formula) for label, model in models.items()}
        negligible = _NEGLIGIBLE * float(np.std(np.log(y) if self._relative else y))
        ranks = standings({label: found.errors for label, found in validations.items()}, negligible)
        label = recommended(ranks, lengths, negligible)
        choice = self._choice(label, recommended_by_other_folds(errors, lengths, negligible), validations)
        contrasts = self._contrasts(runner, {label: found[0] for label, found in chosen.items()})
        contenders = {}
        for label in sorted(chosen, key=lambda label: ranks[label].gap):
            discounted = choice.discounted and label == choice.label
            others = [picked[other][fold] for fold, other in enumerate(choice.by_fold)] if discounted else None
            trial, result, _ = chosen[label]
            finished = replace(result, model=self._finished(models[label], picked[label], others))
            trials = [finished if t is trial else r for t, r in sweeps[label]]
            contenders[label] = Contender(trials, finished, validations[label], ranks[label], contrasts.get(label))
        plan, best = self.plan, next(iter(contenders))
        return self._findings(Comparison(plan.folds, plan.contrast, contenders, best, choice, failures, self.left_out))

    def _choice(self, label: str, by_fold: list[str], validations: dict[str, OutOfFold]) -> Choice:
        """Without held-out rows, the winner's own score is kept only if choosing afresh for each fold does as well."""
        afresh = _picked([validations[other] for other in by_fold], np.arange(len(by_fold)))
        worse = afresh.pooled[afresh.metric] > validations[label].pooled[afresh.metric]
        return Choice(label, tuple(by_fold), bool(worse and not self.plan.prepared.held_out.any()))

    def _fits(self, trial: Trial, folds: Folds) -> list[Fit]:
        plan = self.plan
        return [Fit(trial, plan.training, folds.numbers == k, plan.constraints) for k in range(len(folds.names))]

    def _result(self, runner: Runner, final: Fit, folded: list[Fit]) -> TrialResult:
        if error := next(filter(None, (runner.outcome(fit).error for fit in (final, *folded))), None):
            return TrialResult(final.trial.given, error=error)
        model = loads(runner.outcome(final).model, rows=runner.outcome(final).rows)
        return TrialResult(final.trial.given, model, self._validation(runner, folded, self.plan.folds))

    def _finished(self, model: Model, outcomes: list[Outcome], others: list[Outcome] | None) -> Model:
        """`model` and its front with intervals from the folds' errors, and with its rows in the table's order.

        The test score is that of the held-out rows, whose errors also count in the intervals; with none, the folds'.
        `others` are the folds of other models, to score the chosen formula by instead.
        """
        prepared, count = self.plan.prepared, len(outcomes)
        data, test = prepared.data, prepared.held_out
        fold = np.full(len(data), -1)
        fold[~test] = self.plan.folds.numbers
        assert model.data is not None
        by_row = np.argsort(data.rows)
        kept = by_row[np.isin(data.rows[by_row], model.data.rows)]

        def finished(other: Model) -> Candidate:
            own = other is model
            members = [o.member(None if own else other.size) for o in (others if own and others else outcomes)]
            left_out = [
                LeftOut(fold == k, np.array(m.predicted, dtype=float), m.formula) for k, m in enumerate(members)
            ]
            found = with_folds(Candidate(other.formula, other.scores), data, left_out)
            assert found.unseen is not None
            unseen = np.where(test, predictions(other.formula, data), found.unseen)
            calibration = from_errors(data.y, unseen, data.groups)
            found = found._replace(calibration=calibration and calibration.within(data.target, model.constraints))
            return (
                found._replace(scores=other.scores, unseen=None) if test.any() else found._replace(unseen=unseen[kept])
            )

        front = {other.formula: finished(other) for other in model.front}
        split = prepared.validation.split
        if test.any():
            split += f" The intervals also use {count} folds of the rest."
        elif prepared.validation.method != "folds":
            split = f"All {len(data):,} rows are fitted, and dealt into {count} folds for the score."
        scored = Validation(
            "holdout" if test.any() else "folds", split, discounted=bool(others), filled=prepared.raw.has_gaps
        )
        return replace(
            model.with_front(list(front.values()), front[model.formula]),
            notes=(*prepared.notes, *model.notes),
            validation=scored, sources=prepared.sources,
            data=data.take(kept), held_out=test[kept],
        )  # fmt: skip

    def _validation(self, runner: Runner, fits: list[Fit], folds: Folds) -> OutOfFold:
        y = self.plan.training.y
        predicted = np.empty(len(y))
        for fit in fits:
            predicted[fit.held_out] = np.array(runner.outcome(fit).member().predicted, dtype=float)
        guessed = np.nan_to_num(with_guesses(y, predicted), nan=y.max() + np.ptp(y))
        return OutOfFold(y, guessed, np.isnan(predicted), folds.numbers, "ln_error" if self._relative else "rmse")

    def _contrasts(self, runner: Runner, trials: dict[str, Trial]) -> dict[str, OutOfFold]:
        if (folds := self.plan.contrast) is None:
            return {}
        fits = {label: self._fits(trial, folds) for label, trial in trials.items()}
        runner.run([fit for found in fits.values() for fit in found])
        return {
            label: self._validation(runner, found, folds)
            for label, found in fits.items()
            if not any(runner.outcome(fit).error for fit in found)
        }

    def _findings(self, comparison: Comparison) -> Findings:
        prepared = self.plan.prepared
        data, held_out = prepared.data, prepared.held_out
        parts = {part: rows for part, rows in (("train", ~held_out), ("test", held_out)) if rows.any()}
        models: dict[str, Model] = {k: c.chosen.model for k, c in comparison.contenders.items() if c.chosen.model}
        unseen = {k: None if held_out.any() else c.validation.as_predicted for k, c in comparison.contenders.items()}
        entries = {k: Entry(k, m, data, predictions(m.formula, data), parts, unseen[k]) for k, m in models.items()}
        return Findings(
            prepared.raw, parts, list(entries.values()), entries[comparison.choice.label], prepared.validation.split,
            prepared.notes, self.plan.outliers, comparison,
        )  # fmt: skip


def _picked(trials: list[OutOfFold], by_fold: Ints) -> OutOfFold:
    """Each fold as predicted by the trial that is picked for it."""
    first = trials[0]
    picks = by_fold[first.folds]
    rows = np.arange(len(picks))
    predicted = np.array([trial.predicted for trial in trials])[picks, rows]
    undefined = np.array([trial.undefined for trial in trials])[picks, rows]
    return replace(first, predicted=predicted, undefined=undefined)
