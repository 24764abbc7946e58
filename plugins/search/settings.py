"""What every search declares, and the settings that they share. Importing this does not load numba."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, Literal

from formulafit.core.constraints import KINDS
from formulafit.core.dataset import Dataset
from formulafit.core.family import Context, Family
from formulafit.core.formula import Formula
from formulafit.core.settings import setting

from .compiling import warm_up
from .kernels.opcodes import CODES

Loss = Literal["auto", "squared", "absolute", "relative"]

DEFAULT_MAX_SIZE = 60
OPERATORS_HELP = f"What terms are built from: any of {' '.join(CODES)}."
LOSS_HELP = (
    "The error to minimise: squared, absolute, or squared as a share of the measured value. auto suits the target."
)
GUIDED_HELP = "Hold formulas near a smooth guess between and beside the measured mixes."


@dataclass(frozen=True)
class SearchSettings:
    operators: tuple[str, ...] = setting(("+", "-", "*", "/", "^", "sqrt", "exp", "ln"), OPERATORS_HELP)
    custom_operators: tuple[str, ...] = setting(
        (), "Further operators of your own, such as `sigmoid(x) = 1/(1+exp(-x))`, separated by `;`."
    )
    loss: Loss = setting("auto", LOSS_HELP)
    guided: bool = setting(True, GUIDED_HELP)


def stated_loss(settings: Any) -> Literal["squared", "absolute", "relative"]:
    return "squared" if settings.loss == "auto" else settings.loss


def _fit(name: str, data: Dataset, settings: Any, context: Context) -> Sequence[Formula]:
    return import_module(f"formulafit.plugins.{name}.evolution").evolve(data, settings, context)


def search_family(
    name: str, title: str, summary: str, settings: type, sweep: Sequence[Mapping[str, Any]] = ()
) -> Family:
    """The family whose search is `evolve` in `plugins/NAME/evolution.py`."""
    return Family(
        name, summary, partial(_fit, name), settings, searches=True, default_max_size=DEFAULT_MAX_SIZE,
        constraints=frozenset(KINDS), sweep=sweep, warm_up=partial(warm_up, name), loss=stated_loss,
        short_constants=lambda settings: True, concurrent=True, title=f"{title} ({name.upper()})",
    )  # fmt: skip
