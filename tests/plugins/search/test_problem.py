import numpy as np
import pytest
from searches import dataset, r2, sampled

from formulafit.core.family import Context
from formulafit.core.host import host

DATA = sampled(lambda a, b: 3 * a**2 / b + np.sqrt(b) + 5, 80, 0.05, a=(0.3, 2), b=(0.5, 2))


def search(name, data, **settings):
    family, context = host().family(name), Context(work=20_000, max_size=20)
    return family.fit(data, family.settings(**settings), context)[0], context


@pytest.mark.parametrize("name", ["gp", "gep", "mep", "epr"])
@pytest.mark.parametrize(("unit", "target"), [(1e-12, 1), (1e12, 1e-12), (1, 1e12)])
def test_extreme_units_give_what_rescaled_ones_do(name, unit, target):
    scaled = dataset(DATA.y * target, a=DATA.values["a"] * unit, b=DATA.values["b"])
    plain, found = search(name, DATA)[0], search(name, scaled)[0]
    assert r2(found, scaled) == pytest.approx(r2(plain, DATA), abs=2e-4)
    assert abs(found.size - plain.size) <= 2


def test_the_guides_rows_are_recorded_when_there_are_any():
    assert search("gp", DATA)[1].guide_rows >= 128
    assert search("gp", DATA, guided=False)[1].guide_rows == search("epr", DATA, textbook=True)[1].guide_rows == 0
