"""The options of fitting. Keywords, flags, worksheet options, a study's record and the reference derive from them.

To add one, give a field to the part that it belongs to, and use it. Each workflow's class is made of the parts that
apply to it. `--help` loads this module, so it imports no numerical library.
"""

import math
import os
import re
from dataclasses import dataclass
from typing import Any, Literal

from formulafit.core.errors import FormulaFitError
from formulafit.core.settings import Names, Options, Pairs, as_names, setting
from formulafit.core.wording.messages import option

DEFAULT_FAMILY = "gp"
MAX_FOLDS = 200

Digits = Literal["auto", "full"] | int


def one_column(given: Any) -> str | None:
    """A column's name from a name, a number or a list of one."""
    names = as_names(given)
    if len(names) > 1:
        raise FormulaFitError(f"Name one column, not {', '.join(names)}. To use several, join them in a new column.")
    return names[0] if names else None


def _bounds(given: Any) -> tuple[float | None, float | None] | None:
    if given is None:
        return None
    try:
        ends = re.split(r"\s*(?:\.\.|[,;\s])\s*", given.strip()) if isinstance(given, str) else given
        low, high = (None if end in (None, "", "none") or math.isinf(float(end)) else float(end) for end in ends)
        if (-math.inf if low is None else low) < (math.inf if high is None else high):
            return low, high
    except (TypeError, ValueError):
        pass
    raise FormulaFitError(f"{option('bounds')} takes two limits, lower < upper, with inf for none; not {given!r}.")


@dataclass(frozen=True, kw_only=True)
class Inputs(Options):
    inputs: Names | None = setting(
        None, "Use just these columns. By default all are used but identifiers, dates and the like.", metavar="COL ..."
    )
    drop: Names = setting((), "Leave these columns out.", metavar="COL ...")


@dataclass(frozen=True, kw_only=True)
class Notation(Options):
    symbols: Pairs = setting(
        {}, "Symbols for equations, tables and figures: f_c, rho, w/b.", metavar="COL=NAME ...", flags=("symbol",)
    )
    units: Pairs = setting({}, "Units that the headers do not give.", metavar="COL=UNIT ...", flags=("unit",))


@dataclass(frozen=True, kw_only=True)
class Columns(Notation):
    fill: bool = setting(False, "Fill blank inputs with the training mean, instead of leaving those rows out.")


@dataclass(frozen=True, kw_only=True)
class Grouping(Options):
    group_by: str = setting(
        "auto",
        "Rows that stay on one side of every split. auto finds the rows of each mix.",
        metavar="auto|none|COL",
        parse=lambda given: one_column(given) or "none",
    )


@dataclass(frozen=True, kw_only=True)
class Dating(Options):
    date: str = setting(
        "auto",
        "The dates that put the results in order, to test for drift.",
        metavar="auto|none|COL",
        parse=lambda given: one_column(given) or "none",
    )
    date_order: Literal["day-first", "month-first", "year-first"] | None = setting(
        None, "How to read dates such as 03/04/25."
    )


@dataclass(frozen=True, kw_only=True)
class Period(Dating):
    since: str | None = setting(
        None,
        "Use the results from this day on, or from this row.",
        metavar="DATE|ROW",
        parse=lambda given: None if given is None else str(given).strip(),
    )


@dataclass(frozen=True, kw_only=True)
class Seed(Options):
    seed: int = setting(0, "The same seed gives the same split and the same formula.", low=0, high=2**32 - 1)


@dataclass(frozen=True, kw_only=True)
class Scoring(Seed, Grouping):
    folds: int = setting(5, "The number of folds that score the method.", low=2, high=MAX_FOLDS, metavar="K")
    test_fraction: float | None = setting(
        None, "Score on this share of the rows, held out, instead of on folds; 0 for no score.", low=0, high=0.9
    )
    split_by: str | None = setting(
        None, "Hold out the rows that this column marks as test.", metavar="COL", parse=one_column
    )


@dataclass(frozen=True, kw_only=True)
class Rounding(Options):
    digits: Digits = setting("auto", "Significant digits of fitted constants.", low=1, high=15)


@dataclass(frozen=True, kw_only=True)
class Known(Options):
    """What the engineer knows of the formula."""

    define: Pairs = setting({}, "Offer a derived input: wb=water/(cement+slag).", metavar="NAME=FORMULA ...")
    base: str | None = setting(None, "Find a correction factor on this known formula.", metavar="FORMULA")
    dimensional: bool = setting(False, "Find a scale times a function of dimensionless groups.")
    reference: Pairs = setting(
        {}, "In a dimensional formula, admit a column over this value: d=200.", metavar="COL=VALUE ..."
    )


@dataclass(frozen=True, kw_only=True)
class Demands(Known, Rounding):
    """What a formula must be like, over the whole of the training ranges."""

    max_size: int | None = setting(
        None,
        "Find the most accurate formula of at most this size. Without it, a search gives the simplest adequate one.",
        low=1,
    )
    trends: Literal["auto", "none"] = setting("auto", "Whether a search holds the trends that the data show.")
    increasing: Names = setting((), "The prediction must never fall as these inputs rise.", metavar="COL ...")
    decreasing: Names = setting((), "The prediction must never rise as these inputs rise.", metavar="COL ...")
    require: Names = setting((), "The formula must use these inputs.", metavar="COL ...")
    bounds: tuple[float | None, float | None] | None = setting(
        None, "Limits on the prediction; inf for none.", metavar="LOW HIGH", parse=_bounds
    )


@dataclass(frozen=True, kw_only=True)
class Cores(Options):
    jobs: int | None = setting(None, "Cores to use; all by default. The result does not depend on it.", low=-1)

    @property
    def cores(self) -> int:
        return self.jobs if self.jobs and self.jobs > 0 else os.cpu_count() or 1


@dataclass(frozen=True, kw_only=True)
class Budget(Cores):
    seconds: float | None = setting(None, "Search for this long in all, folds included.", low=0.001, metavar="S")
    work: int | None = setting(None, "The budget of all searches as a count of work, which repeats exactly.", low=1)

    def __post_init__(self) -> None:
        if self.seconds and self.work:
            raise FormulaFitError(f"{option('seconds')} and {option('work')} are two kinds of budget. Give one.")


@dataclass(frozen=True, kw_only=True)
class Method(Options):
    family: str = setting(DEFAULT_FAMILY, "The kind of formula. `formulafit families` lists them.", metavar="NAME")
    settings: Pairs = setting({}, "The family's settings.", metavar="KEY=VALUE ...", flags=("set",))


@dataclass(frozen=True, kw_only=True)
class Naming(Options):
    columns: Pairs = setting(
        {},
        "What names or cells stand for: W=water D2=age wc=water/cement.",
        metavar="NAME=COL ...",
        flags=("columns", "column"),
    )


@dataclass(frozen=True, kw_only=True)
class Meanings(Naming):
    """What the names in a typed formula stand for."""

    constants: Pairs = setting(
        {},
        "Constants to fit, each with a start and, if wanted, bounds: A=100 B=8:1..20.",
        metavar="NAME=START ...",
        flags=("constants", "constant"),
    )


@dataclass(frozen=True, kw_only=True)
class Errors(Options):
    loss: Literal["squared", "relative"] = setting(
        "squared", "The error by which typed constants are fitted and a study is ranked: relative is the ln error."
    )


@dataclass(frozen=True, kw_only=True)
class Sharing(Options):
    """For the interfaces that save a model as they make it. Python has `Model.without_rows`."""

    no_rows: bool = setting(False, "Keep the table's rows out of all that is saved.")


# A dataclass lists the fields of its last base first.
@dataclass(frozen=True, kw_only=True)
class RowOptions(Scoring, Columns, Inputs):
    """From a table to the rows of a fit."""


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Demands, Budget, Method, Seed):
    """From rows to a formula. The estimator takes these."""


@dataclass(frozen=True, kw_only=True)
class FitOptions(Dating, SearchOptions, RowOptions):
    """Of `fit`."""


@dataclass(frozen=True, kw_only=True)
class RecalibrateOptions(Period, Rounding, Scoring):
    """Of `recalibrate`."""


@dataclass(frozen=True, kw_only=True)
class FormulaOptions(Rounding, Scoring, Columns, Errors, Meanings):
    """Of `fit_formula`."""

    keep_constants: bool = setting(False, "Score the constants as they are given, instead of fitting them.")
