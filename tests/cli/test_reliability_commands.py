import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from formulafit import demo_table, fit, load
from formulafit.cli.main import formulafit

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "mix_design" / "problem.toml"


def run(*words, code=0):
    result = CliRunner().invoke(formulafit, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    demo_table().iloc[::10].to_csv(folder / "plant.csv", index=False)
    fit(demo_table(), "strength", "m5p").save(folder / "model.json")
    return folder


def test_a_typed_formula_is_fitted_saved_and_audited(folder):
    options = "--target", "strength", "--constants", "A=100", "B=8:1..20", "--columns", "wc=water/cement"
    assert "standard error" in run("formula", "A/B^wc", folder / "plant.csv", *options, "--out", folder / "own").output
    assert "Falls with water (proved)" in run("audit", folder / "own" / "model.json").output
    found = json.loads(run("audit", folder / "own" / "model.json", "--json", "--ranges", "cement=0..500").stdout)
    assert found["findings"][0]["subject"] == "cement = 0"


def test_a_typing_error_is_pointed_at():
    assert run("formula", "2*(a + b", code=1).stderr.endswith("\n  2*(a + b\n    ^\n")


def test_predict_has_the_limits_that_are_asked_for(folder):
    header = run("predict", folder / "model.json", folder / "plant.csv", "--level", 0.8).stdout.splitlines()[0]
    assert header.endswith(",predicted,lower_80,upper_80,lower_bound_95,flag")


def test_limits_are_printed_exactly(folder):
    *_, predicted, low, _, _, _ = (
        run("predict", folder / "model.json", folder / "plant.csv").stdout.split("\n")[1].split(",")
    )
    model = load(folder / "model.json")
    assert float(predicted) == model.predict(folder / "plant.csv")[0]
    assert float(low) == model.interval(folder / "plant.csv")[0][0]


def test_recalibrating_never_overwrites_the_model(folder):
    assert (
        "overwrite" in run("recalibrate", folder / "model.json", folder / "plant.csv", "--out", folder, code=1).stderr
    )
    plant = demo_table().iloc[::10]
    (plant * np.random.default_rng(0).uniform(0.9, 1.1, plant.shape)).to_csv(folder / "new.csv", index=False)
    run("recalibrate", folder / "model.json", folder / "new.csv", "--out", folder / "plant")
    assert load(folder / "plant" / "model.json").size == load(folder / "model.json").size


def test_calibrating_on_folds(folder):
    fit(demo_table().iloc[::10], "strength", "linear", test_fraction=0).save(folder / "whole.json")
    run("calibrate", folder / "whole.json", "--out", folder / "calibrated")
    assert load(folder / "calibrated" / "model.json").calibration.limit("lower", 0.95).factor < 0


def test_the_worked_example(folder):
    output = run("optimize", folder / "model.json", EXAMPLE, "--out", folder / "design").output
    assert "binding" in output and "Nearest real mixes" in output
    design = json.loads((folder / "design" / "design.json").read_text(encoding="utf-8"))
    assert load(folder / "model.json").lower_bound(design["mix"])[0] >= 40
    assert design["totals"]["yield"] == pytest.approx(1, abs=2.5e-4)
    assert (folder / "design" / "tradeoff.png").read_bytes().startswith(b"\x89PNG")
