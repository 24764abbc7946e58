"""Interval coverage, the cost of constraints, and the time that an audit, a design and a prediction take.

    python benchmarks/reliability.py [coverage] [constraints] [times] [--families NAME ...] [--work N]

The tables are read from ../shared/data/tables, or from --tables. Their `fold` column is the split.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

import formulafit
from formulafit.applying.predictions import flags
from formulafit.core.host import host

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "examples" / "mix_design" / "problem.toml"
TARGETS = {
    "concrete": "strength",
    "msand": "strength",
    "uhpc": "strength",
    "slump": "strength",
    "punching_shear": "shear_kn",
    "airfoil": "sound_level",
}
OTHER_OUTPUTS = {"slump": ["slump", "flow"]}
CONSTRAINTS = {"increasing": ["age"], "decreasing": ["water"], "require": ["slag"]}


def splits(folder, name):
    table = pd.read_csv(folder / f"{name}.csv").drop(columns=OTHER_OUTPUTS.get(name, []))
    fold = table.pop("fold")
    for number in sorted(fold.unique()):
        yield int(number), table[fold != number], table[fold == number]


def coverage(options):
    """Each fold's model is fitted and calibrated, with default options, on the other four folds."""
    print("| Family | Table | In the 90% interval | Above the 95% bound | Flagged as far |\n|---|---|---|---|---|")
    for family in options.families or ["gp", "m5p", "linear"]:
        means = []
        for name, target in TARGETS.items():
            shares = []
            for number, train, test in splits(options.tables, name):
                model = formulafit.fit(train, target, family, seed=number, work=options.work)
                result, y = formulafit.predict_table(model, test), test[target].to_numpy()
                inside = (result["lower_90"] <= y) & (y <= result["upper_90"]) if "lower_90" in result else np.nan
                above = result["lower_bound_95"] <= y if "lower_bound_95" in result else np.nan
                shares.append([np.mean(inside), np.mean(above), np.mean([f[:3] == "far" for f in flags(model, test)])])
            means.append(pd.DataFrame(shares).mean())
            print(f"| {family} | {name} | {percentages(means[-1])} |", flush=True)
        print(f"| {family} | **mean** | {percentages(pd.DataFrame(means).mean())} |")


def percentages(shares):
    return " | ".join("too few groups" if np.isnan(share) else f"{share:.1%}" for share in shares)


def constraints(options):
    print("| Family | Median test R², free | Constrained | Cost | Proved by the audit |\n|---|---|---|---|---|")
    for family in options.families or ["gp"]:
        scores, proved = [], 0
        for number, train, test in splits(options.tables, "concrete"):
            shared = {"seed": number, "work": options.work, "test_fraction": 0}
            models = [formulafit.fit(train, "strength", family, **shared, **wanted) for wanted in ({}, CONSTRAINTS)]
            y = test["strength"].to_numpy()
            scores.append([1 - np.mean((y - model.predict(test)) ** 2) / y.var() for model in models])
            found = {f.subject: (f.result, f.evidence) for f in formulafit.audit(models[1]).of("direction")}
            rises, falls = found.get("age", ("rises", "proved")), found.get("water", ("falls", "proved"))
            proved += (rises, falls) == (("rises", "proved"), ("falls", "proved")) and "slag" in found
        free, held = np.median(scores, axis=0)
        print(f"| {family} | {free:.3f} | {held:.3f} | {free - held:.3f} | {proved} of {len(scores)} |", flush=True)


def times(options):
    """Commands are timed whole, from the start of Python; the audit that comes with a fit is timed alone."""
    print("| Family | Quick audit | audit | predict | optimize and plot | Impossible |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder, table = Path(name), formulafit.demo_table()
        table.to_csv(folder / "rows.csv", index=False)
        impossible = EXAMPLE.read_text(encoding="utf-8").replace("strength >= 40", "strength >= 150")
        assert tomllib.loads(impossible)["requirements"] == ["strength >= 150"]
        (folder / "impossible.toml").write_text(impossible, encoding="utf-8")
        for family in options.families or ["gp", "m5p", "rsm", "ann", "tree", "forest"]:
            model = formulafit.fit(table, "strength", family, work=options.work)
            path, start = model.save(folder / "model.json"), time.perf_counter()
            host().reviews(model)
            seconds = [
                time.perf_counter() - start,
                command("audit", path),
                command("predict", path, folder / "rows.csv"),
                command("optimize", path, EXAMPLE, "--out", folder / "design"),
                command("optimize", path, folder / "impossible.toml", code=1),
            ]
            print(f"| {family} | {' | '.join(f'{s:.1f} s' for s in seconds)} |", flush=True)


def command(*words, code=0):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "formulafit", *map(str, words)], capture_output=True, check=False)
    if done.returncode != code:
        raise RuntimeError(done.stderr.decode(errors="replace"))
    return time.perf_counter() - start


if __name__ == "__main__":
    parts = {part.__name__: part for part in (coverage, constraints, times)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--families", nargs="+")
    parser.add_argument("--work", type=int, help="the searches' budget; their default if not given")
    parser.add_argument("--tables", type=Path, default=ROOT.parent / "shared" / "data" / "tables")
    arguments = parser.parse_args()
    for chosen in arguments.parts:
        parts[chosen](arguments)
        print()
