"""The record that an annealing chain works on."""

from formulafit.plugins.search.kernels.layout import Model, Term, Vector
from formulafit.plugins.search.kernels.records import Record, Records, array

# Placeholders in a shape: the subtree being replaced, its arguments, an input, and a small new subtree.
SELF, FIRST, SECOND, VARIABLE, GRAFT = range(100, 105)
# New constants, each sized to suit the subtree just before it.
SHIFT, RATE, SHARE, THRESHOLD, EXPONENT = range(105, 110)

MAX_SHAPES = 256
SHAPE_LENGTH = 12
TICKETS = 1024
POOL = 256


class Chain(Record):
    model: Model
    trial: Model
    held: Term  # the state of the term that is being changed
    donor: Term  # a term just taken out, whose parts may be used again
    between: Term
    graft: Term
    seed: Term
    pool: Records[Term] = array(Term, POOL)  # terms of other islands
    pooled: int
    shapes: Vector = array("i1", MAX_SHAPES, SHAPE_LENGTH)
    tickets: Vector = array("i2", 3, TICKETS)  # by a node's arity; each shape appears as often as it is likely
    can_merge: bool
    temperature: float
    energy: float  # of the model, by the measure that a turn applies to one term
