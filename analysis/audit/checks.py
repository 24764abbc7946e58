"""The whole audit of a model, and its summary."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from formulafit.analysis.audit.directions import Sweep, direction
from formulafit.analysis.audit.extremes import jumps, negative
from formulafit.analysis.audit.findings import Audit, Finding, in_words
from formulafit.analysis.audit.pieces import Pieces
from formulafit.analysis.audit.poles import undefined_places
from formulafit.analysis.audit.probe import Probe
from formulafit.analysis.audit.units import unlike_quantities
from formulafit.analysis.ranges import with_open_levels, with_ranges
from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Compare
from formulafit.core.model import Model
from formulafit.core.wording.messages import option, some

_LISTED = 12
# The largest reversals get a sentence each.
_TOLD = 5


def run_audit(model: Model, ranges: Mapping[str, Any] | None = None, effort: float = 1) -> Audit:
    """Audit `model` over its training ranges, or those given. More `effort` buys samples and proofs."""
    unlike = unlike_quantities(model)
    try:
        rest = _over_ranges(model, ranges, effort)
    except FormulaFitError as error:
        # Units can be checked without any range.
        if ranges or not unlike:
            raise
        rest = Audit((f"Not audited further. {error}",), (), model.symbols)
    return Audit((*(finding.detail for finding in unlike), *rest.summary), (*unlike, *rest.findings), rest.symbols)


def _over_ranges(model: Model, ranges: Mapping[str, Any] | None, effort: float) -> Audit:
    if not model.used:
        return Audit(("The formula is a constant.",), (), {})
    probe = Probe(model, _columns(model, ranges), effort)
    pieces = Pieces.of(model.formula, probe.box)
    undefined = undefined_places(probe)
    defined = undefined[0].evidence == "proved"
    if np.isnan(probe.values).all():
        return Audit(tuple(_undefined_lines(undefined, "", model)), tuple(undefined), model.symbols)
    varying = np.flatnonzero(probe.box.low < probe.box.high).tolist()
    swept = [direction(probe, pieces, along, defined) for along in varying]
    findings = [*undefined, *(finding for finding, _ in swept)]
    scope = "the given ranges" if ranges else "the training ranges" if model.scores else "its ranges"
    summary = [*_undefined_lines(undefined, scope, model), *_direction_lines(swept, model)]
    if model.target.low is None or model.target.low >= 0:
        findings.append(negative(probe, pieces))
        summary.append(_negative_line(findings[-1], model))
    if steps := [finding for _, finding in jumps(probe, pieces)]:
        real = max((sweep.jump for _, sweep in swept), default=0)
        on_real = f"; by up to {probe.amount(real)} for a real row" if real > probe.noise else ""
        summary.append(f"Jumps by {steps[0].result}, at {steps[0].subject}{on_real}.")
    elif pieces is None and probe.ensemble.trees:
        summary.append("Moves in steps, at every threshold of its trees; there are too many to measure.")
    elif any(isinstance(node, Compare) for node in probe.formula.nodes()):
        steps = [Finding("jump", "", "none", "proved" if pieces else "sampled")]
        summary.append(f"Does not jump ({_certainty(steps[0])}).")
    return Audit(tuple(summary), (*findings, *steps), model.symbols)


def _columns(model: Model, ranges: Mapping[str, Any] | None) -> list[Column]:
    columns = [c for c in with_ranges(model.inputs, ranges) if c.header in model.formula.headers]
    if lacking := [column.symbol for column in columns if column.low is None and not column.is_category]:
        raise FormulaFitError(
            f"The formula has no range for {', '.join(lacking)}. Give each one, as in "
            f"{option('ranges', {lacking[0]: '10..50'})}, or score the formula on a table."
        )
    return [with_open_levels(column, model.formula) for column in columns]


def _certainty(finding: Finding) -> str:
    return "proved" if finding.evidence == "proved" else "no exception found, not proved"


def _undefined_lines(findings: list[Finding], scope: str, model: Model) -> list[str]:
    if findings[0].result == "none":
        return [f"Has a value throughout {scope} ({_certainty(findings[0])})."]
    lines = [
        f"{'POLE where' if f.result == 'pole' else 'UNDEFINED in'} {f.subject}, "
        f"for example at {in_words(f.example or {}, model.symbols)}."
        for f in findings[:3]
    ]
    return lines + [f"There are {len(findings) - 3} more such places."] * (len(findings) > 3)


def _direction_lines(swept: list[tuple[Finding, Sweep]], model: Model) -> list[str]:
    lines = []
    for result, lead in (("rises", "Rises with"), ("falls", "Falls with"), ("no effect", "Does not change with")):
        by_certainty: dict[str, list[str]] = {}
        for finding, _ in swept:
            if finding.result == result:
                by_certainty.setdefault(_certainty(finding), []).append(model.symbols[finding.subject])
        if by_certainty:
            lines.append(
                f"{lead} {'; '.join(f'{some(names, _LISTED)} ({how})' for how, names in by_certainty.items())}."
            )
    turning = sorted((pair for pair in swept if pair[1].sentence), key=lambda pair: -pair[1].reversal)
    lines += [sweep.sentence for _, sweep in turning[:_TOLD]]
    if rest := [model.symbols[finding.subject] for finding, _ in turning[_TOLD:]]:
        lines.append(f"Also reverses, by less, with {some(rest, _LISTED)}.")
    return lines


def _negative_line(finding: Finding, model: Model) -> str:
    if finding.result == "never":
        return f"Is never negative ({_certainty(finding)})."
    contrast = "" if model.target.low is None else f", though no measured {model.target.symbol} is"
    return f"Goes negative{contrast}. {finding.detail}"
