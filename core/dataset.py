"""The clean, typed rows that a family learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from formulafit.core.columns import Column, Floats, Ints, Mask, Values
from formulafit.core.formula.nodes import IsIn, Node, Var


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs by header and a target, row for row.

    `rows` holds each row's number in its file. Rows with the same number in `groups` are one mix or
    specimen, and belong on the same side of any split. `conditions` are the table's columns that had one value.
    """

    inputs: tuple[Column, ...]
    target: Column
    values: Mapping[str, Values]
    y: Floats
    rows: Ints
    groups: Ints
    conditions: tuple[Column, ...] = ()

    @classmethod
    def of(
        cls,
        inputs: Sequence[Column],
        target: Column,
        values: Mapping[str, Values],
        y: Floats,
        rows: Ints | None = None,
    ) -> Self:
        """A dataset with its columns measured on these rows, and each row a group of its own."""
        order = np.arange(len(y), dtype=np.int64)
        kept = {column.header: values[column.header] for column in inputs}
        return cls(tuple(inputs), target, kept, y, order + 1 if rows is None else rows, order).measured()

    def __len__(self) -> int:
        return len(self.y)

    def measured(self) -> Self:
        """The same rows, with every column's range and levels taken from them."""
        inputs = tuple(column.measured(self.values[column.header]) for column in self.inputs)
        return replace(self, inputs=inputs, target=self.target.measured(self.y))

    def take(self, index: Ints | Mask) -> Self:
        """Some of the rows. The columns keep their ranges; `measured` narrows them."""
        values = {header: column[index] for header, column in self.values.items()}
        return replace(self, values=values, y=self.y[index], rows=self.rows[index], groups=self.groups[index])

    @cached_property
    def order(self) -> Ints:
        """The rows sorted by their values: an order that does not depend on the table's."""
        keys = [self.values[c.header].astype(str) if c.is_category else self.values[c.header] for c in self.inputs]
        return np.lexsort([self.y, *reversed(keys)])

    def sorted(self) -> Self:
        """The rows in `order`, with the groups numbered as they then appear."""
        data = self.take(self.order)
        _, first, member = np.unique(data.groups, return_index=True, return_inverse=True)
        return replace(data, groups=first.argsort().argsort()[member])

    @property
    def has_gaps(self) -> bool:
        return any(column.blank(self.values[column.header]).any() for column in self.inputs)

    def filled(self, like: Sequence[Column]) -> Self:
        """Gaps replaced by the typical values of `like`, which should come from training rows alone."""
        values = dict(self.values)
        for column in like:
            gaps = column.blank(values[column.header])
            if gaps.any() and column.typical is not None:
                values[column.header] = values[column.header].copy()
                values[column.header][gaps] = column.typical
        return replace(self, values=values)

    def features(self, *, every_level: bool = False, constant: bool = False) -> tuple[list[Node], Floats]:
        """The inputs that vary, as formula nodes and as a matrix with one column a node.

        A category gives a 0/1 test for each level. Its commonest level is the reference and has none,
        unless `every_level` asks for it. `constant` keeps the inputs that do not vary.
        """
        nodes: list[Node] = []
        columns: list[Values] = []
        for column in self.inputs:
            values = self.values[column.header]
            if column.levels is None:
                candidates: list[tuple[Node, Values]] = [(Var(column.header), values)]
            else:
                candidates = [
                    (IsIn(column.header, (level,)), values == level)
                    for level in column.levels
                    if level != column.typical or (every_level and len(column.levels) > 2)
                ]
            for node, feature in candidates:
                if constant or feature.min() != feature.max():
                    nodes.append(node)
                    columns.append(feature)
        return nodes, np.array(columns, dtype=np.float64).reshape(len(nodes), len(self)).T
