"""The records that a genetic search works on."""

from typing import Annotated, NamedTuple

import numpy as np

from formulafit.plugins.search.kernels.layout import MAX_NODES, MAX_TERMS, Model, Term, Vector
from formulafit.plugins.search.kernels.opcodes import ARITY
from formulafit.plugins.search.kernels.records import Record, Records, array

# A symbol in a chromosome is an opcode, or this plus the number of an input.
FIRST_INPUT = len(ARITY)
# The gene of a term that local search made and that no gene holds yet.
NO_GENE = -1
MEMORY = 4096


class Mark(Record):
    signature: int  # of the expression that the gene held when it was last scored
    active: int  # whether it is in the member's formula
    loss: float  # of the gene alone, in textbook MEP


class Score(Record):
    error: float  # ln(error), with the price of missing inputs
    size: int


class Members(NamedTuple):
    """An island's members, then as many places for children. The first three are indexed by member and gene."""

    code: Vector
    constants: Vector
    marks: Vector
    scores: Records[Score]


def new_population(members: int, genes: int, width: int, constants: int) -> Members:
    shape = 2 * members, genes
    code, marks = np.zeros((*shape, width), np.int16), np.zeros(shape, Mark.LAYOUT)
    return Members(code, np.zeros((*shape, constants)), marks, Score.many(2 * members))


Population = Annotated[Members, lambda: new_population(2, 2, 2, 2)]


class Memo(Record):
    """What fitting and validating a model gave, as logarithms."""

    signature: int
    rough: float
    loss: float
    error: float


class Scorer(Record):
    # What may be built.
    textbook: bool
    functions: Vector = array(int, 128)  # each as often as it is likely
    function_count: int
    allowed: Vector = array(int, len(ARITY))
    max_nodes: int = MAX_NODES * MAX_TERMS  # in all terms together
    max_constants: int  # in one term
    head: int = MAX_NODES  # read breadth-first, a term's functions must lie within this many symbols
    refinements: int
    # The weight and intercept that leave an expression in the user's units as it is.
    unit_weight: float
    origin: float
    # The member being scored.
    model: Model
    gene: Vector = array(int, MAX_TERMS)  # where each term came from
    term: Term  # a gene's expression, on its way in or out
    held: Term  # the term kept back for local search
    held_gene: int
    turns: int  # how many more terms pass before one is kept back
    # What earlier members showed.
    anchor: Model  # least squares is linearised about it
    donor: Model  # another island's best
    best: float
    offset: float  # the best member's ln(loss), less its ln(squared error)
    optimism: float  # its ln(error), less its ln(loss) and its intricacy
    memory: Records[Memo] = array(Memo, MEMORY)
    # Working space.
    single: Model
    between: Term
    spare: Term
    order: Vector = array(int, MAX_NODES)
    sizes: Vector = array(int, MAX_NODES)
    inverse: Vector = array(float, MAX_TERMS, MAX_TERMS)
    covariance: Vector = array(float, MAX_TERMS, MAX_TERMS)
    kept: Vector = array(int, MAX_TERMS)
    intricacy: Vector = array(float, MAX_TERMS)
