"""Excel for Mac without a Mac: the emulated Excel, joined to xlwings' real Mac code.

What is mocked is appscript. It takes only the words of Excel's dictionary, and has the habits that users report.
"""

import atexit
import sys
from decimal import Decimal
from functools import cache
from importlib import import_module
from unittest import mock

from emulated_excel import Com, Excel, to_vba, windows_xlwings
from pyopenvba.interpreter import _preprocess
from xlwings import mac_dict

from formulafit.addin.cells import as_rows

_WORDS = {entry[0] for table in (mac_dict.properties, mac_dict.elements, mac_dict.commands) for entry in table}
_WORDS |= {"get", "set", "exists", "count", "make", "properties", "after"}
_IN_VBA = {"first_row_index": "Row", "first_column_index": "Column", "named_items": "Names", "entry_index": "Index"}
KEYWORDS = mock.MagicMock(missing_value=type("Keyword", (), {})())


class CommandError(Exception):
    pass


@cache
def mac_module():
    fakes = {name: mock.MagicMock() for name in ("aem", "appscript", "appscript.reference", "osax", "psutil")}
    fakes["appscript"].configure_mock(k=KEYWORDS, reference=fakes["appscript.reference"])
    fakes["appscript.reference"].CommandError = CommandError
    sys.modules.update(fakes := {name: fake for name, fake in fakes.items() if name not in sys.modules})
    mac = import_module("xlwings._xlmac")
    atexit.unregister(mac.cleanup)
    mac.App.pid = 1
    for name in fakes:
        del sys.modules[name]
    return mac


def _from_excel(value):
    """Lists for ranges, no text for an empty cell, and nothing at all for an error."""
    if isinstance(value, tuple):
        return [_from_excel(item) for item in value if type(item) is not int]
    return "" if value is None else float(value) if isinstance(value, Decimal) else value


class Reference:
    """The `word` of an object of the emulated Excel, or that object itself."""

    def __init__(self, owner, word=None):
        assert word is None or word in _WORDS, f"Excel's dictionary has no {word!r}"
        self.owner, self.word = owner, word
        self.member = word and _IN_VBA.get(word, word.title().replace("_", ""))

    @property
    def com(self):
        return getattr(self.owner, self.member) if self.word else self.owner

    def __getattr__(self, word):
        return Reference(self.com, word)

    def __getitem__(self, key):
        if self.word in ("cells", "rows", "columns"):
            member = "Range" if self.word == "cells" else self.member
            return Reference(Com(self.owner.target.vba_get(member, [to_vba(key)], {})))
        return Reference(self.com(key))

    def get(self):
        if self.word == "named_items":
            return list(self.com) or KEYWORDS.missing_value
        if self.word == "name" and not self.owner.target.vba_member("Name"):
            return [item.Name for item in self.owner] or KEYWORDS.missing_value
        if self.word == "string_value":
            return self._shown()
        if self.word not in ("value", "value2", "formula"):
            return KEYWORDS.missing_value if self.com is None else self.com
        cells = self._cells(self.member)
        return KEYWORDS.missing_value if type(cells) is int else _from_excel(cells)

    def _cells(self, member):
        """The emulator leaves out what is beyond the last cell in use."""
        height, width = self.owner.Rows.Count, self.owner.Columns.Count
        if height == width == 1:
            return getattr(self.owner, member)
        rows = [*as_rows(getattr(self.owner, member)), *[[]] * height][:height]
        return tuple((*row, *[None] * (width - len(row))) for row in rows)

    def _shown(self):
        """As a German Excel shows them."""
        rows = as_rows(self._cells("Value2"))
        shown = [["#NV" if type(cell) is int else str(_from_excel(cell)) for cell in row] for row in rows]
        return shown[0][0] if len(shown) == len(shown[0]) == 1 else shown

    def set(self, value):
        setattr(self.owner, self.member, value)

    def exists(self):
        return True

    def count(self, each):
        (kind,) = (word for word in ("row", "column", "workbook", "worksheet") if each is getattr(KEYWORDS, word))
        return getattr(self.com, f"{kind.title()}s").Count

    def properties(self):
        return {KEYWORDS.full_name: self.com.FullName}

    def get_address(self):
        return self.com.Address

    def make(self, new, at, with_properties=None):
        if new is KEYWORDS.worksheet:
            assert at.word == "after"
            return Reference(self.com.Worksheets.Add(After=at.owner))
        assert new is KEYWORDS.named_item
        return Reference(self.com.Names.Add(with_properties[KEYWORDS.name], with_properties[KEYWORDS.references]))


class MacExcel(Excel):
    """The add-in's VBA takes its Mac branches, and its Python gets xlwings' Mac classes."""

    def __init__(self, modules):
        with mock.patch.dict(_preprocess.DEFAULT_CONSTANTS, Mac=True, Win32=False, Win64=False):
            super().__init__(modules)

    def running_apps(self):
        return mock.Mock(active=windows_xlwings().App(impl=mac_module().App(xl=Reference(Com(self.application)))))
