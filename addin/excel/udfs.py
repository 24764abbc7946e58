"""The function table as xlwings UDFs. This is also the module to name for xlwings' Import Functions."""

import inspect
from collections.abc import Callable
from typing import Any

import xlwings as xw

from formulafit.addin.background import in_wizard
from formulafit.addin.cells import Caller
from formulafit.addin.functions import FUNCTIONS, Function, call

# By Excel's xlCountryCode, which tells the language of its function names.
_LANGUAGES = {49: "de", 33: "fr", 34: "es", 39: "it", 55: "pt", 31: "nl"}
_FACTS_IN_VBA = (
    "Array(ThisWorkbook.Path, Application.International(xlListSeparator), "
    "Application.International(xlDecimalSeparator), Application.International(xlCountryCode), "
    'Not Application.CommandBars("Standard").Controls(1).Enabled)'
)
# pywin32 hands over an error as its COM code: an int, where numbers are floats.
# xlwings knows the classic errors, but would let #SPILL! or #CALC! through as a number.
_ERRORS = range(-(2**31), -(2**31) + 2**20)


def with_errors(value: Any) -> Any:
    """Rows from xlwings, with every error cell as text."""
    if not isinstance(value, list):
        return value
    return [["#N/A" if type(cell) is int and cell in _ERRORS else cell for cell in row] for row in value]


def _caller(facts: Any) -> Caller:
    if not facts:
        return Caller()
    folder, separator, decimal, country = facts[0][:4]
    # Where the decimal mark is a comma, Excel parts arguments with a semicolon whatever the system says.
    separator = ";" if ";" in separator or decimal == "," else ","
    return Caller(folder or "", separator, "," if decimal == "," else ".", _LANGUAGES.get(int(country), "en"))


def _udf(function: Function) -> Callable[..., Any]:
    count = len(function.arguments)

    def udf(*values: Any) -> Any:
        facts = values[count] if len(values) > count else None
        # A workbook that imported the functions of an earlier formulafit does not say whether the wizard is open.
        in_wizard.set(bool(facts and any(facts[0][4:])))
        rows = call(function.name, [with_errors(value) for value in values[:count]], _caller(facts))
        # pywin32 and xlwings are given plain text, not the subclass that marks an error.
        return [[str(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]

    # xlwings makes its wrappers from the name, the docstring and the signature.
    defaults = {a.name: None if a.optional else inspect.Parameter.empty for a in function.arguments} | {"facts": None}
    parameters = [inspect.Parameter(n, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=d) for n, d in defaults.items()]
    udf.__name__, udf.__doc__, udf.__annotations__ = function.name, function.summary, {}
    udf.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    for argument in function.arguments:
        xw.arg(argument.name, doc=argument.help, ndim=2, err_to_str=True)(udf)
    xw.arg("facts", vba=_FACTS_IN_VBA, ndim=2)(udf)
    # With call_in_wizard=False, xlwings would also skip the call while a workbook opens.
    return xw.func(category="formulafit", call_in_wizard=True)(udf)


globals().update({name: _udf(function) for name, function in FUNCTIONS.items()})
