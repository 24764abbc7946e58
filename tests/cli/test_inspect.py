import json

import pytest
from click.testing import CliRunner

from formulafit.cli.inspect import inspect

TEXT = "Cubes\n\nNo;Kind [b];Slump;Strength\n;;mm;MPa\n1;OPC;-1;31,5\n2;opc;50;38\n3;PPC;-1;47\n4;PPC;80;n/a\n"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "lab.csv").write_text(TEXT, encoding="utf-8")
    return lambda *options: (
        CliRunner().invoke(inspect, [str(tmp_path / "lab.csv"), *options], catch_exceptions=False).output
    )


def test_the_report_says_how_the_file_was_read(run):
    lines = [" ".join(line.split()) for line in run().splitlines()]
    assert lines[:2] == ["lab.csv: text, separated by semicolons, in utf-8", "Header: rows 3-4"]
    assert "No number 1 to 4 0 left out: row numbers" in lines
    assert "Kind [b] category OPC, PPC 0 input" in lines
    assert "Strength number MPa 31.5 to 47 1 target" in lines
    assert "--missing -1" in lines[-1]


def test_json_gives_the_same_and_follows_the_reading_options(run):
    found = json.loads(run("--json", "--missing", "-1", "--target", "slump"))
    assert (found["header_rows"], found["rows"], found["target"]) == ([3, 4], 4, "Slump")
    assert found["ambiguities"] == []
    slump = found["columns"][2]
    assert slump["missing_rows"] == [5, 7]
    assert [slump[key] for key in ("type", "unit", "min", "max", "missing")] == ["number", "mm", 50, 80, 2]
