"""MEP's rules as a record. A gene's code is a symbol, then the earlier genes that are its arguments."""

from formulafit.plugins.search.kernels.layout import Vector
from formulafit.plugins.search.kernels.records import Record, array

LONGEST_CODE = 300


class Rules(Record):
    tournament: int
    crossover: float
    mutation: float
    constant_share: float
    constant_range: float
    # Working space, by gene of the chromosome in hand.
    length: Vector = array(int, LONGEST_CODE)  # of its expression as a tree
    signature: Vector = array(int, LONGEST_CODE)
    claimed: Vector = array(int, LONGEST_CODE)
