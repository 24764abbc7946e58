import runpy
import signal
from unittest.mock import patch

import openpyxl
import pytest

import formulafit
from formulafit import Exporter, FormulaFitError, hookimpl
from formulafit.core.host import host
from formulafit.testing import sample_table

FIRST, SECOND = formulafit.from_text("2*x"), formulafit.from_text("3*x")


def names(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file()}


def test_saving_twice_just_replaces(tmp_path, caplog):
    for model in (FIRST, SECOND):
        written = formulafit.save_all(model, tmp_path / "all")
        model.save(tmp_path / "one.json")
        model.export("excel", tmp_path / "one.xlsx")
    assert names(tmp_path) == {"one.json", "one.xlsx", *(f"all/{path.name}" for path in written)}
    assert formulafit.load(tmp_path / "one.xlsx").text == SECOND.text and not caplog.messages


def test_a_script_and_an_added_sheet_are_kept(tmp_path, caplog):
    formulafit.save_all(FIRST, tmp_path)
    (tmp_path / "model.py").write_text("mine = 1")
    book = openpyxl.load_workbook(tmp_path / "model.xlsx")
    book.create_sheet("Mine")
    book.save(tmp_path / "model.xlsx")
    formulafit.save_all(SECOND, tmp_path)
    backup = tmp_path / "formulafit-backup-1"
    assert names(backup) == {"model.py", "model.xlsx"} and str(backup) in caplog.text
    assert runpy.run_path(str(backup / "model.py"))["mine"] == 1
    assert "Mine" in openpyxl.load_workbook(backup / "model.xlsx").sheetnames
    assert formulafit.load(tmp_path / "model.xlsx").text == SECOND.text


def test_a_loaded_model_is_the_folders_own(tmp_path):
    model = formulafit.fit(sample_table(30), "strength", "linear", test_fraction=0)
    formulafit.save_all(model, tmp_path)
    before = names(tmp_path)
    formulafit.load(tmp_path / "model.json").export("latex", tmp_path / "model.tex", fragment=True)
    assert names(tmp_path) == before | {"formulafit-backup-1/model.tex"}


def test_nothing_of_the_rows_stays_after_saving_without_them(tmp_path):
    model = formulafit.fit(sample_table(30), "strength", "linear", test_fraction=0)
    for saved in (model, model.without_rows()):
        formulafit.save_all(saved, tmp_path / "all")
        saved.save(tmp_path / "one.json")
    assert names(tmp_path) == {"one.json", "all/model.json", "all/model.xlsx", "all/model.tex", "all/model.py"}
    assert formulafit.load(tmp_path / "all" / "model.json").data is None


def refuse(model, settings):
    raise FormulaFitError("Too long.")


@pytest.mark.parametrize("write", [lambda *_: 1 / 0, lambda *_: None, refuse])
def test_a_failing_exporter_is_named_costs_no_other_and_leaves_no_stale_file(tmp_path, write):
    with patch.dict(host().exporters, mine=Exporter("mine", "Mine.", ".tex", lambda *_: "text", standard=True)):
        assert tmp_path / "model-mine.tex" in formulafit.save_all(FIRST, tmp_path)
        host().exporters["mine"] = Exporter("mine", "Mine.", ".tex", write, standard=True)
        reason = "Too long" if write is refuse else "The exporter mine failed"
        with pytest.raises(FormulaFitError, match=rf"model-mine\.tex was not written\. {reason}"):
            formulafit.save_all(SECOND, tmp_path)
    assert names(tmp_path) == {"model.json", "model.xlsx", "model.tex", "model.py"}
    assert formulafit.load(tmp_path / "model.xlsx").text == SECOND.text


@pytest.mark.parametrize("review", [lambda model: 1 / 0, lambda model: "fine"])
def test_a_failing_review_is_named_in_the_workbook_beside_the_others(tmp_path, review):
    model = formulafit.fit(sample_table(30), "strength", "linear", test_fraction=0)
    sound = [found.title for found in host().reviews(model)]
    try:
        host().register(type("Plugin", (), {"formulafit_review": hookimpl(review)}), "shaky")
        assert [found.title for found in host().reviews(model)] == ["No review by shaky", *sound] and sound
        formulafit.save_all(model, tmp_path)
    finally:
        host.cache_clear()
    sheet = openpyxl.load_workbook(tmp_path / "model.xlsx")["No review by shaky"]
    assert "The plugin shaky failed" in str(list(sheet.values))


def test_ctrl_c_while_saving_does_not_cost_the_model(tmp_path):
    def pressing(*_):
        signal.raise_signal(signal.SIGINT)
        return "text"

    slow = Exporter("slow", "Slow.", ".md", pressing, standard=True)
    with patch.dict(host().exporters, slow=slow), pytest.raises(KeyboardInterrupt):
        formulafit.save_all(FIRST, tmp_path)
    assert names(tmp_path) == {"model.json", "model.xlsx", "model.tex", "model.py", "model.md"}
