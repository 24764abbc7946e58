"""Interval coverage, the score's scatter, the cost of constraints, and the time of an audit and a design.

    python benchmarks/reliability.py [coverage] [few] [seeds] [constraints] [times] [--families NAME ...] [--work N]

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
from tables import FOLDER, TARGETS, read, splits

import formulafit
from formulafit.core.host import host
from formulafit.fitting.preparation import prepare

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "examples" / "mix_design" / "problem.toml"
FEW_GROUPS = 25
CONSTRAINTS = {"increasing": ["age"], "decreasing": ["water"], "require": ["slag"]}


def coverage(options, groups=None):
    """Each fold is predicted by the default fit to the other four, or to `groups` of their groups."""
    print("| Family | Table | In the 90% interval | Above the 95% bound | Flagged as far |\n|---|---|---|---|---|")
    for family in options.families or ["gp", "m5p", "linear"]:
        means = []
        for name, target in TARGETS.items():
            shares = []
            for number, train, test in splits(name, options.tables):
                given = {"seed": number, "work": options.work}
                if groups:
                    found = prepare(train, target).data.groups
                    some = np.isin(found, np.random.default_rng(number).choice(np.unique(found), groups, replace=False))
                    train, given = train.assign(group=found)[some], given | {"group_by": "group"}
                result, y = formulafit.predict_table(formulafit.fit(train, target, family, **given), test), test[target]
                inside, above = (result["lower_90"] <= y) & (y <= result["upper_90"]), result["lower_bound_95"] <= y
                shares.append([inside.mean(), above.mean(), result["flag"].str.startswith("far").mean()])
            means.append(np.mean(shares, axis=0))
            print(f"| {family} | {name} | {percentages(means[-1])} |", flush=True)
        print(f"| {family} | **mean** | {percentages(np.mean(means, axis=0))} |")


def few(options):
    coverage(options, FEW_GROUPS)


def seeds(options):
    """The default score of `concrete` over ten seeds."""
    print("| Family | Mean R² | Standard deviation | Range |\n|---|---|---|---|")
    table = read("concrete", options.tables)[0]
    for family in options.families or ["linear", "gp"]:
        r2 = [
            formulafit.fit(table, "strength", family, seed=s, work=options.work).scores["test"]["r2"] for s in range(10)
        ]
        print(
            f"| {family} | {np.mean(r2):.3f} | {np.std(r2, ddof=1):.4f} | {min(r2):.3f} to {max(r2):.3f} |", flush=True
        )


def percentages(shares):
    return " | ".join(f"{share:.1%}" for share in shares)


def constraints(options):
    print("| Family | Median test R², free | Constrained | Cost | Proved by the audit |\n|---|---|---|---|---|")
    for family in options.families or ["gp"]:
        scores, proved = [], 0
        for number, train, test in splits("concrete", options.tables):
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
    parts = {part.__name__: part for part in (coverage, few, seeds, constraints, times)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--families", nargs="+")
    parser.add_argument("--work", type=int, help="the searches' budget; their default if not given")
    parser.add_argument("--tables", type=Path, default=FOLDER)
    arguments = parser.parse_args()
    for chosen in arguments.parts:
        parts[chosen](arguments)
        print()
