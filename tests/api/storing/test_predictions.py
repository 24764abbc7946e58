import csv
import datetime as dt
import io
import random

import openpyxl
import pytest

import formulafit
from formulafit import FormulaFitError, save_predictions

MODEL = formulafit.from_text("cement/4")
LABELS = [
    ["Sample", "Batch", "cement", "Slump", "Chloride", "Cast", "Change"],
    ["007", "1.10", "300.50", "120", "<0.01", "03/04/2024", "-1.5"],
    ["008", "1.1", "310", "collapse", "0.02", "2024-04-05", "-"],
    ["12345678901234567890", "2.10", "", "80-100", "N/A", "", "+2"],
]


def text_file(path, rows, separator=",", encoding="utf-8"):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def fields(path, separator=","):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file, delimiter=separator))


def cells(path):
    return list(openpyxl.load_workbook(path, data_only=True).active.iter_rows())


def test_csv_to_csv_changes_no_cell(tmp_path):
    result = save_predictions(MODEL, text_file(tmp_path / "in.csv", LABELS), tmp_path / "out.csv")
    assert "Chloride" not in str(result.attrs["messages"])
    written = fields(tmp_path / "out.csv")
    assert [row[:7] for row in written] == LABELS
    assert [row[7] for row in written] == ["predicted", "75.125", "77.5", ""]


def test_decimal_commas_and_semicolons_stay(tmp_path):
    rows = [["Prüfkörper", "cement", "w/z"], ["007", "300,50", "-0,40"], ["008", "310", "0,45"]]
    source = text_file(tmp_path / "in.csv", rows, ";", "cp1252")
    save_predictions(MODEL, source, tmp_path / "out.csv")
    added = ["predicted", "75,125", "77,5"]
    assert [row[:4] for row in fields(tmp_path / "out.csv", ";")] == [[*r, a] for r, a in zip(rows, added, strict=True)]
    save_predictions(MODEL, source, tmp_path / "out.xlsx")
    assert [cell.value for cell in cells(tmp_path / "out.xlsx")[1][:2]] == ["007", 300.5]


def test_csv_to_xlsx_makes_numbers_only_of_what_reads_the_same(tmp_path):
    save_predictions(MODEL, text_file(tmp_path / "in.csv", LABELS), tmp_path / "out.xlsx")
    _, first, second, third = cells(tmp_path / "out.xlsx")
    assert [cell.value for cell in first[:8]] == ["007", "1.10", 300.5, 120, "<0.01", "03/04/2024", -1.5, 75.125]
    assert first[2].number_format == "0.00"
    assert [second[1].value, second[4].value, third[0].value] == ["1.1", 0.02, LABELS[3][0]]


def test_a_workbooks_cells_keep_their_types_and_formats(tmp_path):
    book = openpyxl.Workbook()
    row = ["007", 7, 1.1, 300, dt.datetime(2024, 4, 3), dt.time(8, 30), True, 0.25, "<0.01", "#DIV/0!", "+A1"]
    book.active.append(["Tests of April"])
    book.active.append([])
    book.active.append([None, "Id", "Mould", "Mix", "cement", "Cast", "At", "Cured", "Share", "Cl", "Ratio", "Note"])
    for number in range(4, 8):
        book.active.append([None, *row[:3], 296 + number, *row[4:]])
        for letter, shown in {"C": "000", "D": "0.00", "F": "dd.mm.yyyy", "I": "0%"}.items():
            book.active[f"{letter}{number}"].number_format = shown
    book.save(tmp_path / "in.xlsx")
    for name in ("out.xlsx", "out.csv"):
        save_predictions(MODEL, tmp_path / "in.xlsx", tmp_path / name)
    before, after = cells(tmp_path / "in.xlsx")[3][1:], cells(tmp_path / "out.xlsx")[1][:11]
    assert [(c.value, c.data_type, c.number_format) for c in after] == [
        (c.value, c.data_type, c.number_format) for c in before
    ]
    assert fields(tmp_path / "out.csv")[1][:12] == (
        ["007", "007", "1.10", "300", "2024-04-03", "08:30:00", "TRUE", "0.25", "<0.01", "#DIV/0!", "'+A1", "75"]
    )


def test_text_stays_text_and_reads_back(tmp_path):
    draw = random.Random(0)
    notes = ["+A1", "-A1+1", "=1+1", "@SUM(A1)", "'=x", "-2+3", "it's"]
    notes += ["".join(draw.choices("=+-@'A(|", k=3)) + "x" for _ in range(100)]
    table = {"cement": range(len(notes)), "=x": notes}
    for name in ("a.csv", "a.xlsx"):
        save_predictions(MODEL, table, tmp_path / name)
        assert formulafit.read_table(tmp_path / name)["=x"].tolist() == notes
    assert not any(cell.startswith(tuple("=+-@")) for row in fields(tmp_path / "a.csv") for cell in row)
    assert {row[1].data_type for row in cells(tmp_path / "a.xlsx")} == {"s"}
    save_predictions(MODEL, tmp_path / "a.csv", tmp_path / "b.csv")
    assert [row[:2] for row in fields(tmp_path / "b.csv")] == [row[:2] for row in fields(tmp_path / "a.csv")]


def test_a_row_of_units_is_not_lost(tmp_path):
    source = text_file(tmp_path / "in.csv", [["cement", "age"], ["kg/m3", "days"], [300, 7], [310, 28]])
    save_predictions(MODEL, source, stream := io.BytesIO())
    assert stream.getvalue().startswith(b"cement (kg/m3),age (days),predicted,flag\n300,7,75,")


def test_predictions_replace_neither_their_input_nor_a_models_workbook(tmp_path):
    source = text_file(tmp_path / "in.csv", LABELS)
    before = {path: path.read_bytes() for path in (source, *formulafit.save_all(MODEL, tmp_path))}
    for name, message in (("in.csv", "an input"), ("model.xlsx", "model's own files"), ("p.ods", "cannot be written")):
        with pytest.raises(FormulaFitError, match=message):
            save_predictions(MODEL, source, tmp_path / name)
    assert {path: path.read_bytes() for path in before} == before
