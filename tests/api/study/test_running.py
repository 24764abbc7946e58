import json
import os
import shutil
import threading
from pathlib import Path

import pytest
from plugged import plugged
from study_tables import mixes

import formulafit
from formulafit.core.errors import FormulaFitError, Interrupted
from formulafit.core.family import Family
from formulafit.core.host import host

FIXTURES = Path(__file__).parent / "fixtures"
QUICK = {"families": ["linear", "m5p"], "trials": {"m5p": {"min_instances": [4, 30]}}, "folds": 3}


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("formulafit.study.outputs._add_report", lambda *_: None)


def results(study):
    return study.table.to_csv(), {label: model.text for label, model in study.models.items()}


def counting(calls):
    def fit(*arguments):
        calls.append(1)
        return linear.fit(*arguments)

    linear = host().family("linear")
    return plugged(Family("counted", "", fit, linear.settings))


def test_a_family_that_raises_is_reported_and_the_rest_finish():
    with (
        plugged(Family("faulty", "", lambda *_: 1 / 0)),
        plugged(Family("absent", "", print, unavailable=lambda: "No.")),
    ):
        study = formulafit.compare(mixes(), "strength", families=["faulty", "absent", "linear"], jobs=1)
    assert study.failures == {"faulty": "ZeroDivisionError: division by zero"}
    assert (list(study.models), list(study.left_out)) == (["linear"], ["absent"])


def test_processes_give_the_same_results_even_if_a_family_kills_its_worker():
    with plugged(Family("fatal", "", lambda *_: os._exit(1))):
        study = formulafit.compare(mixes(), "strength", jobs=2, **QUICK | {"families": ["linear", "m5p", "fatal"]})
    assert "worker process died" in study.failures["fatal"]
    assert results(study) == results(formulafit.compare(mixes(), "strength", jobs=1, **QUICK))


def test_a_dask_cluster_gives_the_same_results(need_module):
    need_module("distributed")
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        study = formulafit.compare(mixes(), "strength", scheduler=cluster.scheduler_address, **QUICK)
        assert cluster.scheduler.n_tasks >= 18
    assert results(study) == results(formulafit.compare(mixes(), "strength", jobs=1, **QUICK))


def test_an_interrupted_study_resumes_without_repeating_a_fit(tmp_path):
    calls, stop, said = [], threading.Event(), []

    def progress(fraction, message):
        said.append((fraction, message))
        if len(calls) == 4:
            stop.set()

    def run(table, out=tmp_path, **options):
        return formulafit.compare(table, "strength", out, families=["counted"], jobs=1, **options)

    with counting(calls):
        with pytest.raises(Interrupted, match="4 of 11 fits"):
            run(mixes(), progress=progress, stop=stop)
        assert said[-1][1] == "4 of 11 fits" and said == sorted(said) and said[-1][0] == pytest.approx(4 / 11)
        next((tmp_path / "fits").iterdir()).write_text('{"version": 1, "predi')
        resumed = run(mixes())
        assert len(calls) == 12
        assert results(resumed) == results(run(mixes(), None))
        calls.clear()
        run(mixes().assign(strength=lambda t: t["strength"] + 1))
        assert len(calls) == 11


def test_a_record_replays_after_its_folder_has_moved(tmp_path):
    (home := tmp_path / "home").mkdir()
    mixes().to_csv(home / "mixes.csv", index=False)
    options = QUICK | {"seed": 3, "bounds": (None, float("inf")), "reading": {"categories": ["age"]}}
    first = formulafit.compare(home / "mixes.csv", "str", home / "study", jobs=1, **options)
    record = home.rename(tmp_path / "moved") / "study" / "study.json"
    again = formulafit.replay(record, jobs=1)["strength"]
    assert results(again) == results(first) and "same formulas" in again.notes[-1]

    content = json.loads(record.read_text())
    content["results"]["strength"]["formulas"]["m5p"], content["versions"]["numpy"] = "0", "0.1"
    record.write_text(json.dumps(content))
    assert formulafit.replay(record, jobs=1)["strength"].notes[-1].endswith("m5p. The record was made with numpy 0.1.")
    with pytest.raises(FormulaFitError, match="hash differs"):
        formulafit.replay(record, table=mixes(seed=1))
    with pytest.raises(FormulaFitError, match="would overwrite"):
        formulafit.replay(record, record.parent)


def test_a_record_of_format_2_replays():
    (study,) = formulafit.replay(FIXTURES / "study-v2.json", jobs=1).values()
    assert set(study.models) == {"linear", "own"} and study.recommended.held_out.sum() == 12
    assert study.models["linear"].inputs[2].is_category


def test_a_record_of_format_1_replays():
    study = formulafit.replay(FIXTURES, jobs=1)["strength"]
    assert set(study.models) == {"linear", "m5p", "own"} and len(study.comparison.folds.names) == 3
    assert len(study.comparison.contenders["m5p"].trials) == 2 and "split the rows in another way" in study.notes[-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('"version": 1', '"version": 9'), "Upgrade"),
        (('"seed": 0', '"seed": "x"'), "damaged"),
        (("mixes.csv", "x"), "Give it"),
    ],
)
def test_a_bad_record_is_named(tmp_path, change, message):
    shutil.copy(FIXTURES / "mixes.csv", tmp_path)
    (tmp_path / "study.json").write_text((FIXTURES / "study.json").read_text().replace(*change))
    with pytest.raises(FormulaFitError, match=message):
        formulafit.replay(tmp_path)


def test_the_input_is_never_overwritten(tmp_path):
    mixes().to_excel(source := tmp_path / "study.xlsx", index=False)
    with pytest.raises(FormulaFitError, match="would overwrite an input"):
        formulafit.compare(source, "strength", tmp_path, jobs=1, **QUICK)
    assert list(tmp_path.iterdir()) == [source]
