import numpy as np
import pandas as pd
import pytest

from formulafit.core.groups.standard import mix_codes, numbered_rows
from formulafit.fitting.preparation import RowOptions, prepare

NAMES = ["cement", "water", "sand", "stone"]


def mixes(table, rng):
    data = prepare(table.round().assign(y=rng.normal(30, 3, len(table))), "y", RowOptions()).data
    return numbered_rows(mix_codes(data))


@pytest.mark.parametrize("seed", range(4))
def test_trial_mixes_over_narrow_ranges_stay_apart(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform((250, 165, 740, 950), (450, 190, 850, 1100), (60, 4)), columns=NAMES)
    assert len(set(mixes(table.assign(age=np.tile([7, 28], 30)), rng))) == 60


@pytest.mark.parametrize("seed", range(4))
def test_weighed_batches_are_their_mix_at_any_temperature(seed):
    rng, mix = np.random.default_rng(seed), np.arange(120) % 4
    recipes = np.array([(280, 180, 850, 1000), (320, 175, 820, 1010), (360, 170, 790, 1020), (420, 165, 750, 1030)])
    table = pd.DataFrame(recipes[mix] * rng.normal(1, 0.005, (120, 4)), columns=NAMES)
    found = mixes(table.assign(temperature=rng.uniform(5, 32, 120)), rng)
    assert len(set(found)) == len(set(zip(found, mix, strict=True))) == 4
