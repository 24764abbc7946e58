"""What one search hands on to another of the same table: its front, as the kernels hold it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from formulafit.core.formula import Node
from formulafit.plugins.search.kernels.layout import Model, Models
from formulafit.plugins.search.kernels.opcodes import INPUT


class Lead(NamedTuple):
    """`nodes` are the features that the models' inputs are numbered by."""

    models: Models
    nodes: list[Node]

    @classmethod
    def of(cls, front: Models, nodes: list[Node]) -> "Lead":
        """With the models that beat all smaller ones."""
        least = np.minimum.accumulate(front["error"])
        return cls(front[1:][least[1:] < least[:-1]], nodes)

    def renumbered(self, nodes: list[Node]) -> Iterator[Model]:
        """The models that use these features alone, numbered by them. A fold may lack a category's level."""
        numbers = np.array([nodes.index(node) if node in nodes else -1 for node in self.nodes])
        for model in map(Model.copy, self.models):
            terms = model.terms[: model.count]
            inputs = (terms["op"] == INPUT) & (np.arange(terms["op"].shape[1]) < terms["length"][:, None])
            terms["index"][inputs] = numbers[terms["index"][inputs]]
            if (terms["index"][inputs] >= 0).all():
                yield model
