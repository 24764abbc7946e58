"""The steps of `core.scoring.cusum` on a hidden sheet: a row for each new result, in order of time.

In a template, {x} is a cell of the same row, a total or a constant. {x.up} is the cell above, {x.above} all those
above, and {x.all} the column. A name that ends in _ is a column of the sheet New rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from formulafit.core.scoring import cusum
from formulafit.core.scoring.yardstick import Yardstick
from formulafit.exporters.excel.book import Book
from formulafit.exporters.excel.rows import fill
from formulafit.exporters.excel.syntax import ROW, ROW_ABOVE, number_literal

# The row before the first result, where the sums are 0, and the first column after the totals and the limits' ends.
ZERO, _LEFT = 1, 6
_CONSTANTS = ("ALLOWANCE", "BATCH", "CLIP", "EVIDENCE", "GROWTH", "PRIOR", "SERIES", "TRUST")
_OTHER_BATCHES = '{mix.above},{mix},{batch.above},"<>"&{batch}'
_BEFORE_DRIFT = _OTHER_BATCHES + ',{k.above},"<="&{start}'
_OWN = "({rise.all}*({side}>0)-{fall.all}*({side}<0))"


def _batches(name: str, key: str) -> str:
    """The number of the first result of this row's batch."""
    dated = "IFERROR(AVERAGEIFS({name.above},{key.above},{key},{day.above},{day}),{k})"
    text = "IF({dated}," + dated + ",IF(AND({key}={key.up},{k}-{name.up}<{BATCH}),{name.up},{k}))"
    return text.replace("{name", "{" + name).replace("{key", "{" + key)


def _smaller(ratio: str, freedom: str) -> str:
    return f"IF({freedom}>0,IF({ratio}<EXP(-{{EVIDENCE}}*SQRT(2/{freedom})),{ratio},1),1)"


# The sums go on level past the last result, so that a chart of every row ends there.
_SUMS = {
    "k": "MIN({k.up}+1,{n})",
    "rise": 'IF({at}="",{rise.up},MAX({rise.up}+{weight}*({z}-{ALLOWANCE}),0))',
    "fall": 'IF({at}="",{fall.up},MIN({fall.up}+{weight}*({z}+{ALLOWANCE}),0))',
}
_STEPS = {
    "at": "MATCH(SMALL({when_},{k}),{when_},0)",
    "day": "IF({dated},INT(INDEX({date_},{at})),0)",
    "mix": "MATCH(INDEX({mix_},{at}),{mix_},0)",
    "batch": _batches("batch", "mix"),
    "unit": "{floor}+{slope}*ABS(INDEX({predicted_},{at}))",
    "error": "INDEX({residual_},{at})/{unit}",
    "share": "1/COUNTIFS({mix.all},{mix},{batch.all},{batch})",
    "part": "{share}*{error}",
    "count": "SUMIFS({share.above}," + _OTHER_BATCHES + ")",
    "total": "SUMIFS({part.above}," + _OTHER_BATCHES + ")",
    "square": 'IF({count}>0,{share}*MIN(({error}-{total}/{count})^2/{whole}/(1+1/{count}),{CLIP}^2),"")',
    "known": "{before}+{repeat}/MAX({whole}-{repeat},{repeat}/{TRUST})",
    "z": "MAX(-{CLIP},MIN({CLIP},({error}-({total}+{usual})/({count}+{known}))"
    "/SQRT({repeat}*(1+1/({count}+{known})))))",
    "within": "({z}-AVERAGEIFS({z.all},{batch.all},{batch}))^2",
    "weight": "1/(1+(COUNTIF({batch.all},{batch})-1)*{likeness})",
    "change": "IF(AND({last}>0,{k}>{start}),{unit}*({error}-(SUMIFS({part.above}," + _BEFORE_DRIFT + ")+{usual})"
    "/(SUMIFS({share.above}," + _BEFORE_DRIFT + ')+{known})),"")',
}
# Where a recipe is tested at several ages, those are one batch, if that joins enough of them.
_AGES = {
    "recipe": "MATCH(INDEX({recipe_},{at}),{recipe_},0)",
    "by_mix": _batches("by_mix", "mix"),
    "by_recipe": _batches("by_recipe", "recipe"),
    "batch": "IF({joined},{by_recipe},{by_mix})",
}
_JOINED = "IF(SUMPRODUCT(({by_recipe.all}={k.all})*1)<=0.75*SUMPRODUCT(({by_mix.all}={k.all})*1),1,0)"
_TOTALS = {
    "batches": "SUMPRODUCT(({batch.all}={k.all})*1)",
    "repeats": 'SUMIFS({share.all},{count.all},">0")',
    "ratio": _smaller("(SUM({square.all})+{PRIOR})/({repeats}+{PRIOR})", "{repeats}"),
    "likeness": "1-" + _smaller("SUM({within.all})/({n}-{batches})", "({n}-{batches})"),
    "last_rise": "SUMPRODUCT(MAX(({rise.all}>{limit})*({rise.all}>{rise.earlier})*{k.all}))",
    "last_fall": "SUMPRODUCT(MAX(({fall.all}<-{limit})*({fall.all}<{fall.earlier})*{k.all}))",
    "last": "MAX({last_rise},{last_fall})",
    "side": "IF({last_rise}>{last_fall},1,-1)",
    "start": "SUMPRODUCT(MAX((" + _OWN + "=0)*({k.all}<{last})*{k.all}))",
    "top": "SUMPRODUCT(MAX(" + _OWN + "*({k.all}>{start})*({k.all}<={last})))",
    "peak": "{last}-SUMPRODUCT(MAX((" + _OWN + "={top})*({k.all}>{start})*({k.all}<={last})*({last}-{k.all})))",
    "fallen": "SUMPRODUCT((" + _OWN + "<={top}-{limit})*({k.all}>{peak}))",
    "stop": 'IF(AND({last}>0,{fallen}>0),IF(AVERAGEIFS({change.all},{k.all},">"&{peak})'
    '/AVERAGEIFS({change.all},{k.all},"<="&{peak})<0.5,{peak},{n}),{n})',
    "shift": 'IF({last}>0,AVERAGEIFS({change.all},{k.all},"<="&{stop}),0)',
}


@dataclass(frozen=True)
class _Column:
    letter: str
    count: int
    sheet: str = ""

    def __str__(self) -> str:
        return self.letter + ROW

    @property
    def up(self) -> str:
        return self.letter + ROW_ABOVE

    @property
    def above(self) -> str:
        return f"{self.letter}${ZERO + 1}:{self.up}"

    @property
    def all(self) -> str:
        return f"{self.sheet}{self.letter}${ZERO + 2}:{self.letter}${ZERO + 1 + self.count}"

    @property
    def earlier(self) -> str:
        """The column, one row up."""
        return f"{self.letter}${ZERO + 1}:{self.letter}${ZERO + self.count}"


class Steps:
    """`given` has the columns of New rows, and templates for `dated`, `whole`, `before`, `usual` and any `inside`."""

    def __init__(self, book: Book, count: int, yardstick: Yardstick, given: Mapping[str, str]) -> None:
        steps, totals, limit = dict(_STEPS), dict(_TOTALS), yardstick.limit
        inline = {name: given[name] for name in ("whole", "before", "usual")}
        if "recipe_" in given:
            steps, totals["joined"] = steps | _AGES, _JOINED
        if "inside" in given:
            steps["inside"] = given["inside"]
        inline["repeat"] = "({whole}*{ratio})" if yardstick.repeat is None else number_literal(yardstick.repeat**2)
        if yardstick.repeat is not None:
            del steps["square"], totals["repeats"], totals["ratio"]
        formulas = {name: (f'IF({{at}}="","",{text})', "") for name, text in steps.items()}
        formulas["at"] = 'IF({k}={k.up},"",' + steps["at"] + ")", ""
        columns: dict[str, tuple[str, float | str]] = {**{name: (text, 0) for name, text in _SUMS.items()}, **formulas}
        cells: dict[str, tuple[str, float | str]] = {
            "n": ("MIN(COUNT({when_})," + f"{count})", 0),
            "dated": (given["dated"], 1),
            "limit": (number_literal(limit) + "+{GROWTH}*LN(MAX(SUM({weight.all})/{SERIES},1))", limit),
            **{name: (f'IF({{n}}=0,"",{text})', "") for name, text in totals.items()},
        }
        self.sheet = sheet = book.sheet("Check steps", [12] * (_LEFT + len(columns)), grid=True)
        sheet.page.hide()
        self.at = {name: column for column, name in enumerate(columns, start=_LEFT)}
        names: dict[str, object] = {name: text for name, text in given.items() if name.endswith("_")}
        names |= {name: number_literal(getattr(cusum, name)) for name in _CONSTANTS}
        names |= {name: number_literal(getattr(yardstick, name)) for name in ("floor", "slope")}
        # For formulas on other sheets.
        self.names = names | {name: sheet.reference(row, 1) for row, name in enumerate(cells)}
        self.names |= {name: _Column(f"${xl_col_to_name(c)}", count, f"'{sheet.name}'!") for name, c in self.at.items()}
        names |= {name: xl_rowcol_to_cell(row, 1, True, True) for row, name in enumerate(cells)}
        names |= {name: _Column(xl_col_to_name(column), count) for name, column in self.at.items()}
        for name, text in inline.items():
            names[name] = text.format(**names)
        for row, (name, (text, value)) in enumerate(cells.items()):
            sheet.put(row, 0, name)
            sheet.formula(row, 1, text.format(**names), value)
        sheet.headings(0, 2, ["ends", "upper", "lower", "", *columns])
        for row, (end, value) in enumerate([("0", 0), ("MAX({n},10)", 10)], start=ZERO):
            for column, cell in enumerate([(end, value), ("{limit}", limit), ("-{limit}", -limit)], 2):
                sheet.formula(row, column, cell[0].format(**names), cell[1])
        for name, (text, value) in columns.items():
            sheet.put(ZERO, self.at[name], value)
            fill(sheet, ZERO + 1, self.at[name], text.format(**names), [value] * count, "")
