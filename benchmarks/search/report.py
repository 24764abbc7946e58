"""The results as Markdown tables, one section for each part that has any."""

import os
import platform
from collections.abc import Iterable, Iterator
from importlib.metadata import version

import laws
import numpy as np
import pandas as pd
from parts import FEW_ROWS, FOLDS, PARTS, SCALING_COLUMNS, TARGETS

NAMES = {
    "gp": "`gp`", "gep": "`gep`", "mep": "`mep`", "epr": "`epr`", "operon": "Operon", "gp@30": "`gp`, size 30",
    "operon@30": "Operon, size 30", "gplearn": "gplearn", "weka": "Weka M5P", "xgboost": "XGBoost",
    "operon-unfitted": "Operon, no constant fitting",
}  # fmt: skip
COUNTED = {
    "gp": "a model with one term changed: that term is evaluated on every row, and all weights are solved",
    "operon": "a child tree, evaluated on every row after up to 5 steps on its constants",
    "operon-unfitted": "a child tree, evaluated on every row and scaled",
    "gplearn": "a child program, evaluated on every row",
}


def markdown(header: Iterable[str], rows: Iterable[Iterable]) -> str:
    def cell(value) -> str:
        if isinstance(value, float):
            return "" if np.isnan(value) else "not finite" if np.isinf(value) else f"{value:.3f}"
        return str(value)

    header = list(header)
    return "\n".join("| " + " | ".join(map(cell, row)) + " |" for row in [header, ["---"] * len(header), *rows])


def by_method(records: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return [(method, records[records.method == method]) for method in NAMES if (records.method == method).any()]


def within(records: pd.DataFrame, size: int) -> pd.DataFrame:
    """The same fits, each represented by the largest formula on its front that has at most this size."""
    picks = [max((entry for entry in front if entry[0] <= size), default=(0, -np.inf)) for front in records.front]
    return records.assign(size=[pick[0] for pick in picks], r2=[pick[1] for pick in picks])


def medians(records: pd.DataFrame) -> pd.Series:
    """Each table's median test R² over its folds."""
    return records.groupby(records.case.str.split("/").str[0]).r2.median().reindex(list(TARGETS))


def tables(records: pd.DataFrame, _: pd.DataFrame) -> str:
    smaller = within(records[records.method == "operon"], 30).assign(method="operon@30")
    rows, expected = [], FOLDS * len(TARGETS)
    for method, fits in by_method(pd.concat([records, smaller])):
        name = NAMES[method] + ("" if len(fits) == expected else f" ({len(fits)} of {expected} fits)")
        size = "" if fits["size"].isna().all() else f"{fits['size'].median():.0f}"
        scores = medians(fits)
        rows.append([name, *scores, scores.mean(), fits.r2.min(), size, f"{fits.seconds.mean():.1f}"])
    header = ["Method", *TARGETS, "Mean", "Worst fold", "Median size", "Seconds"]
    return (
        f"## Ten tables\n\nMedian test R² over {FOLDS} folds; one core and {records.budget.max():g} s a fit. "
        f"Our searches and Operon are held to size 60 unless a row says otherwise.\n\n{markdown(header, rows)}"
    )


def msand(records: pd.DataFrame, _: pd.DataFrame) -> str:
    r2 = records.sort_values("case").r2
    table = markdown(
        ["Median test R²", "Mean", "Folds"], [[r2.median(), r2.mean(), ", ".join(r2.map("{:.3f}".format))]]
    )
    return f"## `gep` at size 37 on `msand`, random folds\n\nRows of one mix fall on both sides.\n\n{table}"


def early(records: pd.DataFrame, everything: pd.DataFrame) -> str:
    rival = everything.query("part == 'tables' and method == 'operon'")
    goal = medians(rival).mean()
    rows = [
        [f"{budget:g}", f"{fits.seconds.mean():.2f}", medians(fits).mean(), medians(fits).mean() - goal]
        for budget, fits in records.groupby("budget")
    ]
    header = ["Budget (s)", "Whole fit (s)", "Mean test R² of `gp`", "Lead over Operon's full run"]
    return f"## Time to reach Operon's mean\n\n{markdown(header, rows)}"


def recovery(records: pd.DataFrame, _: pd.DataFrame) -> str:
    rows = []
    for noise, group in records.groupby(records.case.str.split("/").str[1].astype(float)):
        for method, fits in by_method(group):
            found = fits.recovered.astype(bool)
            missed = ", ".join(sorted(case.split("/")[0] for case in fits.case[~found]))
            rows.append([f"{noise:.0%}", NAMES[method], f"{found.sum()} of {len(fits)}", missed])
    table = markdown(["Noise", "Method", "Recovered", "Missed"], rows)
    return f"## Feynman equations\n\nOne core and {records.budget.max():g} s a fit. {laws.RULE}\n\n{table}"


def few(records: pd.DataFrame, _: pd.DataFrame) -> str:
    rows = [
        [NAMES[method], len(fits), fits.r2.median(), fits.r2.min(), f"{fits.largest_error.max():.0f}"]
        for method, fits in by_method(records)
    ]
    table = markdown(["Method", "Draws", "Median R²", "Worst R²", "Largest error (MPa)"], rows)
    return f"## {FEW_ROWS} rows of `concrete` against the rest\n\n{records.budget.max():g} s a fit.\n\n{table}"


def speed(records: pd.DataFrame, _: pd.DataFrame) -> str:
    rows = [[NAMES[method], f"{fits.rate.mean():,.0f}", COUNTED[method]] for method, fits in by_method(records)]
    table = markdown(["Method", "A second", "One candidate is"], rows)
    return f"## Candidates a second\n\nOne core, on a training fold of `concrete`.\n\n{table}"


def cores(records: pd.DataFrame, _: pd.DataFrame) -> str:
    rows = [
        [
            NAMES[fit.method],
            *(f"{x:.2f}" for x in (*fit.times, fit.times[0] / fit.times[1])),
            "yes" if fit.same else "no",
        ]
        for fit in records.itertuples()
    ]
    table = markdown(["Method", "One core (s)", "Two cores (s)", "Ratio", "Same formula"], rows)
    return f"## Two cores against one\n\nThe whole fit of `concrete`, with the same budget of work.\n\n{table}"


def scaling(records: pd.DataFrame, _: pd.DataFrame) -> str:
    fits = sorted(records.itertuples(), key=lambda fit: int(fit.case))
    rows = [[f"{int(fit.case):,}", f"{fit.seconds:.1f}", f"{fit.megabytes:.0f}", fit.r2] for fit in fits]
    table = markdown(["Rows", "Seconds", "Peak memory (MB)", "Test R²"], rows)
    return f"## Rows\n\nThe default fit of {SCALING_COLUMNS} inputs, on all cores, in a new process.\n\n{table}"


def sections(records: pd.DataFrame) -> Iterator[str]:
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("formulafit", "numba", "pyoperon", "gplearn", "xgboost-cpu")
    )
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    yield f"{machine}; Python {platform.python_version()}, {libraries}."
    for part, section in zip(PARTS, (tables, msand, early, recovery, few, speed, cores, scaling), strict=True):
        if (records.part == part).any():
            yield section(records[records.part == part], records)
