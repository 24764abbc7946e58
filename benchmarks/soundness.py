"""What the default formula is like on the ten tables: size, accuracy, trends, relative error and steadiness.

    python benchmarks/soundness.py [--parts folds larger seeds whole] [--family gp] [--max-size N] [--work N]

Each fit is a whole default one, folds included, unless --alone gives one search the whole budget.
`whole` prints the formula of each whole table.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor

os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))

import numpy as np
import pandas as pd
from tables import TARGETS, read

import formulafit
from formulafit.core.formula import evaluate, to_text

KNOWN_TRENDS = {
    "concrete": "+age +cement -water",
    "msand": "+age -w_b",
    "punching_shear": "+depth +fc +rho",
    "deep_beam": "+b +fc +rho -a",
    "frp_bond": "+bf +lf +Ef +tf",
    "compression_index": "+e0",
}
SIZES = {"punching_shear": "depth", "deep_beam": "d (mm)", "frp_bond": "bf (mm)"}
STEADY = ("concrete", "msand", "deep_beam")


def ln_error(y, predicted):
    """A prediction that is undefined, or under a tenth of the measured value, counts as a tenth of it."""
    return float(np.sqrt(np.mean(np.log(y / np.where(predicted > y / 10, predicted, y / 10)) ** 2)))


def power_law(train, test, target):
    inputs = pd.get_dummies(pd.concat([train, test]).drop(columns=target)).to_numpy(float)
    design = np.column_stack([*(np.log(x) if x.min() > 0 else x for x in inputs.T), np.ones(len(inputs))])
    return np.exp(design[len(train) :] @ np.linalg.lstsq(design[: len(train)], np.log(train[target]))[0])


def against(formula, values, column, sign):
    """The share of rows at which a step of a tenth of the range moves the prediction the wrong way by 1%."""
    x = values[column.header]
    steps = [np.maximum(np.minimum(x + k * (column.high - column.low) / 10, column.high), x) for k in range(11)]
    path = np.array([evaluate(formula, values | {column.header: step}, len(x)) for step in steps])
    return float(np.mean((sign * np.diff(path, axis=0) < -0.01 * np.abs(path[0])).any(axis=0)))


def run(job):
    part, name, number, given = job
    (table, fold), target = read(name), TARGETS[name]
    tested = {"folds": fold == number, "seeds": fold == 0, "whole": fold < 0}.get(part)
    if part == "larger":
        tested = table[SIZES[name]] > table[SIZES[name]].quantile(0.8)
    train, test = table[~tested], table[tested] if tested.any() else table
    model = formulafit.fit(train, target, **given, seed=number, jobs=1, inputs=list(table.columns.drop(target)))
    formula = model.formula
    values = {c.header: test[c.header].to_numpy(object if c.is_category else float) for c in model.inputs}
    y, predicted = test[target].to_numpy(), evaluate(formula, values, len(test))
    columns = {column.header.split()[0]: column for column in model.inputs}
    wrong = [against(formula, values, columns[t[1:]], int(t[0] + "1")) for t in KNOWN_TRENDS.get(name, "").split()]
    return {
        "table": name, "size": formula.size, "y": y, "predicted": predicted,
        "r2": np.nan_to_num(1 - np.mean((y - predicted) ** 2) / y.var(), nan=-np.inf),
        "ln": ln_error(y, predicted), "law": ln_error(y, power_law(train, test, target)),
        "against": np.mean(wrong) if wrong else np.nan,
        "text": to_text(formula, model.symbols), "claimed": model.scores.get("test", {}).get("r2", np.nan),
    }  # fmt: skip


def report(part, fits):
    by_table = fits.groupby("table", sort=False)
    if part == "folds":
        found = (
            by_table[["size", "r2", "claimed", "ln", "law"]]
            .median()
            .assign(worst=by_table.r2.min(), against=by_table.against.mean())
        )
        print(found.assign(ratio=found.ln / found.law).round(3).to_string())
        print(
            f"Median size {fits['size'].median():g}; mean R² {found.r2.mean():.3f}; against {found.against.mean():.1%}"
        )
        print(f"Mean R² of all fits: {fits.r2.mean():.3f} on the unseen fold, {fits.claimed.mean():.3f} as they claim")
    elif part == "larger":
        print(by_table[["ln", "law"]].mean().round(3).to_string())
        print(f"Larger specimens: {fits.ln.mean():.3f}; the power law: {fits.law.mean():.3f}")
    elif part == "seeds":
        shares = {}
        for name, runs in by_table:
            predicted = np.array(runs.predicted.tolist())
            shares[name] = np.sqrt(predicted.var(axis=0, ddof=1).mean() / np.mean((predicted - runs.y.iloc[0]) ** 2))
        print(
            "Seeds' standard deviation over the RMSE:",
            pd.Series(shares).round(2).to_dict(),
            f"{np.mean([*shares.values()]):.2f}",
        )
    else:
        print(*(f"{fit.table} ({fit.size}, R² {fit.r2:.3f}): {fit.text}" for fit in fits.itertuples()), sep="\n")


if __name__ == "__main__":
    cases = {"whole": (TARGETS, 1), "folds": (TARGETS, 5), "larger": (SIZES, 3), "seeds": (STEADY, 5)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--tables", nargs="+", default=list(TARGETS))
    parser.add_argument("--family", default="gp")
    parser.add_argument("--max-size", type=int)
    parser.add_argument("--work", type=int)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--alone", action="store_const", const=0, dest="test_fraction")
    parser.add_argument("--texts", action="store_true", help="print every formula")
    parser.add_argument("--workers", type=int, default=2)
    given = vars(parser.parse_args())
    parts, chosen, texts = given.pop("parts"), given.pop("tables"), given.pop("texts")
    with ProcessPoolExecutor(given.pop("workers")) as pool:
        for part in parts:
            names, count = cases[part]
            jobs = [(part, name, number, given) for name in names if name in chosen for number in range(count)]
            fits = pd.DataFrame(pool.map(run, jobs))
            report(part, fits)
            if texts:
                report("whole", fits)
