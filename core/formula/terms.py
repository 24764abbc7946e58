"""The terms of a weighted sum, each as a product of factors."""

from collections import Counter

from formulafit.core.formula.formula import Formula
from formulafit.core.formula.leaves import coefficients
from formulafit.core.formula.nodes import Call, Const, IsIn, Node, Var, rewrite

# Each factor with its power, in no order. The intercept has none.
Product = frozenset[tuple[Node, int]]


def terms_of(formula: Formula) -> list[Node]:
    """What the weights multiply, in the formula's order."""
    return [term for term in coefficients(formula.result) if term is not None]


def factors(term: Node) -> list[Node]:
    """`a^2*b` has a, a and b. Whatever is no product, square or cube is its own one factor."""
    match term:
        case Call("mul", (left, right)):
            return [*factors(left), *factors(right)]
        case Call("pow", (base, Const(2 | 3 as power))):
            return factors(base) * int(power)
    return [term]


def product(parts: list[Node]) -> Product:
    return frozenset(Counter(parts).items())


def parents(term: Node) -> dict[Node, Product]:
    """For each factor, the term without it once."""
    parts = factors(term)
    return {part: product(parts[:at] + parts[at + 1 :]) for at, part in enumerate(parts)}


def main_effects(formula: Formula) -> set[Node]:
    """The factors of its squares and products."""
    return {part for parts in map(factors, terms_of(formula)) if len(parts) > 1 for part in parts}


def is_hierarchical(formula: Formula) -> bool:
    return main_effects(formula) <= set(terms_of(formula))


def effect(term: Node) -> Node:
    """The term with a category in place of its level. The terms of one effect are tested together."""
    return rewrite(term, lambda node: Var(node.header) if isinstance(node, IsIn) else node)
