import numpy as np
import pandas as pd
import pytest

import formulafit

FAMILIES = {"m5p": {}, "tree": {}, "forest": {"trees": 3}, "linear": {}, "rsm": {}, "ann": {"generations": 3}}


@pytest.mark.parametrize("family", FAMILIES)
def test_tiny_or_huge_columns_give_the_fit_of_ordinary_ones(family):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 9, (80, 2)), columns=["a", "b"])
    table["y"] = np.abs(table.a - 4) * table.b + rng.normal(0, 0.3, 80)

    def predictions(units):
        # Rounding decides between a forest's equally good splits, so its units must change no digit.
        units = 2 ** np.log2(units).round() if family == "forest" else units
        scaled = table * units
        model = formulafit.fit(scaled, "y", family, settings=FAMILIES[family], test_fraction=0, digits="full", jobs=1)
        return model.predict(scaled) / units[-1]

    expected = predictions([1, 1, 1])
    for units in ([1e-12, 1, 1], [1, 1, 1e-12], [1e45, 1e-45, 1e30], [1e-60, 1e12, 1e-60]):
        np.testing.assert_allclose(predictions(units), expected, atol=1e-4)
