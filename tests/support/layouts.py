"""Made-up lab tables whose mixes are known, and designed experiments that have none."""

import itertools

import numpy as np
import pandas as pd

KINDS = ("ages", "temperatures", "derived", "pulse", "specimens", "weighed")


def recipes(rng, kinds):
    """Different mixes: of any amounts, or picked from a few levels of each ingredient."""
    count, width = int(rng.integers(20, 90)), int(rng.integers(2 if "weighed" in kinds else 1, 9))
    lows = rng.uniform(50, 900, width)
    highs = lows * rng.uniform(1.5, 4, width)
    if width > 2 and rng.random() < 0.4:
        levels = int(rng.integers(3, 6))
        amounts = lows + (highs - lows) * rng.integers(0, levels, (count, width)) / (levels - 1)
    else:
        amounts = rng.uniform(lows, highs, (count, width))
    table = pd.DataFrame(amounts.round(int(rng.integers(0, 2)))).add_prefix("x").drop_duplicates(ignore_index=True)
    if rng.random() < 0.3:
        table["kind"] = rng.choice(["river", "crushed", "recycled"], len(table))
    return table


def layout(seed, kinds):
    """A shuffled table whose target `y` is noise per mix, and each row's mix."""
    rng = np.random.default_rng(seed)
    table = recipes(rng, kinds)
    amounts, mixes = [name for name in table if name != "kind"], len(table)
    table["mix"] = range(mixes)
    if {"ages", "derived", "pulse"} & set(kinds):
        ages = np.sort(rng.choice([1, 3, 7, 14, 28, 56, 90, 180], rng.integers(2, 6), replace=False))
        table = table.merge(pd.DataFrame({"t": ages}), how="cross")
    if "temperatures" in kinds:
        table = table.merge(pd.DataFrame({"T": [20, 40, 60][: rng.integers(2, 4)]}), how="cross")
    if {"specimens", "weighed"} & set(kinds):
        table = table.loc[table.index.repeat(rng.integers(2, 5))]
    table = table.sample(frac=rng.choice([1, 1, 0.85, 0.7]), random_state=seed, ignore_index=True)
    if "weighed" in kinds:
        table[amounts] = (table[amounts] * rng.normal(1, 0.003, (len(table), len(amounts)))).round(1)
    if "derived" in kinds:
        table["ln"] = np.log(table["t"]).round(3)
        table["maturity"] = table["t"] * (table.get("T", 20) + 10)
        table["ratio"] = (table[amounts[0]] / table[amounts[-1]]).round(3)
    if "pulse" in kinds:
        table["v"] = (rng.normal(4, 0.3, mixes)[table["mix"]] + rng.normal(0, 0.1, len(table))).round(2)
    if "specimens" in kinds:
        table["density"] = rng.normal(2400, 20, len(table)).round()
        table["mass"] = rng.normal(8.1, 0.06, len(table)).round(int(rng.integers(2, 4)))
    mix = table.pop("mix").to_numpy()
    return table.assign(y=rng.normal(40, 8, mixes)[mix] + rng.normal(0, 1, len(table))), mix


def designs():
    """Each designed experiment's runs, in coded levels."""
    for k in range(2, 7):
        corners, axes = np.array(list(itertools.product([-1, 1], repeat=k))), np.vstack([np.eye(k), -np.eye(k)])
        centre = np.zeros((4, k))
        yield f"factorial 2^{k}", np.repeat(corners, 2, axis=0)
        yield f"half of 2^{k + 1}", np.column_stack([corners, corners.prod(axis=1)])
        yield f"central composite {k}", np.vstack([corners, axes * 2 ** (k / 4), centre])
        yield f"face-centred {k}", np.vstack([corners, axes, centre])
        yield f"one at a time {k}", np.vstack([centre[:1], axes, 2 * axes])
        if 2 < k < 6:
            cube = np.array(list(itertools.product([-1, 0, 1], repeat=k)))
            yield f"factorial 3^{k}", cube
            yield f"Box-Behnken {k}", np.vstack([cube[np.abs(cube).sum(axis=1) == 2], centre])
    for levels in [(5, 5), (6, 4), (5, 4, 3), (4, 4, 2), (6, 3, 2, 2)]:
        yield f"factorial {levels}", np.array(list(itertools.product(*(np.linspace(-1, 1, n) for n in levels))))
    bases = np.random.default_rng(0).uniform(-1, 1, (12, 6)).round(2)
    steps = np.linspace(0.2, 0.8, 4)[:, None]
    yield "a series for each beam", np.vstack([b + steps * np.eye(6)[i % 4] for i, b in enumerate(bases)])
    yield "three series for each beam", np.vstack([b + steps * np.eye(6)[i] for b in bases for i in range(3)])


def experiment(runs, seed):
    """The runs in natural units, with a curved response and some scatter."""
    rng, k = np.random.default_rng(seed), runs.shape[1]
    y = 50 + runs @ rng.normal(0, 5, k) + ((runs @ rng.normal(0, 1.5, (k, k))) * runs).sum(axis=1)
    table = pd.DataFrame(runs * rng.uniform(1, 30, k) + 100).add_prefix("x")
    return table.assign(y=y + rng.normal(0, 1, len(y)))
