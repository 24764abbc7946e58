import datetime

import numpy as np
import pytest

from formulafit.core.errors import FormulaFitError
from formulafit.core.table import load_cells, load_table

HEAD = "Mix,Cement,Water,Strength\n"
ROWS = "M1,300,180,31.5\nM2,350,175,38.25\nM3,400,170,47\nM4,450,160,55.5\nM5,500,150,61\n"
STRENGTH = [31.5, 38.25, 47, 55.5, 61]
HALF = ROWS.index("M4")

LAYOUTS = {
    "title": "Cube tests 2024\n\n" + HEAD + ROWS,
    "title touching": "Cube tests, spring series,,\n" + HEAD + ROWS,
    "year as title": "2024\n" + HEAD + ROWS,
    "details": "Project:,Bridge 7\nTemperature,23\nDate,2024-01-05\n" + HEAD + ROWS,
    "wide details": "Lab,B,Temperature,23\nOperator,JS,Humidity,95\n\n" + HEAD + ROWS,
    "comments": "# Exported: 2024\n# Source: lab, room 4\n" + HEAD + ROWS,
    "numpy header": "# " + HEAD + ROWS,
    "code fence": "```csv\n" + HEAD + ROWS + "```\n",
    "gap under header": HEAD + "\n" + ROWS,
    "gap in rows": HEAD + ROWS[:HALF] + ",,,\n  \n" + ROWS[HALF:],
    "offset": "\n" + "".join(f",,{line},\n" for line in (HEAD + ROWS).split()),
    "spacer column": "".join(line.replace(",", ",,", 1) + "\n" for line in (HEAD + ROWS).split()),
    "groups": ",Mix design,,Result\n" + HEAD + ROWS,
    "units": HEAD + ",kg/m³,kg/m³,MPa\n" + ROWS,
    "units under a gap": HEAD + "\n,kg/m³,kg/m³,MPa\n" + ROWS,
    "bracketed units": HEAD + "[-],[sacks],[buckets],[MPa]\n" + ROWS,
    "dashes for units": HEAD + ",-,-,-\n" + ROWS,
    "units above": "Unit,kg,kg,MPa\n" + HEAD + ROWS,
    "sections": HEAD + "Series A\n" + ROWS[:HALF] + "Series B,,,\n" + ROWS[HALF:],
    "header again": HEAD + ROWS[:HALF] + "\n" + HEAD + ROWS[HALF:],
    "header and units again": HEAD + ",kg,kg,MPa\n" + ROWS[:HALF] + HEAD + ",kg,kg,MPa\n" + ROWS[HALF:],
    "mean": HEAD + ROWS + "Mean,400,167,46.65\n",
    "average": HEAD + ROWS + "Average,400,167,46.7\n",
    "statistics": HEAD + ROWS + "\nMin,300,150,31.5\nMax,500,180,61\nSD,79,12,12\nCoV (%),20,7,26\nn,5,5,5\n",
    "label among numbers": HEAD + ROWS + ",,Total:,233.25\n",
    "mean and spread": HEAD + ROWS + "Mean ± SD,400 ± 79,167 ± 12,46.7 ± 12\n",
    "worded mean": HEAD + ROWS + "Mean strength,,,46.65\n",
    "long details": "".join(f"Setting {n},{n}\n" for n in range(70)) + "\n" + HEAD + ROWS,
    "wider table below": HEAD + ROWS + "\nSieve,A,B,C,D\nS,1,2,3,4\n",
    "column numbers": HEAD + "(1),(2),(3),(4)\n" + ROWS,
    "plain column numbers": HEAD + "1,2,3,4\n" + ROWS,
    "column numbers as Excel stores (1)": HEAD + "-1,-2,-3,-4\n" + ROWS,
    "column numbers under units": HEAD + ",kg,kg,MPa\n1,2,3,4\n" + ROWS,
    "column numbers over units": HEAD + "(1),(2),(3),(4)\n,kg,kg,MPa\n" + ROWS,
    "column numbers on top": "1,2,3,4\n" + HEAD + ROWS,
    "bare mean and SD": HEAD + ROWS + "\n,400,167,46.7\n,79.1,12,12.1\n",
    "quartiles": HEAD + ROWS + "\nmean,400,167,46.65\n25%,350,160,38.25\n75%,450,175,55.5\nmax,500,180,61\n",
    "more statistics": HEAD + ROWS + "Lowest,300,150,31.5\nHighest,500,180,61\n5% fractile,270,147,27\n",
    "limits": HEAD + ROWS + "\nSpecification,280,200,30\n",
    "unused rows of a form": HEAD + ROWS + "M6,0,0,0\nM7,,,0\n",
    "the same names over other units": HEAD + ",kg,kg,MPa\n" + ROWS + HEAD + ",lb,lb,psi\nM6,600,300,5000\n",
    "twin beside": "".join(f"{line},,{line}\n" for line in (HEAD + ROWS).split()),
    "descriptions": HEAD + "name of the mix,mass of the cement,mass of the water,mean of three cubes\n" + ROWS,
    "German total": HEAD + ROWS + "Summe,2000,835,233.25\n",
    "bare total": HEAD + ROWS + ",2000,835,233.25\n",
    "bare mean": HEAD + ROWS + ",,,46.65\n",
    "group means": HEAD + ROWS[:HALF] + "Mean,350,175,38.92\n" + ROWS[HALF:] + "Mean,475,155,58.25\n",
    "footnote": HEAD + ROWS + "* cured in water, at 20 C\n",
    "footer": HEAD + ROWS + "\nTested by:,JS\nTemperature:,23\n",
    "footer with a date": HEAD + ROWS + "\nSigned,2024-03-01\n",
    "second table": HEAD + ROWS + "\nSieve,Passing,Retained,Sum\nA,1,2,3\nB,4,5,6\n",
    "small table first": "Material,Density\nCement,3.15\nSand,2.65\n\n" + HEAD + ROWS,
    "notes beside": HEAD.replace("\n", ",,,\n") + ROWS.replace("31.5", "31.5,,Mean,46.65"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_the_clean_table(read, layout):
    def stored(cell):
        return float(cell) if cell.replace(".", "").isdigit() else cell or None

    cells = [[stored(cell) for cell in line.split(",")] for line in LAYOUTS[layout].split("\n")]
    tables = [read(LAYOUTS[layout]), read(LAYOUTS[layout].replace(",", ";")), load_cells(cells).to_frame()]
    for table in tables:
        assert [header.removeprefix("# ") for header in table.columns] == HEAD.strip().split(",")
        assert table["Strength"].tolist() == STRENGTH


def test_the_index_holds_the_rows_of_the_file_and_skipped_rows_are_told(read):
    table = read("Title\n\n" + HEAD + ROWS[:HALF] + "\n" + ROWS[HALF:] + "Total,1,2,3\n")
    assert table.index.tolist() == [4, 5, 6, 8, 9]
    assert load_table(table).header_rows == (3,)
    assert load_table(table).columns["Water"].letter == "C"
    assert "Left out 1 row (row 10): a summary such as a mean or total." in table.attrs["notes"]


@pytest.mark.parametrize(
    ("text", "headers"),
    [
        ("1,2,3.5\n4,5,6.5\n", ["column 1", "column 2", "column 3"]),
        ("A title\nM1,2,3.5\nM2,5,6.5\n", ["column 1", "column 2", "column 3"]),
        ("0,1,2\n4,5,6.5\n7,8,9.5\n", ["0", "1", "2"]),
        (",x,y\n0,5,6\n1,8,9\n", ["column 1", "x", "y"]),
        ("x,x,y\n4,5,6\n7,8,9\n", ["x", "x (2)", "y"]),
        ("D,d,y\n4,5,6\n7,8,9\n", ["D", "d", "y"]),
        ("f,f,x\nMPa,psi,mm\n4,580,6\n7,1015,9\n", ["f (MPa)", "f (psi)", "x"]),
        ("Cube,,Core,\nf,E,f,E\n4,5,6,7\n7,8,9,1\n", ["Cube f", "Cube E", "Core f", "Core E"]),
        (
            "Mix (kg),,FA,w/c,Age,f\nCement,Water,%,-,(days),(MPa)\n1,2,3,4,5,6\n7,8,9,1,2,3\n",
            ["Cement", "Water", "FA", "w/c", "Age", "f"],
        ),
        ("Mix,,Age,f\nCement,Water,,\nkg,kg,d,MPa\n1,2,3,4\n7,8,9,1\n", ["Cement", "Water", "Age", "f"]),
        ("Slab,,f\nt,d,MPa\n4,5,6\n7,8,9\n", ["t", "d", "f"]),
        ("Mix,Strength,\n,7 d,28 d\nA,5,6\nB,8,9\n", ["Mix", "Strength 7 d", "Strength 28 d"]),
        ("w/c,Strength,,\n,7,28,90\n0.4,5,6,7\n0.5,8,9,10\n", ["w/c", "Strength 7", "Strength 28", "Strength 90"]),
        ("Cement,7,28,90\n300,15,26,37\n350,18,29,40\n", ["Cement", "7", "28", "90"]),
        ("Mix,7,28\nA,15.5,26.1\nB,18.2,29\n", ["Mix", "7", "28"]),
        ("Geometry,,,Load\nt,d,h,N\n4,5,6,7\n7,8,9,1\n", ["t", "d", "h", "N"]),
        ("Report,Lab A\n\nw,7,28,90\n300,15,26,37\n350,18,29,40\n", ["w", "7", "28", "90"]),
        ("Fly,Fine,Cube\nash,sand,strength\n4,5,6\n7,8,9\n", ["Fly ash", "Fine sand", "Cube strength"]),
        ("Na,Nd\n4,5\n7,8\n", ["Na", "Nd"]),
        ("Cement,Water,Cube strength\nC,W,fc\n4,5,6\n7,8,9\n", ["C", "W", "fc"]),
        ("Operator,JS\nRate,5\n\nStrain,Stress\n1,2\n2,4\n", ["Strain", "Stress"]),
        ("a,b,c\n1,2,3\n4,5,6\n\nNotes:\n1,cured in air\n", ["a", "b", "c"]),
        ("Na,K,y\n4,5,6\n7,8,9\n", ["Na", "K", "y"]),
        ("Total,Mean,y\n4,5,6\n7,8,9\n", ["Total", "Mean", "y"]),
        ("Sand,5-10 mm,10-20 mm,y\n4,5,6,7\n7,8,9,1\n", ["Sand", "5-10 mm", "10-20 mm", "y"]),
        ("kind,shape\nOPC,round\nPPC,square\n", ["kind", "shape"]),
    ],
)
def test_headers(read, text, headers):
    table = read(text)
    assert list(table.columns) == headers
    assert len(table) == 2


def test_units_come_from_headers_unit_rows_and_groups(read):
    table = read(",Mix (kg/m³),,Test,\nAge [d],Cement,Water,Slump,f (MPa)\n,,,mm,\n7,300,180,50,31\n")
    units = {"Age [d]": "d", "Cement": "kg/m³", "Water": "kg/m³", "Slump": "mm", "f (MPa)": "MPa"}
    assert table.attrs["units"] == units
    assert table[table["Slump"] > 0][["Slump"]].attrs["units"] == units


@pytest.mark.parametrize(
    "text",
    [
        "grade,x\nGood,1\nPoor,5\nAverage,4\n",
        "grade,x\nGood,1\nAverage,9\nPoor,5\nGood,2\nAverage,4\n",
        "swap,x\nPartial,1\nTotal,9\nPartial,5\nPartial,2\nTotal,4\n",
        "kind,x\nNA,1\nRA,9\nSD,5\n",
        "x,y\n-1,1\n1,3\n-1,1\n1,3\n0,2\n",
        "a,b,c\n1,2,3\n2,5,7\n3,1,4\n4,4,8\n2,2,4\n5,3,8\n",
        "a,b,c\n-1,1,-1\n1,-1,1\n0,0,0\n0,0,0\n",
        "cement,ash,slag,y\n300,50,20,31\n350,0,0,\n400,0,0,\n",
        "x,y\nabc,3\n1,2\n4,5\n",
        "x,y,z\n,,3\n1,2,3\n4,5,6\n",
        "id,x,y,z\nM1,,,\nM2,1,2,3\nM3,4,5,6\nM4,,,\n",
        "id,x,y\nM1,-,-\nM2,2,3\nM3,failed,failed\nM4,4,5\n",
        "x\nabc\n3\n",
        "kind,y\nOPC,failed\nPPC,4\nOPC,5\n",
        "x\n1\n\n3\nabc\n5\n",
        "x,y\n1,\n",
        'x\n1\n""\n',
    ],
)
def test_rows_that_only_look_odd_are_kept(read, text):
    table = read(text)
    assert list(table.columns) == text.split("\n")[0].split(",")
    assert table.index.tolist() == list(range(2, text.count("\n") + 1))


def test_a_last_test_at_the_ends_of_the_ranges_is_no_summary(read):
    assert read("ash,age\n0,7\n100,7\n0,90\n50,28\n\n100,90\n").loc[7].tolist() == [100, 90]


def test_a_range_chooses_among_tables(read):
    table = read(LAYOUTS["second table"], range="B8:C10")
    assert table.to_dict("index") == {9: {"Passing": 1, "Retained": 2}, 10: {"Passing": 4, "Retained": 5}}
    assert list(read(HEAD + ROWS, range="$C:$D").columns) == ["Water", "Strength"]
    with pytest.raises(FormulaFitError, match="like B3:H40"):
        read(HEAD + ROWS, range="top")


def test_cells_of_a_whole_column_reference():
    day = datetime.datetime(2024, 5, 1)
    rows = [["x", "cured", "cast", 28.0], [1.0, True, day, "#N/A"], [0.0, False, day, 2.5], [3, True, day, "4,5"]]
    table = load_cells([["x", "cured", "cast", "y"], *rows[1:], *[[None] * 4] * 100_000], first_row=5).to_frame()
    assert table.index.tolist() == [6, 7, 8]
    np.testing.assert_equal(table[["x", "cured", "y"]].to_numpy(), [[1, 1, np.nan], [0, 0, 2.5], [3, 1, 4.5]])


@pytest.mark.parametrize(("text", "message"), [("", "is empty"), (",,\n \n", "is empty"), (HEAD, "no rows")])
def test_nothing_to_read(read, text, message):
    with pytest.raises(FormulaFitError, match=message):
        read(text)


def test_any_jumble_of_cells_gives_a_table_or_a_clear_error(read):
    random = np.random.default_rng(0)
    cells = ["", "", " ", "1", "2.5", "1,234", "-", "x", "y", "Mean", "mm", "7 d", "<3", "5%", '"', "#", "1/2/2020"]
    tables = 0
    for _ in range(600):
        rows = random.choice(cells, size=random.integers(1, 7, size=2))
        try:
            table = read("\n".join(map(str(random.choice(list(",; \t"))).join, rows)))
        except FormulaFitError:
            continue
        assert table.columns.is_unique and table.index.is_unique and len(table)
        tables += 1
    assert tables > 200
