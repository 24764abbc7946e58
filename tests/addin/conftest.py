import csv

import pytest

from formulafit.addin.example import write_example
from formulafit.addin.functions import call
from formulafit.tables.demo import DEMO_FILE


@pytest.fixture(scope="package", autouse=True)
def home(tmp_path_factory):
    """The add-in's own folder, kept apart from the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FORMULAFIT_HOME", str(folder := tmp_path_factory.mktemp("home")))
        # The first search on a busy machine may compile for longer than a spreadsheet waits.
        patch.setattr("formulafit.addin.background.FIRST_WAIT", 600)
        yield folder


@pytest.fixture(scope="package")
def concrete():
    headers, *rows = csv.reader(DEMO_FILE.read_text(encoding="utf-8").splitlines())
    return [headers, *(list(map(float, row)) for row in rows)]


@pytest.fixture(scope="package")
def small(concrete):
    return [concrete[0], *concrete[1::5]]


@pytest.fixture(scope="package")
def ff(home):
    """`ff("PREDICT", block, rows)` calls FF_PREDICT."""
    return lambda name, *values, **named: call(f"FF_{name}", values, **named)


@pytest.fixture(scope="package")
def block(ff, small):
    return ff("TRAIN", small, "strength", "m5p", "min_instances=20")


@pytest.fixture(scope="package")
def example(home):
    """The example workbook. It is slow to write, so it lies where installing leaves it, and either serves both."""
    return write_example(home / "example")


@pytest.fixture(scope="package")
def every_call(block, small, tmp_path_factory):
    """Arguments with which each function gives a result."""
    from formulafit.addin.block import from_blocks

    path = from_blocks(block)[0].save(tmp_path_factory.mktemp("saved") / "model.json")
    problem = [["input", "cost", "fixed"], ["cement", 0.1, None], ["age", None, 28.0], [None] * 3]
    problem += [["minimize", "cost", None], ["requirement", "strength >= 15", None], ["level", 0.8, None]]
    on_rows = dict.fromkeys(["PREDICT", "LEAF", "IN_RANGE", "INTERVAL"], (block, small[:4]))
    names = ["FORMULA", "LATEX", "PYTHON", "METRICS", "FRONT", "COEFFICIENTS", "SENSITIVITY", "AUDIT"]
    later = [small[0], *([*row[:-1], row[-1] + 4] for row in small[1:41])]
    calls = {
        "TRAIN": (small, "strength", "m5p", "min_instances=20"),
        "MODEL": ("A / B^(water/cement)", small, "strength", "A=100; B=8"),
        "OPTIMIZE": (block, problem),
        "LOAD": (str(path),),
        "FAMILIES": (),
        **dict.fromkeys(["CHECK", "RECALIBRATE"], (block, later, "since=2")),
        "ANOVA": (call("FF_TRAIN", (small, "strength", "linear")),),
        "TIDY": (block, small),
        "SAFETY": (block, small, "variation=cement=5%"),
        **on_rows,
        **dict.fromkeys(names, (block,)),
    }
    return {f"FF_{name}": values for name, values in calls.items()}
