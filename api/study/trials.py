"""What a study fits: each family at each of its settings, and the typed formulas."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from formulafit.core.constraints import Constraints
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context, Family
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.settings import make_settings
from formulafit.core.wording.notes import Private
from formulafit.fitting.front import Front
from formulafit.fitting.options import FitOptions
from formulafit.fitting.preparation import Prepared
from formulafit.fitting.procedure import find_front, fit_prepared, run_context
from formulafit.study.options import StudyOptions
from formulafit.typed.models import fit_typed

MAX_TRIALS = 200
# These belong to the fit, not to the family, but can be set and swept in the same way.
_BUDGETS = ("max_size", "work")


@dataclass(frozen=True)
class FamilyTrial:
    """`given` holds the settings that were named for this trial; `settings` holds them all."""

    family: Family
    given: Mapping[str, Any]
    settings: Any
    options: FitOptions

    @property
    def label(self) -> str:
        return self.family.name

    @property
    def searches(self) -> bool:
        return self.family.searches

    def identity(self) -> Any:
        return self.family.name, dataclasses.asdict(self.settings), dataclasses.asdict(self.options)

    def fit(self, prepared: Prepared, constraints: Constraints) -> Model:
        context = Context(constraints=constraints)
        return fit_prepared(prepared, self.family, self.settings, self.options, context)

    def front(self, prepared: Prepared, constraints: Constraints) -> Front:
        """The formulas of `fit`, without the scores and summaries that a fold does not need."""
        context = run_context(Context(constraints=constraints), self.family, self.options)
        return find_front(prepared.train, self.family, self.settings, self.options.digits, context)


@dataclass(frozen=True)
class TypedTrial:
    """A user's own formula. Its constants are fitted anew in each fold."""

    label: str
    text: str
    constants: Mapping[str, Any]
    columns: Mapping[str, str]
    digits: Any
    loss: str
    given: Mapping[str, Any] = field(default_factory=dict)
    searches: bool = False

    def identity(self) -> Any:
        return self.text, self.constants, self.columns, self.digits, self.loss

    def check(self, prepared: Prepared) -> Model:
        """A typing error is raised here, before any time is spent on the families."""
        return fit_typed(prepared, self.text, self.constants, columns=self.columns, digits=self.digits, loss=self.loss)

    def fit(self, prepared: Prepared, constraints: Constraints) -> Model:
        model = self.check(prepared)
        if unmet := constraints.unmet(model.formula, prepared.train.inputs):
            raise FormulaFitError(f"It could not be proved that the formula {unmet} over the whole range.")
        return model

    def front(self, prepared: Prepared, constraints: Constraints) -> Front:
        return Front.of(self.fit(prepared, constraints).formula)


Trial = FamilyTrial | TypedTrial


def list_trials(options: StudyOptions, constraints: Constraints) -> tuple[list[Trial], dict[str, str]]:
    """The trials, and why each family without one is left out. A mistyped name or setting is refused here."""
    names = host().families if options.families is None else options.families
    families = {family.name: family for family in map(host().family, names)}
    fixed = {host().family(name).name: given for name, given in options.settings.items()}
    swept = {host().family(name).name: given for name, given in options.trials.items()}
    if stray := [name for name in (*fixed, *swept) if name not in families]:
        raise FormulaFitError(f"Settings were given for {stray[0]}, which is not among the families. Add it to them.")
    trials: list[Trial] = []
    left_out: dict[str, str] = {}
    if options.families is None:
        left_out = {name: _reason("Its plugin failed to load.", f"{why}.") for name, why in host().broken.items()}
    for name, family in families.items():
        sweep = _grid(swept[name]) if name in swept else family.sweep if options.sweep else ()
        own = _family_trials(family, [{**trial, **fixed.get(name, {})} for trial in sweep or [{}]], options)
        if refused := constraints.kinds - family.constraints:
            left_out[name] = f"It cannot honour {' or '.join(sorted(refused))}."
        elif reason := family.unavailable():
            left_out[name] = _reason("It cannot run here.", reason)
        else:
            trials += own
    trials += _typed_trials(options, list(families))
    if not trials:
        reasons = "".join(f" {name}: {why}" for name, why in left_out.items())
        raise FormulaFitError(f"There is nothing to compare. Name a family that can run, or a formula.{reasons}")
    return trials, left_out


def _reason(reason: str, detail: str) -> str:
    """The detail may name folders on this machine, so a report leaves it out."""
    return Private(f"{reason} {detail}", reason)


def _grid(given: list[dict[str, Any]] | dict[str, list[Any]]) -> list[dict[str, Any]]:
    """A list of trials as it is, or every combination of each setting's values."""
    combinations = (
        given if isinstance(given, list) else (dict(zip(given, v, strict=True)) for v in product(*given.values()))
    )
    found = [trial for _, trial in zip(range(MAX_TRIALS + 1), combinations, strict=False)]
    if len(found) > MAX_TRIALS:
        raise FormulaFitError(f"A sweep may have {MAX_TRIALS} trials at most. Give fewer values.")
    return found


def _family_trials(family: Family, sweep: list[dict[str, Any]], options: StudyOptions) -> list[FamilyTrial]:
    trials: list[FamilyTrial] = []
    for entry in sweep:
        given = {name.strip().lower().replace("-", "_"): value for name, value in entry.items()}
        budgets = {"max_size": options.max_size, "work": options.work if family.searches else None}
        budgets |= {name: given[name] for name in _BUDGETS if name in given}
        fit = FitOptions.of(**vars(options.part(FitOptions, settings={}, jobs=1)) | budgets)
        settings: Any = make_settings(
            family.settings, {k: v for k, v in given.items() if k not in _BUDGETS}, family.name
        )
        named = {name: getattr(fit if name in _BUDGETS else settings, name) for name in given}
        trial = FamilyTrial(family, named, settings, fit)
        if all(trial.identity() != other.identity() for other in trials):
            trials.append(trial)
    return trials


def _typed_trials(options: StudyOptions, taken: list[str]) -> list[TypedTrial]:
    trials = []
    for label, text in options.formulas.items():
        # A label becomes a file's name.
        if not re.fullmatch(r"\w[\w .-]{0,23}", label) or label.casefold() in map(str.casefold, taken):
            raise FormulaFitError(
                f"{label!r} cannot label a formula. Use up to 24 letters, digits, spaces or `._-`, and a name that "
                "no family or other formula has."
            )
        taken = [*taken, label]
        constants, columns = mentioned(options.constants, text), mentioned(options.columns, text)
        trials.append(TypedTrial(label, text, constants, columns, options.digits, options.loss))
    used = {name for trial in trials for name in (*trial.constants, *trial.columns)}
    if unused := [name for name in (*options.constants, *options.columns) if name not in used]:
        raise FormulaFitError(f"No formula uses {unused[0]!r}. Check its spelling, or leave it out.")
    return trials


def mentioned(meanings: Mapping[str, Any], text: str) -> dict[str, Any]:
    """Several formulas share one list of constants and columns, and each takes those that it names."""
    text = text.replace("$", "")
    return {k: v for k, v in meanings.items() if re.search(rf"(?<![^\W\d]){re.escape(k)}(?!\w)", text)}
