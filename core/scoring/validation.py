"""How a model came about and how it was scored, with the words that every display uses for that."""

from collections.abc import Sequence
from statistics import stdev
from typing import Literal

from msgspec import Struct

from formulafit.core.formula import Formula

Origin = Literal["fitted", "typed", "recalibrated", "tidied", "factored", "edited"]
Part = Literal["train", "test"]

RESUMED = "The final search went on from their formulas, so the score is that of a shorter search."
DISCOUNTED = (
    "A study recommended this model by its folds, which flatters it. So its score and its intervals are the study's: "
    "each fold is predicted by the model that the other folds recommend."
)
TRAINING, HELD_OUT = "training", "held-out"
_TEST_LABELS = {"folds": "unseen data", "unfitted": "all rows"}
_FEWEST_ROWS = 4


class Fold(Struct, frozen=True, omit_defaults=True):
    """The fit repeated without one fold, and its score on that fold. A very large formula is not kept."""

    rows: int
    r2: float | None = None
    rmse: float | None = None
    formula: Formula | None = None


class Validation(Struct, frozen=True, omit_defaults=True):
    """Where `scores["test"]` comes from.

    "folds": the formula is fitted to all rows, and the whole fit was repeated without each fold. "holdout": rows
    that the formula was not fitted to. "unfitted": nothing was fitted. "none": there is no such score.
    `split` says in a sentence or two how the rows were divided and grouped. If `resumed`, the search of all
    rows went on from what the folds found. If `discounted`, a study scored each fold by the model that the others
    recommend. If `filled`, blank inputs were filled.
    """

    method: Literal["none", "folds", "holdout", "unfitted"] = "none"
    split: str = ""
    resumed: bool = False
    discounted: bool = False
    filled: bool = False

    def label(self, part: str) -> str:
        """The name of `scores[part]`, in lower case."""
        return TRAINING if part == "train" else _TEST_LABELS.get(self.method, HELD_OUT)

    def spread(self, folds: Sequence[Fold]) -> float | None:
        """The standard deviation of R² among the folds, if the test score is theirs."""
        return stdev(r2) if self.method == "folds" and len(r2 := _r2(folds)) > 1 else None

    def meaning(self, folds: Sequence[Fold]) -> str:
        """What to say beside the test score; empty where its label says it all."""
        if self.method != "folds":
            return ""
        text = (
            "The score on unseen data is the method's, as the formula itself is fitted to all rows: the whole fit "
            f"was repeated without each of {len(folds)} folds, and scored on the mixes or specimens left out."
        )
        text += f" {RESUMED}" * self.resumed + f" {DISCOUNTED}" * self.discounted
        if len(r2 := _r2(folds)) > 1:
            text += f" Among the folds R² runs from {min(r2):z.3f} to {max(r2):z.3f}."
        return text


def _r2(folds: Sequence[Fold]) -> list[float]:
    """Empty if the folds are so small that each one's R² is mostly chance."""
    if any(fold.rows < _FEWEST_ROWS for fold in folds):
        return []
    return [fold.r2 for fold in folds if fold.r2 is not None]
