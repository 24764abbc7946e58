import numpy as np
import pytest

import formulafit
from formulafit.plugins.genetic.kernels.layout import FIRST_INPUT
from formulafit.plugins.mep import MepSettings
from formulafit.plugins.mep.evolution import make_plan
from formulafit.plugins.search.kernels import opcodes as ops

INPUTS = np.random.default_rng(0).uniform(1, 5, (3, 60))
Y = INPUTS[0] ** 1.5 * INPUTS[1] / (INPUTS[2] + 2) + np.random.default_rng(1).normal(0, 0.2, 60)
ROWS = dict(zip("abc", INPUTS, strict=True)) | {"y": Y}
FUNCTIONS = {ops.ADD: np.add, ops.SUB: np.subtract, ops.MUL: np.multiply, ops.DIV: np.divide}


def run_program(code, constants):
    """Every gene's values, by the definition of MEP."""
    values = []
    for (symbol, first, second), (constant,) in zip(code, constants, strict=True):
        if symbol in FUNCTIONS:
            with np.errstate(all="ignore"):
                values.append(FUNCTIONS[symbol](values[first], values[second]))
        else:
            values.append(np.full(60, constant) if symbol == ops.CONSTANT else INPUTS[symbol - FIRST_INPUT])
    return np.array(values)


def members(search):
    for island in search.islands:
        yield from list(zip(*island.population, strict=True))[: search.plan.members]


def settings(**given):
    return MepSettings(operators=("+", "-", "*", "/"), subpopulations=2, generations=8, **given)


def test_a_textbook_chromosome_is_as_good_as_its_best_gene(searched):
    for code, constants, _, score in members(searched(make_plan, settings(textbook=True, code_length=15), ROWS)):
        values = run_program(code, constants)
        assert np.isfinite(values).all()
        assert np.exp(score.error) == pytest.approx(np.mean((values - Y) ** 2, axis=1).min() / Y.var(), rel=1e-3)


@pytest.mark.parametrize("textbook", [False, True])
def test_pointers_lead_to_earlier_genes(searched, textbook):
    for code, *_ in members(searched(make_plan, settings(textbook=textbook, mutation=0.2), ROWS)):
        assert code[0, 0] not in FUNCTIONS
        assert np.all(code[1:, 1:] < np.arange(1, len(code))[:, None])


@pytest.mark.parametrize("code_length", [12, 50])
def test_the_best_chromosome_holds_the_fitted_model(searched, code_length):
    search = searched(make_plan, settings(code_length=code_length), ROWS)
    losses = []
    for code, constants, marks, _ in members(search):
        columns = np.column_stack([np.ones(60), *run_program(code, constants)[marks["active"] == 1]])
        losses.append(np.var(Y - columns @ np.linalg.lstsq(columns, Y)[0]) / Y.var())
    assert min(losses) < search.front.best()["loss"] * 1.15


def test_the_papers_settings_run():
    model = formulafit.fit(
        ROWS, "y", "mep", textbook=True, subpopulations=50, population=250, code_length=50, generations=1,
        crossover=0.9, mutation=0.01, loss="absolute", test_fraction=0,
    )  # fmt: skip
    assert model.scores["train"]["r2"] > 0.5
