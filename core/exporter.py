"""What an exporter declares, and the reviews that it may show."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from formulafit.core.settings import NoSettings
from formulafit.core.tabular import Table

if TYPE_CHECKING:
    from formulafit.core.model import Model


@dataclass(frozen=True)
class Exporter:
    """An output format.

    `write` gets a model, whose `data` holds the rows where there are any, and an instance of `settings`.
    `fit` writes `model` + `suffix` with every exporter marked `standard`. If the output embeds the model
    file, `read` gets it back out.
    """

    name: str
    summary: str
    suffix: str
    write: Callable[[Model, Any], str | bytes]
    settings: type = NoSettings
    standard: bool = False
    read: Callable[[Path], str | bytes] | None = None


# What a plugin finds out about a model, for exports and reports to show.
Review = Table
