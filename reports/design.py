"""A design's tables, and the plot of its trade-off."""

import io

import numpy as np

from formulafit.analysis.optimize.design import Design, Tradeoff
from formulafit.core.wording.numbers import digits, fixed, whole
from formulafit.core.wording.tabular import Cell, Table

_FEWEST_TESTED = 5
_NO_TRADEOFF = "One design is the best found in both, so there is nothing to trade."


def design_tables(design: Design) -> list[Table]:
    """The notes come first, as a worksheet's array may cut off the end."""
    shares = {header: f"±{100 * share:g}%" for header, share in design.tolerances.items()}
    mix = [(c.symbol, _written(design.mix[c.header]), c.unit, shares.get(c.header)) for c in design.columns]
    mix += [(name, _amount(value), "", None) for name, value in design.totals.items()]
    bounds = (f"{design.level * 100:g}% {side} bound" for side in ("lower", "upper"))
    predictions = [(name, *map(_amount, found)) for name, found in design.predictions.items()]
    limits = [(o.text, _amount(o.value), _amount(o.worst), "binding" * o.binding) for o in design.constraints]
    checks = [(f"{c.model}, {c.side} side: {c.source}", _amount(c.value)) for c in design.checks]
    tables = [
        Table("Notes", design.notes, (), ()),
        Table("Design", [f"{design.objective}: {_amount(design.value)}"], ("", "value", "unit", "tolerance"), mix),
        Table("Predictions", (), ("model", "predicted", *bounds), predictions),
        Table("Constraints", (), ("constraint", "value", "at worst", ""), limits),
        Table("Checks within the tolerance", (), ("source", "at worst"), checks),
        *(_nearest(design, name) for name in dict.fromkeys(real.model for real in design.nearest)),
    ]
    if design.tradeoff:
        front = design.tradeoff.front
        varying = [c for c in design.columns if len({point.mix[c.header] for point in front}) > 1]
        points = [(_amount(p.x), _amount(p.y), *(_written(p.mix[c.header]) for c in varying)) for p in front]
        columns = (*design.tradeoff.names, *(column.symbol for column in varying))
        tables.append(Table("Trade-off", [_NO_TRADEOFF] * (len(front) == 1), columns, points))
    return [table for table in tables if table.rows or table.summary]


def _nearest(design: Design, name: str) -> Table:
    near = [real for real in design.nearest if real.model == name]
    rows: list[tuple[Cell, ...]] = [
        (c.symbol, _written(design.mix[c.header]), *(real.mix[c.header] for real in near))
        for c in design.columns
        if c.header in near[0].mix
    ]
    rows.append((name, _amount(design.predictions[name].predicted), *(_amount(real.measured) for real in near)))
    rows.append(("distance", None, *(fixed(round(real.distance, 3)) for real in near)))
    columns = ("", "design", *(f"row {real.row}" for real in near))
    return Table(f"Nearest real mixes, with their measured {name}", (), columns, rows)


def _written(value: float | str) -> Cell:
    """A batch weight keeps every digit, since it is the number that was checked."""
    return value if isinstance(value, str) else whole(value)


def _amount(value: float | None) -> Cell:
    """A worksheet's array has no number formats, so the value is cut short too."""
    return None if value is None else digits(float(f"{value:.5g}"))


def tradeoff_plot(tradeoff: Tradeoff) -> bytes:
    """A PNG of the best compromises, the chosen design, and the tested mixes that met the requirements."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    front = np.array([(point.x, point.y) for point in tradeoff.front])
    axes.plot(*front.T, "o-", color="#0072B2", markersize=5, label="Best compromises")
    axes.plot(*tradeoff.chosen, "*", color="#D55E00", markersize=16, label="The design")
    # Tested mixes give the front a scale, but the dearest of them would shrink it to a dot.
    tested = np.array(tradeoff.tested).reshape(-1, 2)
    reach = np.maximum(np.ptp(front, axis=0), 0.04 * np.abs(front).max(axis=0))
    apart = (np.maximum(tested - front.max(axis=0), front.min(axis=0) - tested) / np.maximum(reach, 1e-300)).max(axis=1)
    close = tested[np.argsort(apart)[: max(_FEWEST_TESTED, int((apart <= 2).sum()))]]
    if len(close):
        label = "Tested mixes that pass with the same margin"
        axes.plot(*close.T, "o", color="0.65", markersize=3.5, zorder=1, label=label)
    if len(front) == 1:
        axes.set_title(_NO_TRADEOFF, fontsize=10)
    across, up = ("CO₂" if name.casefold() == "co2" else name for name in tradeoff.names)
    axes.set_xlabel(across, parse_math=False)
    axes.set_ylabel(up, parse_math=False)
    axes.ticklabel_format(useOffset=False)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=8, columnspacing=1.2, handletextpad=0.4)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=200)
    return buffer.getvalue()
