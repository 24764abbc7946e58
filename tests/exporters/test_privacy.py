"""What the files give away of a table, and the flags that they give without it."""

import base64
import json
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from printed import import_python
from spreadsheets import with_ironcalc, with_libreoffice

import formulafit
from formulafit.addin.block import from_blocks, to_block
from formulafit.applying.predictions import flags
from formulafit.core.model import LEAVES
from formulafit.core.region import FAR
from formulafit.core.stored.modelfile import dumps

TESTS = Path(__file__).parents[1]
WORDS = ["Zebulon", "Quagmire", "Xanthippe", "Nightjar", "crumbled", "Ozymandias"]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(5)
    cement = rng.uniform(250, 500, 90).round(4)
    found = pd.DataFrame({"cement": cement, "water": (300 - 0.3 * cement + rng.normal(0, 4, 90)).round(4)})
    found = found.assign(shape=rng.choice(["cube", "cylinder"], 90), price=rng.uniform(1100, 1900, 90).round(3))
    found = found.assign(client=np.resize(WORDS[:3], 90), site=WORDS[3], **{"age (d)": 28})
    strength = 2e-3 * (cement - 340) ** 2 - 0.5 * found["water"] + 9 * (found["shape"] == "cube") + 130
    found["strength"] = (strength + rng.normal(0, 1, 90)).round(4).astype(object)
    found.loc[7, "strength"] = WORDS[4]
    return found.assign(remarks=[f"{WORDS[5]} {row}" for row in range(90)])


@pytest.fixture(scope="module")
def model(table):
    found = formulafit.fit(table, "strength", "rsm", eliminate="bic")
    assert [column.header for column in found.used] == ["cement", "water", "shape"]
    return found


def unpacked(pieces):
    return zlib.decompress(base64.b64decode("".join(pieces))).decode()


def in_workbook(path, *, but=()):
    """All the text of a workbook, with the hidden model decoded. Sheets in `but` are left out, and so is packaging."""
    book = openpyxl.load_workbook(path)
    text = unpacked(row[0] for row in list(book["formulafit"].values)[2:])
    if but:
        cached = openpyxl.load_workbook(path, data_only=True)
        return text + str([list(s.values) for b in (book, cached) for s in b if s.title not in (*but, "formulafit")])
    with zipfile.ZipFile(path) as package:
        return text + "".join(package.read(name).decode() for name in package.namelist())


def leaks(text, table):
    """The planted words, and the cells, that `text` holds. The ends of the ranges are meant to be there."""
    numbers = set()
    for header in ("cement", "water", "price", "strength"):
        numbers |= set(np.sort(pd.to_numeric(table[header].drop(7)))[1:-1])
    found = {float(number) for number in re.findall(r"\d+\.\d{3,}", text)}
    return [word for word in WORDS if word in text] + sorted(numbers & found)


def test_only_the_rows_file_and_the_data_sheet_hold_cells(table, model, tmp_path):
    formulafit.save_all(model, tmp_path)
    assert len(leaks((tmp_path / "model.rows.csv").read_text("utf-8"), table)) > 300
    assert len(leaks(in_workbook(tmp_path / "model.xlsx"), table)) > 300
    block = to_block(model)
    texts = {name: (tmp_path / name).read_text("utf-8") for name in ("model.json", "model.py", "model.tex")}
    texts["workbook"] = in_workbook(tmp_path / "model.xlsx", but=["Data"])
    texts["no data"] = in_workbook(model.export("excel", tmp_path / "none.xlsx", data="none"))
    texts["block"] = str(block) + unpacked(cell[3:] for _, cell in block if str(cell).startswith("ff:"))
    assert {name: leaks(text, table) for name, text in texts.items()} == {name: [] for name in texts}
    assert all("age = 28 d" in text for text in [*list(texts.values())[1:], model.export("excel-formula")])


def test_an_unused_number_does_not_keep_even_its_ends(table, model):
    alone = replace(model, candidates=())
    assert [end for end in (table["price"].min(), table["price"].max()) if str(end).encode() in dumps(alone)] == []


def test_an_audit_shows_no_real_recipe(table):
    model = formulafit.fit(table[["cement", "water", "strength"]], "strength", "rsm", test_fraction=0)
    examples = [finding.example for finding in formulafit.audit(model).findings if finding.example]
    inner = {*np.sort(table["cement"])[1:-1], *np.sort(table["water"])[1:-1]}
    assert examples and not inner & {x for example in examples for x in example.values()}


def test_a_tree_says_that_its_leaves_are_measurements(table, model):
    tree = formulafit.fit(table, "strength", "tree", test_fraction=0).without_rows()
    assert LEAVES in tree.notes and LEAVES not in model.notes
    assert LEAVES in " ".join(tree.export("python").split())


ASKED = pd.DataFrame(
    [
        (350, 195, "cube", 1500, 28, ""),
        (270, 150, "cube", 1500, 28, FAR),
        (480, 220, "cylinder", None, None, FAR),
        (350, 195, "cube", 1500, 365, "outside training range: age (d)"),
        (350, 195, "cube", 9000, 28, "outside training range: price"),
        (900, 195, "cube", 1500, 1, "outside training range: cement, age (d)"),
        (350, 195, "prism", 1500, 28, "blank or unknown: shape"),
    ],
    columns=["cement", "water", "shape", "price", "age (d)", "flag"],
)


def test_columns_that_the_formula_does_without_are_flagged_but_not_needed(model, tmp_path):
    for found in (model, formulafit.load(model.without_rows().save(tmp_path / "a.json"))):
        assert flags(found, ASKED) == ASKED["flag"].tolist()
        usual = {"cement": 350, "water": 195, "shape": "cube"}
        assert flags(found, usual | {"site": ["NIGHTJAR", "Elsewhere"], "cement": [350, 350]}) == [
            "",
            "outside training range: site",
        ]
        assert flags(found, usual) == [""]


def test_the_python_export_gives_the_same_flags(model):
    module, rng = import_python(model.export("python")), np.random.default_rng(0)
    given = {model.symbols.get(header, "age"): ASKED[header].to_numpy() for header in ASKED.columns[:-1]}
    assert module.flag(**given).tolist() == ASKED["flag"].tolist()
    many = {"cement": rng.uniform(240, 510, 500), "water": rng.uniform(140, 240, 500), "shape": "cube"}
    assert module.flag(**many).tolist() == flags(model, many)
    assert module.flag(cement=270, water=150, shape="cube") == FAR


@pytest.mark.parametrize("engine", ["ironcalc", "libreoffice"])
def test_the_workbook_gives_the_same_flags(engine, model, tmp_path, need_program):
    rng = np.random.default_rng(0)
    many = pd.DataFrame({"cement": rng.uniform(260, 490, 40), "water": rng.uniform(155, 220, 40), "shape": "cube"})
    asked = pd.concat([ASKED, many], ignore_index=True)
    book = openpyxl.load_workbook(model.export("excel", tmp_path / "a.xlsx", data="none", new_rows=len(asked)))
    for heading in (cell for cell in book["New rows"][10] if cell.value in asked):
        for row, value in enumerate(asked[heading.value], start=1):
            if pd.notna(value):
                heading.offset(row, 0).value = value
    for name, value in (("in_cement", 270), ("in_water", 150)):
        ((sheet, address),) = book.defined_names[name].destinations
        book[sheet][address.replace("$", "")] = value
    book.save(paths := tmp_path / "b.xlsx")
    (found,) = with_ironcalc([paths]) if engine == "ironcalc" else with_libreoffice([paths], need_program("soffice"))
    words = {
        "": "In range",
        "far": "Far from any training row",
        "out": "Outside the training range",
        "bla": "Missing or invalid input",
    }
    assert found.column("New rows", "Check") == [words[flag[:3]] for flag in flags(model, asked)]
    assert found.named("Status").startswith("Far from")


def test_a_formula_edited_on_the_hidden_sheet_loses_its_scores(model, tmp_path):
    book = openpyxl.load_workbook(model.export("excel", tmp_path / "a.xlsx", new_rows=0))
    sheet = book["formulafit"]
    content = json.loads(unpacked(row[0] for row in list(sheet.values)[2:]))
    content["model"]["front"][content["model"]["chosen"]]["formula"] = {"result": ["var", "water"]}
    sheet.delete_rows(3, 99)
    sheet["A3"] = base64.b64encode(zlib.compress(json.dumps(content).encode())).decode()
    book.save(tmp_path / "b.xlsx")
    edited = formulafit.load(tmp_path / "b.xlsx")
    assert (edited.text, edited.origin, edited.scores, edited.unseen) == ("water", "edited", {}, None)


def stored(name):
    path = next(TESTS.glob(f"**/fixtures/{name}"))
    return from_blocks(json.loads(path.read_bytes()))[0] if name.startswith("block") else formulafit.load(path)


MIXES = {"Cement (kg)": [300, 450], "Water (kg)": 180, "Age (d)": 28, "Shape": ["cube", "cylinder"]}


@pytest.mark.parametrize("name", ["model_v1_fitted.json", "version-1-fitted.xlsx", "block-v1-fitted.json"])
def test_version_1_opens_whole_and_is_saved_again_without_its_cells(name):
    model = stored(name)
    assert model.predict(MIXES) == pytest.approx([33.99278, 78.95266], rel=1e-12)
    np.testing.assert_allclose(model.interval(MIXES), [[26.67554, 71.63542], [41.31002, 86.2699]], rtol=1e-12)
    assert (model.origin, len(model.front), len(model.data), model.held_out.sum()) == ("fitted", 2, 47, 21)
    assert model.inputs[-1].levels == ("Acme Ltd", "Borg & Sons") and "cracked early" in model.notes[0]
    assert model.without_rows().was_fitted(model.data).tolist() == (~model.held_out).tolist()
    assert not re.search(b"Acme|cracked", dumps(model))


@pytest.mark.parametrize(("name", "rows"), [("model_v2.json", 47), ("version-2.xlsx", 47), ("block-v2.json", 0)])
def test_version_2_opens(name, rows):
    model = stored(name)
    assert model.predict(MIXES) == pytest.approx([34.93524, 76.28458], rel=1e-12)
    assert (model.origin, len(model.folds), len(model.data or ())) == ("fitted", 5, rows)
