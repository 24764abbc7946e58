"""GEP's rules as a record. A gene's code is its head, its tail, then its constant domain, as long as the tail."""

from formulafit.plugins.search.kernels.records import Record


class Rules(Record):
    head: int
    tail: int
    link: int
    tournament: int  # 0 for roulette
    constant_range: float
    constant_share: float  # of the terminals drawn
    unit: float  # a loss of 1 as an RMSE in the user's units
    mutation: float
    inversion: float
    is_transposition: float
    ris_transposition: float
    gene_transposition: float
    one_point_recombination: float
    two_point_recombination: float
    gene_recombination: float
    dc_mutation: float
    dc_inversion: float
    dc_transposition: float
    constant_mutation: float
