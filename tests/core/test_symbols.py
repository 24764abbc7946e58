import pytest

import formulafit
from formulafit.core.columns import Column
from formulafit.core.formula.latex.cells import inline
from formulafit.core.table import describe_headers
from formulafit.core.wording import symbols


@pytest.mark.parametrize(
    ("header", "given", "tex"),
    [
        ("fc (Mpa)", None, r"$f_{\mathrm{c}}$ (MPa)"),
        ("f'c (N/mm2)", None, r"$f_{\mathrm{c}}^{\prime}$ (N/mm\textsuperscript{2})"),
        ("fc28", None, r"$f_{\mathrm{c,28}}$"),
        ("rho_v (-)", None, r"$\rho_{\mathrm{v}}$"),
        ("w/b", None, "$w$/$b$"),
        ("fly_ash_pct", None, r"fly ash (\%)"),
        ("CO2 (kg/m^3)", None, r"$\mathrm{CO}_{2}$ (kg/m\textsuperscript{3})"),
        ("shear_kn", "V_u", r"shear, $V_{\mathrm{u}}$ (kN)"),
        ("Water to binder", "w/b", "Water to binder, $w$/$b$"),
        ("Silica fume", "SF", "Silica fume, SF"),
        ("Viscosity (mPa*s)", "eta", r"Viscosity, $\eta$ (mPa\ensuremath{\cdot}s)"),
    ],
)
def test_a_column_reads_as_an_author_writes_it(header, given, tex):
    (column,) = describe_headers([header], symbols=given and {header: given})
    assert column.symbol.isidentifier()
    assert inline(symbols.in_unit(symbols.described(column), column)) == tex


def test_a_sentence_keeps_its_articles_and_its_units():
    columns = Column("a", "a"), Column("d", "d", "kg/m3"), Column("fc", "fc")
    found = symbols.within("Falls with a up to 28 d, for a row at d = 3 kg/m3, as 'fc' and fc.", *columns)
    assert (
        inline(found)
        == r"Falls with $a$ up to 28 d, for a row at $d$ = 3 kg/m\textsuperscript{3}, as 'fc' and $f_{\mathrm{c}}$."
    )


def test_pi_and_signed_symbols_reach_the_text_and_the_page_and_survive_saving(tmp_path):
    table = {
        "strength": [20, 30, 45, 50, 66, 70],
        "ratio": [0.7, 0.5, 0.6, 0.3, 0.4, 0.35],
        "y": [30, 62, 60, 140, 130, 150],
    }
    text = "pi*strength^(2/3)/ratio + ln(ratio)*ratio"
    typed = formulafit.fit_formula(table, "y", text, symbols={"strength": "f'c", "ratio": "w/b"})
    model = formulafit.load(typed.save(tmp_path / "model.json"))
    assert model.text.startswith("π*") and formulafit.from_text(model.text).formula == model.formula
    assert r"\frac{\pi\,(f_{\mathrm{c}}^{\prime})^{2/3}}{w/b} + \ln(w/b)\,(w/b)" in model.export("latex")
