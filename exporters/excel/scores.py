"""The Scores sheet: every metric as a live formula of the Data sheet."""

import math

import numpy as np
from xlsxwriter.utility import xl_rowcol_to_cell

from formulafit.core.scoring.metrics import COUNTS, METRICS, Metric, in_sheet_order, score, with_guesses
from formulafit.exporters.excel.book import Book, Sheet
from formulafit.exporters.excel.data import DataSheet, Predictions

_TOP = 3
_UNDEFINED = "undefined"

# y and p are the measured and scored columns, and `raw` the predictions. `on` and `part` pick the rows scored.
# Other names are other scores.
# Adding (x=0) to a divisor keeps a row that is left out anyway from giving an error.
_FORMULAS = {
    "r2": "1-{sse}/{spread}",
    "rmse": "SQRT({mse})",
    "mae": "SUMPRODUCT({on}*ABS({y}-{p}))/{rows}",
    "mape": "100*SUMPRODUCT({on}*({y}<>0)*ABS(({y}-{p})/({y}+({y}=0))))/({rows}-{mape_left_out})",
    "r": "SUMPRODUCT({on}*({y}-{mean})*({p}-{mean_p}))/SQRT({spread})/SQRT({spread_p})",
    "r_squared": "{r}^2",
    "rse": "{sse}/{spread}",
    "sse": "SUMPRODUCT({on}*({y}-{p})^2)",
    "mse": "{sse}/{rows}",
    "rrmse": "{rmse}/ABS({mean})",
    "performance_index": "{rrmse}/(1+{r})",
    "a20": "SUMPRODUCT({on}*({p}<>0)*({y}/({p}+({p}=0))>=0.8)*({y}/({p}+({p}=0))<=1.2))/{rows}",
    "k": "SUMPRODUCT({on}*{y}*{p})/SUMPRODUCT({on}*{y}^2)",
    "k_prime": "SUMPRODUCT({on}*{y}*{p})/SUMPRODUCT({on}*{p}^2)",
    "r0_squared": "1-SUMPRODUCT({on}*({y}-{k_prime}*{p})^2)/{spread}",
    "rm": "{r_squared}*(1-SQRT(ABS({r_squared}-{r0_squared})))",
    "ratio_mean": "SUMPRODUCT({ratio})/{ratios}",
    "ratio_cov": "SQRT(SUMPRODUCT({on}*({p}>0)*({ratio}-{ratio_mean})^2)/({ratios}-1))/{ratio_mean}",
    # The rows that are left out have a ratio of 0, and so sort below all others.
    "ratio_fractile": "SUMPRODUCT(PERCENTILE({ratio},1-0.95*({ratios}-1)/(ROWS({y})-1)))",
    "unsafe": "100*SUMPRODUCT({on}*({p}>{y}))/{rows}/{positive}",
    "ln_error": "SQRT(SUMPRODUCT({on}*LN({share}*({share}>0.1)+0.1*({share}<=0.1))^2)/{rows})/{positive}",
    "rows": "SUMPRODUCT({on}*1)",
    "undefined": '{rows}-COUNTIFS({part},{raw},">=0")-COUNTIFS({part},{raw},"<0")',
    "mape_left_out": "SUMPRODUCT({on}*({y}=0))",
    "ratio_left_out": "SUMPRODUCT({on}*({p}<=0))*{positive}",
    "mean": "SUMPRODUCT({on}*{y})/{rows}",
    "mean_p": "SUMPRODUCT({on}*{p})/{rows}",
    # Equal numbers can differ from their own mean by rounding; the second term takes that out again.
    "spread": "SUMPRODUCT({on}*({y}-{mean})^2)-SUMPRODUCT({on}*({y}-{mean}))^2/{rows}",
    "spread_p": "SUMPRODUCT({on}*({p}-{mean_p})^2)-SUMPRODUCT({on}*({p}-{mean_p}))^2/{rows}",
}
# Parts of several formulas. Dividing by `positive`, or by a count of 0, makes a score undefined.
_PARTS = {
    "positive": "(SUMPRODUCT({on}*({y}<=0))=0)",
    "ratio": "{on}*({p}>0)*{y}/({p}+({p}=0))",
    "ratios": "(({rows}-{ratio_left_out})/{positive}/({rows}-{ratio_left_out}>1))",
    "share": "({p}/({y}+({y}=0)))",
}
_SUMS = {
    "mean": Metric("ȳ", "mean of y"),
    "mean_p": Metric("Mean prediction", "mean of p"),
    "spread": Metric("Spread of y", "Σ(y-ȳ)²"),
    "spread_p": Metric("Spread of p", "the same for p"),
}
_SHOWN = {name: metric for name, metric in in_sheet_order(METRICS | _SUMS).items() if name in _FORMULAS}
_ROWS = {name: row for row, name in enumerate(_SHOWN, start=_TOP + 1)}


def sample_note(data: DataSheet) -> str:
    """What to say if the sheet holds only some of the rows that the model was scored on."""
    rows = [int(scores["rows"]) for scores in data.model.scores.values()]
    scored = max(rows, default=0) if data.model.validation.method == "folds" else sum(rows)
    if scored <= data.count:
        return ""
    return f"The sheet Data holds a sample of {data.count:,} of the table's {scored:,} rows."


def write_scores(book: Book, data: DataSheet) -> Sheet:
    model, sample = data.model, sample_note(data)
    live: list[tuple[Predictions, str, str]] = []
    for found in data.predictions:
        validation = found.model.validation
        # Beside folds, a test row is one that was added later.
        labels = {"train": "training", "test": "held-out" if found.model.folds else validation.label("test")}
        live += [(found, part, labels[part]) for part in labels if np.isfinite(found.values[data.parts == part]).any()]
        if found.unseen and (sample or found.model.scores["test"]["rows"] == data.count):
            live.append((found.unseen, "train", validation.label("test")))
    shown = {label for _, _, label in live if not sample}
    alone = model.scores if len(data.predictions) == 1 else {}
    whole = {label: scores for part, scores in alone.items() if (label := model.validation.label(part)) not in shown}
    last = 1 + len(live) + len(whole)
    sheet = book.sheet("Scores", [19, *[14] * (last - 1), 50])
    notes = ["Worked out from the sheet Data, with y measured and p predicted.", model.validation.meaning(model.folds)]
    notes += ["Its predictions are stored values, in the column Predicted unseen."] * (model.unseen is not None)
    notes += ["Held-out rows, marked test, took no part in the fit."] * ("test" in data.parts)
    sheet.title("Scores", " ".join(filter(None, [*notes, sample])))
    sheet.headings(_TOP, 0, ["Score"], "left")
    sheet.headings(_TOP, last, ["Definition"], "indent")
    sheet.page.freeze_panes(_TOP + 1, 1)
    for name, metric in _SHOWN.items():
        sheet.put(_ROWS[name], 0, metric.label, _style(name))
        sheet.put(_ROWS[name], last, metric.definition, "line note indent")
    for column, (found, part, label) in enumerate(live, start=1):
        heading = f"{found.label}\n{label.capitalize()}{', sample' * bool(sample)}".strip()
        sheet.headings(_TOP, column, [heading], "right" + " accent" * (label != "training"))
        _live(sheet, column, data, found, part)
    for column, (label, scores) in enumerate(whole.items(), start=1 + len(live)):
        sheet.headings(_TOP, column, [f"{label.capitalize()} (stored)"], "right muted")
        for name, row in _ROWS.items():
            value = scores.get(name, math.nan)
            sheet.put(row, column, value, _style(name), _digits(name, value))
    return sheet


def _live(sheet: Sheet, column: int, data: DataSheet, found: Predictions, part: str) -> None:
    y, p = data.data.y[data.parts == part], found.values[data.parts == part]
    values = score(y, p)
    for suffix, numbers in (("", y), ("_p", with_guesses(y, p))):
        values |= {"mean" + suffix: float(numbers.mean()), "spread" + suffix: float(numbers.var() * len(numbers))}
    names = {name: xl_rowcol_to_cell(row, column) for name, row in _ROWS.items()}
    names |= {"y": data.column(data.measured), "p": data.column(found.scored), "raw": data.column(found.column)}
    names |= {"on": f'({data.column(1)}="{part}")', "part": f'{data.column(1)},"{part}"'}
    for name, text in _PARTS.items():
        names[name] = text.format(**names)
    for name, row in _ROWS.items():
        text, value = f'IFERROR({_FORMULAS[name].format(**names)},"{_UNDEFINED}")', values[name]
        shown = value if math.isfinite(value) else _UNDEFINED
        sheet.formula(row, column, text, shown, _style(name) + " right", _digits(name, value))


def _style(name: str) -> str:
    return "line" + (" grey" if name in _SUMS else " bold" if name in ("r2", "rmse") else "")


def _digits(name: str, value: float) -> str:
    if name in COUNTS or 1e3 <= abs(value) < 1e9:
        return "#,##0"
    return "0.000E+00" if abs(value) >= 1e9 or 0 < abs(value) < 0.01 else "0.000"
