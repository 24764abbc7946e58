"""EPR's rules as a record. A gene is a term: for each base, the place of its exponent in `exponents`."""

from formulafit.plugins.search.kernels.layout import MAX_FEATURES, Vector
from formulafit.plugins.search.kernels.records import Record, Records, array

MOST_EXPONENTS = 128


class Base(Record):
    feature: int
    logarithm: bool
    is_test: bool
    count: int
    choices: Vector = array("i2", MOST_EXPONENTS)  # the exponents, other than 0, under which it has no pole


class Rules(Record):
    tournament: int
    crossover: float
    mutation: float
    degree: float
    exponents: Vector = array(float, MOST_EXPONENTS)  # the first is 0
    bases: Records[Base] = array(Base, 2 * MAX_FEATURES)
