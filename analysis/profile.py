"""How a table was read, and what in it deserves a look before a fit."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct, to_builtins
from msgspec.structs import replace

from formulafit.core.columns import Floats, Mask
from formulafit.core.table import (
    DataTable,
    Role,
    TableColumn,
    ambiguities,
    bookkeeping,
    default_inputs,
    describe_columns,
)

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT_VERSION = 1
# Tukey's fence for "far out" values, in interquartile ranges.
_FENCE = 3.0
_CORRELATED = 0.95
# The usual bound on the variance inflation factor: the other inputs explain 90% of the column.
_INFLATED = 10.0
_MOST_INFLATION = 1e6
_LISTED = 100


class Outlier(Struct, frozen=True):
    row: int
    value: float


class ColumnProfile(Struct, frozen=True):
    """`type` is number, category, text, date or empty. `role` is input, target or left out, for `reason`.

    `levels` counts the rows of the commonest levels, and `outliers` lists the first of `outlier_count`.
    """

    header: str
    symbol: str
    type: str
    unit: str
    role: str
    reason: str
    missing: int
    distinct: int
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    levels: dict[str, int] | None = None
    outliers: tuple[Outlier, ...] = ()
    outlier_count: int = 0
    missing_rows: tuple[int, ...] = ()


class Collinear(Struct, frozen=True):
    columns: tuple[str, str]
    r: float


class Groups(Struct, frozen=True):
    count: int
    largest: int
    description: str


class Profile(Struct, frozen=True):
    """Rows are named by their numbers in the file.

    Each entry of `duplicates` is a set of rows with the same inputs and target. `inflation` has the
    variance inflation factor of each input that the others nearly determine.
    """

    format_version: int
    source: str
    sheet: str | None
    form: str
    encoding: str
    header_rows: tuple[int, ...]
    first_data_row: int
    last_data_row: int
    rows: int
    complete_rows: int
    target: str | None
    target_assumed: bool
    columns: tuple[ColumnProfile, ...]
    duplicate_rows: int
    duplicates: tuple[tuple[int, ...], ...]
    groups: Groups | None
    collinear: tuple[Collinear, ...]
    inflation: dict[str, float]
    ambiguities: tuple[str, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return to_builtins(self)


def _beyond(values: Floats, fence: float) -> Mask:
    low, high = np.nanpercentile(values, [25, 75])
    reach = fence * (high - low)
    return ((values < low - reach) | (values > high + reach)) & (reach > 0)


def find_outliers(values: Floats) -> Mask:
    """The far-out values, sparing a skewed column's long tail and levels that many rows share."""
    # Many zeros mean "none of this ingredient", and would hide the spread of the amounts.
    if np.nanmin(values) == 0 and (values == 0).mean() > 0.1:
        values = np.where(values == 0, np.nan, values)
    present = values[np.isfinite(values)]
    if len(present) < 8:
        return np.zeros(len(values), dtype=bool)
    far = _beyond(values, _FENCE)
    if present.min() > 0:
        far &= _beyond(np.log(values), _FENCE / 2) | (values < np.median(present))
    levels, counts = np.unique(present, return_counts=True)
    return far & ~np.isin(values, levels[counts > max(2, 0.01 * len(present))])


def _column(table: DataTable, read: TableColumn, symbol: str, role: str, reason: Role | None) -> ColumnProfile:
    present, gaps = read.values[read.present], tuple(table.rows[~read.present].tolist())
    counts = Counter(present.tolist())
    found = ColumnProfile(read.header, symbol, "empty", read.unit, role, str(reason or ""), len(gaps), len(counts))
    if not counts:
        return found
    found = replace(found, missing_rows=gaps)
    if read.is_text:
        kind = "date" if reason == Role.DATES else "text" if reason else "category"
        return replace(found, type=kind, levels=dict(counts.most_common(_LISTED)))
    far = [] if reason else np.flatnonzero(find_outliers(read.values)).tolist()
    return replace(
        found,
        type="number",
        min=float(present.min()),
        max=float(present.max()),
        mean=float(present.mean()),
        outliers=tuple(Outlier(int(table.rows[i]), float(read.values[i])) for i in far[:_LISTED]),
        outlier_count=len(far),
    )


def _duplicates(table: DataFrame, used: list[str]) -> tuple[int, tuple[tuple[int, ...], ...]]:
    if not used:
        return 0, ()
    data = table[used].dropna(how="all")
    repeated = data[data.duplicated(keep=False)]
    sets = repeated.groupby(used, dropna=False, sort=False).ngroup()
    listed = (tuple(sets.index[sets == number].tolist()) for number in range(min(sets.nunique(), _LISTED)))
    return len(repeated) - sets.nunique(), tuple(listed)


def _collinear(numbers: DataFrame) -> tuple[tuple[Collinear, ...], dict[str, float]]:
    numbers = numbers.dropna()
    numbers = numbers.loc[:, numbers.nunique() > 1]
    headers = list(numbers.columns)
    if len(numbers) < 5 or len(headers) < 2:
        return (), {}
    r = np.corrcoef(numbers.to_numpy(), rowvar=False)
    close = np.argwhere(np.triu(np.abs(r) >= _CORRELATED, k=1))
    pairs = [Collinear((headers[a], headers[b]), float(r[a, b])) for a, b in close]
    pairs.sort(key=lambda pair: -abs(pair.r))
    # With hardly more rows than columns, any column is a sum of the others.
    if len(numbers) < 2 * len(headers):
        return tuple(pairs[:_LISTED]), {}
    factors = np.minimum(np.diag(np.linalg.inv(r + 1e-12 * np.eye(len(r)))), _MOST_INFLATION)
    inflation = {h: float(factor) for h, factor in zip(headers, factors, strict=True) if factor >= _INFLATED}
    return tuple(pairs[:_LISTED]), inflation


def profile(table: DataTable, target: str | None = None) -> Profile:
    """The default `target` is the last column of measurements. `inspect` adds the groups, as a fit finds them."""
    reasons, frame = bookkeeping(table), table.to_frame()
    numeric = [header for header, column in table.columns.items() if not column.is_text and column.present.any()]
    chosen = next((h for h in reversed(numeric) if h not in reasons), None) if target is None else table.find(target)
    reasons.pop(chosen or "", None)
    inputs = [header for header in table.columns if header != chosen and header not in reasons]
    if chosen in numeric:
        inputs, reasons = default_inputs(table, chosen, [header for header in table.columns if header != chosen])
    used = inputs if chosen is None else [*inputs, chosen]
    roles = dict.fromkeys(reasons, "left out") | dict.fromkeys(inputs, "input")
    duplicate_rows, duplicates = _duplicates(frame, used)
    collinear, inflation = _collinear(frame[[header for header in inputs if header in numeric]])
    return Profile(
        format_version=FORMAT_VERSION,
        source=str(table.path or table.source),
        sheet=table.sheet,
        form=table.form,
        encoding=table.encoding,
        header_rows=table.header_rows,
        first_data_row=int(table.rows[0]),
        last_data_row=int(table.rows[-1]),
        rows=len(table),
        complete_rows=len(frame[used].dropna()),
        target=chosen,
        target_assumed=target is None,
        columns=tuple(
            _column(table, table.columns[c.header], c.symbol, roles.get(c.header, "target"), reasons.get(c.header))
            for c in describe_columns(table, table.headers)
        ),
        duplicate_rows=duplicate_rows,
        duplicates=duplicates,
        groups=None,
        collinear=collinear,
        inflation=inflation,
        ambiguities=tuple(map(str, ambiguities(table, table.columns))),
        notes=tuple(str(note) for note in (table.encoding_note, *table.notes) if note),
    )
