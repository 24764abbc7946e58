import openpyxl
import pytest

import formulafit


@pytest.fixture(scope="module")
def model():
    return formulafit.fit({"bars": [1, 1, 2, 4, 1], "load": [3, 3.1, 5, 9, 2.9]}, "load", "linear", test_fraction=0)


def test_empty_rows_are_not_printed_and_a_count_starts_whole(model, tmp_path):
    book = openpyxl.load_workbook(model.export("excel", tmp_path / "model.xlsx"))
    assert book["New rows"].print_area.endswith("$30")
    sheet, cell = next(book.defined_names["in_bars"].destinations)
    assert book[sheet][cell].value == 2


def test_a_workbook_is_not_written_under_another_suffix(model, tmp_path):
    with pytest.raises(formulafit.FormulaFitError, match=r"End the name in \.xlsx"):
        model.export("excel", tmp_path / "model.xls")
    assert not list(tmp_path.iterdir())
