import numpy as np
import pytest

from formulafit import fit, load


def results(seed, growing=False):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(3, 1, 30) if growing else rng.uniform(20, 80, 30)
    return x, 0.1 * x * rng.lognormal(0, 0.1, 30) if growing else 2 + 0.04 * x + rng.normal(0, 0.1, 30)


def said(model):
    return [note for note in model.notes if "mistyped" in note]


@pytest.mark.parametrize("factor", [10, 1.6, 0.1])
def test_a_mistyped_result_is_named_by_its_row_in_the_file(factor, tmp_path):
    x, y = results(0)
    y[11] *= factor
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{a:.1f},{b:.2f}\n" for a, b in zip(x, y, strict=True)))
    model = fit(tmp_path / "t.csv", "y", "linear")
    assert ["1 result: row 13." in note for note in said(model)] == [True]
    assert ["row 13" in note for note in said(load(model.save(tmp_path / "model.json")))] == [False]


@pytest.mark.parametrize("growing", [False, True])
def test_ordinary_scatter_is_not(growing):
    tables = [dict(zip("xy", results(seed, growing), strict=True)) for seed in range(20)]
    assert not any(said(fit(table, "y", "linear", test_fraction=0)) for table in tables)
