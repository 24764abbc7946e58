"""What calamine does not tell about the sheets of an ods file: their extent, merged cells and percentages."""

from xml.parsers import expat
from zipfile import ZipFile

from formulafit.core.table.formats.xlsx import SheetFacts
from formulafit.core.table.limits import MAX_COLUMNS

_FORMAT_ROWS = 500


class _Walker:
    """Follows the position through rows and cells, which ODF stores once with a count of repeats."""

    def __init__(self) -> None:
        self.sheets: dict[str, SheetFacts] = {}
        self.facts = SheetFacts(is_ods=True)
        self.row = self.next_row = self.column = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            end = self.column + int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                self._cell(attributes, end)
            self.column = end
        elif tag == "table:table-row":
            self.row, self.column = self.next_row, 0
            self.next_row += int(attributes.get("table:number-rows-repeated", 1))
        elif tag == "table:table":
            self.facts = self.sheets[attributes.get("table:name", "")] = SheetFacts(is_ods=True)
            self.next_row = 0

    def _cell(self, attributes: dict[str, str], end: int) -> None:
        facts, kind = self.facts, attributes["office:value-type"]
        facts.height, facts.width = self.next_row, max(facts.width, end)
        if "table:number-rows-spanned" in attributes or "table:number-columns-spanned" in attributes:
            bottom = self.row + int(attributes.get("table:number-rows-spanned", 1)) - 1
            right = self.column + int(attributes.get("table:number-columns-spanned", 1)) - 1
            facts.merged.append(((self.row, self.column), (bottom, right)))
        if kind in ("percentage", "float") and self.row < _FORMAT_ROWS:
            for column in range(self.column, min(end, MAX_COLUMNS)):
                facts.percent[column] += 1 if kind == "percentage" else -1


def ods_facts(package: ZipFile) -> dict[str, SheetFacts]:
    """The facts of each sheet by name; nothing if the package is not an ods file."""
    walker = _Walker()
    if "content.xml" in package.namelist():
        parser = expat.ParserCreate()
        parser.StartElementHandler = walker.start
        with package.open("content.xml") as stream:
            parser.ParseFile(stream)
    return walker.sheets
