import json
import random
from pathlib import Path

import pytest
from random_formulas import random_model

from formulafit.addin import block as blocks
from formulafit.addin.block import MAX_BLOCK_ROWS, from_blocks, to_block
from formulafit.addin.cells import FAILURE, MAX_TEXT
from formulafit.core.errors import FormulaFitError
from formulafit.core.stored.modelfile import dumps

FIXTURE = Path(__file__).parent / "fixtures" / "block-v1.json"


@pytest.mark.parametrize("seed", range(20))
def test_a_block_holds_the_whole_model_in_cells_that_stay_text(seed):
    model = random_model(seed)
    block = to_block(model)
    assert dumps(*from_blocks(block)) == dumps(model)
    assert {len(row) for row in block} == {2}
    assert max(len(str(cell)) for row in block for cell in row) <= MAX_TEXT


def test_a_stored_block_of_format_1_still_predicts(ff):
    assert ff("PREDICT", json.loads(FIXTURE.read_text(encoding="utf-8")), [["z", "x"], [1, 10]]) == [
        [pytest.approx(31)]
    ]


def test_a_block_is_found_among_other_cells_and_its_summary_is_free(ff, block, small):
    around = [["notes", None, None, 1.0], *([None, "mine", row[1], "#N/A"] for row in block), ["#N/A"] * 4]
    assert ff("PREDICT", around, small) == ff("PREDICT", block, small)
    assert "2 model blocks" in ff("PREDICT", [*block, *block], small)[0][0]


def test_any_change_to_the_model_cells_is_noticed(ff, block, small):
    chance = random.Random(0)
    first = next(number for number, row in enumerate(block) if blocks.is_header(row[1]))
    for _ in range(60):
        edited = [list(row) for row in block]
        row = edited[chance.randrange(first, len(block))]
        at = chance.randrange(3, len(row[1]))
        row[1] = chance.choice([None, 1.0, row[1][:at] + "?" + row[1][at + 1 :], row[1][:at]])
        ((message,),) = ff("PREDICT", edited, small)
        assert message.startswith(FAILURE) and "went wrong" not in message
    swapped = [*block[:-2], block[-1], block[-2]]
    assert "edited" in ff("PREDICT", swapped, small)[0][0]


def test_a_partial_or_newer_block_says_so(ff, block, small):
    assert "give 3 more" in ff("PREDICT", block[:-3], small)[0][0]
    assert "K1#" in ff("PREDICT", block[0][0], small)[0][0]
    newer = [[a, b.replace("block v2 rows", "block v3 other") if isinstance(b, str) else b] for a, b in block]
    assert "Upgrade" in ff("PREDICT", newer, small)[0][0]


def test_what_does_not_fit_goes_in_order(block, monkeypatch):
    (model,) = from_blocks(block)

    def squeezed(previous):
        pieces = sum(str(row[1]).startswith("ff:") for row in previous)
        monkeypatch.setattr(blocks, "MAX_BLOCK_ROWS", blocks._MAX_SUMMARY_ROWS + pieces)
        return to_block(model, Path("saved.json"))

    (kept,) = from_blocks(smaller := squeezed(block))
    assert len(kept.front) == 1 < len(model.front) and kept.formula == model.formula and "saved.json" in str(smaller)
    smallest = smaller
    if any(fold.formula for fold in model.folds):
        (kept,) = from_blocks(smallest := squeezed(smaller))
        assert [fold.r2 for fold in kept.folds] == [fold.r2 for fold in model.folds]
    with pytest.raises(FormulaFitError, match=r"too large for cells.*saved\.json"):
        squeezed(smallest)
    assert len(block) < MAX_BLOCK_ROWS
