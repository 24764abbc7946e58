"""The numbers that steer the searches. Kernels read them as `w.tuning`, so a new value needs no compiling."""

from .kernels.records import Record


class Tuning(Record):
    """Prices are in ln(error). Work is in evaluations of a term over all rows."""

    # Against fitting noise.
    size_price: float = 2.0  # of a node, on one row of evidence
    least_size_price: float = 0.001
    most_luck: float = 0.08  # past this, a few mixes would get next to no formula
    intricacy_price: float = 2.5  # on one row of evidence
    shrinkage: float = 1.5  # how much terms that cancel each other count
    guide_worth: float = 220.0  # in independent rows
    most_guidance: float = 2.0  # the guide's weight beside the data
    risk_at_zero: float = 0.1  # for a term that fails if an ingredient is left out
    broken_trend: float = 0.15  # for each trend of the data that a model goes against
    floor_price: float = 1.02  # multiplies the error, for a sum that could turn negative
    sum_price: float = 1.2  # the same, for a sum where the table is close to a power law
    in_exponent: float = 1.2  # the intricacy of a term of a product that is no power
    awkward_product: float = 1.5  # that of multiplying inputs in such a term, or an input and a bracket
    inner_function: float = 1.5  # that of a logarithm or exponential inside a term, or of an involved addend
    buried_level: float = 8.0  # that of a category's level inside a function or an exponent
    steepness: float = 3.0  # that of each doubling of a term beyond the rows
    runaway: float = 2.0  # the doublings that a rising exponential counts for besides
    remote_pole: float = 5.0  # the intricacy of a term that fails some way above the rows, as k/(c - x) does
    kink: float = 5.0  # that of min(x, k) or max(x, k), unless the user asked for them
    lopsided_sum: float = 3.0  # the intricacy of adding one input to over ten times another
    unlike: float = 6.0  # that of adding inputs that have no units
    unlike_ingredient: float = 0.3  # the same, if one is sometimes 0 as an ingredient is
    step: float = 2.5  # that of a power of an ingredient plus a constant, and half that of a bell curve
    free: float = 0.35  # the chance that a round of gp explores with no regard for the data's trends
    plain_price: float = 0.009  # of a node, when the simplest adequate formula is wanted
    plain_intricacy: float = 0.018
    evident_price: float = 0.003  # of a node that an evident effect calls for
    crowding: float = 1.5  # the share that a node's price for luck rises by, with as many inputs as mixes
    missing_input: float = 5.0  # the price of each required input that a model lacks
    largest_power: float = 4.2
    largest_growth: float = 12.0  # of the argument of exp in a gene
    lopsided: float = 500.0  # an addend this many times smaller than its partner is dead, or a guard against zero
    # Fitting constants.
    damping: float = 1e-3  # the share of the squared error that doubling a constant must save
    steps: int = 3
    nearly_exact: float = 2e-3  # a fit this close may be a law, whose constants deserve to be tidied
    # Rounds.
    first_round: int = 3200
    round_growth: float = 1.3
    longest_round: int = 96_000
    exact_rounds: int = 4  # to look for a shorter form, once the data are matched exactly
    migration: float = 0.5  # its chance in a round
    smaller: float = 0.2  # the chance that a round of gp aims at a smaller size
    hunt: float = 0.75  # that it hunts for a law, if the fit is close
    restart: float = 0.4  # and that the hunt starts from nothing
    # Annealing. Temperatures are in prices of a node.
    hot: float = 1.8
    cold: float = 0.25
    tries: int = 20  # mutations of a term before the whole model is refitted; twice as many for a new term
    add: float = 0.15  # the chances of each kind of turn; in the rest, one term is changed in place
    replace: float = 0.1
    merge: float = 0.07
    absorb: float = 0.08
    # Mutation: where a graft comes from, if it is no plain input, and where and how often it acts.
    from_donor: float = 0.4
    from_model: float = 0.1
    from_pool: float = 0.1
    shaped: float = 0.25
    at_root: float = 0.15
    twice: float = 0.25
    # Local search and fitness in gep, mep and epr.
    old_gene: float = 0.8  # the share of local searches that do not start a new gene
    uphill: float = 0.5  # their temperature
    gain: float = 5.0  # what fitting all of a model's constants may gain, in prices of a node
    largest_optimism: float = 0.25  # the most that validation is expected to add to ln(loss)


def genetic_tuning(textbook: bool) -> Tuning:
    """gep, mep and epr try fewer and plainer terms than gp, so fewer fit by luck. The textbook has no safeguards."""
    tuning = Tuning.new(size_price=1.0, least_size_price=5e-4, first_round=4000, longest_round=100_000, migration=0.1)
    for name, share in {"intricacy_price": 0.4, "shrinkage": 0.2, "guide_worth": 0.35, "most_guidance": 0.35}.items():
        setattr(tuning, name, 0.0 if textbook else share * getattr(tuning, name))
    return tuning
