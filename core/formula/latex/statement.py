"""A formula stated in full: which of its parts become equations, and which become tables."""

import math
from collections.abc import Mapping

from formulafit.core.formula import Const, Formula, Node, Ref, walk
from formulafit.core.formula.latex.layout import Equation, Layout
from formulafit.core.formula.leaves import Leaf, Weights, ends, inputs_of, linear, neurons, output_weights
from formulafit.core.wording.numbers import count, digits, whole
from formulafit.core.wording.tabular import Cell, Math, Table, maths

# Up to here a tree reads better as one equation with cases, unless its leaves are linear models.
_FEW_LEAVES = 4
# Beyond this no one could read the equations, and TeX would run out of memory.
_MAX_SIZE = 20_000


class Statement:
    """`equations` and `tables` (by name) hold all but what `left_out` names. Captions call the model `owner`.

    `ruled` holds the symbol of each tree that is a table, and that table's name.
    """

    def __init__(
        self,
        formula: Formula,
        layout: Layout,
        errors: Mapping[str, float],
        max_rules: int,
        max_size: int = _MAX_SIZE,
        owner: str = "the formula",
    ) -> None:
        self._layout, self._printer, self._owner = layout, layout.printer, owner
        self._steps = {step.name: step.node for step in formula.steps}
        self.names = names = layout.names
        self.equations: list[Equation] = []
        self.tables: dict[str, Table] = {}
        self.ruled: list[tuple[str, str]] = []
        self.left_out = ""

        bodies = {names.target: formula.result} | {names.steps[name]: node for name, node in self._steps.items()}
        shapes = {symbol: ends(node) for symbol, node in bodies.items()}
        trees = {s: found for s, found in shapes.items() if len(found) > _FEW_LEAVES or self._models(found)}
        self.leaves = sum(map(len, trees.values()))
        if self.leaves > max_rules:
            self.left_out = "trees"
            self._describe(list(trees.values()))
            bodies = self._needed({symbol: node for symbol, node in bodies.items() if symbol not in trees})
        elif formula.size > max_size + 8 * self.leaves:
            self.left_out = "formula"
            return
        else:
            for symbol, found in trees.items():
                self._rules(symbol, found, "rules" if len(trees) == 1 else f"rules{len(self.ruled) + 1}")
            if models := {name: w for found in trees.values() for name, w in self._models(found).items()}:
                caption = f"The leaves of {owner}. Each is the sum of the terms, each term times its coefficient."
                self.tables["coefficients"] = Table("", [caption], *self._weights(models, "Term", "Constant"))
            tabled = {*trees, *(names.steps[name] for name in models)}
            bodies = {symbol: node for symbol, node in bodies.items() if symbol not in tabled}
        self.equations[:0] = [found for name, node in bodies.items() for found in layout.equations(name, node)]
        self._network(formula)
        self._constants(formula, errors)

    @property
    def remarks(self) -> list[str]:
        """What a reader must know to compute with the equations and tables."""
        said = {
            "brackets": "A condition in square brackets counts as 1 where it holds and 0 elsewhere.",
            "angles": "Angles are in radians.",
        }
        return [sentence for name, sentence in said.items() if name in self._printer.conventions]

    def _needed(self, bodies: dict[str, Node]) -> dict[str, Node]:
        """Those of `bodies` that the result reaches without passing through any other."""
        needed = {self.names.target}
        for symbol in [self.names.target, *reversed(bodies)]:
            if symbol in needed and symbol in bodies:
                needed |= {self._printer(node) for node in walk(bodies[symbol]) if isinstance(node, Ref)}
        return {symbol: node for symbol, node in bodies.items() if symbol in needed}

    def _models(self, leaves: list[Leaf]) -> dict[str, Weights]:
        """The leaves' weights, if there are several and each is a step that is linear in the inputs."""
        steps = (leaf.name for leaf in leaves if isinstance(leaf.node, Ref))
        found = {name: weights for name in steps if (weights := linear(self._steps[name]))}
        return found if len(found) == len(leaves) > 1 else {}

    def _rules(self, symbol: str, leaves: list[Leaf], name: str) -> None:
        """A rule has its leaf's number, as in the workbook. A leaf that no row can reach is left out."""
        rows: list[list[Cell]] = []
        for position, (_, path, leaf) in enumerate(leaves, 1):
            if (conditions := self._printer.conditions(path)) is None:
                continue
            if not isinstance(leaf, Const | Ref):
                part = self.names.new_part()
                self.equations += self._layout.equations(part.name, leaf)
                leaf = part
            value = whole(leaf.value) if isinstance(leaf, Const) and not leaf.name else maths(self._printer(leaf))
            rows.append([str(position), Math(tuple(conditions)), value])
        self.ruled.append((symbol, name))
        caption = f"The rules of {self._owner}. The one whose conditions all hold gives the value in the last column."
        self.tables[name] = Table("", [caption], ["Rule", "Conditions", maths(symbol)], rows)

    def _describe(self, trees: list[list[Leaf]]) -> None:
        measures = {
            "Leaves in a tree": sorted(map(len, trees)),
            "Depth of a tree": sorted(max(len(leaf.conditions) for leaf in found) for found in trees),
        }
        rows: list[list[Cell]] = [[k, *(count(v[i]) for i in (0, len(v) // 2, -1))] for k, v in measures.items()]
        caption = f"The shape of the {f'{len(trees)} trees' if len(trees) > 1 else 'tree'} of {self._owner}."
        self.tables["trees"] = Table("", [caption], ["", "Least", "Median", "Most"], rows)

    def _network(self, formula: Formula) -> None:
        hidden, output = neurons(formula), output_weights(formula)
        if hidden and output and output.keys() - {None} == set(map(Ref, hidden)):
            columns, rows = self._weights(hidden, "Input", "Bias")
            rows.append(["Output weight", *(whole(output[Ref(name)]) for name in hidden)])
            caption = f"The weights of {self._owner}, by neuron, for inputs in their own units."
            bias = f"The output's bias is {whole(output.get(None, 0.0)).text}."
            self.tables["weights"] = Table("", [caption, bias], columns, rows)

    def _weights(self, sums: Mapping[str, Weights], corner: str, constant: str) -> tuple[list[Cell], list[list[Cell]]]:
        """The headings and rows of a table with a column for each sum."""
        terms: dict[Node | None, Cell] = {
            term: maths(self._printer(term)) for term in inputs_of(sums.values(), list(self.names.inputs))
        }
        rows: list[list[Cell]] = [
            [title, *(whole(weights.get(term, math.nan)) for weights in sums.values())]
            for term, title in (terms | {None: constant}).items()
            if any(term in weights for weights in sums.values())
        ]
        return [corner, *(maths(self.names.steps[name]) for name in sums)], rows

    def _constants(self, formula: Formula, errors: Mapping[str, float]) -> None:
        if not self.names.constants:
            return
        fitted = {node.name for node in formula.nodes() if isinstance(node, Const) and node.kind == "fitted"}
        rows: list[list[Cell]] = [
            [maths(symbol), whole(value), digits(errors.get(name, math.nan), 2) if name in fitted else "given"]
            for name, (symbol, value) in self.names.constants.items()
        ]
        table = Table("", [f"The named constants of {self._owner}."], ["Constant", "Value", "Standard error"], rows)
        self.tables["constants"] = table if errors else table.only([0, 1])
