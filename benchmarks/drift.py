"""False alarms and delays of `formulafit.check`, in simulated plants. A fitted model serves four series.

python benchmarks/drift.py [--series 400]
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import formulafit
from formulafit.core.scoring.cusum import Series, cusum

SD = 4.0


@dataclass
class Plant:
    """Errors have the standard deviation `SD`, of whose variance a mix and a batch may each have a share."""

    name: str
    mixes: int = 0
    fitted: int = 300
    of_mix: float = 0.0
    of_batch: float = 0.0
    specimens: int = 1
    ages: tuple[int, ...] = (28,)
    campaign: int = 1
    dates: bool = True
    heavy_tails: bool = False
    weighing: float = 0.0
    lab: bool = False
    rows: bool = True

    def history(self, generator, count):
        """The rows to fit, then `count` more."""
        each = self.specimens * len(self.ages)
        old, new = -(-self.fitted // each), -(-count // each)
        kinds = self.mixes + old + new
        recipes = generator.uniform((280, 150, 0), (450, 200, 120), (kinds, 3)).round()
        mix = self.mixes + np.arange(old + new)
        if self.mixes:
            standard = generator.integers(self.mixes, size=old + new).repeat(self.campaign)[: old + new]
            mix = np.where((np.arange(old + new) < old) & self.lab, mix, standard)
        weighed = (recipes[mix] * generator.normal(1, self.weighing, (old + new, 3))).round()
        batch = np.arange(old + new).repeat(each)
        table = pd.DataFrame(weighed[batch], columns=["cement", "water", "slag"])
        table["age"] = np.tile(np.repeat(self.ages, self.specimens), old + new)
        own = generator.standard_t(4, len(batch)) / 2**0.5 if self.heavy_tails else generator.normal(size=len(batch))
        error = own * (1 - self.of_mix - self.of_batch) ** 0.5
        error += generator.normal(0, self.of_mix**0.5, kinds)[mix[batch]]
        error += generator.normal(0, self.of_batch**0.5, old + new)[batch]
        law = 35 + table @ np.array([0.12, -0.25, 0.05, 0.4])
        table["fc (MPa)"] = (law + SD * error).round(1)
        if self.dates:
            table["Cast date"] = (np.datetime64("2024-01-01") + batch).astype(str)
        return table[: old * each], table[old * each :][:count].reset_index(drop=True)

    def model(self, table):
        model = formulafit.fit(table, "fc", "linear", jobs=1)
        return model if self.rows else model.without_rows()


PLANTS = [
    Plant("Every mix differs"),
    Plant("The same, fitted on 100 rows", fitted=100),
    Plant("The same, heavy tails", heavy_tails=True),
    Plant("6 standard mixes", 6),
    Plant("6 mixes, half the variance theirs, in runs of 10", 6, of_mix=0.5, campaign=10),
    Plant("The same, weighed to 0.5%", 6, of_mix=0.5, campaign=10, weighing=0.005),
    Plant("The same, model without its rows", 6, of_mix=0.5, campaign=10, rows=False),
    Plant("The same, formula from other mixes", 6, of_mix=0.5, campaign=10, lab=True),
    Plant("6 mixes, 3 specimens a batch", 6, 600, of_mix=0.2, of_batch=0.6, specimens=3),
    Plant("The same, no dates", 6, 600, of_mix=0.2, of_batch=0.6, specimens=3, dates=False),
    Plant("3 mixes, 2 ages a batch", 3, of_mix=0.2, of_batch=0.6, ages=(7, 28)),
]


def shifted(table, start, by):
    return table.assign(**{"fc (MPa)": (table["fc (MPa)"] + by * (np.arange(len(table)) >= start)).round(1)})


def delay(sums, start):
    """The results from the shift to the alarm; NaN if the alarm came first. One that never came counts them all."""
    over = np.append(np.maximum(sums.above, sums.below) > sums.limit, True).argmax()
    return over + 1 - start if over >= start else np.nan


def known_scale(count):
    generator, ones, rows = np.random.default_rng(0), np.ones(100), np.arange(100)
    for _ in range(count):
        errors = generator.normal(size=100)
        runs = [cusum(Series(errors - (rows >= at), ones, ones, rows, rows, 0 * ones, 0 * ones)) for at in (100, 0, 30)]
        yield runs[0].drift is not None, delay(runs[1], 0), delay(runs[2], 30)


def trials(plant, count) -> Iterator[tuple]:
    for seed in range(count // 4):
        old, new = plant.history(np.random.default_rng(seed), 480)
        model = plant.model(old)
        for part in range(4):
            series = new[120 * part :][:100]
            runs = [formulafit.check(model, shifted(series, at, SD * (-1) ** part)) for at in (100, 0, 30)]
            yield runs[0].drifted, delay(runs[1].cusum, 0), delay(runs[2].cusum, 30)


def drop(plant, count):
    """A drop of 5 MPa over the last 54 of 400 results, and the next 100 after a recalibration."""
    for seed in range(count):
        old, new = plant.history(np.random.default_rng(seed), 500)
        model, log = plant.model(old), shifted(new, 346, -5)
        found = formulafit.check(model, log[:400])
        noted = ["Drift:" in " ".join(plant.model(table[:400]).notes) for table in (log, new)]
        after = np.nan
        if found.is_drifting:
            after = not formulafit.check(formulafit.recalibrate(model, log[:400], since=found.since), log).drifted
        yield found.is_drifting, found.shift or np.nan, *noted, after


def long_series(plant, count):
    for seed in range(count):
        old, new = plant.history(np.random.default_rng(seed), 5000)
        yield formulafit.check(plant.model(old), new).drifted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=400)
    count = parser.parse_args().series
    print("| Plant | False alarms in 100 | Delay, shift at the start | Delay, shift after 30 |\n|---|---|---|---|")
    runs = {"Known scale": known_scale(5 * count), **{plant.name: trials(plant, count) for plant in PLANTS}}
    for name, found in runs.items():
        print("| {} | {:.1%} | {:.1f} | {:.1f} |".format(name, *np.nanmean(list(found), axis=0)), flush=True)
    columns = "`check` finds it", "Its size", "`fit` finds it", "`fit`, no drop", "Steady after", "Alarms in 5,000"
    print(f"\n| Plant | {' | '.join(columns)} |\n{'|---' * 7}|")
    for plant in (PLANTS[0], PLANTS[4], PLANTS[8]):
        found = *np.nanmean(list(drop(plant, count // 8)), axis=0), np.mean(list(long_series(plant, count // 8)))
        print("| {} | {:.0%} | {:.1f} | {:.0%} | {:.0%} | {:.0%} | {:.0%} |".format(plant.name, *found), flush=True)


if __name__ == "__main__":
    main()
