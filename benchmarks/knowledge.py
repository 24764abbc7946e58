"""Dimensional formulas for three structural tables, and the scatter of measured over predicted on unseen specimens.

Usage: python benchmarks/knowledge.py [WORK]
"""

import sys
from typing import Any

import numpy as np
from tables import FOLDER, TARGETS

import formulafit
from formulafit.core.formula import to_text

SLABS = {"depth": "mm", "column_size": "mm", "column_area": "mm2", "rho": "%", "fc": "MPa", "fy": "MPa"}
CASES: list[tuple[str, dict[str, Any]]] = [
    ("punching_shear", {"units": SLABS, "reference": {"depth": 1, "fc": 1}, "max_size": 20}),
    ("punching_shear", {"units": SLABS, "reference": {"depth": 200, "fc": 30}}),
    ("deep_beam", {}),
    ("frp_bond", {}),
]


def main(work: str | None = None) -> None:
    for name, options in CASES:
        path = FOLDER / f"{name}.csv"
        model = formulafit.fit(path, TARGETS[name], drop="fold", dimensional=True, work=work, **options)
        assert model.data is not None and model.unseen is not None
        ratios = model.data.y / model.unseen
        print(f"{name}: size {model.size}, coefficient of variation {np.std(ratios, ddof=1) / np.mean(ratios):.3f}")
        print(f"  {to_text(model.formula, model.symbols)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
