"""Where a table comes from, and what was made of it."""

import csv
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import msgspec

from formulafit.core.errors import FormulaFitError
from formulafit.core.reading import ReadOptions
from formulafit.core.settings import make_settings, names_of
from formulafit.core.table import DataTable, ambiguities, load_cells, load_table, make_dataset
from formulafit.core.wording.messages import advised
from formulafit.core.wording.notes import counted
from formulafit.fitting.grouping import grouped
from formulafit.fitting.options import Inputs
from formulafit.tables.inspection import Profile, inspect

# The page's script gives pasted cells this name.
PASTED = "pasted.txt"


class _Cells(msgspec.Struct):
    """A range, as a spreadsheet's button hands it over."""

    name: str
    rows: list[list[str | float | bool | None]]
    first_row: int = 1
    first_column: int = 1


@dataclass(frozen=True, eq=False)
class Source:
    """`word` stands for it in a command. Cells that are in no file of the user's have the `content` of such a file."""

    name: str
    word: str
    load: Callable[[ReadOptions], DataTable]
    path: Path | None = None
    content: bytes = b""

    @classmethod
    def of_file(cls, path: Path) -> Self:
        return cls(path.name, str(path), partial(load_table, path), path)

    @classmethod
    def of_upload(cls, path: Path) -> Self:
        """A browser does not say which folder a file is from."""
        if path.name == PASTED:
            return cls("Pasted cells", PASTED, partial(load_table, path), path, path.read_bytes())
        return cls(path.name, path.name, partial(load_table, path), path)

    @classmethod
    def of_cells(cls, document: bytes) -> Self:
        try:
            cells = msgspec.json.decode(document, type=_Cells)
        except (msgspec.MsgspecError, UnicodeError) as error:
            raise FormulaFitError(f"The standard input holds no range of cells ({error}). Name a file.") from None
        text = io.StringIO()
        csv.writer(text).writerows(cells.rows)
        load = partial(load_cells, cells.rows, first_row=cells.first_row, first_column=cells.first_column)
        return cls(cells.name, "cells.csv", load, content=text.getvalue().encode("utf-8-sig"))


def options_in(cls: type[Any], form: Mapping[str, Any]) -> Any:
    """An option class from those entries of a form that are its own."""
    return make_settings(cls, {name: form[name] for name in names_of(cls) if name in form})


def among(form: Mapping[str, Any], table: DataTable) -> dict[str, Any]:
    """A form without the roles of columns that are gone, as they are once another sheet is read."""
    kept = {name: [header for header in form.get(name, ()) if header in table.columns] for name in names_of(Inputs)}
    return {name: kept.get(name, value) for name, value in form.items() if kept.get(name, True)}


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table as a fit would take it. `obstacles` are the questions and errors that would stop one."""

    source: Source
    reading: ReadOptions
    table: DataTable
    profile: Profile
    inputs: tuple[str, ...]
    rows: int
    notes: tuple[str, ...]
    obstacles: tuple[str, ...]
    grouping: str

    @property
    def target(self) -> str:
        return self.profile.target or ""

    @property
    def extent(self) -> str:
        some = f"{self.rows:,} of the " * (self.rows < len(self.table))
        return f"From {counted(len(self.inputs), 'input')} and {some}{counted(len(self.table), 'row')}."

    @classmethod
    def read(cls, source: Source, form: Mapping[str, Any], earlier: "Sheet | None") -> Self:
        """`form` has the options of reading and of fitting, and perhaps a `target`."""
        reading = options_in(ReadOptions, form)
        unchanged = earlier and earlier.source is source and earlier.reading == reading
        table = earlier.table if earlier and unchanged else source.load(reading)
        chosen = options_in(Inputs, among(form, table))
        target = form["target"] if form.get("target") in table.columns else None
        same_target = earlier and unchanged and earlier.target == target
        profile = earlier.profile if earlier and same_target else inspect(table, target)
        inputs = [c.header for c in profile.columns if c.role == "input" and c.header not in chosen.drop]
        rows, notes, errors = profile.complete_rows, list(profile.notes), []
        grouping = ""
        try:
            if not profile.target:
                raise FormulaFitError("No column holds measurements to predict. Check how the table was read.")
            data, notes = make_dataset(table, profile.target, **vars(chosen), fill="fill" in form, literal=True)
            rows, inputs = len(data), [column.header for column in data.inputs]
            notes += filter(None, [table.encoding_note])
            grouping = grouped(table, data, "auto", chosen.drop)[1]
        except FormulaFitError as error:
            errors.append(error.args[0])
        questions = ambiguities(table, [*inputs, *filter(None, [profile.target])])
        # One answer on the decimal mark settles every column.
        distinct = {str(advised(question)): question for question in reversed(questions)}
        notes.sort(key=lambda note: not advised(note))
        obstacles = (*reversed(distinct.values()), *errors)
        return cls(source, reading, table, profile, tuple(inputs), rows, tuple(notes), obstacles, grouping)
