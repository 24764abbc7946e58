"""A formula's trees as arrays, so that all of them are walked at once, by points or by boxes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Column, Floats, Ints, Values
from formulafit.core.formula import Branch, Compare, Const, Formula, IsIn, Node, Ref, Step, Sum, Var, evaluate
from formulafit.core.formula.intervals import Interval

# A tree with fewer nodes is as quick left as it is.
_FEWEST_NODES = 15


class Touched(NamedTuple):
    """An entry for each node that a box reaches."""

    box: Ints
    tree: Ints
    node: Ints


class Trees:
    """The trees with constant or linear leaves in some formulas; if `plain`, only large ones of constants.

    In `outers`, the rest of the formulas, each is an input, and `trees` has those inputs. A box has a row of ends,
    with an entry for each of `subjects`: an input, or 1 where a category's test holds.
    """

    def __init__(self, formulas: Sequence[Formula], *, plain: bool = False) -> None:
        self.trees: list[Column] = []
        self.subjects: dict[Var | IsIn, int] = {}
        # A test has its subject, threshold and far side; the near side follows it. A leaf has -1, its constant and
        # its row of weights.
        self._table: list[float] = []
        self._roots: list[int] = []
        self._terms: list[dict[int, float]] = [{}]
        self._plain = plain
        self.outers = [self._lifted(formula) for formula in formulas]
        subject, self._number, link = np.array(self._table, dtype=np.float64).reshape(-1, 3).T.copy()
        self._subject, self._link = subject.astype(np.intp), link.astype(np.intp)
        self._weights = np.array([[terms.get(i, 0.0) for i in self.subjects.values()] for terms in self._terms])

    def walk(self, low: Floats, high: Floats) -> tuple[Touched, Ints, Floats]:
        """The leaves that each box touches, and the subject and threshold of each test on the way."""
        tree, box = np.divmod(np.arange(len(self._roots) * len(low)), len(low))
        seen = [(box, tree, node := np.array(self._roots, dtype=np.intp)[tree])]
        while len(node):
            subject, threshold = self._subject[node], self._number[node]
            below = np.flatnonzero((low[box, subject] <= threshold) & (subject >= 0))
            above = np.flatnonzero((high[box, subject] > threshold) & (subject >= 0))
            going, node = np.append(below, above), np.append(node[below] + 1, self._link[node[above]])
            seen.append((box := box[going], tree := tree[going], node))
        box, tree, node = map(np.concatenate, zip(*seen, strict=True))
        leaf = self._subject[node] < 0
        return Touched(box[leaf], tree[leaf], node[leaf]), self._subject[node[~leaf]], self._number[node[~leaf]]

    def bounds(self, low: Floats, high: Floats, leaves: Touched | None = None) -> Interval:
        """A row a box and an entry a tree. Every box is taken to touch `leaves`, if they are given."""
        if leaves is None:
            box, tree, node = self.walk(low, high)[0]
        else:
            entry, box = np.divmod(np.arange(len(leaves.node) * len(low)), len(low))
            tree, node = leaves.tree[entry], leaves.node[entry]
        middle, swing = self._number[node], np.zeros(len(node))
        if len(self._weights) > 1:
            weights = self._weights[self._link[node]]
            middle = middle + np.einsum("ij,ij->i", weights, (low + high)[box]) / 2
            swing = np.einsum("ij,ij->i", np.abs(weights), (high - low)[box]) / 2
        least, most = np.full((2, len(low) * len(self._roots)), np.inf)
        np.minimum.at(least, place := box * len(self._roots) + tree, middle - swing)
        np.minimum.at(most, place, -middle - swing)
        return Interval(least.reshape(len(low), -1), -most.reshape(len(low), -1))

    def _lifted(self, formula: Formula) -> Formula:
        bodies, before = {step.name: step.node for step in formula.steps}, len(self.trees)

        def lift(node: Node) -> Node:
            start, fewest = len(self._table), 3 * _FEWEST_NODES * self._plain
            if not isinstance(node, Branch) or not self._add(node, bodies) or len(self._table) - start < fewest:
                del self._table[start:]
                return node
            ends = [x for kind, x in zip(self._table[start::3], self._table[start + 1 :: 3], strict=True) if kind < 0]
            self._roots.append(start // 3)
            self.trees.append(Column(f"\1tree{len(self.trees)}", "tree", low=min(ends), high=max(ends)))
            return Var(self.trees[-1].header)

        steps, result = tuple(Step(name, lift(node)) for name, node in bodies.items()), lift(formula.result)
        return Formula(result, steps) if len(self.trees) > before else formula

    def _add(self, node: Node, bodies: Mapping[str, Node]) -> bool:
        known, link = self.subjects, len(self._table) + 2
        match node:
            case Const(value):
                self._table += -1, value, 0
                return True
            case Branch(Compare("<=", Var() as subject, Const(threshold)), near, far):
                self._table += known.setdefault(subject, len(known)), threshold, 0
            case Branch(IsIn() as test, far, near):
                self._table += known.setdefault(test, len(known)), 0.5, 0
            case Ref(name) if not self._plain:
                return self._add(bodies[name], bodies)
            case Sum(terms) if not self._plain:
                weights = {
                    known.setdefault(t.factor, len(known)): t.weight.value
                    for t in terms
                    if isinstance(t.factor, Var | IsIn)
                }
                constants = [term.weight.value for term in terms if term.factor is None]
                self._table += -1, sum(constants), len(self._terms)
                self._terms.append(weights)
                return len(weights) + len(constants) == len(terms)
            case _:
                return False
        if not self._add(near, bodies):
            return False
        self._table[link] = len(self._table) // 3
        return self._add(far, bodies)


class Ensemble(Trees):
    """One formula's values, found quickly even when it is a forest. `trees` have their ranges."""

    def __init__(self, formula: Formula) -> None:
        super().__init__([formula], plain=True)
        self.formula, self.outer = formula, self.outers[0]
        self._sides = np.column_stack([self._link, np.arange(len(self._link)) + 1]).ravel()

    def __call__(self, values: Mapping[str, Values], rows: int) -> Floats:
        """The same as `evaluate`, for rows without blanks."""
        if not self.trees:
            return evaluate(self.formula, values, rows)
        tested = np.array(
            [values[s.header] if isinstance(s, Var) else np.isin(values[s.header], s.levels) for s in self.subjects],
            dtype=np.float64,
        )
        here, at = np.repeat(self._roots, rows), np.empty(len(self._roots) * rows, dtype=np.intp)
        walkers, subject = np.arange(len(at)), self._subject.take(here)
        offsets, cells = walkers % rows * len(tested), tested.T.ravel()
        while len(here):
            here = self._sides.take(2 * here + (cells.take(offsets + subject) <= self._number.take(here)))
            subject = self._subject.take(here)
            if subject.min() < 0:
                at[walkers] = here
                going = np.flatnonzero(subject >= 0)
                here, subject, walkers, offsets = (part.take(going) for part in (here, subject, walkers, offsets))
        ends = dict(zip((tree.header for tree in self.trees), self._number[at].reshape(-1, rows), strict=True))
        return evaluate(self.outer, {**values, **ends}, rows)
