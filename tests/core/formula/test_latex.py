"""Equations for notebooks and reports, and the escaping of users' text."""

import unicodedata

import numpy as np
import pytest
from printed import compile_latex, read_equations
from random_formulas import INPUTS, awkward_rows, random_formula, well_conditioned

from formulafit.core.formula import Formula, Var, evaluate, parse, weighted_sum
from formulafit.core.formula.latex import equations, make_layout, notebook_equation
from formulafit.core.formula.latex.text import can_set, escape, math_text

SYMBOLS = {column.header: column.symbol for column in INPUTS}


def printed(text, **options):
    formula = parse(text).formula
    return [equation.tex for equation in equations(formula, {h: h for h in formula.headers}, "y", **options)]


@pytest.mark.parametrize(
    ("text", "tex"),
    [
        ("2.5*ln(age) - 3", r"2.5\,\ln(\mathrm{age}) - 3"),
        ("-2.5*a/b", r"-\frac{2.5\,a}{b}"),
        ("2*(1/x)", r"2 \cdot \frac{1}{x}"),
        ("2e-5*x", r"2 \times 10^{-5}\,x"),
        ("ln(x)^2", r"(\ln(x))^{2}"),
        ("x^(1/3)", "x^{1/3}"),
        ("min(a, 2, max(b, 0, x))", r"\min(a, 2, \max(b, 0, x))"),
        ('b*d*(shape == "round")', r"b\,d\,[\mathrm{shape} = \text{round}]"),
        ("(a/b)^(1/3)*d/1000", r"\frac{\left(\frac{a}{b}\right)^{1/3}\,d}{1000}"),
        ("a/(b/x^(-2/3))", r"\frac{a}{\frac{b}{x^{-2/3}}}"),
        ("x^-(1/3)", "x^{-1/3}"),
        ("pi*d^2/4 - 2*pi", r"\frac{\pi\,d^{2}}{4} - 2\,\pi"),
        ("0.17*sqrt(fc)*bw*d*2", r"0.17\,\sqrt{f_{\mathrm{c}}}\,b_{\mathrm{w}}\,d \cdot 2"),
        ("d^2*cbrt(x)", r"d^{2} \cdot \sqrt[3]{x}"),
        ("(a/b)^2", r"\left(\frac{a}{b}\right)^{2}"),
        ("rebar*lambda*μ", r"\mathrm{rebar} \cdot \lambda \cdot \mu"),
        ("f_c*CO2*fly_ash", r"f_{\mathrm{c}} \cdot \mathrm{CO}_{2} \cdot \text{fly ash}"),
        ('3*(shape == "round")', r"3\,[\mathrm{shape} = \text{round}]"),
    ],
)
def test_notation(text, tex):
    assert printed(text) == [f"y = {tex}"]


def test_things_that_would_look_alike_get_distinct_symbols():
    symbols = ["x1", "x_1", "lambda", "λ", "y", "P_1", "水", "泥", "µ", "μ"]
    formula = Formula(weighted_sum([2] * len(symbols), map(Var, symbols)))
    names = make_layout(formula, {symbol: symbol for symbol in symbols}, "y", 45).names
    assert len({*names.inputs.values(), names.target, names.new_part().name}) == len(symbols) + 2


@pytest.mark.parametrize("unicode", [False, True])
def test_equations_stand_alone(unicode):
    for seed in range(50):
        formula, values = random_formula(seed), awkward_rows(seed, 15)
        found = equations(formula, SYMBOLS, "y", 30, unicode=unicode)
        inputs = make_layout(formula, SYMBOLS, "y", 30, unicode=unicode).names.inputs
        read = read_equations(found, {tex: header for header, tex in inputs.items()}, values, unicode=unicode)
        steady = well_conditioned(formula, values)
        np.testing.assert_allclose(read[steady], evaluate(formula, values)[steady], rtol=1e-9)


def test_pandoc_reads_every_line(need_module):
    need_module("pypandoc")
    import pypandoc

    found = [e for seed in range(60) for e in equations(random_formula(seed), SYMBOLS, "y", unicode=True)]
    lines = [line for equation in found for line in (equation.tex, *equation.lines)]
    html = pypandoc.convert_text("\n\n".join(rf"\[{line}\]" for line in lines), "html", "latex", ["--mathml"])
    assert html.count("<math") == len(lines)


def test_a_small_tree_is_one_equation_with_merged_ranges():
    (tex,) = printed("if(x <= 5, if(x < 2, 1, 2), if(x <= 9, 3, 4))")
    assert r"2 & \text{if } 2 \le x \le 5" in tex and r"3 & \text{if } 5 < x \le 9" in tex


def test_a_notebook_shows_what_can_be_read():
    shown = notebook_equation(parse("2*水").formula, {"水": "水"}, "y")
    assert shown == "$$\\begin{aligned}\ny &= 2\\,\\text{水}\n\\end{aligned}$$"
    assert notebook_equation(Formula(weighted_sum([2] * 500, [Var("x")] * 500)), {"x": "x"}, "y") is None


def test_escaping():
    assert escape("<b>&%_#") == r"\textless{}b\textgreater{}\&\%\_\#"
    assert escape("kg/m³\n\x00--") == r"kg/m\textsuperscript{3} -{}-"
    assert escape("水 5%", unicode=True) == r"水 5\%"
    assert math_text("5% $", unicode=True) == r"\mathrm{5\%\ \$}"
    assert escape("ű ș ệ ß ≤").split() == [r"\H{u}", r"\c{s}", r"\^{\d{e}}", r"\ss{}", r"\ensuremath{\leq}"]
    assert can_set("Größe щ σ [U+") and not can_set("水")


def test_every_character_compiles(need_program, tmp_path):
    need_program("pdflatex")
    blocks = [*range(0x530), *range(0x1E00, 0x2300), *range(0x3300, 0x3400), *range(0xFF00, 0xFF70), 0x1F600]
    signs = [chr(code) for code in blocks if unicodedata.category(chr(code)) != "Cn"]
    body = "\n\n".join(f"{escape(sign)} ${math_text(sign)}$" for sign in signs)
    caption = rf"\begin{{table}}\caption{{{escape('Щебень ą σ² ß')}}}\end{{table}}\listoftables"
    preamble = r"\documentclass{article}\usepackage{amsmath,lmodern}\begin{document}"
    assert body.isascii()
    assert "Missing character" not in compile_latex(preamble + caption + body + r"\end{document}", tmp_path, 2)
