"""A leaf's rule, in every notation, holds on exactly the rows that reach the leaf."""

import itertools
import random

import numpy as np
import pytest

import formulafit
from formulafit.core.formula import Branch, Compare, Const, Formula, IsIn, Var, evaluate, parse
from formulafit.core.formula.leaves import leaf_numbers, leaves, merged
from formulafit.core.formula.text import TextPrinter
from formulafit.exporters.excel.readable import Readable


def random_tree(chance, depth):
    if not depth or chance.random() < 0.1:
        return Const(chance.random())
    if chance.random() < 0.3:
        test = IsIn("kind", tuple(chance.sample("abcd", chance.randint(1, 3))))
    else:
        subject = chance.choice([Var("x"), Var("x"), Var("z"), Var("x") * 2])
        test = Compare(chance.choice(["<", "<=", ">", ">=", "==", "!="]), subject, Const(float(chance.randrange(4))))
    return Branch(test, random_tree(chance, depth - 1), random_tree(chance, depth - 1))


def test_a_rule_holds_where_its_leaf_applies_and_nowhere_else():
    x, z, kind = zip(*itertools.product(np.arange(-1, 4, 0.25), np.arange(-1, 4, 0.5), "abcde"), strict=True)
    values = {"x": np.array(x), "z": np.array(z), "kind": np.array(kind, dtype=object)}
    for seed in range(25):
        formula = Formula(random_tree(random.Random(seed), 5))
        reached = leaf_numbers(formula, values, len(x))
        for position, leaf in enumerate(leaves(formula)):
            parts = TextPrinter(formula).conditions(leaf.conditions)
            product = "0" if parts is None else "*".join(["1", *(f"({part})" for part in parts)])
            assert (evaluate(parse(product).formula, values, len(x)) == (reached == position)).all()
            assert all(len(group) <= 2 for group in merged(leaf.conditions) or [])


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("if(x < 5, if(x <= 5, 1, 2), 3)", ["x < 5", "never", "x ≥ 5"]),
        ("if(x >= 2, if(x > 2, 1, 2), 3)", ["x > 2", "2 ≤ x ≤ 2", "x < 2"]),
        ("if(w/c > 0.4, if(w/c > 0.6, 1, 2), 3)", ["w/c > 0.6", "0.4 < w/c ≤ 0.6", "w/c ≤ 0.4"]),
        (
            'if(k in ("a", "b"), if(k == "a", 1, 2), if(k == "c", 3, 4))',
            ["k is “a”", "k is “b”", "k is “c”", "k is not “a” nor “b” nor “c”"],
        ),
    ],
)
def test_the_workbook_states_each_subject_once(text, rules):
    model = formulafit.from_text(text)
    assert [Readable(model).rule(leaf.conditions) for leaf in leaves(model.formula)] == rules
