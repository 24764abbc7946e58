"""The records that kernels work on.

A model is `intercept + Σ weight·term`, or the exponential of that sum. A term is a postfix program.
"""

from typing import Annotated, Any

from numpy.typing import NDArray

from formulafit.plugins.search.tuning import Tuning

from .opcodes import ARITY, MAX_CUSTOM
from .records import Record, Records, array

Vector = NDArray[Any]
# (op, index, value): one node of a postfix program.
Instruction = tuple[int, int, float]

MAX_NODES = 80
MAX_TERMS = 40
MAX_COLUMNS = 128  # weights and constants fitted at once
MAX_FEATURES = 400
MAX_ROWS = 4096
MAX_PROBES = 1024  # made-up rows near the data, on which a formula must stay calm
LANES = 64  # probes fill the rows up to a multiple of this, so that no vector loop has a tail
PIECES = 8  # parts of an input's range over which a slope is bounded

# Boxes of input ranges: wider than the data, the data's own, the middle of the data, a spare,
# the wide one with small amounts taken down to zero, the one in which every term must be defined,
# and the data's own made twice and ten times as long upwards.
BOXES = WIDE, DATA, TYPICAL, SPARE, ZEROED, DOMAIN, FAR, REMOTE = range(8)

# The effects that an input may evidently have.
STRAIGHT, CURVED = 1, 2

# The vectors in a workspace's pool.
MEASURED, EMPHASIS, LN_MEASURED, LN_EMPHASIS = range(4)
ROBUSTNESS, WEIGHT, TARGET, PREDICTED, RESIDUAL, LEVERAGE, SCRATCH, VALUES = range(4, 12)
ADJOINTS = VALUES + MAX_NODES
COLUMNS = ADJOINTS + MAX_NODES
FEATURES = COLUMNS + MAX_COLUMNS


class Term(Record):
    length: int
    size: int  # as printed, without its weight; set by `assemble`
    uses: int  # one bit for each required input; set by `assemble`
    weight: float
    hazard: float  # what its constants add to ln(error); set by `judge`
    value: Vector = array("f8", MAX_NODES)
    reach: Vector = array("f4", MAX_NODES)  # a natural step for a constant that is near zero
    index: Vector = array("i2", MAX_NODES)  # of an INPUT's feature, or of an ARGUMENT
    op: Vector = array("i1", MAX_NODES)

    def read(self) -> list[Instruction]:
        return list(zip(*(field[: self.length].tolist() for field in (self.op, self.index, self.value)), strict=True))

    def write(self, program: list[Instruction]) -> None:
        self.length = n = len(program)
        self.op[:n], self.index[:n], self.value[:n], self.reach[:n] = *zip(*program, strict=True), 1e-6


class Model(Record):
    count: int
    exponential: bool
    size: int
    intercept: float
    loss: float  # on the training rows, as a share of the best constant's
    error: float  # the same, as expected on new mixes
    broken: int  # one bit for each trend of the data that it goes against
    breaks: int  # their number
    floored: int  # whether it needs a `max` to stay positive
    terms: Records[Term] = array(Term, MAX_TERMS)


# A place for the best model of each size. The compiler takes its type from the example.
Models = Annotated[Records[Model], lambda: Model.many(1)]


class Workspace(Record):
    pool: Vector = array("f4", (FEATURES + MAX_FEATURES) * (MAX_ROWS + MAX_PROBES + 16))
    tuning: Tuning
    # The problem.
    rows: int
    padded: int  # rows and probes
    stride: int
    features: int
    groups: int
    group_end: Vector = array(int, MAX_ROWS)
    absolute: bool  # whether the loss is; relative error is squared error with row weights
    logarithmic: bool  # whether a product is fitted in logarithms
    baseline: float  # the loss of the best constant
    low: Vector = array(float, len(BOXES), MAX_FEATURES)
    high: Vector = array(float, len(BOXES), MAX_FEATURES)
    feature_size: Vector = array(int, MAX_FEATURES)
    feature_bit: Vector = array(int, MAX_FEATURES)
    is_test: Vector = array(int, MAX_FEATURES)  # 1 for the level of a category
    direction: Vector = array(int, MAX_FEATURES)  # 1 must not fall, -1 must not rise
    trend: Vector = array(int, MAX_FEATURES)  # the same, as the data show it: a model may break it, at a price
    effect: Vector = array(int, MAX_FEATURES)  # 0 if none is evident
    quantity: Vector = array(float, MAX_FEATURES)  # like the logarithm of a unit: equal for inputs that may be added
    has_units: bool  # whether `quantity` comes from units, and so holds for products too
    doubt: Vector = array(float, MAX_FEATURES)  # the intricacy of adding an input whose unit is only guessed
    positive: bool  # whether predictions must be
    required: int
    arity: Vector = array(int, len(ARITY))  # users' operators included
    definitions: Records[Term] = array(Term, MAX_CUSTOM)
    max_terms: int
    max_nesting: int
    guidance: float  # how much all probes weigh beside all rows
    guide_error: float
    intricacy_price: float
    steepness_price: float
    lawful: bool  # whether a power law is the form to beat
    factor_credit: float  # off the price of each node of its plain factors
    credit: float  # off that of each node that an evident effect calls for
    # What size costs in this round, in ln(error) a node.
    target_size: int
    trend_price: float  # for each broken trend; a front always charges `tuning.broken_trend`
    price: float
    excess_price: float  # added past the target size
    # Counters.
    random: Any = array("u8")
    work: int
    candidates: int
    # The term being run, with users' operators written out.
    tape: Term
    left: Vector = array(int, MAX_NODES)
    slot: Vector = array(int, MAX_NODES)
    adjoint: Vector = array(int, MAX_NODES)
    fitted: Vector = array(int, MAX_NODES)
    column_of: Vector = array(int, MAX_NODES)
    nesting: Vector = array(int, MAX_NODES)
    constants: Vector = array(int, MAX_NODES)
    bound: Vector = array(float, MAX_NODES, 2)
    slope: Vector = array(float, MAX_NODES, 2)
    unit: Vector = array(float, MAX_NODES)
    least_slope: Vector = array(float, PIECES)
    # The least-squares system.
    weight_norm: float
    target_mean: float
    ridge: float
    factor: Vector = array(float, MAX_COLUMNS, MAX_COLUMNS)
    projection: Vector = array(float, MAX_COLUMNS)
    unexplained: Vector = array(float, MAX_COLUMNS + 1)
    mean: Vector = array(float, MAX_COLUMNS)
    norm: Vector = array(float, MAX_COLUMNS)
    solution: Vector = array(float, MAX_COLUMNS)
    owner: Vector = array(int, MAX_COLUMNS)
    node: Vector = array(int, MAX_COLUMNS)
    kept: Vector = array(float, MAX_COLUMNS)
    step: Vector = array(float, MAX_COLUMNS)
