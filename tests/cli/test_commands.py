import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import formulafit
from formulafit.cli.main import COMMANDS
from formulafit.cli.main import formulafit as cli
from formulafit.testing import sample_table

FIT = ["fit", "mixes.csv", "--target", "str", "--family", "linear", "--out", "out"]
STANDARD = {"model.json", "model.rows.csv", "model.xlsx", "model.tex", "model.py"}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(sample_table()).round(3)
    table.to_csv("mixes.csv", index=False)
    return table


def run(*args, code=0):
    result = CliRunner().invoke(cli, [str(arg) for arg in args], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """The folder that `FIT` writes."""
    folder = tmp_path_factory.mktemp("fitted")
    pd.DataFrame(sample_table()).round(3).to_csv(folder / "mixes.csv", index=False)
    run("fit", folder / "mixes.csv", *FIT[2:-1], folder / "out")
    return folder / "out"


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_main_job_on_an_old_workbook(shared):
    source = shared / "data" / "messy" / "Concrete_Data.xls"
    result = run("fit", source, "--target", "Concrete compressive strength", "--work", 100_000, "--out", "result")
    model = formulafit.load("result/model.json")
    assert {path.name for path in Path("result").glob("[!.]*")} == STANDARD
    assert model.scores["test"]["r2"] > 0.75
    assert f"{model.scores['train']['r2']:.3f}" in result.stdout
    assert f"{model.scores['test']['r2']:.3f}" in result.stdout
    assert "apart from Age stay together" in result.stdout
    assert "Searching" in result.stderr


def test_demo_credits_its_data_and_leaves_a_table_to_try():
    assert "I-Cheng Yeh" in run("demo", "--out", "demo").stdout
    assert {path.name for path in Path("demo").glob("[!.]*")} == STANDARD | {"concrete.csv"}
    assert formulafit.load("demo/model.xlsx").scores["test"]["r2"] > 0.75


def test_predict_prints_the_input_columns_then_the_prediction(table):
    run(*FIT)
    rows = table[:3].drop(columns="strength")
    rows.loc[1, "lambda"], rows.loc[2, "w/c"] = 365, np.nan
    rows.to_csv("new.csv", index=False)
    result = run("predict", "out/model.json", "new.csv")
    printed = pd.read_csv(io.StringIO(result.stdout))
    assert list(printed.columns[:6]) == [*rows.columns, "predicted"]
    np.testing.assert_allclose(printed["predicted"], formulafit.load("out/model.json").predict(rows), rtol=1e-14)
    assert "outside training range: lambda" in printed["flag"][1]
    assert "w/c" in printed["flag"][2]
    assert "1 of 3 rows: outside training range" in result.stderr


def test_predict_says_which_rows_it_skipped(table):
    run(*FIT)
    means = table.drop(columns="curing").mean().to_frame().T.assign(curing="Mean")
    pd.concat([table, means])[["curing", *table.columns.drop("curing")]].to_csv("new.csv", index=False)
    result = run("predict", "out/model.json", "new.csv")
    assert len(result.stdout.splitlines()) == 121
    assert "122" in result.stderr


@pytest.mark.parametrize("name", ["predicted.csv", "predicted.xlsx"])
def test_text_stays_text_in_a_file_of_predictions(table, name):
    run(*FIT)
    table.assign(remark="=1+1").to_csv("new.csv", index=False)
    run("predict", "out/model.xlsx", "new.csv", "--out", name)
    assert formulafit.read_table(name)["remark"].iloc[0] == "=1+1"


def test_list_options_symbols_and_picking_from_the_front():
    run(
        *FIT, "--inputs", "w/c", "lam", "Cem", "--symbol", "lambda=t", "--unit", "lambda=days", "--set", "eliminate=aic"
    )
    model = formulafit.load("out/model.json")
    assert {(c.symbol, c.unit) for c in model.inputs} == {("w_c", ""), ("t", "days"), ("Cement", "kg/m³")}
    run("export", "out/model.json", "--pick", 5, "--to", "all", "--out", "short")
    assert formulafit.load("short/model.xlsx").text == model.pick(5).text != model.text
    assert "size 5" in run("show", "short/model.json").stdout
    assert run("export", "short/model.json", "--to", "python").stdout == Path("short/model.py").read_text("utf-8")


def test_each_target_gets_a_folder(table):
    table.assign(slump=np.arange(120) % 7 * 10).to_csv("mixes.csv", index=False)
    run(*FIT, "--target", "slump")
    assert formulafit.load("out/slump/model.json").target.header == "slump"
    assert "slump" not in formulafit.load("out/strength/model.json").symbols


def test_no_rows_keeps_the_data_out():
    run(*FIT, "--no-rows")
    assert formulafit.load("out/model.json").data is formulafit.load("out/model.xlsx").data is None


def test_a_seed_gives_one_result_across_processes_and_jobs():
    for jobs in ("1", "2"):
        command = [sys.executable, "-m", "formulafit", "fit", "mixes.csv", "--target", "str", "--work", "50000"]
        # An ASCII console must not stop the run either.
        environment = {**os.environ, "PYTHONHASHSEED": jobs, "PYTHONIOENCODING": "ascii"}
        subprocess.run([*command, "--seed", "5", "--jobs", jobs, "--out", jobs], env=environment, check=True)
    assert Path("1/model.json").read_bytes() == Path("2/model.json").read_bytes()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["fit", "nowhere.csv", *FIT[2:]], "nowhere.csv"),
        (["fit", "mixes.csv", "--target", "strenght", "--out", "out"], "strength"),
        (["fit", "constant.csv", *FIT[2:]], "strength"),
        (["fit", "short.csv", *FIT[2:]], "rows"),
        ([*FIT, "--set", "depth=3"], "no linear setting 'depth'"),
        ([*FIT, "--set", "depth"], "NAME=VALUE"),
        ([*FIT[:-1], "locked"], "open in another program"),
        ([*FIT[:-1], "mixes.csv"], "not a folder"),
        (["fit", "out/model.xlsx", "--sheet", "Data", *FIT[2:]], "overwrite an input"),
        (["predict", "damaged.json", "mixes.csv"], "damaged"),
        (["predict", "newer.json", "mixes.csv"], "Upgrade formulafit"),
        (["predict", "out/model.json", "mixes.csv", "--out", "mixes.csv"], "overwrite an input"),
        (["predict", "out/model.json", "mixes.csv", "--out", "p.xls"], ".xlsx or .csv"),
        (["export", "out/model.json", "--to", "python", "--out", "out/model.json"], "overwrite an input"),
        (["export", "out/model.json", "--to", "word"], "no exporter 'word'"),
        (["export", "out/model.json", "--to", "excel"], "--out"),
    ],
)
def test_bad_input_gets_one_message_and_loses_nothing(table, fitted, args, message):
    shutil.copytree(fitted, "out")
    shutil.copytree(fitted, "locked")
    Path("locked/~$model.xlsx").touch()
    table.assign(strength=30).to_csv("constant.csv", index=False)
    table[:2].to_csv("short.csv", index=False)
    stored = Path("out/model.json").read_bytes()
    Path("damaged.json").write_bytes(stored[:500])
    Path("newer.json").write_bytes(stored.replace(b'"version": 2', b'"version": 99'))
    before = snapshot()
    result = run(*args, code=1)
    assert result.stderr.startswith("Error: ")
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert snapshot() == before


def test_families_lists_settings_and_every_command_has_help():
    listing = run("families").stdout
    assert all(word in listing for word in ("m5p: available", "min_instances", "Exporter latex", "fragment"))
    for command in COMMANDS:
        assert f"  {command} " in run("--help").stdout
        assert f"formulafit {command}" in run(command, "--help").stdout
