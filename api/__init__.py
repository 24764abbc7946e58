"""Short, honest formulas from tables of lab results.

model = formulafit.fit(formulafit.read_table("mixes.xlsx"), target="strength")
model.export("excel", "strength.xlsx")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that the command line starts quickly.
_HOMES = {
    "Context": "core.family",
    "Dataset": "core.dataset",
    "Exporter": "core.exporter",
    "Family": "core.family",
    "Formula": "core.formula",
    "FormulaFitError": "core.errors",
    "FormulaRegressor": "fitting.estimator",
    "Model": "core.model",
    "Review": "core.exporter",
    "Study": "study.results",
    "anova": "applying.variance",
    "audit": "applying.auditing",
    "calibrate": "updating.intervals",
    "check": "updating.checking",
    "compare": "study.comparison",
    "demo_table": "tables.demo",
    "families": "fitting.workflow",
    "fit": "fitting.workflow",
    "fit_formula": "typed.models",
    "from_text": "typed.models",
    "hookimpl": "core.hookspecs",
    "inspect": "tables.inspection",
    "load": "core.stored.modelfile",
    "optimize": "design",
    "predict_table": "applying.predictions",
    "read_table": "core.table",
    "recalibrate": "updating.constants",
    "regression": "applying.variance",
    "replay": "study.comparison",
    "report": "study.single",
    "safety": "factors.workflow",
    "save_all": "storing.folder",
    "save_check": "updating.checking",
    "save_design": "design",
    "save_predictions": "storing.predictions",
    "save_safety": "factors.workflow",
    "sensitivity": "study.influence",
    "setting": "core.settings",
    "tidy": "tidying.workflow",
    "tidy_with_steps": "tidying.workflow",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from formulafit.applying.auditing import audit as audit
    from formulafit.applying.predictions import predict_table as predict_table
    from formulafit.applying.variance import anova as anova
    from formulafit.applying.variance import regression as regression
    from formulafit.core.dataset import Dataset as Dataset
    from formulafit.core.errors import FormulaFitError as FormulaFitError
    from formulafit.core.exporter import Exporter as Exporter
    from formulafit.core.exporter import Review as Review
    from formulafit.core.family import Context as Context
    from formulafit.core.family import Family as Family
    from formulafit.core.formula import Formula as Formula
    from formulafit.core.hookspecs import hookimpl as hookimpl
    from formulafit.core.model import Model as Model
    from formulafit.core.settings import setting as setting
    from formulafit.core.stored.modelfile import load as load
    from formulafit.core.table import read_table as read_table
    from formulafit.design import optimize as optimize
    from formulafit.design import save_design as save_design
    from formulafit.factors.workflow import safety as safety
    from formulafit.factors.workflow import save_safety as save_safety
    from formulafit.fitting.estimator import FormulaRegressor as FormulaRegressor
    from formulafit.fitting.workflow import families as families
    from formulafit.fitting.workflow import fit as fit
    from formulafit.storing.folder import save_all as save_all
    from formulafit.storing.predictions import save_predictions as save_predictions
    from formulafit.study.comparison import compare as compare
    from formulafit.study.comparison import replay as replay
    from formulafit.study.influence import sensitivity as sensitivity
    from formulafit.study.results import Study as Study
    from formulafit.study.single import report as report
    from formulafit.tables.demo import demo_table as demo_table
    from formulafit.tables.inspection import inspect as inspect
    from formulafit.tidying.workflow import tidy as tidy
    from formulafit.tidying.workflow import tidy_with_steps as tidy_with_steps
    from formulafit.typed.models import fit_formula as fit_formula
    from formulafit.typed.models import from_text as from_text
    from formulafit.updating.checking import check as check
    from formulafit.updating.checking import save_check as save_check
    from formulafit.updating.constants import recalibrate as recalibrate
    from formulafit.updating.intervals import calibrate as calibrate


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
