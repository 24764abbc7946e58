"""The report's section on how close the predictions come."""

import math
from collections.abc import Iterator
from functools import partial

from formulafit.analysis.statistics import agreement
from formulafit.analysis.taylor import taylor
from formulafit.core.model import Model
from formulafit.core.scoring.metrics import COUNTS, METRICS
from formulafit.core.wording.numbers import Number, count, digits, fixed
from formulafit.core.wording.symbols import in_unit
from formulafit.core.wording.tabular import Cell, Symbol, Table, phrase
from formulafit.reports.blocks import Block, Figure, Heading, SummaryFigure, captioned, text
from formulafit.reports.figures import accuracy as figures
from formulafit.reports.figures.comparison import size_and_accuracy
from formulafit.reports.figures.style import pages
from formulafit.reports.findings import Entry, Findings, named

_AMOUNTS = {"rmse", "mae", "mape", "sse", "mse", "unsafe"}
_IN_UNIT = {"RMSE", "MAE", "Intercept", "Centred RMSE"}
_TYPESET = {"R0²": phrase(Symbol("R", "0"), "²"), "Rm": phrase(Symbol("R", "m"))}
_EACH = "The scores on unseen data are of each model's own fits without one fold, on the rows left out."
_FURTHER = {
    "Slope": "of the least-squares line of p on y",
    "Intercept": "of that line",
    "Mean p/y": "over rows where y is not 0",
    "CoV of p/y": "its sample standard deviation over its mean",
    "Within 10% (%)": "share of rows with 0.9 ≤ p/y ≤ 1.1",
    "Within 20% (%)": "share of rows with 0.8 ≤ p/y ≤ 1.2",
    "SD ratio": "standard deviation of p over that of y",
    "Centred RMSE": "standard deviation of p-y",
}


def accuracy_section(findings: Findings) -> Iterator[Block]:
    entries = findings.entries
    yield Heading("Accuracy")
    model, folded = entries[0].model, entries[0].unseen is not None
    meaning = _EACH if findings.comparison else model.validation.meaning(model.folds)
    rest = "Every other score comes" if folded else "Every score and figure here comes"
    yield text(
        f"{meaning} The figures below show those predictions. "
        * folded
        + f"{rest} from the formulas exactly as they are printed and exported. "
        "The metrics are defined in the section Record."
    )
    if len(entries) == 1:
        caption = "The scores." + " Those on unseen data are the method's, over all folds." * folded
        yield _metrics(
            caption, "Scores by part", {named(part).capitalize(): (entries[0], part) for part in entries[0].pairs}
        )
        if model.folds and findings.comparison is None:
            yield _folds(model)
    else:
        for part in entries[0].pairs:
            rows = f"the {named(part)} rows" if part in findings.parts else part
            yield _metrics(f"Scores on {rows}.", f"Scores {named(part)}", {e.name: (e, part) for e in entries})
    by_folds = " Each unseen row is predicted by the fit that left its fold out." * folded
    for name, draw, caption in (
        (
            "measured-predicted",
            figures.parity,
            "Predicted against measured, with error bands. On linear axes, a dashed line is the regression.",
        ),
        (
            "residuals",
            figures.residuals,
            "Residuals, measured minus predicted. A slope or a funnel shows a systematic error.",
        ),
        (
            "ratios",
            figures.ratio_histograms,
            "The ratio of predicted to measured. The end bins hold all that lie beyond.",
        ),
    ):
        for page, shown in pages(name, entries, 12):
            yield Figure(page, caption + by_folds, partial(draw, shown))
    caption = (
        "Taylor diagram. The angle gives the correlation, the radius the spread of the predictions, and the distance "
        "from the star the centred RMSE (dotted arcs), both relative to the measured spread. It does not show bias."
    )
    yield SummaryFigure("taylor", caption, partial(figures.taylor_diagram, entries))
    if findings.comparison is None and len(findings.recommended.model.front) > 1:
        caption = "Size against accuracy, for the formulas that the model file offers."
        yield SummaryFigure("size", caption, partial(size_and_accuracy, entries, None))


def _folds(model: Model) -> Table:
    rows: list[list[Cell]] = [
        [
            str(number),
            count(fold.rows),
            *(None if v is None else write(v) for write, v in ((fixed, fold.r2), (digits, fold.rmse))),
        ]
        for number, fold in enumerate(model.folds, 1)
    ]
    return captioned(
        "The method's score on the rows that each fold left out.",
        ["Fold", "Rows", "R²", in_unit("RMSE", model.target)],
        rows,
        "Folds",
    )


def _metrics(caption: str, sheet: str, columns: dict[str, tuple[Entry, str]]) -> Table:
    found = [_scores(entry, part) for entry, part in columns.values()]
    target, idle = next(iter(columns.values()))[0].data.target, {METRICS[name].label for name in COUNTS}
    rows: list[list[Cell]] = [
        [in_unit(label, target) if label in _IN_UNIT else _TYPESET.get(label, label), *cells]
        for label, *cells in zip([*(metric.label for metric in METRICS.values()), *_FURTHER], *found, strict=True)
        if any(math.isfinite(cell.value) and (cell.value or label not in idle) for cell in cells)
    ]
    return captioned(caption, ["", *columns], rows, sheet)


def _scores(entry: Entry, part: str) -> list[Number]:
    y, p = entry.pairs[part]
    line, spread, scores = agreement(y, p), taylor(y, p), entry.scores[part]
    return [
        *((count if name in COUNTS else digits if name in _AMOUNTS else fixed)(scores[name]) for name in METRICS),
        fixed(line.slope),
        digits(line.intercept, 3) if abs(line.intercept) > 1e-9 * spread.measured_sd else fixed(line.intercept),
        fixed(line.ratio_mean),
        fixed(line.ratio_cov),
        fixed(100 * line.within_10, 1),
        fixed(100 * line.within_20, 1),
        fixed(spread.predicted_sd / (spread.measured_sd or float("nan"))),
        digits(spread.centred_rmse),
    ]


def definitions() -> Table:
    meanings = {metric.label: metric.definition for metric in METRICS.values()} | _FURTHER
    rows: list[list[Cell]] = [[_TYPESET.get(label, label), meaning] for label, meaning in meanings.items()]
    return captioned("The metrics, with y measured and p predicted.", ["Metric", "Definition"], rows, "Definitions")
