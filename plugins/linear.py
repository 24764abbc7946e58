"""Ordinary least squares."""

from dataclasses import dataclass

from formulafit.core.dataset import Dataset
from formulafit.core.family import Context, Family
from formulafit.core.formula import Formula, Node
from formulafit.core.hookspecs import hookimpl
from formulafit.core.settings import setting
from formulafit.plugins.regression import Elimination, regress


@dataclass(frozen=True)
class LinearSettings:
    eliminate: Elimination = setting("none", "Drop the terms that do not pay for themselves by this criterion.")


def terms(data: Dataset, settings: LinearSettings) -> list[Node]:
    return data.features()[0]


def fit(data: Dataset, settings: LinearSettings, context: Context) -> list[Formula]:
    return regress(terms(data, settings), data, settings.eliminate, context)


@hookimpl
def formulafit_families() -> list[Family]:
    summary = "A weighted sum of the inputs, by least squares."
    return [
        Family(
            "linear",
            summary,
            fit,
            LinearSettings,
            constraints=frozenset({"require"}),
            terms=terms,
            title="linear regression",
        )
    ]
