import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from study_tables import mixes

from formulafit.cli.main import formulafit as cli

COMPARE = "compare mixes.csv --target strength --out study --jobs 1 --folds 3"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mixes().assign(modulus=lambda t: t["strength"] ** 0.5).to_csv("mixes.csv", index=False)


def run(line, *more, code=0):
    result = CliRunner().invoke(cli, [*line.split(), *more], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def test_two_targets_with_a_sweep_and_a_formula_and_their_replay(monkeypatch):
    folders = []
    monkeypatch.setattr("formulafit.study.outputs._add_report", lambda _, __, prefix, word: folders.append(prefix))
    output = run(
        f"{COMPARE} --target modulus --families linear m5p --sweep m5p.min_instances=4,30 --set m5p.smoothing=false "
        "--split 70/30 --constant A=50 --column wc=water/cement --formula",
        "Abrams: A/8^wc",
    )
    assert output.count("<- recommended") == 2 and "Abrams" in output
    assert folders == ["strength/", "modulus/"]
    options = json.loads(Path("study/study.json").read_text())["options"]
    assert (options["split"], options["formulas"]) == ("70/30", {"Abrams": "A/8^wc"})
    assert run("compare --replay study/study.json --out again --jobs 1").count("same formulas") == 2


def test_the_report_on_one_model():
    run("fit mixes.csv --target strength --drop modulus --family linear --out model")
    assert "report.html" in run("report model/model.json mixes.csv --no-word")
    assert {path.name for path in Path("report").glob("[!.]*")} == {
        "report.html",
        "report.tex",
        "study.xlsx",
        "figures",
    }
    assert "On unseen data, R² is" in Path("report/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message", "code"),
    [
        ("compare --out study", "Give DATA and --target", 2),
        ("compare --replay study.json --out again --seed 2", "from the record", 2),
        ("compare --replay mixes.csv --out again", "not a study's record", 1),
        (f"{COMPARE} --set genes=3", "FAMILY.genes", 1),
        (f"{COMPARE} --sweep m5p.min_instances=4,x", "min_instances must be", 1),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(line, message, code):
    assert message in run(line, code=code)
    assert [path.name for path in Path().iterdir()] == ["mixes.csv"]
