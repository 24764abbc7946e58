"""The far-row flag, which works from summaries, beside the distance to the nearest training row.

python benchmarks/flags.py
"""

import numpy as np
from scipy.spatial.distance import cdist
from tables import TARGETS, splits

import formulafit


def shares(name: str) -> np.ndarray:
    """Of unseen rows, those flagged; and of rows with shuffled columns, those on which the two tests agree."""
    found, generator = [], np.random.default_rng(0)
    for _, train, test in splits(name):
        model = formulafit.fit(train, TARGETS[name], "linear", test_fraction=0)
        region, data = model.flag_region, model.data
        shuffled = {header: generator.permutation(cells) for header, cells in data.values.items()}
        real, made_up = (
            np.column_stack(
                [v[c.header] / (c.high - c.low) for c in model.used if not c.is_category]
                + [(v[c.header] == level) * 0.5**0.5 for c in model.used for level in c.levels or ()]
            )
            for v in (data.values, shuffled)
        )
        apart = cdist(real, real) + np.where(data.groups[:, None] == data.groups, np.inf, 0)
        far = cdist(made_up, real).min(axis=1) > max(np.quantile(apart.min(axis=1), 0.975), 0.1)
        unseen = region.distance(model.read_inputs(test)[0]) > 1
        found.append((unseen.mean(), np.mean(far == (region.distance(shuffled) > 1))))
    return np.mean(found, axis=0)


if __name__ == "__main__":
    results = {name: shares(name) for name in TARGETS}
    print("| Table | Unseen rows flagged | Agreement on shuffled rows |\n|---|---|---|")
    for label, (flagged, agreed) in (*results.items(), ("mean", np.mean(list(results.values()), axis=0))):
        print(f"| {label} | {flagged:.1%} | {agreed:.0%} |")
