"""The models of a tab, each with the commands that make it."""

from dataclasses import dataclass
from typing import Any

from formulafit.core.commandline import command_line
from formulafit.core.model import Model
from formulafit.core.wording.tabular import Table
from formulafit.workbench.sources import Sheet


class Aside(str):
    """Words that stand among commands, in place of one that cannot be given."""


@dataclass(frozen=True, eq=False)
class Result:
    """The commands in `made` write the file `path`. That holds this model as `chosen`, or else on its front.

    One that was tidied or typed stands `beside` another, and has the `steps` of its tidying.
    """

    model: Model
    title: str
    path: str
    made: tuple[str, ...] = ()
    chosen: bool = True
    sheet: Sheet | None = None
    beside: "Result | None" = None
    steps: Table | None = None

    def commands(self, name: str, *words: Any, options: tuple[Any, ...] = ()) -> tuple[str, ...]:
        """Those that make the model, and then the command `name` on it."""
        pick = () if self.chosen else ("--pick", self.model.size)
        return *self.made, command_line([name, self.path, *words, *pick], *options)

    def job(self, name: str) -> str:
        """The key of a job on this model, so that no other model shows its outcome."""
        return f"{name} {id(self)}"


def results_of(
    model: Model, title: str, path: str, made: tuple[str, ...] = (), sheet: Sheet | None = None
) -> list[Result]:
    """One for each formula on the model's front."""
    return [Result(member, title, path, made, member is model, sheet) for member in model.front]
