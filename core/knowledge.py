"""What an engineer knows of a formula before it is found, in a table's own headers."""

from collections.abc import Sequence

from msgspec import Struct

from formulafit.core.columns import Column
from formulafit.core.formula import Formula, Ref, Step, Var


class Knowledge(Struct, frozen=True, omit_defaults=True):
    """`steps` define the `derived` inputs, each headed by its step's name, and the step named by `base`.

    `references` has a value for some headers, each in its column's unit.
    """

    steps: tuple[Step, ...] = ()
    derived: tuple[Column, ...] = ()
    base: str = ""
    dimensional: bool = False
    references: tuple[tuple[str, float], ...] = ()

    def opened(self, header: str, formula: Formula, columns: Sequence[Column]) -> tuple[Formula, Sequence[Column]]:
        """The formula and its columns with `header` as an input, where it is a derived one."""
        if not (own := [column for column in self.derived if column.header == header]):
            return formula, columns
        return formula.rewritten(lambda node: Var(header) if node == Ref(header) else node), [*columns, *own]
