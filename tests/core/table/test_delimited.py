import csv
import io
import json

import numpy as np
import pytest

from formulafit.core.errors import FormulaFitError
from formulafit.core.table import limits, load_table, read_table, reader


def test_real_messy_files(shared):
    folder = shared / "data" / "messy"
    for expected in json.loads((folder / "expected.json").read_text(encoding="utf-8")):
        table = read_table(folder / expected["file"])
        column, reading = table[expected["column"]], load_table(table)
        assert expected == expected | {
            "sheet": reading.sheet,
            "header_rows": list(reading.header_rows),
            "first_data_row": table.index[0],
            "data_rows": len(table),
            "numeric_cells": column.count(),
            "sum": pytest.approx(column.sum(), abs=1e-3),
        }


def test_every_way_of_saving_gives_the_same_table(read):
    random = np.random.default_rng(1)
    for _ in range(150):
        size = int(random.integers(1, 9))
        numbers = (random.normal(size=(size, 2)) * [1, 3000]).round(2)
        labels = random.choice(["Béton, armé", "grès; fin", "Type 1", 'the "old" one'], size).tolist()
        separator, mark = random.choice([",.", ",,", ";.", ";,", "\t.", "\t,", "|."]).item()
        text = io.StringIO()
        writer = csv.writer(
            text,
            delimiter=separator,
            lineterminator=random.choice(["\n", "\r\n", "\r", "\r\r\n"]).item(),
            quoting=int(random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        )
        writer.writerows([["Résumé des essais"], []][: random.integers(3)])
        writer.writerow(["Matériau", "T (°C)", "Fläche, mm²"])
        for label, row in zip(labels, numbers, strict=True):
            writer.writerow([label, *(f"{number:.2f}".replace(".", mark) for number in row)])
        table = read(text.getvalue().encode(random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
        assert list(table.columns) == ["Matériau", "T (°C)", "Fläche, mm²"], text.getvalue()
        assert table["Matériau"].tolist() == labels
        assert table.iloc[:, 1:].to_numpy().tolist() == numbers.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "Fly ash\ty\n1.5\t\t2\n3\t\t\t4.5\n",
        "sep=;\nFly ash;y\n1,5;2\n3;4,5\n",
        'Fly ash, y\n1.5, "2"\n3, 4.5\n',
        "Fly ash;y;;,,,\n1,5;2;;\n3;4,5;;,\n;;;,,,\n",
        "Fly ash   y\n1.5       2\n3         4.5\n",
        '"Fly ash" y\n1,5 2\n3 4,5\n',
        "Results of the first trial\n\n  Fly ash    y\n      1.5    2\n        3  4.5\n\nEnd of the file\n",
        "| Fly ash | y |\n|---|---|\n| 1.5 | 2 |\n| 3 | 4.5 |\n",
    ],
)
def test_separators(read, text):
    table = read(text, "lab.txt")
    assert [header.strip() for header in table.columns] == ["Fly ash", "y"]
    assert table.to_numpy().tolist() == [[1.5, 2], [3, 4.5]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fly ash\n1,5\n2,25\n", {"Fly ash": [1.5, 2.25]}),
        ("Fly ash\n10\n", {"Fly ash": [10]}),
        ("Cement type\nType 1\nType 2\n", {"Cement type": ["Type 1", "Type 2"]}),
        ("x,y\n1,234\n2,345\n", {"x": [1, 2], "y": [234, 345]}),
        ("Mix name,y\nMix 1,5\nMix 2,7\n", {"Mix name": ["Mix 1", "Mix 2"], "y": [5, 7]}),
        ("x,by\n1,Li; Wu\n2,Ng; Ho\n", {"x": [1, 2], "by": ["Li; Wu", "Ng; Ho"]}),
        ("f, MPa;w, kg\n1,5;2,5\n3,5;4\n", {"f, MPa": [1.5, 3.5], "w, kg": [2.5, 4]}),
        ("a b c\n1,5 2,5 3,5\n1,1 2,2 3,3\n", {"a": [1.5, 1.1], "b": [2.5, 2.2], "c": [3.5, 3.3]}),
        ("1,2\n3,4\n", {"column 1": [1, 3], "column 2": [2, 4]}),
        ("'=x,'-y,k\n1,2,'+A1\n3,4,'t\n", {"=x": [1, 3], "-y": [2, 4], "k": ["+A1", "'t"]}),
        ("# x y\n1 2\n3 4\n", {"x": [1, 3], "y": [2, 4]}),
        ("Age (d) f (MPa)\n1 2\n3 4\n", {"Age (d)": [1, 3], "f (MPa)": [2, 4]}),
        ("kind shape y\nOPC round 2\nPPC flat 4\n", {"kind": ["OPC", "PPC"], "shape": ["round", "flat"], "y": [2, 4]}),
    ],
)
def test_narrow_files(read, text, expected):
    assert read(text).to_dict("list") == expected


def test_the_separator_can_be_given(read):
    assert read("x:y\n1:2,5\n", separator=":").to_dict("list") == {"x": [1], "y": [2.5]}
    assert read("1,5\n2,5\n", separator="semicolon")["column 1"].tolist() == [1.5, 2.5]
    with pytest.raises(FormulaFitError, match="one character"):
        read("x,y\n1,2\n", separator="commas")


def test_a_blank_in_aligned_columns_stays_in_its_column(read):
    table = read("a    b    c\n10   20   30\n11        31\n12   22   32\n", "lab.dat")
    np.testing.assert_equal(table.loc[3].to_numpy(), [11, np.nan, 31])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "Row 3 .* 2 values"),
        ("a,b,c\n1,2,3\n4,5,5,6\n7,8,9\n", "Row 3 .* 4 fields"),
        ("a,b,k\n1,2,x\n4,5,5,y\n7,8,x\n", "Row 3 .* 4 fields"),
        ('a,b,c\n1,2,3\n4,"5,6\n7,8,9\n1,2,3\n', "quotation mark .* row 3"),
        ("<html><table><tr><td>1</td></tr></table>", "save it as xlsx"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not a"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_files_that_would_be_misread_are_refused(read, content, message):
    with pytest.raises(FormulaFitError, match=message):
        read(content)


@pytest.mark.parametrize("sign", "−°µ²³※±é–ß€σ水ıŁ😀\u00a0")
def test_signs_in_any_amount_are_decoded_as_they_were_saved(read, sign):
    for encoding in ("utf-8", "utf-16", "cp1252") if sign.encode("cp1252", "ignore") else ("utf-8", "utf-16"):
        for rows in (1, 30, 3000):
            text = f"a{sign}b,y\n" + f"1,{sign}2\n" * rows
            assert read(text.encode(encoding)).columns[0] == f"a{sign}b"


def test_other_code_pages_are_named(read):
    data = "Цемент;y\n1;2\n".encode("cp1251")
    assert list(read(data, encoding="cp1251").columns) == ["Цемент", "y"]
    for encoding, message in (("utf-8", "not utf-8"), ("klingon", "no encoding")):
        with pytest.raises(FormulaFitError, match=message):
            read(data, encoding=encoding)


def test_paths_that_are_no_file(tmp_path):
    with pytest.raises(FormulaFitError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(FormulaFitError, match="is a folder"):
        read_table(tmp_path)


def test_limits(read, monkeypatch):
    with pytest.raises(FormulaFitError, match="rows; the limit is 2,000,000"):
        read("1\n" * (limits.MAX_ROWS + 1))
    with pytest.raises(FormulaFitError, match="columns; the limit is 2,000"):
        read("\n".join([",".join(["1"] * 2500)] * 3))
    monkeypatch.setattr(reader, "MAX_FILE_BYTES", 5)
    with pytest.raises(FormulaFitError, match="8 bytes; the limit is 5"):
        read("x,y\n1,2\n")
