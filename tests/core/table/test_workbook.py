import subprocess
from zipfile import ZipFile

import pytest
import xlsxwriter
from openpyxl.styles import Font

from formulafit.core.errors import FormulaFitError
from formulafit.core.table import load_table, read_table
from formulafit.core.table.formats import workbook as module
from formulafit.core.table.formats import xlsx

TABLE = [["w", "c", "y"], [180, 300, 31.5], [175, 350, 38], [170, 400, 47]]
NOTES = [["Read me"], ["Version", 2], ["Exported by", "the lab"]]


def converted(soffice, path, suffix):
    profile = f"-env:UserInstallation={(path.parents[1] / 'reader-profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", suffix, "--outdir", path.parent, path]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    return path.with_suffix(f".{suffix}")


def test_the_only_sheet_with_a_table_is_taken(workbook):
    def hide(book):
        book["Lists"].sheet_state = "hidden"

    table = read_table(workbook(hide, Notes=NOTES, Empty=[], Results=TABLE, Lists=TABLE))
    assert load_table(table).sheet == "Results"
    assert table.to_numpy().tolist() == TABLE[1:]


def test_several_tables_are_listed_and_chosen(workbook):
    path = workbook(Cubes=TABLE, Cores=[*TABLE, [1, 2, 3]])
    with pytest.raises(FormulaFitError, match=r"'Cubes', 'Cores'.*`sheet=`"):
        read_table(path)
    assert [len(read_table(path, sheet)) for sheet in ("Cubes", "cores", 2)] == [3, 4, 4]
    assert read_table(path, range="Cores!B1:C3").to_dict("list") == {"c": [300, 350], "y": [31.5, 38]}
    with pytest.raises(FormulaFitError, match="Did you mean 'Cores'"):
        read_table(path, "Corse")


def test_a_table_away_from_a1_keeps_its_addresses(workbook):
    path = workbook(S=[[], [], *([None, None, *row] for row in TABLE)])
    assert read_table(path).index.tolist() == [4, 5, 6]
    assert read_table(path, range="D3:E4").to_dict("index") == {4: {"c": 300, "y": 31.5}}


def test_merged_cells(workbook):
    def merge(book):
        for area in ("A1:A3", "B1:C1", "B3:C3", "A4:A5", "B4:B5"):
            book["S"].merge_cells(area)

    head = [["Mix", "Amounts", None, "Result"], [None, "c", "w", "y"], [None, "kg", None, "MPa"]]
    table = read_table(workbook(merge, S=[*head, ["A", 300, 1, 20], [None, None, 2, 30], ["B", 350, 3, 40]]))
    assert table.to_dict("list") == {"Mix": list("AAB"), "c": [300, 300, 350], "w": [1, 2, 3], "y": [20, 30, 40]}
    assert table.attrs["units"] == {"c": "kg", "w": "kg", "y": "MPa"}


def test_a_formula_without_its_value_is_named(workbook):
    rows = [["w", "c", "y", "w/c"], *([*row, f"=A{n}/B{n}"] for n, row in enumerate(TABLE[1:], 2))]
    path = workbook(S=rows)
    with pytest.raises(FormulaFitError, match=r"D2, D3, D4.*recalculate it and save"):
        read_table(path)
    assert len(read_table(path, range="A:C")) == 3
    assert len(read_table(workbook(S=[*TABLE, ["Mean", "=AVERAGE(B2:B4)", "=AVERAGE(C2:C4)"]]))) == 3


@pytest.mark.parametrize("cached", [True, False])
def test_the_zeros_that_xlsxwriter_stores_are_not_values(tmp_path, cached):
    with xlsxwriter.Workbook(tmp_path / "lab.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        for x in range(3):
            sheet.write(x + 1, 0, x)
            sheet.write_formula(x + 1, 1, f"=2*A{x + 2}", None, 2 * x if cached else 0)
    if cached:
        assert read_table(tmp_path / "lab.xlsx")["y"].tolist() == [0, 2, 4]
    else:
        with pytest.raises(FormulaFitError, match="B2, B3, B4"):
            read_table(tmp_path / "lab.xlsx")


def test_percent_formats_keep_the_stored_fraction(workbook):
    def as_percent(book):
        for cell in book["S"]["A"]:
            cell.number_format = "0.0%"

    table = read_table(workbook(as_percent, S=[["SP (%)", "y"], [0.16, 1], [0.2, 2], ["5%", 4]]))
    assert table["SP (%)"].tolist() == [0.16, 0.2, 0.05]
    assert table.attrs["units"] == {"SP (%)": "fraction"}


def test_formatting_in_the_last_cell_is_no_content_but_a_value_there_is_refused(workbook):
    def format_corner(book):
        book["S"]["XFD1048576"].font = Font(bold=True)

    def fill_corner(book):
        book["S"]["XFD1048576"] = 1

    assert len(read_table(workbook(format_corner, S=TABLE))) == 3
    with pytest.raises(FormulaFitError, match="column XFD and row 1048576"):
        read_table(workbook(fill_corner, S=TABLE))


@pytest.mark.parametrize(("cell", "value", "message"), [("C4", "=A4+1", "C4"), ("XFD9", 1, "column XFD")])
def test_trouble_past_the_first_cells_of_a_large_sheet_is_found(workbook, monkeypatch, cell, value, message):
    def change(book):
        book["S"][cell] = value

    monkeypatch.setattr(xlsx, "_GLANCE", 5)
    with pytest.raises(FormulaFitError, match=message):
        read_table(workbook(change, S=TABLE))


def test_the_unpacked_size_is_limited(workbook, monkeypatch):
    monkeypatch.setattr(module, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(FormulaFitError, match="when unpacked; the limit is 1,000"):
        read_table(workbook(S=TABLE))


@pytest.mark.parametrize("suffix", ["ods", "xls", "xlsm", "csv"])
def test_files_that_libreoffice_saves(workbook, need_program, suffix):
    rows = [[], [None, "Cubes"], [None, "w", "c", "w/c"], [None, 180, 300, "=B4/C4"], [None, 175, 350, "=B5/C5"]]
    table = read_table(converted(need_program("soffice"), workbook(S=rows), suffix))
    assert table.to_dict("index") == {4: {"w": 180, "c": 300, "w/c": 0.6}, 5: {"w": 175, "c": 350, "w/c": 0.5}}


def test_an_ods_file_keeps_merged_cells_and_percentages(workbook, need_program):
    def change(book):
        book["S"].merge_cells("A2:A3")
        for cell in book["S"]["B"]:
            cell.number_format = "0%"

    path = workbook(change, S=[["c", "sp", "y"], [300, 0.1, 20], [None, 0.2, 30], [350, 0.2, 40]])
    table = read_table(converted(need_program("soffice"), path, "ods"))
    assert table["c"].tolist() == [300, 300, 350]
    assert table.attrs["units"] == {"sp": "fraction"}


def test_repeated_cells_in_an_ods_file_count_towards_the_limits(tmp_path):
    cell = '<table:table-cell table:number-columns-repeated="90" office:value-type="float" office:value="1"/>'
    row = f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>'
    with ZipFile(tmp_path / "lab.ods", "w") as package:
        package.writestr("content.xml", f'<table:table table:name="S">{row}</table:table>')
    with pytest.raises(FormulaFitError, match="column CL and row 1000000"):
        read_table(tmp_path / "lab.ods")


def test_lines_of_csv_in_one_column_are_cut_into_fields(workbook):
    table = read_table(workbook(S=[[], ["x;y (MPa)"], ["1,5;2"], [], ["3;4,25"]]))
    assert table.to_dict("index") == {3: {"x": 1.5, "y (MPa)": 2}, 5: {"x": 3, "y (MPa)": 4.25}}
    assert read_table(workbook(S=[["x"], ["1,5"], ["2,25"]]))["x"].tolist() == [1.5, 2.25]


def test_digits_formatted_as_superscripts_are_no_part_of_the_number(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "lab.xlsx") as book:
        sheet, raised = book.add_worksheet(), book.add_format({"font_script": 1})
        for row, (text, mark) in enumerate([("x, m", "3"), ("26.5", "1"), ("1.2×10", "3"), ("4×10", "-12")]):
            sheet.write_rich_string(row, 0, text, raised, mark)
        sheet.write(4, 0, "5×10-2")
    assert read_table(tmp_path / "lab.xlsx")["x, m3"].tolist() == [26.5, 1200, 4e-12, 0.05]
