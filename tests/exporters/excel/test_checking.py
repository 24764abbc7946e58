"""The sheet New rows says of measured rows what `formulafit.check` says."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from spreadsheets import numbers, recalculated

import formulafit
from formulafit.core.scoring.yardstick import Yardstick

FIRST_ROW = 11
RECIPES = np.array([(280, 180), (320, 175), (360, 170), (420, 165)], dtype=float)


def results(count, seed, shift=0.0, *, plant=False):
    """Trial mixes, a few of which recur, or a plant's four mixes, cast one a day and tested at two ages."""
    rng = np.random.default_rng(seed)
    mix, day = rng.integers(0, 4, count // 2).repeat(2), np.arange(count) // 2
    amounts = RECIPES[mix] if plant else rng.integers((14, 26), (34, 46), (count, 2)) * (15.0, 5.0)
    table = pd.DataFrame(amounts, columns=["cement", "water"]).assign(age=np.tile([7, 28], count // 2))
    own = np.array([2, -2, -1, 2])[mix] + rng.normal(0, 1.5, count)[day] if plant else rng.normal(0, 2, count)
    y = 0.1 * table["cement"] - 0.2 * table["water"] + 0.5 * table["age"] + 30 + own + rng.normal(0, 0.5, count)
    return table.assign(**{"strength (MPa)": (y + shift).round(4)})


def dated(table):
    """With dates, and out of order."""
    days = pd.Timestamp("2025-01-20") + pd.to_timedelta(np.arange(len(table)) // 2, "D")
    return table.assign(Date=days).iloc[np.r_[6 : len(table), :6]]


def between(first, last, size, count=60):
    return size * ((np.arange(count) >= first) & (np.arange(count) < last))


@pytest.fixture(scope="module")
def cases():
    old = results(80, 0)
    trials = formulafit.fit(old, "strength", "linear")
    log = results(160, 1, plant=True)
    plant = formulafit.fit(log, "strength", "linear")
    # The first new result equals a fitted one.
    later = pd.concat([log[:1], results(40, 8, between(16, 40, -5, 40), plant=True)])
    assert Yardstick.of(plant).repeat and not Yardstick.of(trials).repeat
    return {
        "short": (trials.without_rows(), dated(results(14, 2, between(6, 14, 9, 14))), "Drifting"),
        "steady": (trials, results(12, 2), "Steady"),
        "drop": (trials, results(60, 3, between(35, 60, -5)), "Drifting"),
        "passing": (trials, dated(results(60, 4, between(10, 18, -8))), "Drifted"),
        "scatter": (trials, results(40, 5, np.tile([4, -4], 20)), "Steady.*But"),
        "with old rows": (trials, pd.concat([old[:10], results(44, 6)]), "Steady"),
        "new standard mixes": (trials, results(60, 7, between(30, 60, 6), plant=True), "Drifting"),
        "plant": (plant, dated(results(60, 8, between(36, 60, -5), plant=True)), "Drifting"),
        "whole log": (plant, pd.concat([log, later]), "Drifting"),
        "plant without rows": (plant.without_rows(), results(60, 9, between(30, 60, 6), plant=True), "Drifting"),
    }


@pytest.fixture(scope="module")
def files(cases, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checking")
    for name, (model, table, _) in cases.items():
        path = model.export("excel", folder / f"{name}.xlsx", new_rows=len(table) + 2, contours=False)
        book = openpyxl.load_workbook(path)
        for row, cells in enumerate(table.reindex(columns=["Date", *table.columns[:4]]).to_numpy(object), FIRST_ROW):
            for column, cell in enumerate(cells, 1):
                if pd.notna(cell):
                    book["New rows"].cell(row, column, cell)
        book.save(folder / f"{name}.xlsx")
    return [folder / f"{name}.xlsx" for name in cases]


@pytest.mark.parametrize("engine", ["ironcalc", "libreoffice de-DE", "pyopenvba"])
def test_the_same_numbers_and_verdict(engine, cases, files, need_program):
    # pyOpenVBA is too slow for more than the first.
    books = recalculated(engine, files[: 1 if engine == "pyopenvba" else None], need_program)
    for (name, (model, table, kind)), book in zip(cases.items(), books, strict=False):
        expected = formulafit.check(model, table.reset_index(drop=True))
        assert re.match(kind, expected.verdict), name
        count, sums = len(expected.rows), expected.cusum
        found = [book.named(f"Check_{figure}") for figure in ("results", "bias", "coverage")]
        assert found == pytest.approx([count, expected.bias, expected.coverage]), name
        drawn = [numbers(book.column("Check steps", side))[1 : count + 1] for side in ("rise", "fall")]
        np.testing.assert_allclose(drawn, [sums.above, -sums.below], atol=1e-8, err_msg=name)
        assert book.column("Check steps", "upper")[0] == pytest.approx(sums.limit)
        verdict = re.sub(r"(?<=row )\d+", lambda row: str(int(row[0]) + FIRST_ROW), expected.verdict)
        assert re.sub(r"(?<=\d),(?=\d)", ".", book.named("Check_verdict")) == verdict, name
        assert book.named("Check_next_step")[:100] == expected.next_step[:100], name
        assert ("Left out: 10" in book.named("Check_remarks")) == (name == "with old rows")
