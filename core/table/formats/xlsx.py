"""What calamine does not tell about a sheet of an xlsx file: its extent, uncomputed formulas and formats."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from xlsxwriter.utility import xl_cell_to_rowcol

from formulafit.core.table.limits import within_limits

# Of a larger sheet, these first cells stand for the rest where that is safe.
_GLANCE = 50_000
# ECMA-376, 18.8.30: the built-in formats 0% and 0.00%.
_PERCENT_FORMATS = {"9", "10"}
_SUPERSCRIPTS = str.maketrans("0123456789-−–()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻⁽⁾")
_NUMBER_START = re.compile(r"\s*[-−+]?[0-9]")


@dataclass
class SheetFacts:
    """Rows and columns count from 0. `height` and `width` reach to the last cell with content.

    `percent` has, for each column, how many more of its numbers are shown as percentages than not.
    """

    height: int = 0
    width: int = 0
    uncomputed: list[tuple[int, int]] = field(default_factory=list)
    percent: Counter[int] = field(default_factory=Counter)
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


def _percent_styles(package: ZipFile) -> set[str]:
    formats = _PERCENT_FORMATS | {
        custom.get("numFmtId", "")
        for custom in _elements(package, "xl/styles.xml", "numFmt")
        if "%" in re.sub(r'"[^"]*"|\\.', "", custom.get("formatCode", ""))
    }
    styles = _elements(package, "xl/styles.xml", "cellXfs/{*}xf")
    return {str(index) for index, style in enumerate(styles) if style.get("numFmtId") in formats}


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


def _has_formulas(package: ZipFile, part: str) -> bool:
    with package.open(part) as stream:
        return any(b"f>" in block for block in iter(lambda: stream.read(8_000_000), b""))


def sheet_facts(package: ZipFile, name: str) -> SheetFacts:
    facts = SheetFacts()
    if (part := _sheet_part(package, name)) is None:
        return facts
    percent, facts.raised = _percent_styles(package), _raised_digits(package)
    zeros, computed, stated, seen, row = [], False, (0, 0), 0, -1
    for _, element in ElementTree.iterparse(package.open(part)):
        space, _, tag = element.tag.rpartition("}")
        if tag == "dimension":
            stated = xl_cell_to_rowcol(element.get("ref", "").rpartition(":")[2])
        if tag != "row":
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element:
            column = xl_cell_to_rowcol(cell.get("r"))[1] if "r" in cell.attrib else column + 1
            if not len(cell):
                continue
            facts.height, facts.width = max(facts.height, row + 1), max(facts.width, column + 1)
            if cell.get("t", "n") == "n":
                facts.percent[column] += 1 if cell.get("s") in percent else -1
            if cell[0].tag == f"{space}}}f":
                if (value := cell.findtext(f"{space}}}v")) == "0":
                    zeros.append((row, column))
                elif value or cell.get("t") == "str":
                    computed = True
                else:
                    facts.uncomputed.append((row, column))
        glanced, seen = seen < _GLANCE <= seen + len(element) + 1, seen + len(element) + 1
        element.clear()
        if glanced and row <= stated[0] and within_limits(*stated) and (computed or not _has_formulas(package, part)):
            break
    # XlsxWriter stores 0 for every formula, and asks the spreadsheet to compute them on opening.
    settings = _elements(package, "xl/workbook.xml", "calcPr")
    if not computed and any(setting.get("fullCalcOnLoad") in ("1", "true") for setting in settings):
        facts.uncomputed += zeros
    return facts
