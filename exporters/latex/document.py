"""Putting the equations, the tables and the words between them together."""

import hashlib
import re
from collections.abc import Iterator

import msgspec

from formulafit.core.errors import FormulaFitError
from formulafit.core.formula.latex import Equation, aligned, make_layout
from formulafit.core.formula.latex.cells import inline
from formulafit.core.formula.latex.legend import symbol_table
from formulafit.core.formula.latex.notation import math_number
from formulafit.core.formula.latex.statement import Statement
from formulafit.core.formula.latex.tabular import tabular
from formulafit.core.model import Model
from formulafit.core.wording import symbols
from formulafit.core.wording.account import method
from formulafit.core.wording.messages import spell
from formulafit.core.wording.regression import Statistics
from formulafit.exporters.latex import LatexSettings, facts
from formulafit.templates import render

_MM_PER_EM = 3.515
# The fragment's default suits LaTeX's article class at 10, 11 and 12 pt.
_DOCUMENT_WIDTH, _FRAGMENT_WIDTH = 160.0, 115.0
# amsmath holds a whole `align` in memory.
_ALIGN_LINES = 150
# LaTeX stops when too many floats are waiting for a place.
_MOST_FLOATS = 8


def document(model: Model, settings: LatexSettings) -> str:
    millimetres = settings.width or (_FRAGMENT_WIDTH if settings.fragment else _DOCUMENT_WIDTH)
    text_width = millimetres / _MM_PER_EM
    label = _label(model, settings.label)
    layout = make_layout(model.formula, *model.written, text_width)
    names = layout.names
    body = Statement(model.formula, layout, model.errors, settings.max_rules)
    around = {
        "symbols": symbol_table(model.target, model.used, names),
        "scores": facts.score_table(model),
        "interval": facts.interval_table(model.calibration),
    }
    statistics = Statistics.of(model, typeset=True)
    tested = {f"anova{number}": table for number, table in enumerate(statistics.tables if statistics else (), 1)}
    placement = None if len(body.tables) > _MOST_FLOATS else "htbp" if settings.fragment else "H"
    tables = {
        name: tabular(table, text_width, "small", f"{label}:{name}", placement)
        for name, table in (body.tables | around | tested).items()
        if table
    }
    return render(
        "latex/fragment.tex.j2" if settings.fragment else "latex/document.tex.j2",
        model=model,
        body=body,
        label=label,
        tables=tables,
        statistics=statistics,
        tested=list(tested),
        millimetres=millimetres,
        displays=list(_displays(body.equations, label)),
        target=names.target,
        quantity=symbols.within(symbols.quantity(model.target), model.target),
        unit=symbols.unit(model.target),
        method=symbols.within(" ".join(method(model)), *model.inputs, model.target),
        spell=spell,
        inline=inline,
        number=math_number,
    )


def _label(model: Model, given: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9:.-]*", given):
        raise FormulaFitError(f"The label {given!r} may hold only the letters a to z, digits and `:.-`.")
    identity = msgspec.json.encode([model.formula, model.target, model.family, model.seed, repr(model.scores)])
    return given or f"ff-{hashlib.sha256(identity).hexdigest()[:6]}"


def _displays(equations: list[Equation], label: str) -> Iterator[str]:
    """The bodies of the `align` environments."""
    start, lines = 0, 0
    for end, equation in enumerate(equations, 1):
        lines += len(equation.lines)
        if lines > _ALIGN_LINES or end == len(equations):
            yield aligned(equations[start:end], [f"{label}:eq{number + 1}" for number in range(start, end)])
            start, lines = end, 0
