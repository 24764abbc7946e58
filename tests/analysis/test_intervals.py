import numpy as np
import pytest

from formulafit.analysis.intervals import error_scale


@pytest.mark.parametrize("power", [0, 1])
def test_few_rows_cover_both_ends_whether_errors_grow_or_not(power):
    rng, ends, covered = np.random.default_rng(0), np.array([30.0, 60.0]), []
    for _ in range(300):
        predicted = rng.uniform(*ends, 40)
        floor, slope = error_scale(predicted + rng.normal(0, 2 * (predicted / 45) ** power), predicted, np.arange(40))
        covered.append((floor + slope * ends) / (ends / 45) ** power)
    small, large = np.mean(covered, axis=0)
    assert 0.68 < large / small < 1.45
