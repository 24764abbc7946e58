"""Places where a formula adds or compares unlike quantities."""

from formulafit.analysis.audit.findings import Finding
from formulafit.analysis.units import Units
from formulafit.core.formula import Compare, Node, Sum
from formulafit.core.formula.text import TextPrinter
from formulafit.core.model import Model

# Larger formulas are trees and networks, whose every term has a fitted weight.
_MAX_SIZE = 2000
_MOST = 3


def unlike_quantities(model: Model) -> list[Finding]:
    """Each finding's `detail` is a sentence."""
    clashes = Units(model.formula, model.inputs).clashes if model.size <= _MAX_SIZE else []
    printer = TextPrinter(model.formula, model.symbols)

    def short(node: Node) -> str:
        text = printer(node)
        return text if len(text) <= 60 else f"{text[:57]}..."

    found = []
    for node, (a, b), (first, second) in list(dict.fromkeys(clashes))[:_MOST]:
        verb = "Adds" if isinstance(node, Sum) else "Compares" if isinstance(node, Compare) else "Chooses between"
        detail = f"{verb} UNLIKE quantities: {short(a)} ({first}) and {short(b)} ({second})."
        found.append(Finding("units", short(node), "unlike", "proved", f"{detail} It holds in these units alone."))
    return found
