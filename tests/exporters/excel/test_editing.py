"""What users do to a workbook, done in LibreOffice, leaves each prediction right or makes it an error."""

import numpy as np
import openpyxl
import pytest
from openpyxl.utils import get_column_letter as letter
from spreadsheets import driven_calc, numbers, write_profile

import formulafit

ROWS = 12
KINDS = ("plain", "steps", "m5p", "network", "tree", "forest", "categories")


@pytest.fixture(scope="module")
def calc(need_program, tmp_path_factory):
    with driven_calc(need_program, UserInstallation=write_profile(tmp_path_factory.mktemp("profile"))) as step:
        yield step


@pytest.fixture(scope="module")
def mixes():
    found = formulafit.demo_table().iloc[::3, [0, 3, 7, 8]]
    return found.set_axis(["cement", "water", "age", "strength"], axis=1)


def model_of(kind, mixes, table, tree):
    if kind == "categories":
        return tree, table
    typed = {"plain": "9*ln(age)*cement/water", "steps": "w = water/cement; g = ln(age + 1); a = g/w; 5*a + g - w"}
    if kind in typed:
        ranges = {"cement": (100, 600), "water": (120, 250), "age": (1, 90)}
        return formulafit.from_text(typed[kind], ranges=ranges), None
    family, options = {"network": ("ann", {}), "forest": ("forest", {"trees": 2})}.get(kind, (kind, {}))
    return formulafit.fit(mixes, "strength", family, test_fraction=0, **options), mixes


class Open:
    """A model's workbook in LibreOffice, with a whole table pasted into New rows, headings and all."""

    def __init__(self, calc, model, table, path):
        self.calc, self.model, self.table = calc, model, table
        self.book = openpyxl.load_workbook(model.export("excel", path, new_rows=ROWS + 2), read_only=True)
        calc("open", path)
        self.start = self.typed()
        self.paste(table)

    def paste(self, table, top=10, left=2):
        area = f"New rows!{letter(left)}{top}:{letter(left + table.shape[1] - 1)}{top + len(table)}"
        self.calc("put", area, [list(table.columns), *table.to_numpy(object).tolist()])

    def area(self, name, top):
        return f"{name}!A{top}:{letter(self.book[name].max_column)}{self.book[name].max_row + 2}"

    def typed(self):
        return {c.header: self.calc("named", f"in_{c.symbol}")[0] for c in self.model.used}

    def pairs(self):
        """Every prediction that the workbook shows, and beside it the model's for the inputs that it shows."""
        found, expected = [self.calc("named", "Prediction")[0][0]], [*self.model.predict(self.start)]
        for name, top in [("New rows", 10), *[("Data", 1)] * bool(self.model.data)]:
            headings, *rows = self.calc("get", self.area(name, top))
            rows = [row for row in rows if row[headings.index("Predicted")] != ""]
            assert len(rows) >= ROWS
            found += [row[headings.index("Predicted")] for row in rows]
            inputs = {c.header: [row[headings.index(c.header)] for row in rows] for c in self.model.used}
            expected += [*self.model.predict(inputs)]
        return numbers(found), np.array(expected)

    def is_right(self):
        np.testing.assert_allclose(*self.pairs(), rtol=1e-9, equal_nan=False)

    def is_right_or_an_error(self):
        found, expected = self.pairs()
        np.testing.assert_allclose(np.where(np.isnan(found), expected, found), expected, rtol=1e-9)
        return np.isnan(found).any()


@pytest.fixture(scope="module")
def models(mixes, table, tree):
    return {kind: model_of(kind, mixes, table, tree) for kind in KINDS}


@pytest.fixture(params=KINDS)
def opened(request, calc, models, mixes, tmp_path):
    model, table = models[request.param]
    table = mixes[[*model.symbols, "strength"]] if table is None else table
    return Open(calc, model, table[:: len(table) // ROWS][:ROWS], tmp_path / "model.xlsx")


def test_sorting_filtering_inserting_and_pasting(opened, calc, tmp_path):
    sheets, model = opened.book.sheetnames, opened.model
    opened.is_right()
    assert [row[0] for row in calc("named", "New_measured")[:ROWS]] == pytest.approx(opened.table.iloc[:, -1].tolist())

    inputs = next(cell.row for (cell,) in opened.book["Calculator"]["B1:B20"] if cell.value == "Input")
    delicate = [(opened.area(name, 4), at) for name in ("Steps", "Weights", "Nodes") if name in sheets for at in (0, 1)]
    caught = set()
    for area, column in [*delicate, (f"Calculator!B{inputs}:H{inputs + len(model.used)}", 0)]:
        before = calc("get", area)
        for ascending in (True, False):
            calc("sort", area, column, ascending)
            if calc("get", area) != before:
                assert opened.is_right_or_an_error(), area
                calc("undo")
                caught.add(area)
    assert len(caught) == 1 + len(delicate) // 2
    if "Nodes" in sheets:
        calc("insert_row", "Nodes!A9")
        assert opened.is_right_or_an_error()
        assert "sorted or moved" in calc("named", "Status")[0][0]
        calc("undo")
    opened.is_right()

    for name, top in {"New rows": 10, "Data": 1, "Leaves": 4, "Weights": 4, "Steps": 4}.items():
        if name in sheets:
            calc("insert_row", f"{name}!A{top + 2}")
            if name in ("New rows", "Data", "Leaves"):
                opened.is_right()
                for column in (2, 3):
                    calc("sort", opened.area(name, top), column, column == 2)
                assert calc("filter", opened.area(name, top), 1.5, int(name == "New rows"))
    calc("insert_row", f"Calculator!A{inputs + 2}")
    opened.is_right()
    calc("save", tmp_path / "edited.xlsx")
    loaded = formulafit.load(tmp_path / "edited.xlsx")
    assert loaded.formula == model.formula
    if model.data:
        assert loaded.data.y == pytest.approx(model.data.y)


@pytest.mark.parametrize("opened", ["m5p"], indirect=True)
def test_a_table_pasted_askew_predicts_nothing(opened, calc):
    table = opened.table
    wide = table.assign(a=1, b=2, c=3, d=4)
    for pasted, top, left in [(table.iloc[:, ::-1], 10, 2), (table, 10, 1), (table.iloc[:, [1, 0, 2]], 11, 2)]:
        opened.paste(pasted, top, left)
        assert {row[0] for row in calc("named", "New_predictions")} <= {None, ""}
        calc("undo")
    opened.is_right()
    opened.paste(wide)
    headings, *rows = calc("get", opened.area("New rows", 10))
    assert {row[headings.index("Check")] for row in rows[:ROWS]} == {"Columns are out of place"}
