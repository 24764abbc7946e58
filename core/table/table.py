"""A table once it has been read: typed columns, and where they came from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from formulafit.core.columns import Ints, Mask, Values
from formulafit.core.errors import FormulaFitError
from formulafit.core.table.names import find_column, name_key, shown
from formulafit.core.table.units import split_unit
from formulafit.core.wording.messages import option

if TYPE_CHECKING:
    from pandas import DataFrame

# A DataFrame's index keeps this name only while its labels are the file's row numbers.
ROW_INDEX = "file row"


@dataclass(frozen=True, eq=False)
class TableColumn:
    """`values` are floats with NaN, or text with None. `cells` and `heading` are as the file had them.

    `ambiguity` asks about cells that could be read in two ways. `real` has the marks, such as -1, that the user
    says are values, and `missing` the numbers that were found and are not.
    """

    header: str
    values: Values
    cells: Values
    unit: str = ""
    heading: str = ""
    letter: str = ""
    percent_signs: bool = False
    ambiguity: str = ""
    real: tuple[str, ...] = ()
    missing: tuple[float, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def is_text(self) -> bool:
        return bool(self.values.dtype == object)

    @property
    def present(self) -> Mask:
        return self.values.astype(bool) if self.is_text else ~np.isnan(self.values)


@dataclass(frozen=True, eq=False)
class DataTable:
    """`rows` has each row's number in its file, and `source` names that file or range in messages.

    A text file has a `separator`, an `encoding` and, if its cells show one, a `decimal` mark.
    """

    columns: Mapping[str, TableColumn]
    rows: Ints
    source: str = "The table"
    path: Path | None = None
    sheet: str | None = None
    form: str = ""
    separator: str = ""
    encoding: str = ""
    decimal: str = "."
    header_rows: tuple[int, ...] = ()
    layout_notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, header: str) -> Values:
        return self.columns[header].values

    @property
    def headers(self) -> list[str]:
        return list(self.columns)

    @property
    def units(self) -> dict[str, str]:
        return {header: column.unit for header, column in self.columns.items() if column.unit}

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.layout_notes, *(note for column in self.columns.values() for note in column.notes))

    @property
    def encoding_note(self) -> str:
        """For a file in a code page, whose bytes would make letters in many others too."""
        if not self.encoding or "utf" in self.encoding.lower() or "".join(self.columns).isascii():
            return ""
        advice = f"name its own, such as {option('encoding', 'gbk')} or {option('encoding', 'cp1251')}"
        return f"The file was read in the encoding {self.encoding}. If its headers look garbled, {advice}."

    def take(self, index: Ints | Mask) -> Self:
        columns = {h: replace(c, values=c.values[index], cells=c.cells[index]) for h, c in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[index])

    def find(self, name: str) -> str:
        """The header that the user means by `name`."""
        with self.seeking([name]):
            return find_column(self.columns, name)

    def targets(self, names: Iterable[str]) -> tuple[str, ...]:
        """The headers of the columns to predict, each once."""
        if not (found := tuple(dict.fromkeys(map(self.find, names)))):
            raise FormulaFitError("No target was given. Name the column to predict.")
        return found

    @contextmanager
    def seeking(self, names: Iterable[str]) -> Iterator[None]:
        """Explain why `names` are not among the headers, if the way the table was read is the cause."""
        try:
            yield
        except FormulaFitError as error:
            labels = [cell for header in self.headers[:2] for cell in self[header][:500] if isinstance(cell, str)]
            for key in (name_key(split_unit(str(name))[0]) for name in names):
                found = [label for label in labels if len(key) > 1 and name_key(label).startswith(key)]
                if found and len(set(found)) == len(found):
                    raise FormulaFitError(
                        f"{shown(found[0])} names a row, not a column: the table lies on its side. Each test needs a "
                        "row and each quantity a column. In Excel, copy the table and use Paste Special, Transpose."
                    ) from None
            raise FormulaFitError(f"{error} {self.encoding_note}".strip()) from None

    def to_frame(self) -> DataFrame:
        """The table as `read_table` gives it. `load_table` finds the rest again in its `attrs`."""
        import pandas as pd

        index = pd.Index(self.rows, name=ROW_INDEX if self.form else None)
        frame = pd.DataFrame({h: pd.Series(self[h], index, dtype=self[h].dtype) for h in self.columns}, index=index)
        frame.attrs = {"units": self.units, "notes": tuple(map(str, self.notes)), "formulafit": Attached(self)}
        frame.attrs |= {"source": str(self.path)} if self.path else {}
        return frame


@dataclass(frozen=True, eq=False)
class Attached(dict[str, Any]):
    """A table in `DataFrame.attrs`, which pandas copies at every step and `to_parquet` writes as JSON."""

    table: DataTable

    def __eq__(self, other: object) -> bool:
        return self is other

    def __deepcopy__(self, memo: object) -> Self:
        return self
