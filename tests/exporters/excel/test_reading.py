import base64
import zipfile
import zlib
from pathlib import Path

import pytest
from spreadsheets import Values, with_libreoffice

import formulafit
from formulafit import FormulaFitError
from formulafit.core.stored.modelfile import dumps

FIXTURE = Path(__file__).parent / "fixtures" / "version-1.xlsx"


@pytest.fixture(scope="module")
def saved(tree, tmp_path_factory):
    return tree.export("excel", tmp_path_factory.mktemp("reading") / "model.xlsx", new_rows=3)


def test_the_whole_model_comes_back(tree, tmp_path):
    for model in (tree, tree.without_rows(), formulafit.from_text("g = x^0.2; g + 1/g")):
        path = model.export("excel", tmp_path / "model.xlsx", new_rows=0)
        loaded = formulafit.load(path)
        assert dumps(loaded) == dumps(model)


def test_a_workbook_of_format_version_1_still_loads():
    model = formulafit.load(FIXTURE)
    assert model.predict({"x": [10, 30]}) == pytest.approx([22.07, 67.31], abs=0.006)
    assert len(model.data) == 40


def test_it_comes_back_after_libreoffice_saved_it(tree, table, saved, need_program):
    others = {
        "typed": formulafit.from_text('g = -x^2*1.25e-7/1e21; if(k == "a ""b"" ", cbrt(g), x^g)'),
        "forest": formulafit.fit(formulafit.demo_table()[:400], "strength", "forest", trees=2).without_rows(),
    }
    paths = [saved, *(model.export("excel", saved.with_stem(name), new_rows=0) for name, model in others.items())]
    first, *rest = (formulafit.load(book.path) for book in with_libreoffice(paths, need_program("soffice")))
    assert [model.formula for model in (first, *rest)] == [model.formula for model in (tree, *others.values())]
    assert first.data.y == pytest.approx(tree.data.y, rel=1e-14)
    assert first.held_out.tolist() == tree.held_out.tolist()


def test_using_the_calculator_sorting_and_renaming_change_nothing(tree, saved, edit, tmp_path):
    def use(book):
        book["Calculator"]["D10"] = 333
        first, last = ([cell for cell in book["Data"][row] if cell.data_type != "f"] for row in (2, 151))
        for a, b in zip(first, last, strict=True):
            (a.value, a.data_type), (b.value, b.data_type) = (b.value, b.data_type), (a.value, a.data_type)
        book["Leaves"].title = "Bob's rules"
        for name in book.defined_names.values():
            name.value = name.value.replace("Leaves!", "'Bob''s rules'!")
        book["Calculator"]["D4"].value = book["Calculator"]["D4"].value.replace("Leaves!", "'Bob''s rules'!")

    loaded = formulafit.load(edit(saved, tmp_path / "used.xlsx", use))
    assert loaded.formula == tree.formula
    assert loaded.data.y == pytest.approx(tree.data.y, rel=1e-14)


def setting(sheet, address, change):
    return lambda book: setattr(book[sheet][address], "value", change(book[sheet][address].value))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (setting("Leaves", "E6", lambda old: 0.5), r"cell E6 on the sheet Leaves was changed from .* to 0\.5"),
        (setting("Leaves", "D5", lambda old: None), "cell D5 on the sheet Leaves"),
        (setting("Calculator", "D4", lambda old: old + "*0.85"), "cell D4 on the sheet Calculator"),
        (setting("Calculator", "D4", lambda old: old.replace("$D$10", "$D$11")), "cell D4"),
        (setting("Steps", "B6", lambda old: old.replace("<=", "<=1")), "cell B6 on the sheet Steps"),
        (lambda book: book.remove(book["Leaves"]), "Leaf_coefficients, on the sheet Leaves, were deleted"),
        (lambda book: book.remove(book["formulafit"]), "holds no formulafit model"),
        (setting("formulafit", "B1", lambda old: 3), "version 3, from a newer formulafit"),
        (setting("formulafit", "A3", lambda old: old[:-40]), "is damaged"),
    ],
)
def test_an_edited_model_is_refused_by_name(change, message, saved, edit, tmp_path):
    with pytest.raises(FormulaFitError, match=message):
        formulafit.load(edit(saved, tmp_path / "edited.xlsx", change))


@pytest.mark.parametrize("change", [setting("Data", "C5", lambda old: old + 1), lambda book: book.remove(book["Data"])])
def test_edited_rows_are_left_out_with_a_note(change, tree, saved, edit, tmp_path):
    loaded = formulafit.load(edit(saved, tmp_path / "edited.xlsx", change))
    assert (loaded.formula, loaded.data) == (tree.formula, None)
    assert "loaded without them" in loaded.notes[-1]


def test_rows_are_only_ever_on_the_data_sheet(tree, saved, tmp_path):
    secret = str(sorted(tree.data.y.tolist())[70])[:12].encode()
    bare = tree.export("excel", tmp_path / "bare.xlsx", data="none")
    for path, visible in ((saved, True), (bare, False)):
        hidden = zlib.decompress(base64.b64decode("".join(row[0] for row in Values(path).rows("formulafit")[2:])))
        assert secret not in hidden
        with zipfile.ZipFile(path) as package:
            assert any(secret in package.read(name) for name in package.namelist()) == visible


def test_other_files_get_a_message(saved, tmp_path):
    (tmp_path / "cut.xlsx").write_bytes(saved.read_bytes()[:5000])
    with pytest.raises(FormulaFitError, match="is damaged"):
        formulafit.load(tmp_path / "cut.xlsx")
    with pytest.raises(FormulaFitError, match="Cannot read"):
        formulafit.load(tmp_path / "absent.xlsx")
