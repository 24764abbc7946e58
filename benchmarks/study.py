"""Times the default study of the 1,030-row demo table on two cores: `python benchmarks/study.py`.

The first run starts with an empty kernel cache, as on a new machine; the second finds it filled. Memory is the
peak of the resident sizes of all the study's processes, added up.

`--paper msand.csv` instead repeats the study of docs/paper-study.md, and prints its figures.
`--worst msand.csv` runs its default study, and prints each family's worst fold.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import formulafit
from formulafit.analysis.statistics import agreement
from formulafit.tables.demo import DEMO_FILE


def measure(command, cache):
    """Wall seconds, CPU seconds and peak megabytes of a command with its workers."""
    began, peak, cpu = time.perf_counter(), 0, {}
    study = psutil.Popen(command, env=os.environ | {"NUMBA_CACHE_DIR": str(cache)}, stdout=sys.stderr)
    while study.poll() is None:
        resident = 0
        with suppress(psutil.Error):
            for process in (study, *study.children(recursive=True)):
                resident += process.memory_info().rss
                cpu[process.pid] = sum(process.cpu_times()[:2])
        peak = max(peak, resident)
        time.sleep(0.2)
    if study.returncode:
        raise subprocess.CalledProcessError(study.returncode, command)
    return time.perf_counter() - began, sum(cpu.values()), peak / 2**20


def paper(table, out):
    trials = [{"chromosomes": count, "head_size": 8, "genes": 3} for count in (30, 50, 100, 150, 200)]
    trials += [{"chromosomes": 200, "head_size": head, "genes": 3} for head in (9, 10, 11, 12)]
    trials += [{"chromosomes": 200, "head_size": 8, "genes": genes} for genes in (4, 5)]
    study = formulafit.compare(
        table, "strength", out, drop="fold", split="70/30", group_by="none",
        families=["gep", "linear"], trials={"gep": trials}, max_size=37,
    )  # fmt: skip
    gep, entry = study.comparison.contenders["gep"], study.findings.recommended
    for number, trial in enumerate(gep.trials, 1):
        (error, spread), scores = trial.validation.spread("rmse"), trial.model.scores
        r2 = " | ".join(f"{scores[part]['r2']:.3f}" for part in ("train", "test"))
        print(f"| {number} | {trial.model.size} | {error:.2f} ± {spread:.2f} | {r2} |")
    for part, rows in entry.parts.items():
        scores = {name: round(entry.scores[part][name], 3) for name in ("rows", "r2", "rmse", "mae")}
        print(part, scores, agreement(entry.data.y[rows], entry.predicted[rows]))
    print("R² in random and grouped folds:", gep.chosen.validation.pooled["r2"], gep.contrast.pooled["r2"])
    print(*study.reason, entry.model.text, *(line for review in entry.reviews for line in review.summary), sep="\n")
    print(study.table.T, formulafit.sensitivity(entry.model)[["input", "share (%)"]], sep="\n")


def worst(table, out):
    study = formulafit.compare(table, "strength", out, drop="fold")
    for label, contender in study.comparison.contenders.items():
        print(f"| {label} | {min(scores['r2'] for scores in contender.validation.by_fold):.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-only", action="store_true", help="skip the run with compiled kernels")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the studies")
    parser.add_argument("--paper", type=Path, metavar="CSV", help="the table of manufactured-sand concretes")
    parser.add_argument("--worst", type=Path, metavar="CSV", help="the same table")
    options = parser.parse_args()
    if table := options.paper or options.worst:
        (paper if options.paper else worst)(table, options.keep)
        return
    print("| Run | Wall time | CPU time | Peak memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in ["first", "later"][: 1 if options.first_only else 2]:
            out = (options.keep or Path(scratch)) / name
            command = [sys.executable, "-m", "formulafit", "compare", str(DEMO_FILE), "--target", "strength"]
            wall, cpu, megabytes = measure([*command, "--jobs", "2", "--out", str(out)], Path(scratch, "cache"))
            print(f"| {name} | {wall:.0f} s | {cpu:.0f} s | {megabytes:,.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
