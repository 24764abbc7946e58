"""Do designs truly meet their requirement? A simulation in which the true strength is known.

    python benchmarks/design.py [--families gp m5p] [--tables 5] [--problems 20] [--work N] [--jobs N]

Each table has its own law and size, and noisy tests. One model is fitted to each, and asked for the cheapest cubic
metre at several strengths and prices. The true optimum is the cheapest mix within the table's ranges whose true
strength is the required one; the characteristic optimum is that of which 95% of the tests would pass.
"""

import argparse
import time
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import minimize

import formulafit
from formulafit.design import ConflictError

DENSITIES = {"cement": 3150, "slag": 2900, "fly_ash": 2300, "water": 1000, "admixture": 1100, "aggregate": 2660}
PRICES = {"cement": 0.13, "slag": 0.10, "fly_ash": 0.06, "water": 0.002, "admixture": 1.8, "aggregate": 0.016}
AIR, AGE = 0.02, 28


def maturity(age, s):
    return np.exp(s * (1 - np.sqrt(28 / age)))


def abrams(m):
    return 130 / 7 ** (m["water"] / (m["cement"] + 0.8 * m["slag"] + 0.4 * m["fly_ash"])) * maturity(m["age"], 0.25)


def bolomey(m):
    binder = m["cement"] + (0.9 * m["slag"] + 0.5 * m["fly_ash"]) * m["age"] / (m["age"] + 10)
    return 26 * (binder / m["water"] - 0.45) * maturity(m["age"], 0.2)


def feret(m):
    """An overdose of admixture entrains air."""
    solid = (m["cement"] + 0.7 * m["slag"] + 0.3 * m["fly_ash"]) / 3.15
    return 340 * (solid / (solid + m["water"] + 20 + 0.4 * m["admixture"] ** 2)) ** 2 * maturity(m["age"], 0.3)


def saturating(m):
    """Slag and fly ash help only while there is cement to activate them."""
    active = 0.45 * m["cement"] * np.tanh((m["slag"] + 0.6 * m["fly_ash"]) / (0.45 * m["cement"]))
    return 17 * ((m["cement"] + active) / m["water"]) ** 1.4 * maturity(m["age"], 0.25)


def compacted(m):
    """A dry mix without admixture cannot be compacted."""
    return 1.1 * abrams(m) * (0.65 + 0.35 / (1 + np.exp((178 - m["water"] - 5 * m["admixture"]) / 6)))


# A law, the number of mixes, and the coefficient of variation of a test.
TABLES = [(abrams, 60, 0.08), (compacted, 150, 0.08), (bolomey, 40, 0.05), (feret, 250, 0.12), (saturating, 100, 0.1)]


def tests(law, mixes, noise, generator):
    """Mixes as a laboratory would make them, each tested at three ages. Half of the variance is the batch's."""
    binder, water = generator.uniform(260, 520, mixes), generator.uniform(145, 215, mixes)
    slag, fly_ash = (
        binder * generator.uniform(0.1, most, mixes) * (generator.random(mixes) < 0.5) for most in (0.4, 0.3)
    )
    admixture = np.maximum((200 - water) / 7 + generator.normal(0, 2.5, mixes), 0)
    parts = [binder - slag - fly_ash, slag, fly_ash, water, admixture]
    table = pd.DataFrame(dict(zip(DENSITIES, parts, strict=False)))
    table["aggregate"] = DENSITIES["aggregate"] * (1 - AIR - sum(table[name] / DENSITIES[name] for name in table))
    table = table.round(1).merge(pd.DataFrame({"age": [7, AGE, 90]}), how="cross")
    errors = np.repeat(generator.normal(size=mixes), 3) + generator.normal(size=3 * mixes)
    return table.assign(strength=(law(table) * (1 + noise * errors / np.sqrt(2))).round(1))


def problems(law, table, count, generator):
    """Required strengths from the weak end of the table to above its middle, each at prices of its own."""
    strengths = np.quantile(law(table[table["age"] == AGE]), [0.15, 0.3, 0.45, 0.6]).round()
    for strength in np.resize(strengths, count):
        yield float(strength), {name: price * generator.lognormal(0, 0.35) for name, price in PRICES.items()}


def least_cost(law, table, strength, prices):
    rows, cost = table[list(DENSITIES)].to_numpy(), np.array(list(prices.values()))
    limits = [
        {"type": "ineq", "fun": lambda x: law(dict(zip(DENSITIES, 100 * x, strict=True), age=AGE)) - strength},
        {"type": "eq", "fun": lambda x: (100 * x / list(DENSITIES.values())).sum() + AIR - 1},
    ]
    ranges = np.column_stack([rows.min(axis=0), rows.max(axis=0)]) / 100
    found = [minimize(cost.dot, row / 100, method="SLSQP", bounds=ranges, constraints=limits) for row in rows[:12:3]]
    return min(100 * result.fun for result in found if result.success)


def outcome(model, law, table, noise, strength, prices):
    volume = " + ".join(f"{name}/{density}" for name, density in DENSITIES.items())
    limits = [f"strength >= {strength}", f"{volume} + {AIR} == 1"]
    started = time.process_time()
    try:
        design = formulafit.optimize(model, {"cost": prices, "fixed": {"age": AGE}, "requirements": limits})
    except ConflictError:
        return {"designed": 0}
    seconds, passing = time.process_time() - started, 1 - 1.645 * noise
    corners = pd.DataFrame(product((0.99, 1.01), repeat=len(DENSITIES)), columns=list(DENSITIES))
    return {
        "designed": 1,
        "meets": float(law(design.mix) >= strength),
        "throughout": float(law(corners.assign(age=1) * pd.Series(design.mix)).min() >= strength),
        "characteristic": float(passing * law(design.mix) >= strength),
        "extra": design.value / least_cost(law, table, strength, prices) - 1,
        "extra_characteristic": design.value / least_cost(law, table, strength / passing, prices) - 1,
        "seconds": seconds,
    }


def simulate(family, tables=5, count=20, seed=0, rows=(True, False), **options):
    """A row for each problem, solved with the model's rows and without them."""
    found = []
    for number, (law, mixes, noise) in enumerate(TABLES[:tables]):
        generator = np.random.default_rng([seed, number])
        table = tests(law, mixes, noise, generator)
        fitted = formulafit.fit(table, "strength", family, seed=seed, **options)
        for problem, kept in product(problems(law, table, count, generator), rows):
            model = fitted if kept else fitted.without_rows()
            found.append({"law": law.__name__, "rows": kept, **outcome(model, law, table, noise, *problem)})
    return pd.DataFrame(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--families", nargs="+", default=["gp", "m5p"])
    parser.add_argument("--tables", type=int, default=len(TABLES))
    parser.add_argument("--problems", type=int, default=20, help="for each table")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", type=int)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    options = {name: value for name in ("work", "jobs") if (value := getattr(given, name))}
    print(
        "| Family | Rows | Got a design | Truly meets it | Throughout ±1% | As a characteristic value "
        "| Median cost over the true optimum | Over the characteristic optimum | CPU time |\n" + "|---" * 9 + "|"
    )
    for family in given.families:
        for rows, part in simulate(family, given.tables, given.problems, given.seed, **options).groupby(
            "rows", sort=False
        ):
            print(
                f"| {family} | {'yes' if rows else 'no'} | {part['designed'].sum()} of {len(part)} "
                f"| {part['meets'].mean():.0%} | {part['throughout'].mean():.0%} | {part['characteristic'].mean():.0%} "
                f"| {part['extra'].median():.1%} | {part['extra_characteristic'].median():.1%} "
                f"| {part['seconds'].median():.1f} s |",
                flush=True,
            )


if __name__ == "__main__":
    main()
