"""One study of a table with awkward names, read back from every format."""

import io
import os
import re
import subprocess
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from study_tables import mixes

import formulafit
from formulafit.core.formula.latex.fitting import GAP, fitted
from formulafit.core.formula.latex.text import math_text
from formulafit.core.wording.numbers import digits
from formulafit.core.wording.tabular import Table, maths
from formulafit.reports import word
from formulafit.reports.blocks import Paragraph
from formulafit.reports.figures import style

HEADER, TARGET, LEVEL = "<b>&%_#", r"$\strength^$ </title><script> (MPa)", "<i>$x&%_#</i>"
FIGURES = (
    "histograms pearson kendall folds size trials random-split measured-predicted residuals ratios taylor "
    "tree-m5p expression-own parametric"
)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    table = mixes(40, scatter=1).rename(columns={"cement": HEADER, "strength": TARGET})
    table["binder"] = np.tile(np.repeat([LEVEL, "plain"], 3), 20)
    table[TARGET] += 25 * (table["age"] > 50) - 12 * (table["age"] < 10) + 9 * (table["binder"] == LEVEL)
    return formulafit.compare(
        table, TARGET, tmp_path_factory.mktemp("study"), families=["linear", "m5p", "ann"], folds=3, jobs=1,
        settings={"ann": {"neurons": 2, "generations": 3, "iterations": 15}},
        trials={"m5p": {"min_instances": [4, 40]}},
        formulas={"own": "A*ln(age) + B/water"}, constants={"A": 5, "B": 100},
    )  # fmt: skip


@pytest.fixture(scope="module")
def folder(study):
    return study.files[-1].parent


def test_every_figure_is_a_pdf_and_a_png_and_every_model_a_file(study, folder):
    for name in [*FIGURES.split(), f"sensitivity-{study.recommendation}", f"dependence-{study.recommendation}"]:
        content = (folder / "figures" / f"{name}.pdf").read_bytes()
        assert content.startswith(b"%PDF") and b"/Type3" not in content
        assert (folder / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    for label, model in study.models.items():
        assert formulafit.load(folder / "models" / f"{label}.json").text == model.text


def test_the_page_stands_alone_and_names_stay_text(study, folder):
    page = Page((folder / "report.html").read_text(encoding="utf-8"))
    assert HEADER in page.text and TARGET in page.text and LEVEL in page.text
    assert {"math", "mfrac", "img"} <= page.tags and not {"b", "i", "script", "link"} & page.tags
    assert all(address.startswith(("data:image/png", "#")) for address in page.addresses)
    assert f"{study.recommended.scores['test']['r2']:.3f}" in page.text
    for caption in ("The leaves of the M5P model", "The weights of the ANN model", "Neural network (ANN)", "SHA-256"):
        assert caption in page.text
    assert re.findall(r"Audit of (the \w+ \w+)", page.text) == [study.findings.recommended.words]


def test_chromium_sets_the_equations_and_loads_the_figures(folder, need_program, tmp_path):
    # The page forbids scripts, so the probe goes into a copy.
    probe = """<script>onload = () => { document.title = "probe " + [
        [...document.images].every(image => image.naturalWidth > 300),
        [...document.querySelectorAll("mfrac")].every(
            ({children: [a, b]}) => a.getBoundingClientRect().bottom <= b.getBoundingClientRect().top),
        document.documentElement.scrollWidth <= innerWidth] }</script>"""
    source = re.sub("<meta http-equiv[^>]*>", probe, (folder / "report.html").read_text(encoding="utf-8"))
    (copy := tmp_path / "report.html").write_text(source, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        need_program("chromium"),
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path}/profile",
    ]
    done = subprocess.run([*command, copy.as_uri()], capture_output=True, timeout=180, check=True)
    assert b"<title>probe true,true,true</title>" in done.stdout


def test_the_latex_compiles_within_its_margins(folder, need_program, tmp_path):
    command = [need_program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", f"-output-directory={tmp_path}"]
    done = subprocess.run([*command, "report.tex"], cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout
    text = subprocess.check_output([need_program("pdftotext"), tmp_path / "report.pdf", "-"]).decode()
    # Once in a table, and again in the figures.
    assert text.count(HEADER) > 2 and LEVEL in text


def test_the_word_file_has_equations_that_word_can_edit(folder, need_module):
    need_module("pypandoc")
    with zipfile.ZipFile(folder / "report.docx") as archive:
        parts = {
            name: ElementTree.fromstring(archive.read(name)) for name in archive.namelist() if name.endswith(".xml")
        }
    body = parts["word/document.xml"]
    text = "".join(body.itertext())
    assert HEADER in text and TARGET in text
    assert len(body.findall(".//{*}oMathPara")) > 5 and body.find(".//{*}f") is not None
    # pandoc leaves an equation that it cannot read as its source.
    assert not re.search(r"\\(mathrm|frac|big|left|qquad)", text)


def test_words_equations_are_numbered_as_the_pages_are(folder, need_module):
    need_module("pypandoc")
    with zipfile.ZipFile(folder / "report.docx") as archive:
        tables = ElementTree.fromstring(archive.read("word/document.xml")).iterfind(".//{*}tbl")
    unruled = [table for table in tables if "Equations" in table.find(".//{*}tblStyle").attrib.values()]
    labels = ["".join(row[-1].itertext()).strip() for table in unruled for row in table.iterfind("{*}tr")]
    count = (folder / "report.html").read_text(encoding="utf-8").count('class="numbered"')
    assert count > 3 and list(filter(None, labels)) == [f"({number + 1})" for number in range(count)]


def test_the_workbook_holds_the_comparison_as_numbers(study, folder):
    book = openpyxl.load_workbook(folder / "study.xlsx", data_only=True)
    rows = {row[0]: row for row in book["Comparison"].iter_rows(values_only=True)}
    for label, model in study.models.items():
        assert rows[label][rows["model"].index("test R²")] == pytest.approx(model.scores["test"]["r2"])
    shown = [sheet.title for sheet in book if sheet.sheet_state == "visible" and "Leaves" not in sheet.title]
    assert shown == [
        "Calculator",
        "Comparison",
        "Audit",
        "ANOVA linear",
        "Details",
        "Equations",
        "Data",
        "Scores",
        "Charts",
    ]
    assert HEADER in [cell for row in book["Details"].iter_rows(values_only=True) for cell in row]


def test_a_wide_table_is_cut_to_the_page_and_loses_nothing():
    row = ["a_long_name " * 9, *(digits(-1234.5678 * 10.0**-power) for power in range(25))]
    parts = fitted(Table("", (), [f"heading {n}" for n in range(26)], [row]), 53)
    assert [cell for part in parts for cell in part.table.rows[0][1:]] == row[1:]
    assert all(sum(part.widths) + GAP * (len(part.widths) - 1) <= 53 + 1e-6 for part in parts)


def test_the_labels_of_twenty_inputs_neither_collide_nor_leave_the_figure():
    from formulafit.fitting.preparation import prepare
    from formulafit.reports.figures.data import histograms

    rng = np.random.default_rng(0)
    table = {f"Nominal maximum weighed mass of component {n} in the mixture (kg/m³)": rng.random(30) for n in range(20)}
    data = prepare(table | {"y": rng.random(30)}, "y").data
    drawn = []

    def draw():
        figure = histograms(data, data.inputs, [])
        figure.savefig(io.BytesIO(), dpi=figure.dpi)
        drawn.extend([figure.bbox.frozen(), *(axes.xaxis.label.get_window_extent().frozen() for axes in figure.axes)])
        return style.new_figure(1, 1)

    style.render(draw)
    whole, *labels = drawn
    assert len(labels) == 20 and all(box.count_overlaps(labels) == 1 for box in labels)
    assert all(whole.x0 <= box.x0 and box.x1 <= whole.x1 for box in labels)


def test_names_that_differ_in_the_middle_stay_apart_in_figures():
    from formulafit.core.columns import Column
    from formulafit.reports.figures.trees import expression_trees

    symbols = [f"Very_long_ingr_head_numb_{n}_mix_design" for n in range(3)]
    columns = [Column(f"{symbol.replace('_', ' ')} as weighed on the day", symbol, "kg") for symbol in symbols]
    assert len(set(style.short_names(columns))) == len({style.axis_label(column, 19) for column in columns}) == 3
    assert len(set(style.distinct([f"CEM II/{kind}-LL 42.5 R, plant 1" for kind in "AB"], 8))) == 2
    (tree,) = expression_trees(formulafit.from_text(f"{symbols[0]} / {symbols[1]}"))
    assert [str(twig.text).replace(" ", "_") for twig in tree.twigs[0].twigs] == symbols[:2]


def test_one_failed_trial_does_not_squash_size_against_accuracy():
    from formulafit.reports.figures.comparison import size_and_accuracy

    found = formulafit.compare(mixes(), "strength", families="linear", trials={"linear": {"max_size": [1, 20]}}, jobs=1)
    axes = size_and_accuracy(found.findings.entries, found.comparison).axes[0]
    assert axes.get_ylim()[0] > found.table["folds R² pooled"][0] - 0.25 and "if lower" in axes.get_ylabel()


def test_a_name_is_one_run_of_text_in_a_word_equation(need_module):
    need_module("pypandoc")
    name = r"fly_ash <b>&%# $x$ a\b ~^{}"
    with zipfile.ZipFile(
        io.BytesIO(word.document("", [Paragraph([maths(math_text(name, unicode=True))])], {}))
    ) as archive:
        equation = ElementTree.fromstring(archive.read("word/document.xml")).find(".//{*}oMath")
    assert [run.text for run in equation.iterfind(".//{*}t")] == [name]
