import numpy as np
import openpyxl
import pandas as pd
import pytest

import formulafit


@pytest.fixture(scope="session")
def table():
    rng = np.random.default_rng(1)
    found = pd.DataFrame({"Cement (kg/m³)": rng.uniform(200, 500, 150), "age": rng.choice([3, 7, 28, 90], 150)})
    found["=Curing <b>&%_#"] = rng.choice(["air", "=1+1", "<r>wet, 20 °C</r>"], 150)
    early, dry = found["age"] <= 7, found["=Curing <b>&%_#"] == "air"
    strength = np.where(early, 0.04, 0.15) * found["Cement (kg/m³)"] - 6 * dry + rng.normal(0, 1, 150)
    return found.assign(**{"Strength (MPa)": strength})


@pytest.fixture(scope="session")
def tree(table):
    """An M5P model with a category, folds and several leaves."""
    return formulafit.fit(table, "Strength", "m5p")


@pytest.fixture(scope="session")
def edit():
    """`edit(source, path, change)` saves a copy of a workbook after `change(book)`."""

    def edited(source, path, change):
        book = openpyxl.load_workbook(source)
        change(book)
        book.save(path)
        return path

    return edited
