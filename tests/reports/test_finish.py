"""What an author sets of the figures, and takes from the report into a paper."""

import io
import subprocess
from itertools import pairwise

import numpy as np
import openpyxl
import pandas as pd
import pytest
from study_tables import mixes

import formulafit
from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError
from formulafit.core.wording.symbols import typeset
from formulafit.core.wording.tabular import phrase
from formulafit.reports.blocks import Figure, rendered
from formulafit.reports.figures import accuracy, influence, style
from formulafit.reports.figures.options import FigureOptions
from formulafit.reports.methods import methods_text, settings_table
from formulafit.study.single import findings_on


@pytest.fixture(scope="module")
def findings():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"d (mm)": rng.uniform(30, 900, 40), "fc (MPa)": rng.uniform(20, 60, 40)})
    table["V (kN)"] = table["d (mm)"] ** 1.5 * table["fc (MPa)"] ** 0.05 / 9 * rng.lognormal(0, 0.05, 40)
    return findings_on(formulafit.fit_formula(table, "V", "A*d^1.5*fc^0.05", constants={"A": 1}), None)


@pytest.fixture
def no_drawing(monkeypatch):
    monkeypatch.setattr("formulafit.reports.blocks.render", lambda *_: style.Rendered(b"pdf", b"png", 1.0))


def test_a_figure_takes_its_size_its_label_and_logarithmic_axes(findings):
    drawn = []

    def draw():
        drawn.append(accuracy.parity(findings.entries))
        return drawn[0]

    options = FigureOptions.of(figure_size=["140", "parity=90x70"], log="V", labels={"V": r"load V, $\nonsense$"})
    png = rendered([Figure("parity-2", "", draw)], options, findings.columns)["parity-2"].png
    assert [round(int.from_bytes(png[at : at + 4]) * 25.4 / 300) for at in (16, 20)] == [90, 70]
    assert drawn[0].axes[0].get_xscale() == drawn[0].axes[0].get_yscale() == "log"
    assert drawn[0].get_supxlabel() == r"Measured load $V$, \$\nonsense\$"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"figure_size": "9000"}, "50 to 400 mm"),
        ({"figure_size": "residual=90"}, "Did you mean 'residuals'"),
        ({"log": "slag"}, "needs numbers above 0"),
        ({"labels": {"slab": "x"}}, "no column 'slab'"),
    ],
)
def test_a_mistaken_figure_option_is_named(options, message):
    with pytest.raises(FormulaFitError, match=message):
        FigureOptions.of(**options).wishes([Column("slag", "slag", low=0, high=9)], ["residuals"])


@pytest.mark.parametrize("text", ["$x^$", "a\\", r"\$ $", "5% {_^} #", "$"])
def test_text_beside_a_symbol_stays_text_in_a_figure(text, need_program, tmp_path):
    figure = style.new_figure(3, 1)
    figure.text(0.1, 0.5, style.lettered(phrase(text, typeset("Q"), " ", text)))
    figure.savefig(tmp_path / "label.pdf")
    printed = subprocess.check_output([need_program("pdftotext"), tmp_path / "label.pdf", "-"], text=True)
    assert "".join(printed.split()) == f"{text}Q{text}".replace(" ", "")


def test_a_dominant_input_does_not_flatten_the_others_curves(findings):
    entry = findings.recommended
    for axes in influence.parametric([entry], entry, entry.model.used).axes:
        assert np.ptp(axes.lines[0].get_ydata()) > 0.5 * np.ptp(axes.get_ylim())
    even = findings_on(formulafit.fit(mixes(), "strength", "linear", inputs=["cement", "water"]), None).recommended
    assert len({axes.get_ylim() for axes in influence.parametric([even], even, even.model.used).axes}) == 1


def test_the_methods_say_what_was_run_and_nothing_else():
    table = mixes(12).assign(water=lambda t: t["water"].mask(t.index == 4))
    plain = formulafit.compare(table, "strength", families="linear", jobs=1)
    asked = formulafit.compare(
        table, "strength", families=["linear", "m5p"], jobs=1, folds=3, split="75/25", fill=True, seed=7,
        trials={"m5p": {"min_instances": [5, 40]}}, settings={"m5p": {"smoothing": False}},
        loss="relative", define={"wc": "water/cement"},
    )  # fmt: skip
    said = (
        "Of the 36 rows, 9 were held out",
        "27 rows were dealt into 3 folds",
        "were filled",
        "ln error",
        "t-test",
        "too: wc",
    )
    assert all(words in asked.methods and words not in plain.methods for words in said)
    assert "All 35 rows were fitted, and dealt into 5 folds" in plain.methods
    rows = {row[1]: row[2:4] for row in settings_table(asked.findings).texts()}
    assert rows["Min instances"] == [str(asked.models["m5p"].settings["min_instances"]), "5; 40"]
    assert [rows[name][0] for name in ("Seed", "Smoothing", "Definition")] == ["7", "no", "wc = water/cement"]


def test_the_methods_of_one_model_count_its_own_rows():
    model = formulafit.fit(mixes(), "strength", "linear", require="age", folds=4)
    text = methods_text(findings_on(model, mixes(10, seed=1)))
    assert all(
        words in text for words in ("90 measurements", "had to use age", "each of 4 folds", "a table of 30 rows")
    )


def test_the_methods_of_one_model_tell_of_filled_gaps_without_its_rows(tmp_path):
    table = mixes(12).assign(water=lambda t: t["water"].mask(t.index == 4))
    for fill in (True, False):
        formulafit.fit(table, "strength", "linear", fill=fill).without_rows().save(tmp_path / f"{fill}.json")
        text = methods_text(findings_on(formulafit.load(tmp_path / f"{fill}.json"), mixes(5, seed=1)))
        assert ("were filled" in text) == fill


def test_a_workbook_typesets_the_symbols_of_its_equation(tmp_path):
    table = pd.DataFrame({"w/b": [0.3, 0.4, 0.5], "fc": [30, 40, 60], "kind": ["fc", "a", "fc"], "E": [1, 2, 4]})
    formulafit.fit_formula(table, "E", '2*fc^2/w_b + (kind == "fc")', constants={}).export("excel", tmp_path / "m.xlsx")
    book = openpyxl.load_workbook(tmp_path / "m.xlsx", rich_text=True)
    for sheet in ("Calculator", "Equation"):
        cells = {str(cell): cell for row in book[sheet].values for cell in row}
        line = cells["E = 2·fc²/(w/b) + [kind is “fc”]"]
        assert [run.text for run in line if run.font.vertAlign] == ["c"]
        assert [run.text for run in line if run.font.i] == ["E", "f", "w", "b"]
        assert "w/b" in cells and "w_b" not in cells


@pytest.mark.parametrize("span", [(2000, 640_000), (0.0002, 0.05), (30, 500)])
def test_the_numbers_of_a_logarithmic_axis_stand_apart(span):
    boxes = []

    def draw():
        figure, (axes, _) = style.panels(2)
        axes.set_xlim(*span)
        style.log_axis(axes, "x")
        figure.draw_without_rendering()
        ticks = [tick for tick in axes.get_xticklabels() if span[0] <= tick.get_position()[0] <= span[1]]
        boxes.extend(tick.get_window_extent() for tick in ticks)
        return style.new_figure(0.1, 0.1)

    style.render(draw)
    assert len(boxes) > 1 and all(left.x1 + 2 < right.x0 for left, right in pairwise(boxes))


def test_several_targets_share_one_table_and_no_rows_keeps_every_cell_out(tmp_path, no_drawing):
    table = mixes(10).assign(cement=lambda t: t["cement"] + 0.0123, lab=np.repeat(["Quagmire", "Nightjar"], 15))
    table = table.assign(strength=table["strength"] + 0.0007, **{"Ec (GPa)": table["strength"] ** 0.5})
    given = {"families": "linear", "leave_out": "lab", "jobs": 1, "word": False, "no_rows": True}
    studies = formulafit.compare(table, ["strength", "Ec"], tmp_path, **given)
    sheet = openpyxl.load_workbook(tmp_path / "study.xlsx", rich_text=True)["Targets"]
    rows = list(sheet.values)[-2:]
    assert [row[4] for row in rows] == pytest.approx([s.recommended.scores["test"]["r2"] for s in studies.values()])
    assert [(run.text, run.font.vertAlign) for run in rows[1][0]][:2] == [("E", None), ("c", "subscript")]
    assert "<var>E</var><sub>c</sub> (GPa)" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert r"$E_{\mathrm{c}}$ (GPa)" in (tmp_path / "report.tex").read_text(encoding="utf-8")

    cells = [f"{value:.4f}" for header in ("cement", "strength") for value in sorted(set(table[header]))[1:-1]]
    for path in (path for path in tmp_path.rglob("*") if path.is_file()):
        content = path.read_bytes()
        if path.suffix == ".xlsx":
            content = str([list(s.values) for s in openpyxl.load_workbook(io.BytesIO(content))]).encode()
        assert [cell for cell in ("Quagmire", *cells) if cell.encode() in content] == [], path
        assert not {"fits", "residuals.png", "model.rows.csv"} & set(path.parts)


def test_a_report_takes_new_symbols_and_units_but_converts_none(findings, tmp_path, no_drawing):
    model = findings.recommended.model
    formulafit.report(model, out=tmp_path, symbols={"fc": "f'c", "V": "V_u"}, word=False)
    assert r"V_{\mathrm{u}} &= A\,d^{1.5}\,(f_{\mathrm{c}}^{\prime})^{0.05}" in (tmp_path / "report.tex").read_text()
    with pytest.raises(FormulaFitError, match="cannot convert"):
        formulafit.report(model, out=tmp_path, units={"d": "m"})
