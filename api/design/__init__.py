"""Designing a mix: the inputs that meet requirements on one or more models at the least cost."""

from formulafit.analysis.optimize.design import Design
from formulafit.analysis.optimize.inputs import ConflictError
from formulafit.design.designing import optimize
from formulafit.design.saving import design_json, save_design
from formulafit.reports.design import design_tables

__all__ = ["ConflictError", "Design", "design_json", "design_tables", "optimize", "save_design"]
