"""The extension in a real, headless LibreOffice, with a profile and a store of extensions of its own."""

import os
import signal
from urllib.request import ProxyHandler, build_opener

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from spreadsheets import Values, driven_calc, with_ironcalc

import formulafit
from formulafit.addin.cells import FAILURE
from formulafit.addin.functions import FUNCTIONS
from formulafit.cli.main import formulafit as command


def addin(action):
    return CliRunner().invoke(command, ["addin", action, "--host", "libreoffice"])


@pytest.fixture(scope="module")
def installed(need_program, tmp_path_factory, home):
    need_program("unopkg")
    folder = tmp_path_factory.mktemp("libreoffice")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UserInstallation", (folder / "profile").as_uri())
        patch.setenv("UNO_SHARED_PACKAGES_CACHE", (folder / "shared").as_uri())
        result = addin("install")
        assert result.exit_code == 0, result.output
        yield
        assert "Removed the extension" in addin("remove").output
        result = addin("doctor")
        assert result.exit_code == 1 and "not installed" in result.output


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """A program that notes its address, and the processes that its parent has started."""
    path = tmp_path_factory.mktemp("browser") / "browser"
    path.write_text('#!/bin/sh\necho "$1" $(cat /proc/$PPID/task/*/children) > "$0.txt"\n')
    path.chmod(0o755)
    return path


@pytest.fixture(scope="module")
def calc(installed, need_program, browser):
    with driven_calc(need_program, BROWSER=str(browser), TMPDIR=str(browser.parent)) as step:
        yield step


def column(calc, address):
    return np.array([np.nan if cell is None else cell for (cell,) in calc("get", address)])


def test_doctor_finds_nothing_wrong(installed):
    result = addin("doctor")
    assert result.exit_code == 0 and "up to date" in result.output, result.output


def test_train_predict_paste_save_and_reopen(calc, concrete, tmp_path):
    model = formulafit.fit(formulafit.demo_table(), "strength", max_size=30, work=100_000)
    expected = model.predict(formulafit.demo_table())
    calc("open")
    calc("put", "A1:I1031", concrete)
    calc("array", "P1:Q1000", '=FF_TRAIN(A1:I1031;"strength";"gp";"max_size=30; work=100000")')
    calc("array", "K2:K1031", "=FF_PREDICT(P1:Q1000;A1:I1031)")
    calc("type", "L2", '=FF_FORMULA(P1:Q1000;"A2:H2")')
    assert calc("text", "P1") == "formulafit model"
    text = calc("text", "L2")
    calc("type", "M2", text)
    calc("put", "S1:T1000", calc("get", "P1:Q1000"))
    calc("type", "N2", "=FF_PREDICT(S1:T1000;A3:H3;A1:H1)")

    def check():
        assert np.array_equal(column(calc, "K2:K1031"), expected)
        assert calc("get", "L2:N2") == [[text, pytest.approx(expected[0], rel=1e-12), expected[1]]]

    check()
    for suffix in ("ods", "xlsx"):
        calc("save", tmp_path / f"mixes.{suffix}")
    for suffix in ("ods", "xlsx"):
        calc("open", tmp_path / f"mixes.{suffix}")
        # A changed input shows that the functions really ran again.
        calc("put", "H4", [[1000]])
        calc("recalculate")
        assert column(calc, "K2:K1031")[2] != expected[2]
        calc("put", "H4", [[concrete[3][7]]])
        check()
    assert openpyxl.load_workbook(tmp_path / "mixes.xlsx").active["L2"].value.startswith("=FF_FORMULA(")


def test_blanks_text_errors_dates_and_whole_columns(calc):
    calc("open")
    calc("array", "H1:I1000", '=FF_MODEL("ln(x)")')
    for row, typed in enumerate(["x", "1", "", "oops", "=1/0", "0", "2024-03-01", "1"], 1):
        calc("type", f"A{row}", typed)
    calc("array", "C2:C8", "=FF_PREDICT(H1:I1000;A:A)")
    assert [calc("text", f"C{row}") for row in range(2, 9)] == ["0", "#N/A", "#N/A", "#N/A", "#NUM!", "#N/A", "0"]
    calc("type", "D1", '=FF_PREDICT(FF_MODEL("x + 2");A2)')
    calc("type", "D2", '=FF_PREDICT(FF_TRAIN(A1:A8;"y");A1:A8)')
    calc("type", "D3", "=ISNA(C3)")
    assert calc("text", "D1") == "3" and calc("text", "D2").startswith(FAILURE) and calc("get", "D3") == [[1]]


def test_blank_rows_do_not_repeat_the_one_filled_row(calc):
    calc("open")
    calc("put", "A1:A2", [["x"], [1]])
    calc("array", "C1:C4", '=FF_PREDICT(FF_MODEL("x + 2");A1:A5)')
    assert [calc("text", f"C{row}") for row in range(1, 5)] == ["3", "#N/A", "#N/A", "#N/A"]


def test_the_menu_trains_adds_a_column_freezes_and_exports(calc, small, block, ff, tmp_path):
    expected = [cell for (cell,) in ff("PREDICT", block, small)]
    calc("open")
    assert "First select" in calc("menu", "train", {}) and "no model block" in calc("menu", "freeze", {})
    calc("put", "A1:I207", small)
    calc("select", "C5")
    assert "FF_Model_1" in calc("menu", "train", {"family": "m5p", "options": "min_instances=20"})
    assert calc("get", f"Model 1!A1:B{len(block)}") == block
    assert "FF_Model_2" in calc("menu", "freeze", {})
    calc("type", "Model 2!D1", "=FF_PREDICT(FF_Model_2;$Sheet1.A2:I2;$Sheet1.A1:I1)")
    assert calc("get", "Model 2!D1:D1") == [expected[:1]]

    calc("type", "J207", '=""')
    calc("merge", "K3:L3")
    calc("filter", "A1:I207", small[1][0])
    calc("select", "A:I")
    assert "M1:M207" in calc("menu", "add_column", {})
    assert calc("text", "M1") == "Predicted strength (MPa)"
    assert column(calc, "M2:M207") == pytest.approx(expected, rel=1e-12)
    # Another spreadsheet stands for a colleague without the add-in.
    calc("save", tmp_path / "shared.xlsx")
    (shared,) = with_ironcalc([tmp_path / "shared.xlsx"])
    assert shared.column("Sheet1", "Predicted strength (MPa)") == pytest.approx(expected)
    calc("undo")
    assert {cell for (cell,) in calc("get", "M1:M207")} == {""}

    assert "must be one of" in calc("menu", "workbook", {"table": "elsewhere"})
    assert "Saved" in calc("menu", "workbook", {"path": tmp_path / "shared.xlsx", "table": "Sheet1.A1:J207"})
    assert len(Values(tmp_path / "shared (2).xlsx").rows("Data")) > 206
    # The model has a sheet of its own, so the table takes a new row.
    calc("insert_row", "A9")
    assert calc("text", "A9") == "" and calc("get", "Model 2!D1:D1") == [expected[:1]]
    calc("protect", "A1")
    assert "protected" in calc("menu", "add_column", {})


def test_the_workbench_outlives_its_menu_item_and_no_file_holds_the_table(calc, browser, home):
    calc("open")
    assert "First select" in calc("menu", "workbench", {})
    calc("put", "B2:C5", [["secret input", "y"], [1, 2], [2, 5], [3, 7]])
    calc("select", "B3")
    assert calc("menu", "workbench", {}) == ""
    address, server, _ = browser.with_suffix(".txt").read_text().split()
    try:
        with build_opener(ProxyHandler({})).open(address) as page:
            assert b"<title>formulafit" in page.read()
        files = [path for folder in (home, browser.parent) for path in folder.rglob("*") if path.is_file()]
        assert not any(b"secret input" in path.read_bytes() for path in files)
    finally:
        os.kill(int(server), signal.SIGTERM)


def test_the_example_calculates_every_function(calc, example):
    formulas, stored = (openpyxl.load_workbook(example, data_only=only) for only in (False, True))
    arrays = [
        (sheet.title, cell.value)
        for sheet in formulas
        for row in sheet
        for cell in row
        if isinstance(cell.value, openpyxl.worksheet.formula.ArrayFormula)
    ]
    assert {formula.text[1:].partition("(")[0] for _, formula in arrays} == set(FUNCTIONS)
    calc("open", example)
    calc("put", "Train!B4", [["no such column"]])
    assert calc("text", "Scores!A4").startswith(FAILURE)
    calc("put", "Train!B4", [["strength"]])
    calc("recalculate")
    for sheet, formula in arrays:
        area = formula.ref if ":" in formula.ref else f"{formula.ref}:{formula.ref}"
        for found, cells in zip(calc("get", f"{sheet}!{area}"), stored[sheet][area], strict=True):
            wanted = [None if c.value == "#N/A" else "" if c.value is None else c.value for c in cells]
            wanted = [pytest.approx(float(cell)) if isinstance(cell, int | float) else cell for cell in wanted]
            if "FF_FORMULA" in formula.text:
                found = [found[0].replace(";", ",")]
            assert found == wanted, formula.text
