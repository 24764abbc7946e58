import openpyxl
import pytest
from spreadsheets import Values, with_ironcalc


def test_the_batch_weighs_out_the_design_with_less_water_for_damp_aggregates(example, tmp_path):
    rows = {row[0]: row[1:] for row in Values(example).rows("Batch")[6:]}
    design, weighed = ([row[at] for row in rows.values()] for at in (0, 2))
    assert sum(weighed) == pytest.approx(2.5 * sum(design))
    assert 2300 < sum(design) < 2450
    assert rows["water"][2] < 2.5 * (rows["water"][0] - 30)
    # IronCalc lacks the add-in, so it gets the design as values.
    book = openpyxl.load_workbook(example, data_only=True)
    formulas = openpyxl.load_workbook(example)["Batch"]
    for cell in (cell for row in formulas for cell in row if cell.data_type == "f"):
        book["Batch"][cell.coordinate] = cell.value
    book.save(tmp_path / "plain.xlsx")
    (found,) = with_ironcalc([tmp_path / "plain.xlsx"])
    assert found.column("Batch", "Weigh out (kg)") == pytest.approx(weighed)
