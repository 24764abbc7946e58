import math
import operator

import numpy as np
import pytest
import sympy
from random_formulas import INPUTS, awkward_rows, random_formula, well_conditioned

import formulafit
from formulafit.core.formula import Branch, Call, Compare, Const, IsIn, Ref, Sum, Var, evaluate, parse
from formulafit.core.formula.leaves import leaf_numbers, leaves
from formulafit.core.formula.text import TextPrinter

NAN = math.nan
COMPARE = dict(zip(["<", "<=", ">", ">=", "==", "!="], ["lt", "le", "gt", "ge", "eq", "ne"], strict=True))
PLAIN = {"mul": operator.mul, "div": operator.truediv, "neg": operator.neg, "ln": math.log}
PLAIN |= {"abs": abs, "min": min, "max": max}


def by_hand(node, row, steps):
    """One row with Python's math module, which raises where a value is undefined."""
    match node:
        case Const(value):
            return value
        case Var(header):
            return float(row[header])
        case IsIn(header, levels):
            return float(row[header] in levels)
        case Ref(name):
            return by_hand(steps[name], row, steps)
        case Compare(op, left, right):
            return float(getattr(operator, COMPARE[op])(by_hand(left, row, steps), by_hand(right, row, steps)))
        case Branch(test, then, otherwise):
            return by_hand(then if by_hand(test, row, steps) else otherwise, row, steps)
        case Sum(terms):
            value = sum(t.weight.value * (1 if t.factor is None else by_hand(t.factor, row, steps)) for t in terms)
        case Call(op, args):
            args = [by_hand(arg, row, steps) for arg in args]
            if (op == "pow" and args == [0, 0]) or (op in ("sin", "cos", "tan") and abs(args[0]) >= 2**27):
                raise ValueError
            value = (PLAIN.get(op) or getattr(math, op))(*args)
    if not math.isfinite(value):
        raise OverflowError
    return value


@pytest.mark.parametrize("seed", range(150))
def test_random_formulas_equal_a_row_by_row_calculation(seed):
    formula, values = random_formula(seed), awkward_rows(seed)
    expected = []
    for index in range(len(values["x"]) - len(INPUTS)):
        try:
            row = {header: column[index] for header, column in values.items()}
            expected.append(by_hand(formula.result, row, {step.name: step.node for step in formula.steps}))
        except (ValueError, ArithmeticError):
            expected.append(NAN)
    expected += [NAN if column.header in formula.headers else None for column in reversed(INPUTS)]
    checked = well_conditioned(formula, values) & np.array([value is not None for value in expected])
    np.testing.assert_allclose(evaluate(formula, values)[checked], np.array(expected, float)[checked], rtol=1e-9)


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("x/(0.12341-0.12291)", 1, 2000),
        ("cbrt(x)", -8, -2),
        ("-x^2", 3, -9),
        ("2^(x^2)", 3, 512),
        ("ln(x)", 3, 1.0986122886681098),
        ("x^(1/3)", -8, NAN),
        ("x^0", 0, NAN),
        ("exp(ln(x))", 0, NAN),
        ("1/(1 + exp(x))", 710, NAN),
        ("ln(x)^0", -1, NAN),
        ("1^ln(x)", -1, NAN),
        ("min(1/x, 5)", 0, NAN),
        ("if(ln(x) <= 1, 2, 3)", -1, NAN),
        ("if(x <= 0, 7, ln(x))", 0, 7),
        ("a = 1/x; if(x == 0, 7, a)", 0, 7),
        ("if(1 < 2, 7, x)", NAN, NAN),
        ("1/x", math.inf, NAN),
    ],
)
def test_known_values(text, x, expected):
    np.testing.assert_allclose(formulafit.from_text(text).predict({"x": x}), [expected], rtol=1e-12)


def test_rules_leave_out_implied_conditions_and_leaves_are_numbered_in_order():
    formula = parse("if(x <= 5, if(x <= 2, 1, 2), if(x <= 8, 3, 4))").formula
    rules = [TextPrinter(formula).rule(leaf.conditions) for leaf in leaves(formula)]
    assert rules == ["x <= 2", "x > 2 and x <= 5", "x > 5 and x <= 8", "x > 8"]
    assert leaf_numbers(formula, {"x": np.array([2, 5, 6, 9, NAN])}).tolist() == [0, 1, 2, 3, -1]


def test_sympy_gets_the_same_function_with_plain_symbols():
    model = formulafit.from_text("g = 2*E + S; if(g <= 20, cbrt(-g)*log10(lambda), max(N, 1))")
    expression = model.to_sympy()
    row = {"E": 3, "S": 5, "lambda": 7, "N": 2}
    value = expression.subs({sympy.Symbol(name, real=True): x for name, x in row.items()})
    assert float(value) == pytest.approx(model.predict(row)[0], rel=1e-12)
