"""What calamine does not tell about a sheet of an xlsx file: its extent, uncomputed formulas and formats."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from xlsxwriter.utility import xl_cell_to_rowcol

_CHUNK = 8_000_000
# ECMA-376, 18.8.30: the built-in formats 0% and 0.00%.
_PERCENT_FORMATS = {"9", "10"}
_SUPERSCRIPTS = str.maketrans("0123456789-−–()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻⁽⁾")
_NUMBER_START = re.compile(r"\s*[-−+]?[0-9]")
_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d+"[^>/]*>')
_ROW = re.compile(rb' r="[A-Z]{1,3}(\d+)"')
_FORMULA = re.compile(
    rb' r="([A-Z]{1,3})(\d+)"([^>/]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)'
    rb"\s*(?:<(?:\w+:)?v>([^<]*))?"
)
_STYLED = re.compile(rb' r="([A-Z]{1,3})\d+"[^>/]*? s="(\d+)"(?![^>]* t="s")[^>/]*>')


@dataclass
class SheetFacts:
    """Rows and columns count from 0. `height` and `width` reach to the last cell with content."""

    height: int = 0
    width: int = 0
    uncomputed: list[tuple[int, int]] = field(default_factory=list)
    percent: set[int] = field(default_factory=set)
    raised: dict[str, str] = field(default_factory=dict)
    # calamine lists the merged cells of every format but ods.
    is_ods: bool = False
    merged: list[tuple[tuple[int, int], tuple[int, int]]] = field(default_factory=list)


def _elements(package: ZipFile, part: str, tag: str) -> list[ElementTree.Element]:
    if part not in package.namelist():
        return []
    return ElementTree.fromstring(package.read(part)).findall(f".//{{*}}{tag}")


def _sheet_part(package: ZipFile, name: str) -> str | None:
    links = _elements(package, "xl/_rels/workbook.xml.rels", "Relationship")
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in _elements(package, "xl/workbook.xml", "sheet"):
        if sheet.get("name") == name:
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            part = posixpath.normpath(posixpath.join("/xl", targets.get(link, "")))[1:]
            return part if part in package.namelist() else None
    return None


def _percent_styles(package: ZipFile) -> set[bytes]:
    formats = _PERCENT_FORMATS | {
        custom.get("numFmtId", "")
        for custom in _elements(package, "xl/styles.xml", "numFmt")
        if "%" in re.sub(r'"[^"]*"|\\.', "", custom.get("formatCode", ""))
    }
    styles = _elements(package, "xl/styles.xml", "cellXfs/{*}xf")
    return {b"%d" % index for index, style in enumerate(styles) if style.get("numFmtId") in formats}


def _raised_digits(package: ZipFile) -> dict[str, str]:
    """The numbers with digits formatted as superscripts, such as 26.5¹, by their plain text: 26.51."""
    part, raised = "xl/sharedStrings.xml", {}
    if part in package.namelist() and b"superscript" in package.read(part):
        for item in _elements(package, part, "si"):
            runs = [(run.findtext("{*}t", ""), run.find(".//*[@val='superscript']")) for run in item.findall("{*}r")]
            shown = "".join(text if style is None else text.translate(_SUPERSCRIPTS) for text, style in runs)
            if _NUMBER_START.match(shown):
                raised["".join(text for text, _ in runs)] = shown
    return raised


def _chunks(package: ZipFile, part: str) -> Iterator[bytes]:
    """The sheet's XML in pieces that end between rows."""
    rest = b""
    with package.open(part) as stream:
        while block := stream.read(_CHUNK):
            rest += block
            cut = rest.rfind(b"row>") + 4 if b"row>" in rest else len(rest)
            yield rest[:cut]
            rest = rest[cut:]
    yield rest


def sheet_facts(package: ZipFile, name: str) -> SheetFacts:
    facts = SheetFacts()
    if (part := _sheet_part(package, name)) is None:
        return facts
    percent, facts.raised = _percent_styles(package), _raised_digits(package)
    zeros, computed = [], False
    for number, chunk in enumerate(_chunks(package, part)):
        end = max(chunk.rfind(tag) for tag in (b"v>", b"is>", b"f>"))
        if end < 0:
            continue
        start = chunk.rfind(b' r="', 0, end)
        if last := _ROW.match(chunk, max(start, 0)):
            facts.height = max(facts.height, int(last[1]))
        for letters in set(_COLUMN.findall(chunk, 0, end)):
            facts.width = max(facts.width, xl_cell_to_rowcol(letters.decode() + "1")[1] + 1)
        if percent and not number:
            styled = _STYLED.findall(chunk, 0, min(end, 500_000))
            for letters in {letters for letters, style in styled if style in percent}:
                shown = [style in percent for column, style in styled if column == letters]
                if 2 * sum(shown) > len(shown):
                    facts.percent.add(xl_cell_to_rowcol(letters.decode() + "1")[1])
        if b"<f" in chunk or b":f>" in chunk:
            for letters, row, attributes, value in _FORMULA.findall(chunk):
                place = (int(row) - 1, xl_cell_to_rowcol(letters.decode() + "1")[1])
                if value == b"0":
                    zeros.append(place)
                elif value or b'"str"' in attributes:
                    computed = True
                else:
                    facts.uncomputed.append(place)
    # XlsxWriter stores 0 for every formula, and asks the spreadsheet to compute them on opening.
    settings = _elements(package, "xl/workbook.xml", "calcPr")
    if not computed and any(setting.get("fullCalcOnLoad") in ("1", "true") for setting in settings):
        facts.uncomputed += zeros
    return facts
