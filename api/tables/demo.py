"""The demo table."""

from importlib.resources import as_file, files
from typing import TYPE_CHECKING

from formulafit.core.table import read_table

if TYPE_CHECKING:
    import pandas as pd

DEMO_FILE = files("formulafit") / "concrete.csv"
DEMO_TARGET = "strength (MPa)"
DEMO_CREDIT = (
    "Data: I-Cheng Yeh, Modeling of strength of high-performance concrete using artificial neural networks, "
    "Cement and Concrete Research 28(12), 1797-1808, 1998."
)


def demo_table() -> "pd.DataFrame":
    """I-Cheng Yeh's 1,030 concrete tests (1998). Reuse is free with credit to him and his paper."""
    with as_file(DEMO_FILE) as path:
        return read_table(path)
