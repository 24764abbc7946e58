"""What an exporter declares, and the reviews that it may show."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from formulafit.core.settings import NoSettings
from formulafit.core.wording.tabular import Table


@dataclass(frozen=True)
class Exporter:
    """An output format.

    `write` gets a `Model`, whose `data` holds the rows where there are any, and an instance of `settings`.
    `fit` writes `model` + `suffix` with every exporter marked `standard`. If the output embeds the model
    file, `read` gets the `Model` back out. That class calls exporters, so this module does not import it.
    """

    name: str
    summary: str
    suffix: str
    write: Callable[[Any, Any], str | bytes]
    settings: type = NoSettings
    standard: bool = False
    read: Callable[[Path], Any] | None = None


# What a plugin finds out about a model, for exports and reports to show.
Review = Table
