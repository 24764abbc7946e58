"""PySR, run in a process of its own: importing it takes over the signals and every core."""

from dataclasses import dataclass

from formulafit.core.dataset import Dataset
from formulafit.core.family import Context, Family
from formulafit.core.formula import Formula
from formulafit.core.hookspecs import hookimpl
from formulafit.core.settings import setting
from formulafit.plugins.pysr.installation import unavailable
from formulafit.plugins.search.settings import DEFAULT_MAX_SIZE, SearchSettings, stated_loss


@dataclass(frozen=True)
class PySRSettings(SearchSettings):
    populations: int | None = setting(None, "The number of populations. By default PySR's own.", low=1, high=1000)
    population_size: int | None = setting(None, "Members of each population. By default PySR's own.", low=20)
    repeatable: bool = setting(True, "Use one core, so that a seed repeats. If false, use `jobs` cores.")
    patience: float = setting(1200.0, "Give up after this many seconds without a result from PySR.", low=0.1)


def fit(data: Dataset, settings: PySRSettings, context: Context) -> list[Formula]:
    from formulafit.plugins.pysr.search import search

    return search(data, settings, context)


@hookimpl
def formulafit_families() -> list[Family]:
    summary = "PySR's evolutionary search, which runs in Julia. An optional extra."
    return [
        Family(
            "pysr",
            summary,
            fit,
            PySRSettings,
            title="symbolic regression (PySR)",
            searches=True,
            default_max_size=DEFAULT_MAX_SIZE,
            unavailable=unavailable,
            loss=stated_loss,
            short_constants=lambda settings: True,
        )
    ]
