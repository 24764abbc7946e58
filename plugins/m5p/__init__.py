"""The M5P model tree (Quinlan 1992; Wang and Witten 1997), with the trees and predictions that Weka gives."""

from dataclasses import dataclass

from formulafit.core.dataset import Dataset
from formulafit.core.family import Context, Family
from formulafit.core.formula import Formula
from formulafit.core.hookspecs import hookimpl
from formulafit.core.settings import setting
from formulafit.plugins.m5p.equations import attributes, to_formula
from formulafit.plugins.m5p.growth import grow
from formulafit.plugins.m5p.pruning import cut_weakest, fit_models, prune

_FRONT_LENGTH = 30


@dataclass(frozen=True)
class M5PSettings:
    min_instances: int = setting(4, "A node with fewer rows is not split (Weka's -M).", low=1)
    smoothing: bool = setting(True, "Blend each leaf's equation with those above it (false is Weka's -U).")
    pruning: bool = setting(True, "Replace a subtree by its equation where that does as well (false is Weka's -N).")


def fit(data: Dataset, settings: M5PSettings, context: Context) -> list[Formula]:
    """Weka's tree, then ever smaller ones with their weakest splits cut."""
    # Rounding settles some ties, as in Weka, and it follows the order of addition.
    data = data.sorted()
    nodes, matrix = attributes(data)
    root = grow(matrix, data.y, settings.min_instances)
    fit_models(root, matrix, data.y)
    if settings.pruning:
        prune(root, float(data.y.std()))
    formulas = [to_formula(root, nodes, data, settings.smoothing)]
    # Cutting a share of the leaves at a time keeps the front short for a large tree.
    share = max(0.1, 1 - root.leaves ** (-1 / _FRONT_LENGTH))
    while root.leaves > 1:
        cut_weakest(root, max(1, int(share * root.leaves)))
        formulas.append(to_formula(root, nodes, data, settings.smoothing))
    if context.max_size is not None and formulas[0].size > context.max_size:
        context.warn(f"Weka's tree has size {formulas[0].size}; its weakest splits were cut to meet max_size.")
    return formulas


@hookimpl
def formulafit_families() -> list[Family]:
    summary = "Weka's M5P: a tree of conditions with a linear equation in each leaf."
    sweep = [{"min_instances": count} for count in (4, 15, 30, 60, 120)]
    return [Family("m5p", summary, fit, M5PSettings, sweep=sweep, single_tree=True, title="model tree (M5P)")]
