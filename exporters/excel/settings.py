"""The settings of the three Excel exporters."""

from dataclasses import dataclass
from typing import Any, Literal

from formulafit.core.settings import setting

Language = Literal["en", "de", "fr", "es", "it", "pt", "nl"]
_TABLES = "From Python: tables to show, a sheet each. Those in a list share one."


@dataclass(frozen=True)
class WorkbookSettings:
    data: Literal["auto", "live", "values", "none"] = setting(
        "auto",
        "The table's rows: with live predictions, with stored ones, or left out. "
        "auto is live unless the model is too large for that.",
    )
    new_rows: int | None = setting(
        None, "Rows made ready for pasting; by default 1,000, or fewer for a large model.", low=0, high=100_000
    )
    contours: bool = setting(True, "For linear and rsm, a live map of the prediction over two inputs.")
    named_lambda: bool = setting(False, "Also define the function PREDICT(...), for Excel 365 and 2024.")
    tables: Any = setting(None, _TABLES)


@dataclass(frozen=True)
class FormulaSettings:
    # Text or a list. As a list setting it would be cut at the commas in a sheet's or a column's name.
    cells: Any = setting(
        None,
        "Where the inputs are: a range such as A2:H2, a list of cells, or pairs such as cement=A2; age=H2. "
        "By default A2, B2 and so on hold the inputs that the formula uses, in the table's order.",
    )
    separator: Literal[",", ";"] | None = setting(
        None, "What stands between arguments; by default a comma in English and a semicolon otherwise."
    )
    decimal: Literal[".", ","] | None = setting(
        None, "The decimal mark; by default a comma where the separator is a semicolon."
    )
    language: Language = setting("en", "The language of Excel's function names; pt is Brazilian Portuguese.")
    let: bool = setting(False, "Name the formula's steps with LET, for Excel 2021 and later.")


@dataclass(frozen=True)
class StudySettings:
    models: Any = setting(None, "From Python: the models to set side by side, as a mapping from labels.")
    tables: Any = setting(None, _TABLES)
