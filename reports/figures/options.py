"""What a user can set of the figures. `--help` loads this module, so it imports no numerical library."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.settings import Names, Options, Pairs, setting
from formulafit.core.wording.messages import option

if TYPE_CHECKING:
    from formulafit.core.columns import Column

MM = 25.4
_SMALLEST, _LARGEST = 50, 400
_SIZE = re.compile(r"(?:([\w-]+)=)?([0-9]+(?:\.[0-9]+)?)(?:[x×]([0-9]+(?:\.[0-9]+)?))?(?:mm)?")

Size = tuple[float | None, float | None]


@dataclass(frozen=True)
class Wishes:
    """For one figure: its width and height in mm, and by header the labels and the logarithmic axes."""

    size: Size = (None, None)
    labels: Mapping[str, str] = field(default_factory=dict)
    log: Collection[str] = ()


@dataclass(frozen=True, kw_only=True)
class FigureOptions(Options):
    figure_size: Names = setting(
        (),
        "The width, or width and height, in mm of all figures or of a named one: 140 residuals=90x70.",
        metavar="[FIGURE=]WIDTHxHEIGHT ...",
        parse=lambda given: str(given) if isinstance(given, int | float) else given,
    )
    labels: Pairs = setting(
        {}, "A column's label on the figures' axes, with its unit.", metavar="COL=TEXT ...", flags=("label",)
    )
    log: Names = setting((), "Draw these columns on logarithmic axes.", metavar="COL ...")

    def wishes(self, columns: Sequence[Column], figures: Collection[str] = ()) -> dict[str, Wishes]:
        """For each of `figures`. A size for `parametric` also holds for `parametric-2`."""
        labels = {_column(name, columns).header: str(text) for name, text in self.labels.items()}
        log = [_column(name, columns) for name in self.log]
        if refused := [c for c in log if c.is_category or (c.low is not None and not c.is_positive)]:
            raise FormulaFitError(
                f"A logarithmic axis needs numbers above 0, which {refused[0].header!r} is not in every row. "
                f"Leave it out of {option('log')}."
            )
        sizes = self._sizes()
        found = {f: [name for name in sizes if not name or f"{f}-".startswith(f"{name}-")] for f in figures}
        if figures and (stray := [name for name in sizes if not any(name in names for names in found.values())]):
            raise unknown("figure", stray[0], figures)
        chosen = {figure: sizes[max(names, key=len)] if names else (None, None) for figure, names in found.items()}
        return {figure: Wishes(size, labels, [column.header for column in log]) for figure, size in chosen.items()}

    def _sizes(self) -> dict[str, Size]:
        sizes: dict[str, Size] = {}
        for text in self.figure_size:
            found = _SIZE.fullmatch("".join(text.lower().split()))
            if not found or not all(_SMALLEST <= float(mm) <= _LARGEST for mm in found.groups()[1:] if mm):
                raise FormulaFitError(
                    f"{option('figure_size')} takes sizes of {_SMALLEST} to {_LARGEST} mm, such as 90, 90x70 or "
                    f"residuals=90x70; not {text!r}."
                )
            sizes[found[1] or ""] = float(found[2]), float(found[3]) if found[3] else None
        return sizes


def _column(name: str, columns: Sequence[Column]) -> Column:
    from formulafit.core.table.names import find_column

    by_header = {column.header: column for column in columns}
    return (
        next((c for c in by_header.values() if name in (c.symbol, c.written)), None)
        or by_header[find_column(by_header, name)]
    )
