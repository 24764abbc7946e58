"""The built add-in's VBA, run by pyOpenVBA's interpreter, calling Python through xlwings' real CallUDF."""

import datetime
import io
import re
import zipfile
from xml.etree import ElementTree

import pytest
from emulated_excel import COM_ERROR, COM_MISSING, Excel, to_com
from pyopenvba import ExcelFile
from pyopenvba.interpreter import _preprocess

from formulafit.addin.cells import FAILURE, MAX_TEXT, as_rows
from formulafit.addin.excel import xlam
from formulafit.addin.functions import FUNCTIONS, call

NOT_AVAILABLE, NUMBER = COM_ERROR + 2042, COM_ERROR + 2036
UDFS = "formulafit.addin.excel.udfs"


def place(excel, value):
    """A VBA expression for a value, by way of a new sheet if it is a range."""
    if isinstance(value, str):
        return xlam.literal(value)
    sheet = excel.book.sheets.add(after=excel.book.sheets[-1])
    sheet.range("A1").value = [[f"'{c}" if isinstance(c, str) and c else c for c in row] for row in value]
    return f'Worksheets("{sheet.name}").Range("A1").Resize({len(value)}, {len(value[0])})'


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_from_vba_to_python_and_back(excel, every_call, name):
    expected = call(name, every_call[name])
    assert not str(expected[0][0]).startswith(FAILURE), expected
    result = as_rows(excel.evaluate(f"{name}({', '.join(place(excel, value) for value in every_call[name])})"))
    assert result == [[NOT_AVAILABLE if cell == "#N/A" else cell for cell in row] for row in expected]
    assert len(result) == 1 or max(len(str(cell)) for row in result for cell in row) <= MAX_TEXT


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_udf_as_import_functions_calls_it(xlwings, every_call, name):
    given = [tuple(map(tuple, value)) if isinstance(value, list) else value for value in every_call[name]]
    given += [COM_MISSING] * (len(FUNCTIONS[name].arguments) - len(given))
    result = xlwings.com_server.XLPython().CallUDF(UDFS, name, (*given, ("", ",", ".", 1.0)))
    assert as_rows(result) == call(name, every_call[name])


def test_xlwings_makes_its_own_wrappers_with_our_signatures(xlwings):
    text, book = io.StringIO(), type("Book", (), {"Name": "mine.xlsm"})
    xlwings.udfs.generate_vba_wrapper(UDFS, xlwings.udfs.get_udf_module(UDFS, None), text, book)
    assert sorted(re.findall(r"^Function (\w+)", text.getvalue(), re.M)) == sorted(FUNCTIONS)
    assert "Function FF_TRAIN(data, target, Optional family, Optional options)" in text.getvalue()


def test_blanks_text_and_errors_give_real_errors(excel, ff):
    model = place(excel, ff("MODEL", "ln(x)"))
    sheet = excel.book.sheets.add()
    sheet.range("A1").value = [["x"], [1], [None], ["oops"], ["=1/0"], [0], [1]]
    sheet.range("A7").number_format = "yyyy-mm-dd"
    sheet.range("A8").value = 1
    expected = [0.0, *[NOT_AVAILABLE] * 3, NUMBER, NOT_AVAILABLE, 0.0]
    assert excel.evaluate(f'FF_PREDICT({model}, Range("A:A"))') == tuple((cell,) for cell in expected)
    assert excel.evaluate(f'FF_PREDICT({model}, Range("A2"))') == 0
    assert excel.evaluate(f'FF_PREDICT({model}, Range("A6"))') == NUMBER
    assert excel.evaluate(f'FF_PREDICT({model}, Range("A5"))').startswith(FAILURE)


def test_an_error_that_xlwings_does_not_know_is_no_number(xlwings, ff):
    spill = COM_ERROR + 2045
    result = xlwings.com_server.XLPython().CallUDF(UDFS, "FF_PREDICT", (ff("MODEL", "2*x"), (("x",), (1.0,), (spill,))))
    assert result == [[2.0], ["#N/A"]]


def test_currency_keeps_its_digits_and_dates_are_no_inputs(excel, ff):
    excel.sheet.range("J1").value = [["cast on"], *([45000 + (n * 37) % 200] for n in range(206))]
    excel.sheet.range("J2:J207").number_format = "yyyy-mm-dd"
    assert isinstance(excel.sheet.range("J2").value, datetime.datetime)
    summary = str(excel.evaluate('FF_TRAIN(Range("A:J"), "strength", "linear")'))
    assert "1 column (dates or times)" in summary and "cast_on" not in summary
    model = place(excel, ff("MODEL", "2*x"))
    excel.sheet.api.Activate()
    excel.sheet.range("L1").value = 0.123456789
    excel.sheet.range("L1").number_format = "$0.00"
    assert excel.evaluate(f'FF_PREDICT({model}, Range("L1"))') == 0.246913578


def test_formula_from_selected_cells_gives_the_prediction(excel, block, small, ff):
    model = place(excel, block)
    other = excel.book.sheets.add("It's here")
    other.range("C3").value = [row[::-1] for row in small[:2]]
    excel.application.caller = excel.sheet.range("K1").api.target
    text = excel.evaluate(f'FF_FORMULA({model}, Worksheets("It\'s here").Range("C3:K4"))')
    excel.sheet.range("K1").formula = text
    assert excel.sheet.range("K1").value == pytest.approx(ff("PREDICT", block, small[:2])[0][0], rel=1e-12)
    excel.application.international = {1: 49, 3: ",", 5: ";"}
    assert excel.evaluate(f"FF_FORMULA({model})").startswith("=WENN(ANZAHL(A2")


def test_the_wizard_has_help(excel):
    excel.vba.interpreter.run("FormulaFitDescribe", [])
    described = {macro.rpartition("!")[2]: texts for macro, texts in excel.application.described.items()}
    for name, function in FUNCTIONS.items():
        summary, helps = described[name]
        assert summary == function.summary and len(helps) == len(function.arguments)
        assert max(map(len, (summary, *helps))) <= 255


def test_the_wizard_starts_no_work_but_a_stored_model_comes_back(excel, block):
    stored, new = (f'FF_TRAIN(Range("A1:I207"), "strength", "m5p", "min_instances={n}")' for n in (20, 61))
    excel.application.controls_off = True
    excel.outside["next dialog"] = {0: 7, 7: 1}.get  # another Excel's, then ours
    assert "Press OK to calculate" in excel.evaluate(new)
    assert as_rows(excel.evaluate(stored)) == block


@pytest.mark.parametrize(("controls_off", "dialogs"), [(True, {0: 0}), (True, {0: 7, 7: 0}), (False, {0: 1})])
def test_opening_a_workbook_or_replacing_text_is_not_the_wizard(excel, controls_off, dialogs):
    excel.application.controls_off, excel.outside["next dialog"] = controls_off, dialogs.get
    assert excel.evaluate("InWizard()") is False


def test_each_ribbon_callback_names_a_macro(built, vba):
    with zipfile.ZipFile(built) as archive:
        links = ElementTree.fromstring(archive.read("_rels/.rels"))
        (part,) = (link.get("Target") for link in links if link.get("Type").endswith("ui/extensibility"))
        ribbon = ElementTree.fromstring(archive.read(part))
    callbacks = [element.get("onAction") for element in ribbon.iter() if element.get("onAction")]
    macros = re.findall(r"^Public Sub (\w+)\(control As IRibbonControl\)", "".join(vba.values()), re.M)
    assert sorted(callbacks) == sorted(macros) and len(callbacks) == 9
    with ExcelFile(built) as book:
        assert not book.validate()


def test_no_workbook_can_choose_what_runs(vba):
    code = "\n".join(line for line in vba["FormulaFitPython"].splitlines() if not line.strip().startswith("'"))
    assert not re.search(r"ActiveWorkbook|Sheets|\.conf|FullName|CurDir|cmd\.exe", code)
    assert code.count(" -P") == 3
    assert not re.search(r"CallUDF\(.*Workbook", "".join(vba.values()))


def test_32_bit_excel_has_the_functions_too(vba, monkeypatch):
    monkeypatch.setitem(_preprocess.DEFAULT_CONSTANTS, "Win64", False)
    assert as_rows(Excel(vba).evaluate("FF_FAMILIES()")) == call("FF_FAMILIES", ())


def test_any_interpreter_path_survives_in_ascii_source():
    path = 'C:\\Users\\Jörg "J" & 王\\😀' + "é" * 40 + "\\python.exe"
    modules = xlam.modules(path)
    assert all(source.isascii() and max(map(len, source.splitlines())) < 1000 for source in modules.values())
    found = to_com(Excel(modules).vba.interpreter.run("PythonPath", []))
    assert found.encode("utf-16", "surrogatepass").decode("utf-16") == path
