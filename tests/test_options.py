"""Every option reaches every interface, under one name."""

import ast
import inspect
import json
import re
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import formulafit
from formulafit.addin.actions import COMPARING
from formulafit.addin.options import made, read_options
from formulafit.addin.training import TRAINING, TYPING
from formulafit.addin.updating import CHECKING, FACTORING, RECALIBRATING, TIDYING
from formulafit.cli.main import formulafit as cli
from formulafit.cli.options import command, flags
from formulafit.cli.spelling import spelled
from formulafit.core.commandline import command_line
from formulafit.core.reading import ReadOptions
from formulafit.core.settings import describe, make_settings, names_of
from formulafit.core.wording.messages import option, spell
from formulafit.factors.options import SafetyOptions
from formulafit.fitting.options import FitOptions, FormulaOptions, Grouping, Period, RecalibrateOptions, SearchOptions
from formulafit.study.options import Beside, Documents, Running, StudyOptions
from formulafit.tidying.options import TidyOptions

ROOT = Path(__file__).parents[1]
SOURCES = [
    path
    for folder in ("core", "plugins", "exporters", "analysis", "reports", "api", "addin")
    for path in sorted((ROOT / folder).rglob("*.py"))
]
WORKFLOWS = [
    ("fit", "fit", (FitOptions, ReadOptions), TRAINING),
    ("formula", "fit_formula", (FormulaOptions, ReadOptions), TYPING),
    ("compare", "compare", (StudyOptions, Running, ReadOptions), COMPARING),
    ("recalibrate", "recalibrate", (RecalibrateOptions, ReadOptions), RECALIBRATING),
    ("check", "check", (Period, ReadOptions), CHECKING),
    ("tidy", "tidy", (TidyOptions, ReadOptions), TIDYING),
    ("safety", "safety", (SafetyOptions, ReadOptions), FACTORING),
    ("calibrate", "calibrate", (Grouping, ReadOptions), None),
    ("report", "report", (Beside, Documents, ReadOptions), None),
]
# As a user would type them in a cell. A field that is not here gets a value by its type.
TYPED = {
    "bounds": "0,100",
    "split": "70/30",
    "test_fraction": "0.3",
    "settings": "m5p.smoothing=false",
    "trials": "ann.neurons=2|4",
    "formulas": "Abrams: A / B^wc",
}


def typed(found):
    by_kind = {"switch": str(found.default != "true"), "names": "fly ash, slag", "pairs": "fly ash=FA, water=W"}
    return TYPED.get(found.name) or by_kind.get(found.kind) or (found.choices or ["3"])[-1]


def flags_of(name):
    return {flag for p in cli.get_command(click.Context(cli), name).params for flag in (*p.opts, *p.secondary_opts)}


@pytest.mark.parametrize(("name", "function", "classes", "worksheet"), WORKFLOWS, ids=[w[0] for w in WORKFLOWS])
def test_every_field_reaches_every_interface(name, function, classes, worksheet):
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    keywords = inspect.signature(getattr(formulafit, function)).parameters
    for cls in classes:
        for found in describe(cls):
            assert found.name in keywords and found.help in getattr(formulafit, function).__doc__
            assert found.help in reference
            options = made(cls, read_options([[f"{found.name}={typed(found)}"]], *(worksheet or classes)))
            assert options != cls() and make_settings(cls, vars(options)) == options

            words, parsed = shlex.split(command_line([], options))[1:], []
            probe = command("")(flags(options=cls)(lambda options, parsed=parsed: parsed.append(options)))
            CliRunner().invoke(probe, words, catch_exceptions=False)
            assert parsed == [options] and words[0] in flags_of(name)


def test_the_estimator_and_the_studys_record_have_every_field(tmp_path, monkeypatch):
    assert set(names_of(SearchOptions)) == formulafit.FormulaRegressor().get_params().keys()
    monkeypatch.setattr("formulafit.study.outputs._add_report", lambda *_: None)
    rows = [f"{x},{x % 3 or ''},{2 * x + x % 3 + x % 7 / 10}" for x in range(40)]
    (data := tmp_path / "gaps.csv").write_text("\n".join(["cement,slag,y", *rows]))
    line = f"compare {data.as_posix()} --target y --families linear --jobs 1 --blank-is-zero slag --out"
    assert CliRunner().invoke(cli, [*line.split(), str(tmp_path / "s")], catch_exceptions=False).exit_code == 0
    record = json.loads((tmp_path / "s" / "study.json").read_text())
    assert list(record["options"]) == names_of(StudyOptions) and record["data"]["reading"] == {
        "blank_is_zero": ["slag"]
    }
    assert len(formulafit.replay(tmp_path / "s", jobs=1)["y"].recommended.data) == 40
    assert len(formulafit.fit(data, "y", "linear", blank_is_zero="slag").data) == 40


def test_formula_and_compare_take_both_released_spellings():
    assert {"--column", "--columns", "--constant", "--constants"} <= flags_of("formula") & flags_of("compare")
    assert spelled(f"{option('categories', 'grade')} {option('sweep', False)}") == "--category grade --no-sweep"


def calls(path):
    return [node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, ast.Call)]


def test_the_worksheet_takes_every_option_that_reading_or_fitting_advises():
    paths = [path for path in SOURCES if {"core", "fitting", "plugins"} & set(path.relative_to(ROOT).parts)]
    advised = {
        call.args[0].value
        for path in paths
        for call in calls(path)
        if getattr(call.func, "id", "") == "option" and isinstance(call.args[0], ast.Constant)
    }
    assert {"blank_is_zero", "range", "decimal"} <= advised
    # The target is an argument. The others belong to predicting, and to models that exist.
    for name in advised - {"target", "level", "ranges"}:
        assert read_options([[spell(option(name, "x"))]], *TRAINING) == {name: ["x"]}


def test_no_message_outside_the_command_line_writes_a_flag():
    ours = {flag for name in cli.list_commands(click.Context(cli)) for flag in flags_of(name) if flag.startswith("--")}
    written = [
        (path.relative_to(ROOT).as_posix(), node.value)
        for path in SOURCES
        if path.name != "commands.py"
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        # A whole command is the same in every interface.
        if ours & set(re.findall(r"--[a-z-]+", re.sub(r"formulafit [a-z]+ .*", "", node.value)))
    ]
    assert written == []
