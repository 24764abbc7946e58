"""What a user can demand of a formula, over the whole of the training ranges."""

import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from formulafit.core.columns import Column
from formulafit.core.formula import Compare, Formula
from formulafit.core.formula.bounds import prove
from formulafit.core.formula.calculus import derivative, elasticity
from formulafit.core.knowledge import Knowledge

KINDS = ("increasing", "decreasing", "require", "bounds")


class Constraints(Struct, frozen=True, omit_defaults=True):
    """Inputs, by header, that the prediction must never fall with, never rise with, or use; and its bounds.

    A derived input of `knowledge` goes by its name.
    """

    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()
    require: tuple[str, ...] = ()
    lower: float | None = None
    upper: float | None = None
    knowledge: Knowledge = Knowledge()

    @property
    def kinds(self) -> frozenset[str]:
        """Which of `KINDS` are in use."""
        used = (self.increasing, self.decreasing, self.require, (self.lower, self.upper) != (None, None))
        return frozenset(kind for kind, wanted in zip(KINDS, used, strict=True) if wanted)

    def with_trends(self, trends: "Constraints | None") -> "Constraints":
        more = trends or Constraints()
        return replace(self, increasing=self.increasing + more.increasing, decreasing=self.decreasing + more.decreasing)

    def unmet(self, formula: Formula, columns: Sequence[Column]) -> str | None:
        """The first demand that interval bounds cannot prove over the columns' ranges, in words; else None."""
        for header in self.require:
            if header not in self.knowledge.opened(header, formula, columns)[0].headers:
                return f"uses {header}"
        for headers, limits, verb in (
            (self.increasing, (0, math.inf), "rises"),
            (self.decreasing, (-math.inf, 0), "falls"),
        ):
            for header in headers:
                if not _is_monotone(*self.knowledge.opened(header, formula, columns), header, limits):
                    return f"provably {verb} with {header} over the whole range"
        ends = -math.inf if self.lower is None else self.lower, math.inf if self.upper is None else self.upper
        if "bounds" in self.kinds and prove(formula, columns, *ends).status != "proved":
            return f"provably stays between {ends[0]:g} and {ends[1]:g}"
        return None


def _is_monotone(formula: Formula, columns: Sequence[Column], header: str, limits: tuple[float, float]) -> bool:
    """For a positive input and a formula that is never negative, the elasticity has the sign of the slope."""
    if _may_jump(formula, header):
        return False
    if (status := prove(derivative(formula, header), columns, *limits).status) != "undecided":
        return status == "proved"
    return (
        all((column.low or 0) > 0 for column in columns if column.header == header)
        and prove(elasticity(formula, header), columns, *limits).status == "proved"
        and prove(formula, columns, 0).status == "proved"
    )


def _may_jump(formula: Formula, header: str) -> bool:
    """A comparison that involves the input can step the wrong way, and no derivative shows that."""
    return any(isinstance(node, Compare) and header in Formula(node, formula.steps).headers for node in formula.nodes())
