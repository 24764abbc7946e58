"""The far-row flag as one formula, over a hidden sheet of the clusters' centres and widths."""

from collections.abc import Mapping

from xlsxwriter.utility import xl_range_abs

from formulafit.core.formula import IsIn
from formulafit.exporters.excel.book import Book
from formulafit.exporters.excel.notation import ExcelPrinter
from formulafit.exporters.excel.plan import Plan
from formulafit.exporters.excel.syntax import number_literal, qualified

_SHEET = "Region"


def is_far(plan: Plan, cells: Mapping[str, str]) -> str:
    """The test that no cluster is within reach of the inputs in `cells`; empty for a model without a region."""
    if (region := plan.model.flag_region) is None:
        return ""
    terms = []
    for number, axis in enumerate(region.axes):
        centres, widths = (
            qualified(_SHEET + plan.suffix, xl_range_abs(1, column, len(axis.centres), column))
            for column in (2 * number, 2 * number + 1)
        )
        x = cells[axis.header] if axis.level is None else ExcelPrinter(cells)(IsIn(axis.header, (axis.level,)))
        terms.append(f"(({x}-{centres})/{widths})^2")
    return f"SUMPRODUCT(({'+'.join(terms)}<={number_literal(region.reach)}^2)*1)=0"


def write_region(book: Book, plan: Plan) -> None:
    if region := plan.model.flag_region:
        sheet = book.sheet(_SHEET + plan.suffix, [16] * 2 * len(region.axes), grid=True)
        sheet.page.hide()
        for number, axis in enumerate(region.axes):
            name = axis.header + ("" if axis.level is None else f" is {axis.level}")
            sheet.headings(0, 2 * number, [f"{name}: centre", "width"])
            for row, pair in enumerate(zip(axis.centres, axis.widths, strict=True), start=1):
                sheet.put(row, 2 * number, pair[0])
                sheet.put(row, 2 * number + 1, pair[1])
