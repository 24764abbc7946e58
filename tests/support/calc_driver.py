"""Drives a headless LibreOffice as a user would. Run by a Python that has `uno`: a JSON step in, an answer out."""

import json
import os
import subprocess
import sys
import time

import uno
from com.sun.star.beans import NamedValue, PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.sheet import TableFilterField
from com.sun.star.table import TableSortField

FILTERS = {"ods": "calc8", "xlsx": "Calc MS Excel 2007 XML", "pdf": "calc_pdf_Export"}


class Calc:
    def __init__(self, soffice):
        link = f"pipe,name=formulafit-test-{os.getpid()};urp;"
        command = [soffice, "--headless", "--norestore", f"--accept={link}"]
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr)
        local = uno.getComponentContext()
        resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
        for _ in range(1200):
            try:
                context = resolver.resolve(f"uno:{link}StarOffice.ComponentContext")
                break
            except NoConnectException:
                time.sleep(0.1)
        self.desktop = context.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", context)
        self.context, self.document = context, None

    def open(self, path=None):
        if self.document:
            self.document.close(True)
        url = uno.systemPathToFileUrl(path) if path else "private:factory/scalc"
        self.document = self.desktop.loadComponentFromURL(url, "_blank", 0, (PropertyValue(Name="Hidden", Value=True),))

    def range(self, address):
        sheet, _, cells = address.rpartition("!")
        sheets = self.document.Sheets
        return (sheets.getByName(sheet) if sheet else sheets.getByIndex(0)).getCellRangeByName(cells)

    def put(self, address, rows):
        self.range(address).setDataArray(rows)

    def type(self, address, text):
        self.range(address).FormulaLocal = text

    def array(self, address, formula):
        self.range(address).setArrayFormula(formula)

    def get(self, address):
        """Values, with None for an error."""
        return self.range(address).getDataArray()

    def text(self, address):
        return self.range(address).String

    def select(self, address):
        self.document.CurrentController.select(self.range(address))

    def menu(self, item, answers):
        """The item's message. What is not among the answers is as its dialog would first show it."""
        menu = self.context.ServiceManager.createInstanceWithContext("org.formulafit.Menu", self.context)
        given = {"document": self.document, "item": item, **answers}
        return menu.execute(tuple(NamedValue(*pair) for pair in given.items()))

    def filter(self, address, below, column=0):
        """Show the rows that are below a number in a column, and tell whether that hides any."""
        rule = (cells := self.range(address)).createFilterDescriptor(True)
        less = uno.Enum("com.sun.star.sheet.FilterOperator", "LESS")
        field = TableFilterField(Field=column, Operator=less, IsNumeric=True, NumericValue=below)
        rule.ContainsHeader, rule.FilterFields = True, (field,)
        cells.filter(rule)
        return not all(row.IsVisible for row in cells.Rows)

    def merge(self, address):
        self.range(address).merge(True)

    def protect(self, address):
        self.range(address).Spreadsheet.protect("")

    def insert_row(self, address):
        self.range(address).Rows.insertByIndex(0, 1)

    def sort(self, address, column, ascending):
        """Sort a range below its first row."""
        fields = uno.Any("[]com.sun.star.table.TableSortField", (TableSortField(Field=column, IsAscending=ascending),))
        options = PropertyValue(Name="SortFields", Value=fields), PropertyValue(Name="ContainsHeader", Value=True)
        self.range(address).sort(options)

    def named(self, name):
        return self.document.NamedRanges.getByName(name).ReferredCells.getDataArray()

    def undo(self):
        self.document.UndoManager.undo()

    def recalculate(self):
        self.document.calculateAll()

    def save(self, path):
        chosen = PropertyValue(Name="FilterName", Value=FILTERS[path.rpartition(".")[2]])
        self.document.storeToURL(uno.systemPathToFileUrl(path), (chosen,))

    def quit(self):
        if self.document:
            self.document.close(True)
        self.desktop.terminate()
        self.process.wait(60)


if __name__ == "__main__":
    calc = Calc(sys.argv[1])
    try:
        for line in sys.stdin:
            step, *arguments = json.loads(line)
            print(json.dumps(getattr(calc, step)(*arguments)), flush=True)
    finally:
        calc.quit()
