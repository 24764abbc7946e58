"""A check's tables, chart and files."""

import csv
import io
import textwrap
from typing import Any

import numpy as np

from formulafit.analysis.drift import Check, amount
from formulafit.core.table.dates import day_text
from formulafit.core.wording.messages import spell
from formulafit.core.wording.tabular import Table
from formulafit.reports.figures.style import BLUE, GREY, INK, ORANGE, WIDTH, in_unit, legend, new_figure, render


def check_facts(check: Check) -> list[tuple[str, float, str]]:
    """Each figure's name, value and text."""
    count, target = len(check.rows), check.target
    facts = [
        ("Results", count, f"{count:,}"),
        ("Bias", check.bias, f"{amount(check.bias, target)} (measured - predicted)"),
        ("RMSE", check.rmse, amount(check.rmse, target)),
    ]
    if check.covered:
        facts.append((f"Inside the {check.covered.level:.0%} interval", check.coverage, f"{check.coverage:.0%}"))
    return facts


def chart_table(check: Check) -> Table:
    """A row for each result. The lower sum is negative, as it is drawn."""
    sums, limit = check.cusum, np.full(len(check.rows), check.cusum.limit)
    columns: dict[str, Any] = {"Row": check.rows.tolist()}
    columns |= {} if check.days is None else {"Date": list(map(day_text, check.days))}
    numbers = {"Measured": check.measured, "Predicted": check.predicted, "Sum above": sums.above}
    numbers |= {"Sum below": 0 - sums.below, "Upper limit": limit, "Lower limit": -limit}
    columns |= {name: values.tolist() for name, values in numbers.items()}
    return Table("CUSUM", (), tuple(columns), list(zip(*columns.values(), strict=True)))


def check_files(check: Check) -> dict[str, str | bytes]:
    lines = [check.verdict, check.next_step, "", *(f"{name}: {text}" for name, _, text in check_facts(check))]
    rows = io.StringIO()
    csv.writer(rows, lineterminator="\n").writerows(chart_table(check).texts())
    return {
        "check.png": render(lambda: _chart(check)).png,
        "check.txt": spell("\n".join([*lines, "", *check.notes, ""])),
        "check.csv": rows.getvalue(),
    }


def _chart(check: Check) -> Any:
    figure, sums = new_figure(WIDTH, 4.4), check.cusum
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(2, 3))
    x, errors = np.arange(len(check.rows)), check.measured - check.predicted
    top.plot(x, errors, "o", color=GREY, markersize=2.5 if len(x) < 1000 else 1, markeredgewidth=0)
    top.set_ylabel(in_unit("Measured − predicted", check.target).replace(" (", "\n("))
    top.set_title(textwrap.fill(check.verdict, 100), fontweight="bold", parse_math=False)
    lines = [*bottom.plot(x, sums.above, color=BLUE), *bottom.plot(x, -sums.below, color=ORANGE)]
    lines += [bottom.axhline(side * sums.limit, color=INK, linestyle="--", linewidth=0.7) for side in (1, -1)][:1]
    names = ["Results running high", "Results running low", "Limit"]
    bottom.set_ylabel("CUSUM (standard deviations)")
    for axes in (top, bottom):
        axes.axhline(0, color=INK, linewidth=0.5)
    if drift := sums.drift:
        span = drift.start - 0.5, drift.stop - 0.5
        lines += [axes.axvspan(*span, color="#f0e442", alpha=0.25, linewidth=0) for axes in (top, bottom)][:1]
        top.hlines(errors[drift.start : drift.stop].mean(), *span, color=INK)
        names.append("Drift")
    ticks = np.unique(np.linspace(0, len(x) - 1, 6).round().astype(int))
    bottom.set_xticks(ticks, check.rows[ticks] if check.days is None else [*map(day_text, check.days[ticks])])
    bottom.set_xlabel("Row" if check.days is None else "Results in date order")
    legend(figure, lines, names)
    return figure
