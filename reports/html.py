"""The report as one page that needs no network, no script and no other file. Equations are MathML."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import unescape
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup, escape

from formulafit.core.wording.numbers import Number
from formulafit.core.wording.tabular import Cell, Math, Phrase, Symbol, shown
from formulafit.reports.blocks import Block
from formulafit.reports.figures.style import WIDTH, Rendered
from formulafit.templates import render

# The library would set a single upright letter in italics.
_ONE_UPRIGHT = re.compile(r"\\mathrm\{([A-Za-z])\}")


def page(title: str | Phrase, blocks: Sequence[Block], figures: Mapping[str, Rendered]) -> str:
    body = Markup(fragment(blocks, figures))
    return render("report/report.html.j2", title=title, blocks=_by_kind(blocks), body=body, inline=_inline)


def fragment(blocks: Sequence[Block], figures: Mapping[str, Rendered] | None = None) -> str:
    """The blocks alone, to stand in another page."""
    images = {
        name: (data_uri(figure), min(100, round(100 * figure.inches / WIDTH)))
        for name, figure in (figures or {}).items()
    }
    return render("report/blocks.html.j2", blocks=_by_kind(blocks), images=images, inline=_inline, mathml=mathml)


def _by_kind(blocks: Sequence[Block]) -> list[tuple[str, Block]]:
    return [(type(block).__name__, block) for block in blocks]


def data_uri(figure: Rendered) -> str:
    return f"data:image/png;base64,{b64encode(figure.png).decode()}"


def _inline(cell: Cell) -> Markup:
    if isinstance(found := shown(cell), Math):
        return Markup(", ").join(map(mathml, found.pieces))
    if isinstance(found, Phrase):
        return Markup().join(part if isinstance(part, str) else _symbol(part) for part in found.parts)
    return escape(found.typeset if isinstance(found, Number) else found)


def _symbol(symbol: Symbol) -> Markup:
    stem = Markup("<var>{}</var>" if symbol.is_letter else "{}").format(symbol.stem)
    return stem + "′" * symbol.primed + Markup("<sub>{}</sub>" if symbol.subscript else "").format(symbol.subscript)


def mathml(tex: str, display: bool = False) -> Markup:
    """The LaTeX stays in it as an annotation, for readers to copy."""
    from latex2mathml.converter import convert_to_element

    # The library's own string output unescapes its text, which would let a category's name become markup.
    converted = convert_to_element(_ONE_UPRIGHT.sub(r"\\text{\1}", tex))
    for element in converted.iter():
        _tidy(element)
    root = Element("math", {"displaystyle": "true"} if display else {})
    semantics = SubElement(root, "semantics")
    SubElement(semantics, "mrow").extend(converted)
    SubElement(semantics, "annotation", encoding="application/x-tex").text = tex
    return Markup(tostring(root, encoding="unicode", short_empty_elements=False))


def _tidy(element: Any) -> None:
    """Turn the library's entities into characters and its runs of upright letters into names, and close up signs."""
    element.text = element.text and unescape(element.text)
    for before, part in pairwise(element):
        if part.text == "&#x02212;" and before.tag == "mo" and unescape(before.text or "") in "=([<>≤≥,":
            part.attrib |= {"form": "prefix", "lspace": "0", "rspace": "0"}
    upright = all(part.tag == "mn" or (part.tag == "mi" and part.get("mathvariant") == "normal") for part in element)
    if element.tag == "mrow" and len(element) > 1 and upright:
        name = "".join(unescape(part.text or "") for part in element)
        element.clear()
        element.tag, element.text = "mi", name
