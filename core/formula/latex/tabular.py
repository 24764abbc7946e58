"""A table for pdflatex, with booktabs and longtable alone."""

import math
import textwrap

from formulafit.core.formula.latex.cells import cell_width, inline
from formulafit.core.formula.latex.fitting import GAP, Part, fitted
from formulafit.core.wording.tabular import Table

# The width of an em in each size of type, against that of the text.
SIZES = {"small": 0.935, "footnotesize": 0.855}
# A float cannot run over the page, so a table with more lines becomes a longtable.
_MOST_LINES = 36


def tabular(table: Table, text_width: float, size: str, label: str = "", placement: str | None = "H") -> str:
    """For a text `text_width` em wide. Without a `placement` it is no float, whatever its length."""
    room = text_width / SIZES[size]
    parts = fitted(table, room)
    caption = rf"\caption{{{inline(' '.join(table.summary))}}}" + rf"\label{{{label}}}" * bool(label)
    setup = rf"\{size}\setlength{{\tabcolsep}}{{{GAP / 2}em}}"
    long, lines = not placement or sum(map(_lines, parts)) > _MOST_LINES, []
    for position, part in enumerate(parts):
        columns, heading, rows = _cells(part, room)
        head = [r"\toprule", heading, r"\midrule"]
        if long:
            # Every longtable takes a number, so a continued one gives it back.
            lines += [r"\addtocounter{table}{-1}"] * bool(position) + [rf"\begin{{longtable}}{{{columns}}}"]
            lines += [rf"{caption} \\"] * (not position) + [*head, r"\endfirsthead", *head, r"\endhead"]
            lines += [r"\bottomrule", r"\endfoot", *rows, r"\end{longtable}"]
        else:
            lines += [rf"\par\smallskip\begin{{tabular}}{{{columns}}}", *head, *rows, r"\bottomrule", r"\end{tabular}"]
    if long:
        return "\n".join([rf"\begingroup{setup}", *lines, "\\endgroup\n"])
    return "\n".join([rf"\begin{{table}}[{placement}]", rf"\centering{setup}", caption, *lines, "\\end{table}\n"])


def _lines(part: Part) -> int:
    def lines(size: float, room: float, wraps: bool) -> int:
        return math.ceil(1.2 * size / room) if wraps and size > room else 1

    return 2 + sum(max(map(lines, map(cell_width, row), part.widths, part.wraps)) for row in part.table.rows)


def _cells(part: Part, room: float) -> tuple[str, str, list[str]]:
    """The columns' specification, the line of headings, and the rows."""
    table, widths, wraps, _ = part
    sides = ["r" if numeric else "l" for numeric in table.numeric]

    def line(cells: list[str]) -> str:
        # \hspace lets TeX hyphenate a cell's first word.
        texts = (r"\raggedright\hspace{0pt}" * wrap + cell for cell, wrap in zip(cells, wraps, strict=True))
        return " & ".join(texts) + (r" \tabularnewline" if wraps[-1] else r" \\")

    # Headings wider than their columns are stacked, unless there is room for them all.
    roomy = sum(max(cell_width(cell), size) + GAP for cell, size in zip(table.columns, widths, strict=True)) <= room
    headings = []
    for cell, size, side in zip(table.columns, widths, sides, strict=True):
        if roomy or not isinstance(cell, str) or cell_width(cell) <= size:
            headings.append(inline(cell))
        else:
            words = textwrap.wrap(cell, max(1, int(len(cell) * size / cell_width(cell))), break_long_words=False)
            stack = r" \\ ".join(map(inline, words))
            headings.append(rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stack}\end{{tabular}}")
    columns = "".join(f"p{{{w:.2f}em}}" if wrap else side for w, wrap, side in zip(widths, wraps, sides, strict=True))
    rows = [
        line([r"\bfseries\boldmath " * (number in table.strong) + inline(cell) for cell in row])
        for number, row in enumerate(table.rows)
    ]
    return f"@{{}}{columns}@{{}}", line(headings), rows
