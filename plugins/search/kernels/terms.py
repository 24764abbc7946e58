"""Building terms and models, and counting their size as printed."""

from .compiler import inlined, kernel, unit
from .layout import MAX_NODES, Model, Term, Workspace
from .opcodes import ARGUMENT, ARITY, CONSTANT, CUSTOM, INPUT, INVERSE, LN, SIZE


@inlined
def push(term: Term, op: int, index: int, value: float, reach: float) -> None:
    """Append a node. A term that overflows keeps counting, and `assemble` refuses it."""
    at = term.length
    term.length += 1
    if at < MAX_NODES:
        term.op[at] = op
        term.index[at] = index
        term.value[at] = value
        term.reach[at] = reach


@kernel
def extend(term: Term, source: Term, start: int, stop: int) -> None:
    for i in range(start, min(stop, MAX_NODES)):
        push(term, source.op[i], source.index[i], source.value[i], float(source.reach[i]))


@kernel
def copy_term(term: Term, source: Term) -> None:
    length = source.length
    term.length = 0
    extend(term, source, 0, length)
    term.size, term.uses, term.weight, term.hazard = source.size, source.uses, source.weight, source.hazard


@unit
def copy_model(model: Model, source: Model) -> None:
    model.count, model.exponential, model.size = source.count, source.exponential, source.size
    model.intercept, model.loss, model.error = source.intercept, source.loss, source.error
    model.broken, model.breaks, model.floored = source.broken, source.breaks, source.floored
    for k in range(source.count):
        copy_term(model.terms[k], source.terms[k])


@kernel
def remove_term(model: Model, k: int) -> None:
    """Take out a term; the last one takes its place."""
    model.count -= 1
    copy_term(model.terms[k], model.terms[model.count])


@kernel
def subtree_start(w: Workspace, term: Term, root: int) -> int:
    start, missing = root, w.arity[term.op[root]]
    while missing > 0:
        start -= 1
        missing += w.arity[term.op[start]] - 1
    return start


@kernel
def _write_out(w: Workspace, op: int) -> None:
    """Replace the arguments at the end of the tape by a user's operator applied to them."""
    tape, definition, end = w.tape, w.definitions[op - CUSTOM], w.tape.length
    first = end
    for _ in range(w.arity[op]):
        first = subtree_start(w, tape, first - 1)
    for i in range(definition.length):
        if definition.op[i] == ARGUMENT:
            start = stop = end
            for _ in range(w.arity[op] - definition.index[i]):
                start, stop = subtree_start(w, tape, start - 1), start
            extend(tape, tape, start, stop)
        else:
            extend(tape, definition, i, i + 1)
    if tape.length <= MAX_NODES:
        stop, tape.length = tape.length, first
        extend(tape, tape, end, stop)


@unit
def write_tape(w: Workspace, term: Term, start: int, stop: int) -> bool:
    """Put a subtree on the tape, where a constant's index is its place in `term`. False if too long."""
    tape = w.tape
    tape.length = 0
    if stop > MAX_NODES:
        return False
    for i in range(start, stop):
        op = term.op[i]
        if op >= CUSTOM:
            _write_out(w, op)
        else:
            push(tape, op, i if op == CONSTANT else term.index[i], term.value[i], 0.0)
        if tape.length > MAX_NODES:
            return False
    for i in range(tape.length):
        op = tape.op[i]
        # The last argument of node i is node i - 1; a unary node's `left` is that too.
        left = subtree_start(w, tape, i - 1) - 1 if ARITY[op] == 2 else i - 1
        w.left[i] = left
        w.fitted[i] = int(op == CONSTANT) if ARITY[op] == 0 else w.fitted[left] | w.fitted[i - 1]
    return True


@unit
def assemble(w: Workspace, term: Term) -> bool:
    """Put a term on the tape, and note its size and the required inputs that it uses."""
    if not write_tape(w, term, 0, term.length):
        return False
    tape = w.tape
    term.size, term.uses = 0, 0
    for i in range(tape.length):
        op = tape.op[i]
        if op == INPUT:
            term.size += w.feature_size[tape.index[i]]
            term.uses |= w.feature_bit[tape.index[i]]
        else:
            term.size += SIZE[op]
    if term.op[term.length - 1] == INVERSE:
        term.size -= 2  # the weight is the numerator
    return True


@kernel
def model_size(model: Model) -> int:
    """The printed size of a model whose terms have been assembled."""
    size, needs_exp = 1, False
    for k in range(model.count):
        term = model.terms[k]
        size += term.size + 3
        if model.exponential and term.op[term.length - 1] == LN:
            size -= 1  # exp(w*ln(u)) is printed as the factor u^w
        elif model.exponential:
            needs_exp = True
    return size + needs_exp


@kernel
def missing_inputs(w: Workspace, model: Model) -> int:
    """How many required inputs a model lacks."""
    lacking, count = w.required, 0
    for k in range(model.count):
        lacking &= ~model.terms[k].uses
    while lacking:
        lacking &= lacking - 1
        count += 1
    return count


@kernel
def size_cost(w: Workspace, size: int) -> float:
    excess = max(size - w.target_size, 0)
    return w.price * size + w.excess_price * excess + 0.1 * max(excess - 10, 0)


@unit
def cost_of(w: Workspace, model: Model) -> float:
    """What a model pays, in ln(error), for its size and for required inputs that it lacks."""
    return size_cost(w, model_size(model)) + w.tuning.missing_input * missing_inputs(w, model)
