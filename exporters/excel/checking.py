"""What `formulafit check` says of the measured rows on the sheet New rows, live, at the top of that sheet."""

from collections.abc import Sequence
from typing import Self

from xlsxwriter.utility import xl_rowcol_to_cell

from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.scoring.calibration import LEVELS, required_limit
from formulafit.core.scoring.cusum import BATCH
from formulafit.core.scoring.yardstick import Yardstick
from formulafit.exporters.excel import charts, doubts
from formulafit.exporters.excel.cusum import ZERO, Steps
from formulafit.exporters.excel.data import DataSheet
from formulafit.exporters.excel.intervals import Bound
from formulafit.exporters.excel.new_rows import EARLIEST, FIRST, GUARD, HEADINGS, LATEST, PANEL, UNIT, NewRows
from formulafit.exporters.excel.notation import is_switch
from formulafit.exporters.excel.rows import fill, in_row
from formulafit.exporters.excel.styles import BLUE, FINE, GREY, ORANGE, WARNING, number_format
from formulafit.exporters.excel.syntax import MAX_ROWS, number_literal, text_literal

_HELPERS = ("Recipe", "Mix", "Fitted rows of this mix", "Their mean residual", "Place", "Is in Data", "Place in time")
_RECIPE, _MIX, _FITTED, _USUAL, _PLACE, _COPY, _WHEN = range(len(_HELPERS))
# As many as one formula can compare.
_MOST_INPUTS = 60
_MOST_AGES = 12
# A result's place in time is its day times this, plus its row.
_DAY = 2 * MAX_ROWS
_CAUSE = "the cause in the materials, the batching or the testing"
_EMPTY = "Is the formula still right? Fill in Measured for results that it was not fitted on."
_MISPLACED = "Nothing is predicted: a paste was too wide, or put a column under another heading, or a table was sorted."


class Checking:
    HELPERS = len(_HELPERS)

    def __init__(self, yardstick: Yardstick) -> None:
        self.yardstick = yardstick

    @classmethod
    def of(cls, model: Model) -> Self | None:
        """None for a model that does not know how large its errors are."""
        try:
            return cls(Yardstick.of(model))
        except FormulaFitError:
            return None

    def write(self, rows: NewRows, data: DataSheet | None) -> None:
        model, yardstick = rows.model, self.yardstick
        inputs = model.inputs[:_MOST_INPUTS]
        recipe = _recipe(model, inputs)
        places = {"date_": 0, "predicted_": rows.at["Predicted"], "residual_": rows.at["Residual"]}
        places |= {"mix_": rows.free + _MIX, "when_": rows.free + _WHEN, "fitted_": rows.free + _FITTED}
        places |= {"usual_": rows.free + _USUAL, "measured_": rows.measured, "check_": rows.at["Check"]}
        places |= {"recipe_": rows.free + _RECIPE} if len(recipe) < len(inputs) else {}
        given = {"before": "0", "usual": "0", "whole": number_literal(yardstick.unseen**2)}
        days = f'{{date_}},">={EARLIEST}",{{date_}},"<={LATEST}",{{residual_}},">-1E+300"'
        given["dated"] = f"IF(COUNTIFS({days})=COUNT({{residual_}}),1,0)"
        is_known = f'ISERROR(FIND("{doubts.OUTSIDE}",INDEX({{check_}},{{at}})))'
        if data:
            fitted = "INDEX({fitted_},{at})"
            is_known, given["before"] = f"{fitted}>0", f"IF({fitted}>{BATCH},{fitted},MIN({fitted},1))"
            given["usual"] = "{before}*INDEX({usual_},{at})/{unit}"
        if yardstick.known != yardstick.unseen:
            given["whole"] = f"IF({is_known},{number_literal(yardstick.known**2)},{given['whole']})"
        # With few mixes, the widest interval is one below 90%.
        level = min(0.9, LEVELS[len(found.either) - 1]) if (found := model.calibration) and found.either else None
        if level:
            y, p = "INDEX({measured_},{at})", "INDEX({predicted_},{at})"
            low, high = (Bound("", required_limit(found, side, level)).formula(p) for side in ("from", "to"))
            given["inside"] = f"IF(AND({y}>={low},{y}<={high}),1,0)"
        given |= {name: rows.column(position) for name, position in places.items()}
        steps = Steps(rows.sheet.book, rows.count, yardstick, given)
        _helpers(rows, data, inputs, recipe, str(steps.names["dated"]))
        _panel(rows, steps, level)
        _chart(rows, steps)


def _recipe(model: Model, inputs: Sequence[Column]) -> Sequence[Column]:
    """The inputs without the age. Unless the fit showed which that is, it may be the one that varies the most."""
    recipe = [c for c in inputs if not model.marks or c.header in model.marks[-1].headers]
    ratios = {c: c.high / c.low for c in inputs if c.low and c.high and c.low > 0}
    if data := model.data:
        ratios = {c: ratio for c, ratio in ratios.items() if len(set(data.values[c.header].tolist())) <= _MOST_AGES}
    if len(recipe) == len(inputs) and ratios:
        recipe.remove(max(ratios, key=ratios.__getitem__))
    return recipe or inputs


def _helpers(
    rows: NewRows, data: DataSheet | None, inputs: Sequence[Column], recipe: Sequence[Column], dated: str
) -> None:
    """What each row needs from its own cells and from the fitted rows."""
    cells = {column.header: in_row(at) for at, column in enumerate(inputs, start=1)}
    fitted, mix, place, copy = (in_row(rows.free + offset) for offset in (_FITTED, _MIX, _PLACE, _COPY))

    def key(columns: Sequence[Column]) -> str:
        joined = '&"|"&'.join(cells[column.header] for column in columns)
        # MATCH takes 255 characters, and reads ~ as an escape.
        return f'IFERROR(LEFT(SUBSTITUTE("|"&{joined},"~",""),255),"|")'

    formulas = {_MIX: key(inputs), _PLACE: f"IF({dated},INT({in_row(0)}),0)*{_DAY}+ROW()", _WHEN: place}
    formulas |= {_RECIPE: key(recipe)} if len(recipe) < len(inputs) else {}
    if data:
        pairs = [f'{data.column(1)},"train"']
        for column in inputs:
            x = cells[column.header]
            wanted = f'"="&{x}' if column.is_category else f"N({x})" if is_switch(column) else x
            wanted = wanted if column in rows.model.used else f'IF({x}="","<>",{wanted})'
            pairs.append(f"{data.input(column)},{wanted}")
        same, y = ",".join(pairs), data.column(data.measured)
        formulas[_FITTED] = f"IFERROR(COUNTIFS({same}),0)"
        formulas[_USUAL] = f"IF({fitted}>0,AVERAGEIFS({y},{same})-{in_row(rows.at['Predicted'])},0)"
        # Each fitted row stands for one equal result, the earliest.
        mixes, places, copies = (rows.column(rows.free + offset) for offset in (_MIX, _PLACE, _COPY))
        value = in_row(rows.measured)
        earlier = f'COUNTIFS({mixes},{mix},{rows.column(rows.measured)},{value},{places},"<"&{place})'
        formulas[_COPY] = f"IF({fitted}>0,IF(COUNTIFS({same},{y},{value})>{earlier},1,0),0)"
        # A new result of a standard mix often equals an old one by chance, but not every old one is matched so.
        whole_log = f'SUM({copies})>=COUNTIF({data.column(1)},"train")'
        formulas[_WHEN] = f'IF({copy}=1,IF(OR({fitted}<={BATCH},{whole_log}),"fitted",{place}),{place})'
    rows.sheet.headings(HEADINGS, rows.free, _HELPERS, "centre muted")
    for offset, text in formulas.items():
        text = f'IF({in_row(rows.at["Residual"])}="","",{text})'
        fill(rows.sheet, FIRST, rows.free + offset, text, [""] * rows.count, "grey shrink")


def _panel(rows: NewRows, steps: Steps, level: float | None) -> None:
    sheet, target = rows.sheet, rows.model.target
    unit = text_literal(f" {target.unit}".rstrip()).replace("{", "{{").replace("}", "}}")
    coverage = "AVERAGE({inside.all})"
    low = f"BINOMDIST(ROUND({coverage}*{{batches}},0),{{batches}},{level - 0.1:g},TRUE)<0.01" if level else "1=0"
    moved = f'{_two_digits("ABS({shift})")}&{unit}&IF({{shift}}>0," higher"," lower")&" than expected."'
    count = f"{_results('({stop}-{start})', '')}"
    steady = (
        f'"Steady: no drift in "&{_results("{n}", "new ")}&"."&IF({{n}}<15," So few can show only a large drift.","")'
        f'&IF({low}," But too many lie outside the formula\'s intervals.","")'
    )
    drifting = f'"Drifting since "&{_when("{start}+1")}&": the last "&{count}&" are "&{moved}'
    drifted = f'"Drifted from "&{_when("{start}+1")}&" to "&{_when("{stop}")}&", when "&{count}&" were "&{moved}'
    verdict = f'IF({{last}}=0,{steady},IF({{stop}}={{n}},{drifting},{drifted}&" It has come back since."))'
    advice = (
        f'IF({{last}}=0,IF({low},"Do not rely on the intervals. Recalibrate on these results, which renews them too.",'
        '"Keep the formula, and check again with the next results added to these."),'
        f'IF({{stop}}={{n}},"Look for {_CAUSE}. If the change is there to stay, recalibrate on the results since '
        'then, with formulafit recalibrate or FF_RECALIBRATE.",'
        f'"Keep the formula, and look for {_CAUSE} at that time."))'
    )
    unscored = "COUNTA({measured_})-1-{n}"
    remarks = (
        'IF({dated},"In date order.","In row order, as not every result has a date.")'
        f'&IF({unscored}>0," Left out: "&({unscored})&" (already fitted, not predicted, not a number, '
        f'or past the first {rows.count:,}).","")'
    )
    # With each, about the most characters that it can show.
    lines = [
        ("Check_verdict", f'IF({GUARD},IF({{n}}=0,"{_EMPTY}",{verdict}),"{_MISPLACED}")', _EMPTY, "result bold", 130),
        ("Check_next_step", f'IF({{n}}=0,"",{advice})', "", "result", 175),
        ("Check_remarks", f'IF(COUNTA({{measured_}})<2,"",{remarks})', "", "result note", 150),
    ]
    for row, (name, text, shown, style, length) in zip((PANEL, PANEL + 1, PANEL + 3), lines, strict=True):
        sheet.merge(row, 0, rows.text_end, style)
        sheet.formula(row, 0, text.format(**steps.names), shown, f"{style} wrap")
        sheet.fit(row, "x" * length, sum(sheet.widths[: rows.text_end + 1]), style)
        sheet.define(name, row, 0)
    cell, area = xl_rowcol_to_cell(PANEL, 0, True, True), (PANEL, 0, PANEL, rows.text_end)
    sheet.highlight(area, f'OR(LEFT({cell},5)="Drift",LEFT({cell},7)="Nothing",ISNUMBER(FIND("But",{cell})))', WARNING)
    sheet.highlight(area, f'LEFT({cell},6)="Steady"', FINE)
    figures = [
        ("Check_results", "Results", "{n}", "#,##0"),
        ("Check_bias", "Bias", 'AVERAGEIFS({residual_},{when_},">0")', number_format(target)),
        *([("Check_coverage", f"Inside {level:.0%}", coverage, "0%")] if level else []),
    ]
    sheet.band(PANEL + 2, 0, rows.text_end, "result")
    wide = [at for at in range(rows.working) if sheet.widths[at] > 1]
    for (name, label, text, digits), left, right in zip(figures, wide[::2], wide[1::2], strict=False):
        sheet.put(PANEL + 2, left, label, "result grey shrink " + ("right" if left else "left"))
        sheet.formula(
            PANEL + 2, right, f'IF({{n}}=0,"",{text})'.format(**steps.names), "", "result bold indent", digits
        )
        sheet.define(name, PANEL + 2, right)
    sheet.height(PANEL + 2, 18)


def _results(count: str, kind: str) -> str:
    return f'FIXED({count},0)&" {kind}result"&IF({count}=1,"","s")'


def _two_digits(value: str) -> str:
    # TEXT would read its format in the user's language.
    return f"FIXED({value},MAX(0,1-INT(LOG10({value}+1E-20))))"


def _when(position: str) -> str:
    day = f"INDEX({{day.all}},{position})"
    row = f'"row "&(SMALL({{when_}},{position})-{day}*{_DAY})'
    date = f'YEAR({day})&"-"&RIGHT("0"&MONTH({day}),2)&"-"&RIGHT("0"&DAY({day}),2)'
    return f'IF({{dated}},{date}&" ("&{row}&")",{row})'


def _chart(rows: NewRows, steps: Steps) -> None:
    sheet, home = rows.sheet, steps.sheet.name
    chart = sheet.book.file.add_chart({"type": "scatter", "subtype": "straight"})
    for name, column, colour in (("Running high", "rise", BLUE), ("Running low", "fall", ORANGE)):
        xs, ys = ([home, ZERO, steps.at[c], ZERO + rows.count, steps.at[c]] for c in ("k", column))
        # Every point starts at 0, so the chart needs no copy of them all.
        data = {"categories": xs, "values": ys, "categories_data": [0], "values_data": [0]}
        chart.add_series({"name": name, "line": {"color": colour, "width": 1.5}, **data})
    for at in (3, 4):
        ends, limit = ([home, ZERO, c, ZERO + 1, c] for c in (2, at))
        line = {"color": GREY, "width": 1, "dash_type": "dash"}
        chart.add_series({"name": "Limit", "categories": ends, "values": limit, "line": line})
    # A column's unit is 7 pixels, and a row's 4/3.
    width = min(max(7 * int(sum(sheet.widths[rows.text_end + 1 : rows.working])), 380), 700)
    height = int(sum(sheet.heights[row] for row in range(UNIT)) * 4 / 3) - 8
    axes = charts.axis("Results, in order") | {"min": 0}, charts.axis("CUSUM")
    charts.finish(chart, "", *axes, width, height)
    chart.set_legend({"position": "right", "font": {"size": 9, "color": GREY}, "delete_series": [3]})
    charts.place(sheet, 0, rows.text_end + 1, chart, "CUSUM of the residuals", 8, 4)
