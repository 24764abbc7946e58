"""The fits of one target, and the comparison that follows from their outcomes."""

from collections import Counter
from dataclasses import replace

import numpy as np

from formulafit.analysis.selection import chosen_by_other_folds, simplest_level, standings
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.modelfile import loads
from formulafit.fitting.front import predictions
from formulafit.reports.findings import Comparison, Contender, Entry, Findings, Folds, TrialResult, Validation
from formulafit.study.fits import Fit
from formulafit.study.options import StudyOptions
from formulafit.study.plan import Plan
from formulafit.study.running import Runner
from formulafit.study.trials import Trial, TypedTrial, list_trials

# Errors that differ by less than this share of the target's standard deviation differ by rounding alone.
_NEGLIGIBLE = 1e-3


class Tournament:
    """Every trial is fitted in every fold and once more on all the training rows, with the same budget each time."""

    def __init__(self, plan: Plan, options: StudyOptions) -> None:
        self.plan = plan
        self.trials, self.left_out = list_trials(options, plan.constraints)
        prepared = plan.prepared
        for trial in self.trials:
            if isinstance(trial, TypedTrial):
                trial.check(prepared)
        self._finals = [Fit(t, prepared.data, prepared.held_out, plan.constraints, final=True) for t in self.trials]
        self._folded = [self._fits(trial, plan.folds) for trial in self.trials]

    def expected(self) -> Counter[str]:
        """The number of fits for each label."""
        count = len(self.plan.folds.names)
        labels = Counter(trial.label for trial in self.trials)
        return Counter({label: n * (count + 1) + count * bool(self.plan.contrast) for label, n in labels.items()})

    def run(self, runner: Runner) -> Findings:
        # Fold by fold, so that every family is timed early and the estimate of the time left settles.
        runner.run([*self._finals, *(fit for fold in zip(*self._folded, strict=True) for fit in fold)])
        sweeps: dict[str, list[tuple[Trial, TrialResult]]] = {}
        for final, folded in zip(self._finals, self._folded, strict=True):
            sweeps.setdefault(final.trial.label, []).append((final.trial, self._result(runner, final, folded)))
        scored = {
            label: [(trial, result, result.validation) for trial, result in sweep if result.validation]
            for label, sweep in sweeps.items()
        }
        failures = {label: sweeps[label][0][1].error for label, found in scored.items() if not found}
        if len(failures) == len(sweeps):
            raise FormulaFitError(" ".join(["Every model failed.", *(f"{k}: {why}" for k, why in failures.items())]))
        chosen = {label: min(found, key=lambda t: t[2].errors.mean()) for label, found in scored.items() if found}
        validations = {label: _whole_sweep([found[2] for found in scored[label]]) for label in chosen}
        negligible = _NEGLIGIBLE * float(self.plan.prepared.train.y.std())
        ranks = standings({label: found.errors for label, found in validations.items()}, negligible)
        contrasts = self._contrasts(runner, {label: found[0] for label, found in chosen.items()})
        contenders = {
            label: Contender(
                [result for _, result in sweeps[label]], chosen[label][1], validations[label], ranks[label],
                contrasts.get(label),
            )
            for label in sorted(chosen, key=lambda label: ranks[label].gap)
        }  # fmt: skip
        best = next(iter(contenders))
        return self._findings(
            Comparison(self.plan.folds, self.plan.contrast, contenders, best, failures, self.left_out)
        )

    def _fits(self, trial: Trial, folds: Folds) -> list[Fit]:
        plan = self.plan
        return [Fit(trial, plan.training, folds.numbers == k, plan.constraints) for k in range(len(folds.names))]

    def _result(self, runner: Runner, final: Fit, folded: list[Fit]) -> TrialResult:
        if error := next(filter(None, (runner.outcome(fit).error for fit in (final, *folded))), None):
            return TrialResult(final.trial.given, error=error)
        outcome, prepared = runner.outcome(final), self.plan.prepared
        model = loads(outcome.model, rows=outcome.rows)
        model = replace(
            model, validation=prepared.validation, notes=(*prepared.notes, *model.notes), sources=prepared.sources
        )
        return TrialResult(final.trial.given, model, self._validation(runner, folded, self.plan.folds))

    def _validation(self, runner: Runner, fits: list[Fit], folds: Folds) -> Validation:
        y = self.plan.prepared.train.y
        predicted, means = np.empty(len(y)), np.empty(len(y))
        for fit in fits:
            predicted[fit.held_out] = np.array(runner.outcome(fit).predicted, dtype=float)
            means[fit.held_out] = y[~fit.held_out].mean()
        # Leaving such rows out would reward a formula for failing on the hard ones.
        undefined = np.isnan(predicted)
        return Validation(y, np.where(undefined, means, predicted), undefined, folds.numbers)

    def _contrasts(self, runner: Runner, trials: dict[str, Trial]) -> dict[str, Validation]:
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
        parts = {part: rows for part, rows in (("training", ~held_out), ("test", held_out)) if rows.any()}
        models: dict[str, Model] = {k: c.chosen.model for k, c in comparison.contenders.items() if c.chosen.model}
        entries = {k: Entry(k, model, data, predictions(model.formula, data), parts) for k, model in models.items()}
        ranks = {label: contender.standing for label, contender in comparison.contenders.items()}
        recommended = entries[simplest_level(ranks, {label: model.size for label, model in models.items()})]
        return Findings(
            self.plan.raw, parts, list(entries.values()), recommended, prepared.validation.split, prepared.notes,
            self.plan.outliers, comparison,
        )  # fmt: skip


def _whole_sweep(trials: list[Validation]) -> Validation:
    """Each fold as predicted by the trial that the other folds would choose."""
    first = trials[0]
    picks = chosen_by_other_folds(np.array([trial.errors for trial in trials]))[first.folds]
    rows = np.arange(len(picks))
    predicted = np.array([trial.predicted for trial in trials])[picks, rows]
    undefined = np.array([trial.undefined for trial in trials])[picks, rows]
    return Validation(first.measured, predicted, undefined, first.folds)
