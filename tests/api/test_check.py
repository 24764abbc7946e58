"""Checking new results for drift, in the simulated plants of the benchmark."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from formulafit import FormulaFitError, check, fit, from_text, recalibrate
from formulafit.addin.block import to_block
from formulafit.addin.functions import call
from formulafit.cli.main import formulafit as cli
from formulafit.core.scoring.yardstick import Yardstick

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "drift.py"))
Plant, shifted = BENCHMARK["Plant"], BENCHMARK["shifted"]
FC, DATE = "fc (MPa)", "Cast date"


@pytest.fixture(scope="module")
def plant():
    """A model of six standard mixes, its rows, and 500 more that fall by 5 MPa after 346."""
    kind = Plant("", 6, of_mix=0.3)
    old, new = kind.history(np.random.default_rng(1), 500)
    return kind.model(old), old, shifted(new, 346, -5)


def test_the_delay_and_the_false_alarms_are_as_promised():
    false, *delays = np.nanmean(list(BENCHMARK["known_scale"](600)), axis=0)
    assert false < 0.05 and max(delays) < 15


def test_unlike_mixes_give_the_textbook_sums_bias_and_coverage():
    old, new = Plant("").history(np.random.default_rng(0), 60)
    model, new = Plant("").model(old), shifted(new, 30, 6)
    found, yardstick, predicted = check(model, new), Yardstick.of(model), model.predict(new)
    z, sums = (new[FC] - predicted) / yardstick.unit(predicted) / yardstick.unseen / 1.01**0.5, [0]
    for each in z.clip(-3, 3):
        sums.append(max(0, sums[-1] + each - 0.5))
    np.testing.assert_allclose(found.cusum.above, sums[1:], atol=1e-9)
    assert found.bias == pytest.approx((new[FC] - predicted).mean())
    assert found.coverage == new[FC].between(*model.interval(new)).mean()
    assert found.drifted and "higher" in found.verdict


@pytest.mark.parametrize(
    "kind",
    [
        Plant("mixes", 6, of_mix=0.7, campaign=20),
        Plant("weighed", 6, of_mix=0.7, campaign=20, weighing=0.004),
        Plant("other mixes", 6, of_mix=0.7, campaign=20, lab=True),
        Plant("specimens", 6, of_batch=0.9, specimens=4),
        Plant("no dates", 1, of_batch=0.9, specimens=3, ages=(7, 28), dates=False),
    ],
    ids=lambda kind: kind.name,
)
def test_errors_that_are_alike_are_no_drift(kind):
    """A plain CUSUM raises an alarm in about half of these series."""
    histories = (kind.history(np.random.default_rng(seed), 100) for seed in range(8))
    assert sum(check(kind.model(old), new).drifted for old, new in histories) <= 1


def test_a_drop_is_found_and_recalibrating_cures_it(plant):
    model, old, log = plant
    assert not check(model, log[:346]).drifted
    for known in (model, model.without_rows()):
        found = check(known, log[:400].sample(frac=1, random_state=0))
        assert found.drifted and found.shift == pytest.approx(-5, abs=1.2)
        assert log[DATE][340] <= found.since <= log[DATE][352] and found.since in found.verdict
        new = recalibrate(known, log[:400], since=found.since)
        assert new.scores["train"]["rows"] == (log[DATE][:400] >= found.since).sum()
        later = check(new, pd.concat([old, log], ignore_index=True))
        assert not later.drifted and len(later.rows) == 100 and abs(later.bias) < 1.2


def test_mixes_that_a_recalibration_did_not_see_are_no_drift():
    kind = Plant("", 6, of_mix=0.5, campaign=10)
    for seed in (3, 8, 16):
        old, new = kind.history(np.random.default_rng(seed), 500)
        log = shifted(new, 346, -5)
        assert not check(recalibrate(kind.model(old), log[346:400]), log).drifted


def test_a_slip_is_named_and_a_spell_that_ended_needs_no_recalibration(plant):
    model, _, log = plant
    slip = log[:100].copy()
    slip.loc[50, FC] *= 10
    found = check(model, slip)
    assert not found.drifted and any(re.search(r"slip: row \d+\.", note) for note in found.notes)
    found = check(model, shifted(shifted(log[:200], 60, -8), 90, 8))
    assert found.drifted and "come back" in found.verdict and "recalibrate" not in found.next_step


@pytest.mark.parametrize("digits", [0, 1])
def test_only_the_fitted_rows_are_left_out(plant, digits):
    _, old, log = plant
    old, new = old.round({FC: digits}), log[:200].round({FC: digits})
    model, both = fit(old, "fc", "linear"), pd.concat([old, new], ignore_index=True)
    for table in (new, both, both[::-1], both[250:]):
        assert sorted(check(model, table).measured) == sorted(new[FC])
    np.testing.assert_allclose(check(model.without_rows(), both).cusum.below, check(model, new).cusum.below)
    for own in (model, model.without_rows()):
        with pytest.raises(FormulaFitError, match="these very results"):
            check(own, old.sample(frac=1, random_state=0))


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%B %d, %Y", "%Y%m%d", "%d/%m/%Y %H:%M"]
)
def test_dates_are_read_as_typed(plant, form):
    model, _, log = plant
    part = log[300:400][::-1]
    assert (
        check(model, part.assign(**{DATE: pd.to_datetime(part[DATE]).dt.strftime(form)})).since
        == check(model, part).since
    )


def test_other_dates_and_unclear_ones(plant):
    model, _, log = plant
    part, days = log[300:400], pd.to_datetime(log[DATE][300:400])
    for dates in (days, (days - pd.Timestamp("1899-12-30")).dt.days):
        assert check(model, part.assign(**{DATE: dates})).since == check(model, part).since
    half = part[DATE].where(days.dt.day <= 12, days.dt.strftime("%d/%m/%Y"))
    with pytest.raises(FormulaFitError, match="swapped"):
        check(model, part.assign(**{DATE: half}))
    with pytest.raises(FormulaFitError, match="'soon' in row"):
        check(model, part.assign(**{DATE: ["soon", *part[DATE][1:]]}))
    few = log[:10].assign(**{DATE: [f"{day}/3/2025" for day in range(1, 11)]})
    with pytest.raises(FormulaFitError, match=r"2025-03-01 or 2025-01-03.*day-first"):
        check(model, few)
    assert "2025-01-03 to 2025-10-03" in check(model, few, date_order="month-first").notes[0]
    assert "So few" in check(model, few, date="none").verdict


def test_fit_notes_a_drop_and_is_otherwise_the_same(plant):
    log = plant[2][:400]
    model, mixed = (fit(table, "fc", "linear") for table in (log, log.sample(frac=1, random_state=0)))
    undated = fit(log.drop(columns=DATE), "fc", "linear")
    assert model.notes == mixed.notes and model.formula == undated.formula and model.scores == undated.scores
    (day,) = re.findall(r"20\d\d-\d\d-\d\d", "".join(map(bytes.decode, model.files("m.json").values())))
    assert log[DATE][340] <= day <= log[DATE][352] and re.search(rf"{day} are [45]\.\d MPa lower", model.notes[-1])
    assert "no drift" in plant[0].notes[-1] and "drift" not in str(undated.notes).lower()


def test_fit_gives_the_size_of_a_drop_where_a_few_rows_are_copies():
    log = shifted(Plant("").history(np.random.default_rng(0), 400)[1], 346, -5)
    log.iloc[:20, :-1] = log.iloc[100:120, :-1].to_numpy()
    assert re.search(r"are [45]\.\d MPa lower", fit(log, "fc", "linear").notes[-1])


def test_a_model_without_errors_says_what_it_needs(plant):
    with pytest.raises(FormulaFitError, match="calibrate"):
        check(from_text("fc = 0.1*cement"), plant[2])


def test_the_command_gives_a_next_step_that_runs(plant, tmp_path, monkeypatch):
    model, _, log = plant
    monkeypatch.chdir(tmp_path)
    model.save("model.json")
    for name, rows in (("now.csv", 400), ("later.csv", 500)):
        log[:rows].drop(columns=DATE).to_csv(name, index=False)
    said = CliRunner().invoke(cli, "check model.json now.csv --out check", catch_exceptions=False).output
    assert "Drifting since row 3" in said and Path("check/check.png").read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_csv("check/check.csv")) == 400
    assert CliRunner().invoke(cli, shlex.split(re.search("formulafit (recal.*)", said)[1])).exit_code == 0
    assert "no drift in 100 new" in CliRunner().invoke(cli, "check recalibrated/model.json later.csv").output


def test_the_worksheet_functions_do_the_same(plant, tmp_path, monkeypatch):
    monkeypatch.setenv("FORMULAFIT_HOME", str(tmp_path))
    block, cells = to_block(plant[0]), [list(plant[2]), *plant[2].to_numpy().tolist()]
    found = dict(row[:2] for row in call("FF_CHECK", [block, cells[:401]]))
    assert found["Drifted"] is True and found["Bias"] == pytest.approx(check(plant[0], plant[2][:400]).bias)
    new = call("FF_RECALIBRATE", [block, cells[:401], re.search(r"since=[\d-]+", found["Next step"])[0]])
    assert "no drift in 100 new" in call("FF_CHECK", [new, cells])[0][1]
