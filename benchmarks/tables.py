"""The ten benchmark tables. Each has a `fold` column that keeps a mix's rows together."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "tables"
TARGETS = {
    "concrete": "strength",
    "msand": "strength",
    "uhpc": "strength",
    "slump": "strength",
    "punching_shear": "shear_kn",
    "airfoil": "sound_level",
    "deep_beam": "V (kN)",
    "frp_bond": "Pu (kN)",
    "critical_heat_flux": "q (MW/m2)",
    "compression_index": "Cc (-)",
}
_OTHER_OUTPUTS = {"slump": ["slump", "flow"]}


def read(name: str, folder: Path = FOLDER) -> tuple[pd.DataFrame, pd.Series]:
    """A table's inputs and target, and each row's fold."""
    table = pd.read_csv(folder / f"{name}.csv").drop(columns=_OTHER_OUTPUTS.get(name, []))
    return table, table.pop("fold")


def splits(name: str, folder: Path = FOLDER) -> Iterator[tuple[int, pd.DataFrame, pd.DataFrame]]:
    """Each fold's number, the other folds' rows, and its own."""
    table, fold = read(name, folder)
    for number in sorted(fold.unique()):
        yield int(number), table[fold != number], table[fold == number]
