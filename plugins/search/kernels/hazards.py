"""What a term adds to ln(error) once its constants are known: mostly for how it behaves where there are no rows."""

import numpy as np

from .compiler import kernel, unit
from .interpreter import evaluate
from .intervals import bound_of, is_defined
from .intricacy import FACTOR
from .layout import DATA, FAR, REMOTE, ZEROED, Model, Term, Workspace
from .opcodes import CONSTANT, EXP, INPUT, KIND, LN, MUL, POW, SQUARE, SUM
from .terms import assemble
from .vectors import vector

_MOST_DOUBLINGS = 6.0
# A factor that moves the prediction by less than this share, over its whole range, loses its credit.
_IDLE = 0.06
# An input that spans this factor may be as steep as stress is in fatigue. Over less, that imitates an exponential.
WIDE_SPAN, _STEEPEST = 1.5, 25
# With a smaller p, exp(k*x^p) is a power of x in disguise.
_FLATTEST = 0.2
# A smaller power drops to 0 like a step.
_ROOT = 0.3


@kernel
def _steepness(w: Workspace, model: Model, weight: float) -> float:
    """How often the term on the tape doubles from the rows to the FAR box, beyond the once of a straight line.

    A square has 1. A ratio in a sum has more if no row comes near its worst corner.
    """
    root = w.tape.length - 1
    if not is_defined(w, FAR):
        return _MOST_DOUBLINGS / 2
    least, most = bound_of(w, root)
    runaway = 0.0
    for i in range(1, root + 1):
        runaway += w.tuning.runaway * (w.tape.op[i] == EXP and bound_of(w, i - 1)[1] > 0.5)
    if model.exponential:
        low, high = bound_of(w, root) if is_defined(w, DATA) else (least, most)
        growth = max(weight * (most - high), weight * (least - low))
    else:
        values = vector(w, evaluate(w, w.padded), w.rows)
        low = high = float(values[0])
        for i in range(len(values)):
            low, high = min(low, float(values[i])), max(high, float(values[i]))
        growth = np.log((most - least) / (high - low + 1e-30) + 1e-30)
    return min(max(growth / np.log(2) - 1, 0.0) + runaway, _MOST_DOUBLINGS)


@kernel
def _lopsided_sums(term: Term) -> int:
    """How many sums are like `a + 70*b`. Such inputs are seldom parts of one whole, even if they share a unit."""
    count = 0
    for i in range(4, term.length):
        weighted = term.op[i - 1] == MUL and term.op[i - 2] == CONSTANT and term.op[i - 3] == INPUT
        if KIND[term.op[i]] == SUM and weighted and term.op[i - 4] != CONSTANT:
            count += not 0.1 < abs(term.value[i - 2]) < 10
    return count


@unit
def judge(w: Workspace, model: Model, term: Term) -> float:
    """Set and return `term.hazard`: for a failure at zero, a lopsided sum, an exponent that is high or idle, and
    steepness. Leaves the term on the tape.
    """
    assemble(w, term)
    # A law such as sqrt(t) may well start from 0.
    vanishes = model.exponential and term.length == 2 and term.op[1] == LN and term.weight > _ROOT
    hazard = 0.0 if vanishes or is_defined(w, ZEROED) else w.tuning.risk_at_zero
    if w.tuning.remote_pole and not is_defined(w, REMOTE):
        hazard += w.intricacy_price * w.tuning.remote_pole
    hazard += w.intricacy_price * w.tuning.lopsided_sum * _lopsided_sums(term)
    if model.exponential and term.op[term.length - 1] == LN:
        # The weight is printed as an exponent.
        power, largest = abs(term.weight), w.tuning.largest_power
        if (
            term.length == 2
            and w.high[DATA, term.index[0]] > WIDE_SPAN * w.low[DATA, term.index[0]]
            and power < _STEEPEST
        ):
            power = min(power, largest)
        hazard += w.intricacy_price * 1.5 * max(power - 2, 0.0) if power <= 2 * largest else np.inf
        if w.lawful and is_defined(w, DATA):
            low, high = bound_of(w, w.tape.length - 1)
            hazard += FACTOR * w.factor_credit * (abs(term.weight) * (high - low) < _IDLE)
    elif model.exponential and term.op[term.length - 1] == POW and abs(term.value[term.length - 2]) < _FLATTEST:
        hazard = np.inf
    elif model.exponential and term.op[term.length - 1] == SQUARE and KIND[term.op[term.length - 2]] == SUM:
        # A bell whose top lies beyond the rows only imitates a plainer curve.
        low, high = bound_of(w, w.tape.length - 1) if is_defined(w, DATA) else (0.0, 0.0)
        hazard += w.intricacy_price * 2 * w.tuning.step * (low > 0)
    if w.steepness_price:
        hazard += w.steepness_price * _steepness(w, model, term.weight)
    term.hazard = hazard
    return hazard


@kernel
def hazards(model: Model) -> float:
    total = 0.0
    for k in range(model.count):
        total += model.terms[k].hazard
    return total
