import numpy as np
import pandas as pd
import pytest

import formulafit


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        # From 50 at 180 to 45.9 at 365.
        ("50 - if(x < 180, 9, 1)*(x - 180)^2/8350", "Rises with x up to about 180, then falls by up to 4.1 (8%)."),
        ("50 - (x - 180)^2/2000", "Rises with x up to about 180, then falls by up to 17 (34%)."),
        ("20 + abs(x - 41)/10", "Falls by up to 4 (17%) as x grows to about 41, then rises."),
        ("100 - x/10 + if(x <= 21, 0, 5)", "Falls with x, but jumps by up to 5 (5%) as it passes 21."),
        ("x - 1.5*min(max(x - 100, 0), 50)", "Rises with x, but falls by up to 24 (24%) between about 100 and 150."),
    ],
)
def test_a_reversal_is_placed_and_measured(text, sentence):
    assert sentence in formulafit.audit(formulafit.from_text(text, ranges={"x": (1, 365)})).summary


@pytest.fixture(scope="module")
def table():
    x, z = np.meshgrid(np.linspace(0, 10, 5), [-0.5123, 1.1234, 2.2345, 3.3456])
    return pd.DataFrame({"x (mm)": x.ravel(), "z": z.ravel(), "load (kN)": 50 + (x * z).ravel()})


def test_it_counts_the_tested_mixes_and_quotes_none(table):
    summary = str(formulafit.audit(formulafit.fit_formula(table, "load", "50 + x*z")))
    assert "on the other inputs: it falls by up to 5.1 kN (10%), for 25% of the tested mixes." in summary
    assert "0.512" not in summary


def test_a_reversal_away_from_the_tested_mixes_is_said_to_be(table):
    model = formulafit.fit_formula(table[table.z > 0], "load", "50 + x*z")
    assert "though for none of the tested mixes" in str(formulafit.audit(model, {"z": (-1, 4)}))
