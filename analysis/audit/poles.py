"""Where a formula has no value: poles, and arguments outside a function's domain."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from formulafit.analysis.audit.findings import Finding
from formulafit.analysis.audit.probe import Probe
from formulafit.core.columns import Floats
from formulafit.core.formula import OPERATORS, Branch, Call, Const, Formula, Node, Ref, call, children, evaluate
from formulafit.core.formula.evaluation import Scope

_UNDEFINED = call("ln", -1.0)


def undefined_places(probe: Probe) -> list[Finding]:
    verdict = probe.prove(probe.formula)
    if verdict.status == "proved":
        return [Finding("undefined", "", "none", "proved", "The formula has a value everywhere in the ranges.")]
    doubted = probe.point(verdict)
    rounded = [[float(f"{x:.{digits}g}") for x in doubted] for digits in range(1, 9)]
    extra = np.clip([*rounded, doubted], probe.box.low, probe.box.high)
    poles = list(_poles(probe))
    gaps = _gaps(probe, np.vstack([probe.points, extra]), with_poles=not poles)
    detail = f"None in {len(probe.points):,} samples, but interval bounds could not clear the input shown."
    return [*poles, *gaps] or [Finding("undefined", "", "none", "sampled", detail, probe.box.example(doubted))]


def _poles(probe: Probe) -> Iterator[Finding]:
    """Sampling never lands on a pole, so each divisor is followed to where it changes sign."""
    steps = {step.name: step.node for step in probe.formula.steps}
    sites = dict.fromkeys(node for node in probe.formula.nodes() if isinstance(node, Call) and _singular(node))
    places = ((site, factor) for site in sites for factor in _factors(_singular(site), steps))
    found: set[Node] = set()
    for site, factor in islice(places, int(20 * probe.effort)):
        if factor not in found and (root := _root(probe, site, factor)) is not None:
            found.add(factor)
            detail = f"{probe.text(site)} has no value where {probe.text(factor)} = 0."
            yield Finding("undefined", f"{probe.text(factor)} = 0", "pole", "example", detail, probe.box.example(root))


def _singular(site: Call) -> Node | None:
    """The part whose zeros leave `site` without a value."""
    match site:
        case Call("div", (_, divisor)) if not isinstance(divisor, Const):
            return divisor
        case Call("pow", (_, Call("div", (Const(above), Const(below))))) if above * below > 0:
            return None
        case Call("pow", (base, exponent)) if not isinstance(exponent, Const) or exponent.value <= 0:
            return base
        case Call("ln" | "log10", (argument,)):
            return argument
        case Call("tan", (angle,)):
            return call("cos", angle)
    return None


def _factors(node: Node | None, steps: dict[str, Node]) -> Iterator[Node]:
    """Parts that are 0 where `node` is. A square touches 0 without changing sign; what is squared does not."""
    waiting, seen = [node], set()
    while waiting:
        match part := waiting.pop():
            case Call("mul", args):
                waiting += reversed(args)
            case Call(op, args) if op in ("div", "pow", "abs") or OPERATORS[op].keeps_zero:
                waiting.append(args[0])
            case Ref(name):
                waiting += [] if name in seen else [steps[name]]
                seen.add(name)
            case _ if part is not None and not isinstance(part, Const):
                yield part


def _root(probe: Probe, site: Call, factor: Node) -> Floats | None:
    function, points = probe.part(factor), probe.points
    values = function(points)
    if not np.isfinite(values).any():
        return None
    if not np.nanmin(values) <= 0 <= np.nanmax(values):
        side = (1e-300, np.inf) if np.nanmin(values) > 0 else (-np.inf, -1e-300)
        verdict = probe.prove(Formula(factor, probe.formula.steps), *side)
        if verdict.status != "refuted":
            return None
        points = np.vstack([points, probe.point(verdict)])
    roots = np.vstack([probe.crossings(function, points, 40)[1], points[function(points) == 0][:40]])
    # A sign also changes across a jump, and across a pole of the factor's own.
    roots = roots[np.abs(function(roots)) <= 1e-9 * np.nanmax(np.abs(values[: probe.even]), initial=0)]
    if site.op == "pow":
        roots = roots[probe.part(site.args[1])(roots) <= 0]
    # A part on a side of a branch that is not taken does no harm.
    spoilt = probe.formula.rewritten(lambda node: _UNDEFINED if node == site else node)
    if not probe.ensemble.trees:
        roots = roots[np.isnan(evaluate(spoilt, probe.box.values(roots), len(roots)))]
    if not len(roots):
        return None
    for digits in (4, 6, 9, 17):
        short = np.array([[float(f"{x:.{digits}g}") for x in root] for root in roots])
        if len(exact := short[(function(short) == 0) & np.isnan(probe(short)) & probe.box.holds(short)]):
            return exact[0]
    return roots[0]


def _gaps(probe: Probe, points: Floats, *, with_poles: bool) -> list[Finding]:
    """One finding for each cause of the samples that have no value."""
    share = np.isnan(probe.values[: probe.even]).mean()
    extent = f" The formula has no value in {share:.1%} of the ranges." if share >= 0.001 else ""
    found: dict[str, Finding] = {}
    for point in points[np.isnan(probe(points))][:12]:
        cause, at_zero = _cause(probe, point)
        if with_poles or not at_zero:
            domain = OPERATORS[cause.op].domain if isinstance(cause, Call) else ""
            detail = f"{probe.text(cause)} needs {domain or 'a result below 1e308'}.{extent}"
            finding = Finding("undefined", probe.text(cause), "undefined", "example", detail, probe.box.example(point))
            found.setdefault(finding.subject, finding)
    return list(found.values())


def _cause(probe: Probe, point: Floats) -> tuple[Node, bool]:
    """The innermost part without a value at `point`, and whether a zero is to blame."""
    scope = Scope(probe.model.formula, probe.box.values(point[None]), 1)
    steps = {step.name: step.node for step in probe.model.formula.steps}
    node = probe.model.formula.result
    while True:
        inner = (steps[node.name],) if isinstance(node, Ref) else children(node)
        if isinstance(node, Branch):
            inner = node.test, node.then if scope.value(node.test)[0] == 1 else node.otherwise
        broken = [part for part in inner if np.isnan(scope.value(part)[0])]
        if not broken:
            singular = _singular(node) if isinstance(node, Call) else None
            return node, singular is not None and scope.value(singular)[0] == 0
        node = broken[0]
