import io
import random
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from sklearn.metrics import r2_score

import formulafit
from formulafit.addin.block import from_blocks, to_block
from formulafit.addin.cells import FAILURE, MAX_TEXT, Caller, CellError
from formulafit.addin.functions import FUNCTIONS, call
from formulafit.addin.manual import markdown

NA = CellError.NOT_AVAILABLE
SLOW = ("TRAIN", "MODEL", "TIDY", "SENSITIVITY", "AUDIT", "CHECK", "RECALIBRATE", "OPTIMIZE", "LOAD")


@pytest.fixture(scope="module")
def model(block):
    return from_blocks(block)[0]


def columns(rows):
    return dict(zip(rows[0], zip(*rows[1:], strict=True), strict=True))


def test_columns_are_matched_by_header(ff, block, model, small):
    expected = [[value] for value in model.predict(columns(small))]
    assert ff("PREDICT", block, small) == expected
    assert ff("PREDICT", block, [["id", *row[::-1]] for row in small]) == expected
    assert ff("PREDICT", block, small[5], small[0]) == [expected[4]]
    assert "'age (days)'" in ff("PREDICT", block, [row[:7] for row in small])[0][0]
    assert "header" in ff("PREDICT", block, small[1:])[0][0]
    assert "Two columns" in ff("PREDICT", block, [[*row, row[0]] for row in small])[0][0]


def test_results_stay_in_step_with_their_rows(ff):
    block = ff("MODEL", "1/x + [z (mm)]")
    rows = [["x", "z (mm)"], [1, 1], [None, None], [None, 1], ["n/a", 1], ["#REF!", 1], ["2024-01-05", 1], [0, 1]]
    result = ff("PREDICT", block, [*rows, ["0,5", " 1 "], [None, None], ["", None]])
    assert result == [[2], *[[NA]] * 5, [CellError.NUMBER], [3]]
    headers, rows = [["Mixes", None], ["x", "z"], ["-", "mm"]], [[1, 1], [None, None], [2, 1], [4, 1]]
    assert ff("PREDICT", block, rows, headers) == [[2], [NA], [1.5], [1.25]]
    assert ff("PREDICT", block, [*headers, *rows]) == [[NA], [NA], [2], [NA], [1.5], [1.25]]
    for words in (["n/a", "n/a"], ["#N/A", "#N/A"], ["lost", None]):
        assert ff("PREDICT", block, [["x", "z"], words, *rows]) == [[NA], [2], [NA], [1.5], [1.25]]
    assert ff("PREDICT", block, [["x", "z"], ["(-)", "(in)"], [1, 1], [2, 1]]) == [[NA], [26.4], [25.9]]
    assert "in mm" in ff("PREDICT", block, [["x", "z"], ["(-)", "(kg)"], [1, 1], [2, 1]])[0][0]
    assert "no rows" in ff("PREDICT", block, [["x", "z"]])[0][0]


def test_a_failure_is_passed_on(ff, small):
    failed = ff("TRAIN", small, "nothing", "linear")
    assert ff("PREDICT", failed, small) == failed and "no column 'nothing'" in failed[0][0]


def test_a_typing_error_is_one_line(ff):
    assert ff("MODEL", "2*(x")[0][0].endswith("(at character 3).")


def test_in_range_names_the_inputs(ff, block, small):
    rows = [small[0], small[2], [900, *small[2][1:7], 0.5], [None, *small[2][1:]]]
    inside, outside, blank = ff("IN_RANGE", block, rows)
    assert inside == [True, ""] and blank == [False, "cement (kg/m³) is not a number"]
    assert outside[0] is False and "cement (kg/m³) is above" in outside[1] and "age (days) is below" in outside[1]


def test_the_leaf_table_gives_the_predictions(ff, block, model, small):
    (_, _, *symbols, _), *table = ff("COEFFICIENTS", block)
    weights = {row[0]: row[1:-1] for row in table}
    place = {column.symbol: small[0].index(column.header) for column in model.inputs}
    for row, (leaf,), (predicted,) in zip(
        small[1:], ff("LEAF", block, small), ff("PREDICT", block, small), strict=True
    ):
        assert np.dot(weights[leaf], [1, *(row[place[symbol]] for symbol in symbols)]) == pytest.approx(predicted)
    assert "no leaves" in ff("LEAF", ff("MODEL", "2*x"), 1)[0][0]
    assert ff("COEFFICIENTS", ff("MODEL", "3 - 2*ln(x)"))[1:] == [["intercept", 3], ["ln(x)", -2]]


def test_metrics_on_other_data(ff, block, model, concrete):
    assert ff("METRICS", block)[1][:3] == ["R²", model.scores["train"]["r2"], model.scores["test"]["r2"]]
    rows = concrete[:1] + concrete[2::5]
    expected = r2_score([row[-1] for row in rows[1:]], model.predict(columns(rows)))
    assert ff("METRICS", block, [*rows, [*rows[1][:-1], None]])[1][1] == pytest.approx(expected)


def test_scores_keep_the_rows_that_older_worksheets_refer_to(ff, block):
    model = formulafit.fit({"x": [1, 2, 3, 4], "y": [2, 5, 6, 9]}, "y", "linear")
    old = openpyxl.load_workbook(Path(__file__).parents[1] / "exporters/excel/fixtures/version-1-fitted.xlsx")
    new = openpyxl.load_workbook(io.BytesIO(model.export("excel", new_rows=0)), read_only=True)
    before, now = ([row[0] for row in book["Scores"].values][4:] for book in (old, new))
    assert now[: len(before)] == before
    assert [row[0] for row in ff("METRICS", block)[1:20]] == before[: before.index("ȳ")]


def test_a_choice_from_the_front_is_a_block(ff, block, model):
    sizes = [row[0] for row in ff("FRONT", block)[1:]]
    assert sizes == [other.size for other in model.front]
    assert from_blocks(ff("FRONT", block, sizes[1] + 0.0))[0].formula == model.front[1].formula
    assert "Its sizes are" in ff("FRONT", block, 0)[0][0]


def test_intervals_are_the_models(ff, block, model, small):
    low, high = model.interval(columns(small[:3]), 0.8)
    assert [row[:2] for row in ff("INTERVAL", block, small[:3], 0.8)] == np.column_stack([low, high]).tolist()
    assert ff("INTERVAL", block, small[:2], 0.9, "Lower")[0][0] == model.lower_bound(columns(small[:2]), 0.9)[0]
    assert "between 0 and 1" in ff("INTERVAL", block, small, 90)[0][0]


def test_exports_come_back_whole(ff, block, model):
    for name in ("latex", "python"):
        assert "\n".join(cell for (cell,) in ff(name.upper(), block)).strip() == model.export(name).strip()
    simple = ff("MODEL", "0.5*x + ln(z)")
    assert "0.5*B7+LN(D7)" in ff("FORMULA", simple, "z=D7; x=B7")[0][0]
    assert "0.5*B7+LN(A7)" in ff("FORMULA", simple, [["z", "x", "y"], ["A7", "B7", "C7"]])[0][0]
    assert "0,5*A2" in ff("FORMULA", simple, caller=Caller("", ";", ",", "fr"))[0][0]
    assert "addresses" in ff("FORMULA", simple, [[1.0, 2.0]])[0][0]


def test_audit_takes_ranges(ff):
    block = ff("MODEL", "1/(x - 5)")
    assert ff("AUDIT", block, "x=1..9") == ff("AUDIT", block, [["x", 1, 9]]) != ff("AUDIT", block, "x=6..9")


def test_optimize_with_a_second_model(ff):
    data = [["a", "b", "y", "w"], *([a, b, a + b, a - b] for a in range(11) for b in range(11))]
    first, second = (ff("TRAIN", data, name, "linear", "inputs=a, b") for name in "yw")
    problem = [["input", "cost"], ["a", 2], ["b", 1], ["minimize", "cost"], ["requirement", "y >= 8"]]
    rows = ff("OPTIMIZE", first, [*problem, ["requirement", "w >= 2"], ["level", "none"], ["tolerance", 0]], second)
    mix = {row[0]: row[1] for row in reversed(rows)}
    assert (mix["a"], mix["b"]) == pytest.approx((5, 3), abs=1e-3), rows


def test_optimize_puts_its_notes_first_and_takes_a_table(ff):
    data = [["a", "b", "y"], *([a, b, a + b + a * b % 3] for a in range(11) for b in range(11))]
    block, problem = (
        ff("TRAIN", data, "y", "linear"),
        [["input", "cost"], ["a", 2], ["b", 1], ["requirement", "y >= 8"]],
    )
    blind = ff("OPTIMIZE", ff("MODEL", "y = a + b", data, "y"), problem)
    assert blind[0][0] == "Notes" and blind[1][0].endswith("not checked against them.")
    assert any(str(row[0]).startswith("Nearest real mixes") for row in ff("OPTIMIZE", block, problem, None, data))


def test_load_reads_from_the_workbooks_folder_and_sees_changes(ff, tmp_path):
    caller = Caller(str(tmp_path))
    for text in ("2*x", "30*x"):
        formulafit.from_text(text).save(tmp_path / "m.json")
        assert ff("LOAD", "m.json", caller=caller) == to_block(formulafit.from_text(text))
    assert "full path" in ff("LOAD", "m.json")[0][0]
    assert "no model file" in ff("LOAD", "other.json", caller=caller)[0][0]
    assert "network" in ff("LOAD", r"\\server\share\m.json")[0][0]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_odd_arguments_give_a_sentence_or_a_result(every_call, name):
    odd = [None, "", "word", 3.0, True, "#REF!", [[1.0, 2.0], [3.0, 4.0]], [["a", None], [None, "b"]], [[None], [5.0]]]
    chance = random.Random(name)
    for position in range(len(FUNCTIONS[name].arguments)):
        for value in chance.sample(odd, 3) if name.removeprefix("FF_") in SLOW else odd:
            values = [*every_call[name], *[None] * 5][: len(FUNCTIONS[name].arguments)]
            values[position] = value
            rows = call(name, values)
            assert len({len(row) for row in rows}) == 1 and "went wrong" not in str(rows[0][0]), (position, value)
            assert len(rows) == 1 or all(len(str(cell)) <= MAX_TEXT for row in rows for cell in row)
            if position == 0 and value in (None, "#REF!"):
                assert rows[0][0].startswith(FAILURE)


def test_the_docs_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "functions.md"
    assert page.read_text(encoding="utf-8") == markdown(), "run: python -m formulafit.addin.manual > docs/functions.md"


@pytest.mark.parametrize("name", ["PREDICT", "LEAF", "IN_RANGE", "INTERVAL"])
def test_one_filled_row_is_not_repeated_over_the_blank_ones(ff, block, small, name):
    (alone,) = ff(name, block, small[:2])
    assert ff(name, block, [*small[:2], [None] * 9, [""] * 9]) == [alone, [NA] * len(alone)]


def test_a_blank_row_below_its_headers_is_not_available(ff, block, small):
    assert ff("PREDICT", block, [[None] * 9], small[0]) == [[NA]]
    assert "is empty" in ff("PREDICT", block, None)[0][0]


def test_no_range_of_an_audit_is_ignored_or_misread(ff):
    typed = ff("MODEL", "x - 5", [["x", "y"], [1.0, 1.0], [4.0, 2.0], [9.0, 3.0]], "y")
    assert "Down to -4;" in ff("AUDIT", typed, [["Input", "low", "high"], ["x", None, 7.0]])[-1][4]
    assert ff("AUDIT", typed, "x 6..7")[0][0].startswith(FAILURE)


def test_a_typed_cell_reference_is_never_guessed(ff):
    rows = [["a", "b", "y"], *([float(i), float(i * i % 7), 2.0 * (i * i % 7)] for i in range(1, 13))]
    assert "columns=C2=HEADER" in ff("MODEL", "=2*C2", rows, "y")[0][0]
    assert from_blocks(ff("MODEL", "=2*C2", rows, "y", None, "columns=C2=b"))[0].text == "2*b"
