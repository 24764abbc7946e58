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
from formulafit.core.formula.latex import Equation
from formulafit.core.formula.latex.fitting import GAP, Part, fitted
from formulafit.core.wording.numbers import Number
from formulafit.core.wording.tabular import Cell, Math, Phrase, Symbol, Table, shown
from formulafit.reports.blocks import Block, Bullets, Equations, Figure, Heading, Paragraph
from formulafit.reports.figures.style import WIDTH, Rendered
from formulafit.reports.html import data_uri
from formulafit.reports.word_styles import restyled

# The text's width, in em of a table's type; and how much wider a font may be that stands in for Times.
_ROOM, _SPARE = 56.0, 1.2
# The share of the text's width that an equation's number takes.
_NUMBERS = 0.07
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
            yield _equations(equations, numbers["Equation"] + 1)
            numbers["Equation"] += len(equations)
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


def _equations(equations: Sequence[Equation], first: int) -> Element:
    """In a table without rules, with the numbers at the right, as journals' templates have them."""
    rows = []
    for number, (name, lines) in enumerate(equations, first):
        # A line is an equation of its own, as pandoc's `aligned` would leave stray marks.
        for position, line in enumerate(lines, 1):
            tex = rf"\qquad {line}" if position > 1 else f"{name} = {line}"
            label = _inlines(f"({number})" if position == len(lines) else " ")
            rows.append(_row([_styled("Equation", [_math("DisplayMath", tex)]), _styled("Equation", label)]))
    columns = [("AlignCenter", 1 - _NUMBERS), ("AlignRight", _NUMBERS)]
    return _grid(["", [], [["custom-style", "Equations"]]], [], columns, [], rows)


def _table(part: Part, caption: str) -> Element:
    table = part.table

    def row(cells: Sequence[Cell], strong: bool) -> list[Any]:
        texts = [[_element("Strong", _inlines(cell))] if strong else _inlines(cell) or _inlines(" ") for cell in cells]
        return _row([_styled("Table Text", text) for text in texts])

    sizes = [size * _SPARE + GAP for size in part.widths]
    # Room that is lacking comes from the columns that wrap anyway, so that no word or number is broken.
    loose = [
        (size - (least * _SPARE + GAP)) * wraps
        for size, least, wraps in zip(sizes, part.least, part.wraps, strict=True)
    ]
    squeeze = min(max(sum(sizes) - _ROOM, 0) / (sum(loose) or 1), 1)
    sizes = [size - squeeze * give for size, give in zip(sizes, loose, strict=True)]
    # A narrow table is widened a little, so that its headings need not wrap.
    whole = max(sum(sizes), _ROOM / 1.5)
    aligns = ["AlignRight" if numeric else "AlignLeft" for numeric in table.numeric]
    columns = [(align, size / whole) for align, size in zip(aligns, sizes, strict=True)]
    body = [row(cells, number in table.strong) for number, cells in enumerate(table.rows)]
    return _grid(_PLAIN, [_element("Plain", _inlines(caption))], columns, [row(table.columns, False)], body)


def _row(cells: Sequence[Element]) -> list[Any]:
    return [_PLAIN, [[_PLAIN, _element("AlignDefault"), 1, 1, [cell]] for cell in cells]]


def _grid(
    attributes: list[Any], caption: list[Element], columns: list[tuple[str, float]], head: list[Any], body: list[Any]
) -> Element:
    """`columns` has each one's alignment and its share of the text's width."""
    shapes = [[_element(align), _element("ColWidth", share)] for align, share in columns]
    return _element(
        "Table", [attributes, [None, caption], shapes, [_PLAIN, head], [[_PLAIN, 0, [], body]], [_PLAIN, []]]
    )
