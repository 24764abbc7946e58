"""The format of the model file: versioned JSON that holds none of the table's rows. Reading one runs no code."""

import hashlib
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from formulafit.core.columns import Column
from formulafit.core.constraints import Constraints
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Formula
from formulafit.core.marks import Marks
from formulafit.core.region import Region
from formulafit.core.scoring.calibration import Calibration
from formulafit.core.scoring.regression import Regression
from formulafit.core.scoring.validation import Fold, Origin, Validation

FORMAT = "formulafit-model"
VERSION = 2
MAX_BYTES = 64 * 2**20


class Member(Struct, omit_defaults=True):
    """A formula of the front. `check` is the `checksum` of the formula that earned the rest."""

    formula: Formula
    check: str = ""
    scores: Mapping[str, Mapping[str, int | float | None]] = msgspec.field(default_factory=dict)
    calibration: Calibration | None = None
    folds: tuple[Fold, ...] = ()


class Facts(Struct, kw_only=True, forbid_unknown_fields=True):
    """The entries that are fields of `Model` as they stand."""

    format: str = FORMAT
    version: int = VERSION
    family: str
    origin: Origin
    target: Column
    inputs: tuple[Column, ...]
    conditions: tuple[Column, ...] = ()
    settings: dict[str, Any]
    seed: int | None
    max_size: int | None
    work: int | None
    guide_rows: int = 0
    trends: Constraints | None = None
    error_power: float = 0.0
    constraints: Constraints
    validation: Validation
    notes: tuple[str, ...]
    region: Region | None = None
    marks: tuple[Marks, ...] = ()
    regressions: dict[str, Regression] = msgspec.field(default_factory=dict)


FACTS = Facts.__struct_fields__[2:]


class ModelFile(Facts, kw_only=True):
    """`rows` is the digest of the rows file that belongs to this one."""

    errors: dict[str, float | None]
    rows: str = ""
    chosen: int
    front: list[Member]

    def check(self) -> None:
        if not 0 <= self.chosen < len(self.front):
            raise ValueError("the chosen formula is not on the front")
        columns = {column.header: column for column in self.inputs}
        if len(columns) < len(self.inputs) or len({column.symbol for column in self.inputs}) < len(self.inputs):
            raise ValueError("two columns share a header or a symbol")
        for column in (*self.inputs, *self.conditions, self.target):
            if not column.symbol.isidentifier():
                raise ValueError(f"the symbol {column.symbol!r} is not a plain name")
            if (column.low is None) != (column.high is None) or (column.low or 0) > (column.high or 0):
                raise ValueError(f"the range of {column.header!r} is incomplete or reversed")
        uses = [use for member in self.front for use in member.formula.uses]
        uses += [(axis.header, axis.level is not None) for axis in (self.region.axes if self.region else ())]
        for header, as_category in uses:
            if header not in columns or columns[header].is_category != as_category:
                raise ValueError(f"the input {header!r} does not match the list of columns")

    def encode(self) -> bytes:
        """One entry a line."""
        entries = msgspec.structs.asdict(self).items()
        content = b"{\n%s\n}\n" % b",\n".join(b'"%s": %s' % (k.encode(), msgspec.json.encode(v)) for k, v in entries)
        if len(content) > MAX_BYTES:
            raise FormulaFitError(f"The model file would be over {MAX_BYTES // 2**20} MB. Make a smaller model.")
        return content


def checksum(formula: Formula) -> str:
    """It does not change with how a program writes the same numbers, as in 2 and 2.0."""
    return hashlib.sha256(msgspec.json.encode(formula).replace(b".0,", b",").replace(b".0]", b"]")).hexdigest()[:16]
