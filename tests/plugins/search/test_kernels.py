"""The kernels against core's exact evaluation and NumPy's least squares."""

import numpy as np
import pytest
from searches import dataset, model_of, predictions, problem_of, sampled

from formulafit.core.constraints import Constraints
from formulafit.core.family import Context
from formulafit.core.formula import OPERATORS, Formula, evaluate
from formulafit.core.formula.operators import FUNCTIONS
from formulafit.plugins.search.kernels import opcodes as ops
from formulafit.plugins.search.kernels.fitting import load_terms
from formulafit.plugins.search.kernels.interpreter import evaluate as run_tape
from formulafit.plugins.search.kernels.intervals import is_defined, span
from formulafit.plugins.search.kernels.layout import COLUMNS, WIDE
from formulafit.plugins.search.kernels.opcodes import CODES
from formulafit.plugins.search.kernels.scoring import fit_model, linearise, validate
from formulafit.plugins.search.kernels.slopes import is_monotonic
from formulafit.plugins.search.kernels.terms import assemble, model_size
from formulafit.plugins.search.translation import to_formula, to_node

A, B = (ops.INPUT, 0, 0.0), (ops.INPUT, 1, 0.0)
OWN = ("bump(u, v) = u/(1 + u^2) - exp(-v)",)
DATA = sampled(lambda a, b: 2 + a * a + np.sin(b), a=(0.2, 0.8), b=(-1.5, 2.5))


def op(code):
    return code, 0, 0.0


def constant(value):
    return ops.CONSTANT, 0, value


def random_program(generator, operators, depth):
    if depth == 0:
        return [[A, B, A, constant(generator.uniform(0.2, 2))][generator.integers(4)]]
    code = generator.choice([*operators.codes, ops.INVERSE, ops.ADD, ops.MUL])
    args = [random_program(generator, operators, generator.integers(depth)) for _ in range(operators.arity(code))]
    return [*(node for arg in args for node in arg), op(code)]


def accepted_terms(context=None, count=600):
    """Random terms over every operator that pass the interval check, each left on the tape."""
    problem = problem_of(DATA, context, operators=tuple(CODES), custom_operators=OWN)
    w, generator, seen = problem.workspace(0), np.random.default_rng(1), set()
    linearise(w, model_of())
    for _ in range(count):
        program = random_program(generator, problem.operators, 3)
        model = model_of(program)
        if assemble(w, model.terms[0]) and is_defined(w, WIDE):
            seen |= {code for code, _, _ in program}
            yield problem, w, program, model
    assert seen >= set(problem.operators.codes)


def column(w, slot):
    return w.pool[slot * w.stride :][: w.rows].astype(float)


def test_values_match_exact_evaluation_and_lie_within_their_bounds():
    for problem, w, program, _ in accepted_terms():
        exact = predictions(Formula(to_node(problem, program)), DATA)
        low, high = w.bound[w.tape["length"] - 1]
        assert low - 1e-9 <= exact.min() and exact.max() <= high + 1e-9, program
        assert column(w, run_tape(w, w.padded)) == pytest.approx(exact, rel=2e-4, abs=2e-5), program


def test_derivatives_in_constants_match_finite_differences():
    checked = 0
    for problem, w, program, model in accepted_terms():
        places = [i for i, node in enumerate(program) if node[0] == ops.CONSTANT]
        if not places or load_terms(w, model, 0, 0) < 0:
            continue
        for j, place in enumerate(places):
            ends = []
            for nudge in (1e-7, -1e-7):
                moved = [*program[:place], constant(program[place][2] + nudge), *program[place + 1 :]]
                ends.append(predictions(Formula(to_node(problem, moved)), DATA))
            slope = (ends[0] - ends[1]) / 2e-7
            assert column(w, COLUMNS + 1 + j) == pytest.approx(slope, rel=2e-3, abs=2e-4), program
            checked += 1
    assert checked > 50


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_of_cores_functions_can_be_searched_with_its_value_slope_and_ranges(name):
    code, value, generator = CODES[name], OPERATORS[name].value, np.random.default_rng(0)
    assert ops.ARITY[code] == OPERATORS[name].arity
    for ends in np.sort(generator.normal(0, 1, (60, 2)) * generator.choice([0.5, 5], (60, 1))):
        x = np.linspace(*ends, 200)
        if ops.ARITY[code] == 1 and np.isfinite(span(code, ends, 1)).all() and np.isfinite(span(code, ends, 0)).all():
            for part, exact in enumerate([value(x), value(x + 1e-7) * 5e6 - value(x - 1e-7) * 5e6]):
                low, high = span(code, ends, part)
                slack = 1e-4 * (1 + np.abs(exact).max())
                assert [ops.curve(code, at)[part] for at in x] == pytest.approx(exact, abs=slack)
                assert low - slack <= exact.min() and exact.max() <= high + slack


def test_a_term_proved_increasing_never_falls():
    grid = dict(zip("ab", (x.ravel() for x in np.mgrid[0.21:0.79:9j, -1.4:2.4:60j]), strict=True))
    proved = 0
    for problem, w, program, model in accepted_terms(Context(constraints=Constraints(increasing=("b",)))):
        model.terms[0]["weight"] = weight = (-1) ** len(program)
        if B in program and is_monotonic(w, model):
            values = weight * evaluate(Formula(to_node(problem, program)), grid).reshape(9, 60)
            assert np.diff(values).min() > -1e-9, program
            proved += 1
    assert proved > 20


@pytest.mark.parametrize("exponential", [False, True])
def test_a_model_is_printed_no_larger_than_it_is_counted(exponential):
    for problem, w, program, _ in accepted_terms():
        model = model_of(program, [A, op(ops.LN)], exponential=exponential)
        model.terms["weight"], model.intercept = -0.7, 0.4
        assert all(assemble(w, term) for term in model.terms[:2])
        assert to_formula(problem, model).size <= model_size(model), program


@pytest.mark.parametrize(
    "program",
    [
        [A, B, op(ops.DIV)],
        [B, op(ops.SQRT)],
        [B, op(ops.TAN)],
        [A, constant(0.5), op(ops.SUB), op(ops.INVERSE)],
        [A, constant(0.195), op(ops.SUB), op(ops.LN)],
    ],
)
def test_poles_in_or_just_beside_the_range_are_refused(program):
    w, model = problem_of(DATA).workspace(0), model_of(program)
    linearise(w, model_of())
    assert not fit_model(w, model, 0)


def fitted(data, *programs, exponential=False, **settings):
    problem = problem_of(data, **settings)
    w, model = problem.workspace(0), model_of(*programs, exponential=exponential)
    w.tuning.shrinkage = w.credit = 0
    linearise(w, model_of(exponential=exponential))
    for _ in range(12):
        assert fit_model(w, model, 5)
    validate(w, model)
    return model, to_formula(problem, model)


def test_weights_are_least_squares_and_the_error_is_leave_one_out():
    model, formula = fitted(DATA, [A], [B])
    design = np.column_stack([DATA.values["a"], DATA.values["b"], np.ones(len(DATA))])
    hat = design @ np.linalg.pinv(design)
    assert predictions(formula, DATA) == pytest.approx(hat @ DATA.y, rel=1e-4)
    press = np.mean(((DATA.y - hat @ DATA.y) / (1 - np.diag(hat))) ** 2)
    assert model.error == pytest.approx(press / DATA.y.var(), rel=1e-3)


def test_copies_of_a_row_are_left_out_together():
    few = DATA.take(np.arange(12))
    copies = dataset(
        np.repeat(few.y, 4), np.repeat(np.arange(12), 4), **{k: np.repeat(x, 4) for k, x in few.values.items()}
    )
    assert fitted(copies, [A], [B])[0]["error"] == pytest.approx(fitted(few, [A], [B])[0]["error"], rel=1e-3)


def test_inner_constants_are_fitted():
    data = sampled(lambda a, b: 3 * a**1.7 / (b + 4) + 1, a=(1, 9), b=(0, 9))
    program = [A, constant(1.0), op(ops.POW), B, constant(2.0), op(ops.ADD), op(ops.DIV)]
    model, _ = fitted(data, program)
    assert model.terms[0]["value"][[1, 4]] == pytest.approx([1.7, 4], rel=3e-3)


def test_a_product_of_powers_is_fitted_in_the_targets_own_units():
    data = sampled(lambda a, b: 5 * a**1.5 / b**0.4, a=(1, 9), b=(1, 9))
    _, formula = fitted(data, [A, op(ops.LN)], [B, op(ops.LN)], exponential=True)
    assert predictions(formula, data) == pytest.approx(data.y, rel=1e-3)
    assert formula.size == 9
