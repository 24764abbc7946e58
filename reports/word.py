"""The report as a Word document with editable equations, through pandoc.

It is handed over as pandoc's own document tree, in which text is never read as markup.
"""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from formulafit.core.errors import FormulaFitError
from formulafit.core.formula.latex.fitting import GAP, Part, fitted
from formulafit.core.wording.numbers import Number
from formulafit.core.wording.tabular import Cell, Math, Phrase, Symbol, Table, shown
from formulafit.reports.blocks import Block, Bullets, Equations, Figure, Heading, Paragraph
from formulafit.reports.figures.style import WIDTH, Rendered
from formulafit.reports.html import data_uri
from formulafit.reports.word_styles import restyled

# The text's width, in em of a table's type.
_ROOM, _SPARE = 53.0, 1.25
_PLAIN: list[Any] = ["", [], []]

_UPRIGHT = re.compile(r"\\mathrm\{((?:\\.|[^{}\\])*)\}")
_SIGNS = {r"\backslash ": r"\textbackslash ", r"\sim ": r"\textasciitilde ", r"\wedge ": "^"}
_SPELT = re.compile("|".join(map(re.escape, _SIGNS)))

Element = dict[str, Any]


def document(title: str | Phrase, blocks: Sequence[Block], figures: Mapping[str, Rendered]) -> bytes:
    import pypandoc

    numbers: Counter[str] = Counter()
    content = [element for block in blocks for element in _elements(block, figures, numbers)]
    try:
        tree = json.loads(pypandoc.convert_text("", "json", "markdown"))
        tree |= {"meta": {"title": _element("MetaInlines", _inlines(title))}, "blocks": content}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "report.docx")
            pypandoc.convert_text(json.dumps(tree), "docx", "json", outputfile=path)
            return restyled(path.read_bytes())
    except (OSError, RuntimeError) as error:
        raise FormulaFitError(f'pandoc failed ({error}). Reinstall it with: pip install "formulafit[word]"') from None


def _element(kind: str, content: Any = None) -> Element:
    return {"t": kind} if content is None else {"t": kind, "c": content}


def _styled(style: str, inlines: list[Element]) -> Element:
    return _element("Div", [["", [], [["custom-style", style]]], [_element("Para", inlines)]])


def _math(kind: str, tex: str) -> Element:
    def as_text(name: re.Match[str]) -> str:
        return rf"\text{{{_SPELT.sub(lambda command: _SIGNS[command[0]], name[1])}}}"

    # pandoc spells an upright name letter by letter, and LibreOffice then takes an underscore for a subscript.
    tex = _UPRIGHT.sub(as_text, tex)
    # A bracket that closes on a later line gets an invisible partner on its own.
    tex, opened = re.subn(r"\\bigg?l\b", r"\\left", tex)
    tex, closed = re.subn(r"\\bigg?r\b", r"\\right", tex)
    balanced = r"\left. " * (closed - opened) + tex + r" \right." * (opened - closed)
    return _element("Math", [_element(kind), balanced])


def _inlines(*cells: Cell) -> list[Element]:
    found = []
    for cell in map(shown, cells):
        if isinstance(cell, Math):
            for position, piece in enumerate(cell.pieces):
                found += [*_inlines(", " * bool(position)), _math("InlineMath", piece)]
        elif isinstance(cell, Phrase):
            found += [run for part in cell.parts for run in (_inlines(part) if isinstance(part, str) else _runs(part))]
        elif words := cell.typeset if isinstance(cell, Number) else cell:
            found.append(
                _element("Str", "".join(sign if sign.isprintable() or sign == "\u00a0" else " " for sign in words))
            )
    return found


def _runs(symbol: Symbol) -> list[Element]:
    """As ordinary text, which takes the size and weight of its line."""
    stem = [_element("Emph", _inlines(symbol.stem))] if symbol.is_letter else _inlines(symbol.stem)
    return (
        stem
        + _inlines("′" * symbol.primed)
        + [_element("Subscript", _inlines(symbol.subscript))] * bool(symbol.subscript)
    )


def _elements(block: Block, figures: Mapping[str, Rendered], numbers: Counter[str]) -> Iterator[Element]:
    numbers[kind := type(block).__name__] += 1
    match block:
        case Heading(words, level):
            yield _element("Header", [level, _PLAIN, _inlines(words)])
        case Paragraph(parts):
            yield _element("Para", _inlines(*parts))
        case Bullets(items):
            yield _element("BulletList", [[_element("Plain", _inlines(item))] for item in items])
        case Equations(equations):
            # A line is an equation of its own, as pandoc's `aligned` would leave stray marks.
            for name, lines in equations:
                for line in (f"{name} = {lines[0]}", *(rf"\qquad {line}" for line in lines[1:])):
                    yield _styled("Equation", [_math("DisplayMath", line)])
        case Figure(name, caption):
            size = ["", [], [["width", f"{min(figures[name].inches, WIDTH):.2f}in"]]]
            yield _styled(
                "Captioned Figure", [_element("Image", [size, _inlines(caption), [data_uri(figures[name]), ""]])]
            )
            yield _styled("Image Caption", _inlines(f"{kind} {numbers[kind]}. {caption}"))
        case Table(_, summary):
            caption = " ".join(summary)
            for position, part in enumerate(fitted(block, _ROOM)):
                yield _table(part, f"{kind} {numbers[kind]}" + (", continued." if position else f". {caption}"))


def _table(part: Part, caption: str) -> Element:
    table = part.table
    aligns = [_element("AlignRight" if numeric else "AlignLeft") for numeric in table.numeric]

    def row(cells: Sequence[Cell], strong: bool) -> list[Any]:
        texts = [[_element("Strong", _inlines(cell))] if strong else _inlines(cell) or _inlines(" ") for cell in cells]
        return [
            _PLAIN,
            [[_PLAIN, align, 1, 1, [_styled("Table Text", t)]] for align, t in zip(aligns, texts, strict=True)],
        ]

    # A column that must not wrap gets room to spare, in case a wider font stands in for Times.
    sizes = [size * (1 if wraps else _SPARE) + GAP for size, wraps in zip(part.widths, part.wraps, strict=True)]
    # A narrow table is widened a little, so that its headings need not wrap.
    whole = max(sum(sizes), _ROOM / 1.5)
    columns = [[align, _element("ColWidth", size / whole)] for align, size in zip(aligns, sizes, strict=True)]
    body = [row(cells, number in table.strong) for number, cells in enumerate(table.rows)]
    head, title = [_PLAIN, [row(table.columns, False)]], [None, [_element("Plain", _inlines(caption))]]
    return _element("Table", [_PLAIN, title, columns, head, [[_PLAIN, 0, [], body]], [_PLAIN, []]])
