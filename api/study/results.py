"""What `compare` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from formulafit.core.model import Model
from formulafit.core.wording.tabular import Table
from formulafit.reports.findings import Comparison, Findings
from formulafit.reports.methods import methods_text
from formulafit.reports.ratios import compared_ratios
from formulafit.reports.summary import summary_rows, summary_table, verdict

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The comparison for one target. `files` were written for it; `notes` are about the data and the run."""

    findings: Findings
    comparison: Comparison
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def models(self) -> dict[str, Model]:
        """Each family's model, and each typed formula's, by label; the most accurate in the folds first."""
        return {entry.label: entry.model for entry in self.findings.entries}

    @property
    def recommendation(self) -> str:
        """The label of the simplest model that is statistically tied with the best."""
        return self.findings.recommended.label

    @property
    def recommended(self) -> Model:
        return self.findings.recommended.model

    @property
    def reason(self) -> list[str]:
        """Sentences on the recommendation and its scores."""
        return verdict(self.findings)

    @property
    def methods(self) -> str:
        """A paragraph on what was run, for a paper."""
        return methods_text(self.findings)

    @property
    def failures(self) -> dict[str, str]:
        """Why each family that was tried gave no model."""
        return dict(self.comparison.failures)

    @property
    def left_out(self) -> dict[str, str]:
        """Why each of the other families was not tried."""
        return dict(self.comparison.left_out)

    @property
    def summary(self) -> Table:
        """The report's table of the models."""
        return summary_table(self.findings, self.comparison)

    @property
    def ratios(self) -> Table | None:
        """The report's table of measured/predicted, if the target is positive."""
        return compared_ratios(self.findings)

    @property
    def table(self) -> "pd.DataFrame":
        """One row a model: its size, its scores with their spread, and whether it is tied with the best."""
        import pandas as pd

        return pd.DataFrame(summary_rows(self.findings))

    def __repr__(self) -> str:
        models = ", ".join(self.models)
        return f"<Study of {self.recommended.target.symbol}: {models}; {self.recommendation} is recommended>"
