"""The options of tidying. `--help` loads this module, so it imports no numerical library."""

from dataclasses import dataclass

from formulafit.core.settings import Options, setting


@dataclass(frozen=True, kw_only=True)
class TidyOptions(Options):
    cost: float | None = setting(
        None, "The most that the RMSE may rise, in %; 2, or up to 5 with few rows.", low=0, high=100, metavar="PERCENT"
    )
