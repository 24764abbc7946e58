import random

import numpy as np
import pytest
from random_formulas import awkward_rows, random_formula

from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Formula, Var, evaluate, parse, parse_definition, to_text
from formulafit.core.formula.tokens import MAX_CHARACTERS, FormulaSyntaxError


@pytest.mark.parametrize("seed", range(200))
def test_text_reads_back_to_the_same_numbers(seed):
    formula, values = random_formula(seed), awkward_rows(seed)
    again = parse(to_text(formula)).formula
    np.testing.assert_array_equal(evaluate(again, values), evaluate(formula, values))
    assert again.size <= formula.size


@pytest.mark.parametrize(
    "header", ["w/c", "a]b]]", "[x]", "@x", "@[a']", "pi", "in", "x²", " age ", "1st", 'a"\nb', "ln"]
)
def test_any_header_reads_back_as_one_variable(header):
    formula = Formula(2 * Var(header) + 1)
    assert parse(to_text(formula)).formula == formula


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("2.5*ln(age) - 3", 6),
        ("-3*x", 3),
        ("x^2", 3),
        ("a - 2.5/b", 5),
        ("g = a*b; g + 2", 5),
        ("g = a*b; g/(g + 2)", 7),
        ('if(kind == "round", 1, 2)', 6),
    ],
)
def test_size_counts_what_is_printed(text, size):
    formula = parse(text).formula
    assert (to_text(formula), formula.size) == (text, size)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2^3^x", "2^(3^x)"),
        ("x**2 − 3×y÷z", "x^2 - 3*y/z"),
        ("2.5W + 2(x+1)(x-1)", "2.5*W + 2*(x + 1)*(x - 1)"),
        ("√x + x² + x⁻¹", "sqrt(x) + x^2 + x^(-1)"),
        ("2E + S", "2*E + S"),
        ("fc = a\n + b", "a + b"),
        ("g = 2\nfc = g*x", "g = 2; g*x"),
        ("=-x^2", "(-x)^2"),
        ("=2^3^x", "(2^3)^x"),
        ("=LOG($A$2)+POWER(B$2,2)*5%", "log10(A2) + B2^2*(5/100)"),
        ("=IF(A2<>0;1,5;2)", "if(A2 != 0, 1.5, 2)"),
        ("=0,5*A2", "0.5*A2"),
        ("=Mixes[@[Fly ash]]/[@water]", "[Fly ash]/water"),
        ('=IF(AND(a>1,k="x"),1,0)', 'if(min(a > 1, k == "x") != 0, 1, 0)'),
    ],
)
def test_notations(typed, meant):
    assert to_text(parse(typed).formula) == meant


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("a +* b", 3, "needs a number"),
        ("2*(a + b", 2, "never closed"),
        ("a + b)", 5, "closes no bracket"),
        ("fly ash + 1", 4, "brackets"),
        ("0,5*x", 1, "point"),
        ("log(x)", 0, "ln or log10"),
        ("1/2x", 3, "divisor"),
        ("sqrt(a, b)", 0, "takes 1"),
        ("x + [w/c", 4, "never closed"),
        ("x + 1e999", 4, "limit"),
        ("__import__('os')", 0, "not a function"),
        ("'Sheet 1'!A2", 0, "no meaning"),
        ("a = 1; a = 2; a", 7, "twice"),
        ("x +", 3, "ends too soon"),
    ],
)
def test_a_typing_error_is_shown_at_its_position(text, position, words):
    with pytest.raises(FormulaSyntaxError, match=words) as caught:
        parse(text)
    assert caught.value.position == position
    assert str(caught.value).endswith(f"\n  {text}\n  {' ' * position}^")


@pytest.mark.parametrize(
    "text",
    [
        "(" * 5000 + "x" + ")" * 5000,
        "ln(" * 150 + "x" + ")" * 150,
        "x*" * 5000 + "x",
        "-" * 5000 + "x",
        "=" + "x^" * 500 + "x",
    ],
    ids=lambda text: text[:6],
)
def test_deep_text_is_refused(text):
    with pytest.raises(FormulaFitError, match="100 levels"):
        parse(text)


def test_text_at_the_depth_limit_works_and_long_text_is_refused():
    formula = parse("1 + 2*sqrt(" * 49 + "x" + ")" * 49).formula
    assert evaluate(parse(to_text(formula)).formula, {"x": np.ones(1)})[0] == pytest.approx(3 + 8**0.5)
    with pytest.raises(FormulaFitError, match="characters"):
        parse("x" * (MAX_CHARACTERS + 1))


def test_scrambled_text_gives_a_formula_or_a_clear_error():
    rng = random.Random(0)
    pieces = [*'+-*/^(),;=<>%√²[]"@$ \n', "x", "if", "ln", "in", "2", "1e3", ".", "[a]", '"b"', "pi", "min"]
    read = 0
    for _ in range(5000):
        try:
            formula = parse("".join(rng.choices(pieces, k=rng.randint(1, 7)))).formula
        except FormulaFitError:
            continue
        assert parse(to_text(formula)).formula.size <= formula.size
        read += 1
    assert read > 100


def test_a_users_operator_is_written_out_in_existing_ones():
    sigmoid = parse_definition("sigmoid(x) = 1/(1+exp(-x))")
    assert to_text(Formula(sigmoid(2 * Var("age")))) == "1/(1 + exp(-(2*age)))"
    with pytest.raises(FormulaFitError, match="in x alone"):
        parse_definition("f(x) = x + y")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("=SUM(A2:C2)", 10),
        ("=D2/sum($C2:A2, 10)", 0.35),
        ("=AVERAGE(B2:D2) + MAX(A2:C2) - MIN(B2:C2;4,5) + PRODUCT(A2:B2)", 13),
        ("=SUMPRODUCT(A2:B2,C2:D2)", 31),
        ("=0,5*EXP(0,0*A2)", 0.5),
        ("=MAX(0,5*A2)", 10),
        ("=IF(A2>1,TRUE,FALSE)", 1),
        ("Ln²(A2) + sin^2(B2)", np.log(2) ** 2 + np.sin(3) ** 2),
        ("4700√f'c", 23500),
    ],
)
def test_notation_from_sheets_and_codes(text, value):
    values = {h: np.array([x]) for h, x in {"A2": 2.0, "B2": 3.0, "C2": 5.0, "D2": 7.0, "f'c": 25.0}.items()}
    assert evaluate(parse(text).formula, values)[0] == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "words", "position"),
    [
        ("=SUM(A2:A9)", "along one row", 5),
        ("=SUM(A:C)", "along one row", 5),
        ("=SUM(A2:XFD2)", "1 to 255", 1),
        ("=LN(A2:B2)", "only in SUM", 6),
        ("=SUMPRODUCT(A2:B2,A2:C2)", "one length", 1),
        ("22[(fck+8)/10]^0.3", "round", 2),
        ("√2gh", "under the root", 2),
        ("tan⁻¹(x)", "inverse", 3),
        ("if(3<x<5, 1, 0)", "and(", 6),
        ("|x|", "abs(x)", 0),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cure(text, words, position):
    with pytest.raises(FormulaSyntaxError) as error:
        parse(text)
    assert words in str(error.value) and error.value.position == position
