"""Each button, from its VBA through xlwings' Windows and Mac classes to an emulated workbook."""

import re
import webbrowser
from urllib.parse import unquote

import platformdirs
import pytest
from emulated_excel import Com, Excel
from emulated_mac import MacExcel

import formulafit
from formulafit.addin.excel.values import values


@pytest.fixture(params=[Excel, MacExcel], ids=["windows", "mac"])
def system(request):
    return request.param


def train(excel, cell="C5", family="m5p", options="min_instances=20"):
    excel.sheet.api.Activate()
    excel.sheet.range(cell).select()
    return excel.press("FormulaFitTrain", None, family, options)


def add_column(excel, area="B2"):
    excel.sheet.api.Activate()
    excel.sheet.range(area).select()
    return excel.press("FormulaFitAddColumn", None)


def test_train_then_add_a_column_of_native_formulas(excel, block, small, ff):
    assert "FF_Model_1" in train(excel)[0]
    written = excel.book.names["FF_Model_1"].refers_to_range.value
    assert written == [[None if cell == "" else cell for cell in row] for row in block]
    assert "J1:J207" in add_column(excel)[0]
    assert excel.sheet.range("J1").value == "Predicted strength (MPa)"
    assert "FF_" not in excel.sheet.range("J9").formula
    expected = [cell for (cell,) in ff("PREDICT", block, small)]
    assert excel.sheet.range("J2:J207").value == pytest.approx(expected, rel=1e-12)
    assert excel.app.status_bar is False

    excel.sheet.range("A1").select()
    excel.press("FormulaFitTrain", "strength", "linear", "")
    summary = str(excel.book.sheets["Model 2"].used_range.value)
    assert "an earlier prediction" in summary and "Predicted_" not in summary


def test_no_cell_that_holds_something_is_overwritten(excel):
    train(excel, family="linear", options="")
    excel.sheet.range("J207").value = "mine"
    excel.sheet.range("K3").formula = '=""'
    assert "L1:L207" in add_column(excel, "A:I")[0]
    assert excel.sheet.range("J207").value == "mine" and excel.sheet.range("K3").formula == '=""'


def test_errors_dates_and_currency_are_read_as_they_are(excel):
    given = [["#200 sieve", "cost", "cast"], ["=NA()", 0.123456789, 45000], ["#3", "=1/0", None], [2, "=NA()", "#3"]]
    excel.sheet.range("K1").value = given
    excel.sheet.range("L2").number_format = "$0.00"
    excel.sheet.range("M2").number_format = "yyyy-mm-dd"
    apps = excel.running_apps()
    sheet = (apps[1] if isinstance(apps, dict) else apps.active).books[0].sheets[0]
    expected = [given[0], ["#N/A", 0.123456789, "2023-03-15"], ["#3", "#N/A", None], [2, "#N/A", "#3"]]
    assert values(sheet.range("K1:M4")) == expected
    assert values(sheet.range("K2:M2")) == expected[1:2]
    assert values(sheet.range("L3:L4")) == [["#N/A"]] * 2 and values(sheet.range("K2")) == [["#N/A"]]


def test_protection_is_named_before_any_work(excel):
    excel.sheet.range("A1").select()
    excel.sheet.api.Protect()
    excel.book.api.Protect(None, True)
    assert "Unprotect Sheet" in add_column(excel, "A1:I207")[0]
    assert "Protect Workbook" in excel.press("FormulaFitTrain")[0]
    assert "Protect Workbook" in excel.press("FormulaFitFreeze", "Sheet1!A1")[0]


def test_a_filter_leaves_no_row_without_its_formula(excel, block, small, ff):
    train(excel)
    excel.sheet.range("J:J").number_format = "@"
    table = Com(excel.application).Worksheets("Sheet1").Range("A1:I207")
    table.AutoFilter(1, f"<{small[1][0]}")
    assert excel.application.evaluate_text("Sheet1!2:2").vba_get("Hidden", [], {})
    assert "J1:J207" in add_column(excel, "A1:I207")[0]
    expected = [cell for (cell,) in ff("PREDICT", block, small)]
    assert excel.sheet.range("J2:J207").value == pytest.approx(expected, rel=1e-12)


def test_hidden_and_merged_columns_are_passed_over(excel):
    train(excel, family="linear", options="")
    excel.sheet.range("J:J").api.Hidden = True
    Com(excel.application).Worksheets("Sheet1").Range("K5:L5").Merge()
    assert "M1:M207" in add_column(excel)[0]


def test_a_workbook_in_the_cloud_saves_to_documents(excel, tmp_path, monkeypatch, no_drawing):
    site = "d.docs.live.net/1a2b"
    monkeypatch.setattr(webbrowser, "open", (opened := []).append)
    monkeypatch.setattr(platformdirs, "user_documents_path", lambda: tmp_path)
    book = excel.application.vba_get("ActiveWorkbook", [], {})
    monkeypatch.setattr(book.vba_member("FullName"), "getter", lambda _: f"https://{site}/lab.xlsx")
    excel.sheet.range("H1:I207").select()
    assert "FF_Model_1" in excel.press("FormulaFitCompare", None, "families=linear; jobs=1")[0]
    assert opened == [(tmp_path / "formulafit study" / "report.html").as_uri()]
    saved = excel.press("FormulaFitExportLatex", None, f"https://{site}/my%20model.tex")
    assert saved == [f"Saved {tmp_path / 'my model.tex'}"]


def test_a_table_away_from_a1_with_a_title_and_a_unit_row(excel):
    sheet = excel.sheet = excel.book.sheets.add("Lab 'A' é")
    rows = [[x, (x * 7) % 11, 3 * x + (x * 7) % 11] for x in range(3, 90, 4)]
    sheet.range("C4").value = [["Tests of 2024", None, None], ["x", "'=z", "y"], ["mm", "kg", "MPa"], *rows]
    sheet.range("C4:E28").select()
    excel.press("FormulaFitTrain", "y", "linear", "")
    add_column(excel, "C4:E28")
    assert sheet.range("F7:F28").value == pytest.approx([row[2] for row in rows])
    assert sheet.range("F6").value.startswith("Predicted y")


def test_the_workbench_gets_the_selected_table_and_excel_does_not_wait(excel, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", lambda address: not opened.append(address))
    # In place of the server, the workbench's own reader, with what it read in the address.
    reader = (
        "import sys, urllib.parse as u, formulafit.workbench.sources as w;"
        "s = w.Source.of_cells(sys.stdin.buffer.read());"
        "t = s.load(w.ReadOptions()); print('At http://x/' + u.quote(f'{s.name} {list(t.columns)} {t.rows.tolist()}'))"
    )
    monkeypatch.setattr("formulafit.addin.workbench.COMMAND", ("-c", reader))
    opened, sheet = [], excel.book.sheets.add("Lab é")
    sheet.range("C4").value = [["x", "σ (MPa)"], [1, 2.5], [2, 3.5], [4, 7]]
    sheet.range("D5").select()
    assert excel.press("FormulaFitWorkbench") == [] and excel.app.status_bar is False
    assert list(map(unquote, opened)) == ["http://x/Lab é!C4:D7 ['x', 'σ (MPa)'] [5, 6, 7]"]
    assert not excel.outside["wait"].called


def test_freeze_copies_and_leaves_the_original(excel, ff, small, block):
    train(excel)
    excel.book.sheets["Model 1"].range("B4").select()
    assert "FF_Model_2" in excel.press("FormulaFitFreeze", None)[0]
    assert ff("PREDICT", excel.book.sheets["Model 2"].used_range.value, small) == ff("PREDICT", block, small)
    assert "not in a model block" in excel.press("FormulaFitFreeze", "Sheet1!A1")[0]
    excel.book.sheets["Model 1"].range("A900").value = "a note far below"
    assert "not in a model block" in excel.press("FormulaFitFreeze", "'Model 1'!A900")[0]


def test_the_workbook_button_takes_a_table_for_the_rows(excel, small, tmp_path):
    train(excel)
    assert excel.press("FormulaFitExportWorkbook", None, str(tmp_path / "a.xlsx"), f"={excel.sheet.name}!$B$3")
    loaded = formulafit.load(tmp_path / "a.xlsx")
    assert loaded.data.y.tolist() == [row[-1] for row in small[1:]] and not loaded.held_out.any()


def test_exports_never_replace_a_file(excel, tmp_path):
    train(excel)
    (tmp_path / "my model.tex").write_text("mine")
    assert excel.press("FormulaFitExportWorkbook", None, str(tmp_path / "my model.xlsx"), False)[0].startswith("Saved")
    assert formulafit.load(tmp_path / "my model.xlsx").data is None
    for macro, name in {"Latex": "my model.tex", "Python": "v1.2"}.items():
        assert excel.press(f"FormulaFitExport{macro}", None, str(tmp_path / name))[0].startswith("Saved")
    assert {path.name for path in tmp_path.iterdir()} == {
        "my model.xlsx",
        "my model.tex",
        "my model (2).tex",
        "v1.2.py",
    }
    assert (tmp_path / "my model.tex").read_text() == "mine"
    assert formulafit.load(tmp_path / "my model.xlsx").family == "m5p"


def test_cancelling_and_mistakes_change_nothing(excel):
    excel.sheet.range("A1").select()
    assert excel.press("FormulaFitTrain", None, False) == []
    assert excel.press("FormulaFitFreeze", False) == []
    assert "There is no family 'nope'" in train(excel, family="nope")[0]
    assert "First select your table" in train(excel, "Z900")[0]
    assert len(excel.book.sheets) == 1


def test_what_the_user_types_reaches_python_as_hex_only(excel):
    excel.sheet.name = "a'b\"$(c) & d"
    message = excel.press("FormulaFitTrain", "%PATH% `x` '|\" ü", "linear", "")[0]
    assert "%PATH% `x`" in message and "ü" in message
    (code,) = excel.commands
    assert re.fullmatch(r"import [\w.]+ as s;s\.press\('train',[01](,'[0-9A-F]*')+\)", code)


def test_help_opens_a_page_with_every_function_and_needs_no_workbook(excel, home, monkeypatch):
    from formulafit.addin.functions import FUNCTIONS

    monkeypatch.setattr(webbrowser, "open", (opened := []).append)
    excel.book.api.Close(False)
    assert excel.press("FormulaFitHelp") == [] and excel.app.status_bar is False
    assert opened == [(home / "help.html").as_uri()]
    assert all(name in (home / "help.html").read_text(encoding="utf-8") for name in FUNCTIONS)


def test_compare_writes_a_study_beside_the_workbook(excel, system, tmp_path, monkeypatch, request):
    if system is MacExcel:  # the figures are the same on both
        request.getfixturevalue("no_drawing")
    monkeypatch.setattr(webbrowser, "open", (opened := []).append)
    excel.sheet.range("C1:G207").clear()
    excel.vba.save(tmp_path / "lab.xlsx")
    monkeypatch.setattr(type(excel.book), "fullname", str(tmp_path / "lab.xlsx"))
    excel.sheet.range("H1:I207").select()
    (message,) = excel.press("FormulaFitCompare", None, "families=linear; jobs=1")
    assert "FF_Model_1" in message
    report = tmp_path / "formulafit study" / "report.html"
    assert opened == [report.as_uri()] and report.exists()
