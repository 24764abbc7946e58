"""A table of results, apart from any format. Every `str` in it is plain text, which each format escapes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import NamedTuple

from formulafit.core.wording.numbers import Number, exact


class Math(NamedTuple):
    """Pieces of LaTeX mathematics, set with commas between them."""

    pieces: tuple[str, ...]


class Symbol(NamedTuple):
    """A letter, which is set in italics, or an upright word; with any subscript and prime."""

    stem: str
    subscript: str = ""
    primed: bool = False

    @property
    def is_letter(self) -> bool:
        return len(self.stem) == 1 and self.stem.isalpha() and self.stem < "Ѐ"

    def __str__(self) -> str:
        return self.stem + "′" * self.primed + f"_{self.subscript}" * bool(self.subscript)


@dataclass(frozen=True)
class Phrase:
    """Text with symbols in it, which each format typesets. `core/wording/symbols.py` makes those of columns."""

    parts: tuple[str | Symbol, ...]

    @property
    def has_symbols(self) -> bool:
        return any(isinstance(part, Symbol) for part in self.parts)

    def __str__(self) -> str:
        return "".join(map(str, self.parts))


Cell = str | float | Number | Math | Phrase | None


@dataclass(frozen=True)
class Table:
    """`title` heads it on the screen and names its sheet; on a page, `summary` is its caption.

    Rows numbered in `strong` are set in bold.
    """

    title: str
    summary: Sequence[str]
    columns: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    strong: Sequence[int] = ()

    def __post_init__(self) -> None:
        # A plugin's rows may be of uneven length.
        width = max(map(len, (self.columns, *self.rows)))
        columns, *rows = ((*row, *[""] * (width - len(row))) for row in (self.columns, *self.rows))
        vars(self).update(summary=tuple(self.summary), columns=columns, rows=tuple(rows))

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so are set to the right."""
        return [any(isinstance(shown(row[i]), Number) for row in self.rows) for i in range(len(self.columns))]

    def only(self, chosen: Sequence[int]) -> "Table":
        """With these columns alone."""
        columns, *rows = ([row[i] for i in chosen] for row in (self.columns, *self.rows))
        return replace(self, columns=columns, rows=rows)

    def texts(self) -> list[list[str]]:
        """The headings and the rows, for a terminal."""
        return [[_plain(shown(cell)) for cell in row] for row in (self.columns, *self.rows)]

    def values(self) -> list[list[str | float]]:
        """The headings and the rows, for a worksheet."""
        rows = (map(shown, row) for row in (self.columns, *self.rows))
        return [[cell.value if isinstance(cell, Number) else _plain(cell) for cell in row] for row in rows]


class Tables(NamedTuple):
    """Tables that share a sheet of this title."""

    title: str
    tables: Sequence[Table]


def maths(tex: str) -> Math:
    return Math((tex,))


def phrase(*parts: str | Symbol | Phrase) -> Phrase:
    """The parts one after another, with neighbouring texts joined."""
    found: list[str | Symbol] = []
    for piece in (piece for part in parts for piece in (part.parts if isinstance(part, Phrase) else [part]) if piece):
        if isinstance(piece, str) and found and isinstance(found[-1], str):
            found[-1] += piece
        else:
            found.append(piece)
    return Phrase(tuple(found))


def shown(cell: Cell) -> str | Number | Math | Phrase:
    """A bare number gets up to six digits, and None is a blank."""
    if isinstance(cell, Real) and not isinstance(cell, bool):
        return exact(float(cell))
    if isinstance(cell, Phrase) and cell.has_symbols:
        return cell
    return cell if isinstance(cell, Number | Math) else "" if cell is None else str(cell)


def stacked(tables: Iterable[Table]) -> list[list[str | float]]:
    """Tables one below the other, each under its title and summary, as a rectangle for a worksheet."""
    rows: list[list[str | float]] = []
    for table in tables:
        rows += [[line] for line in (table.title, *table.summary)]
        rows += [*(table.values() if table.rows else ()), []]
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows[:-1]]


def _plain(cell: str | Number | Math | Phrase) -> str:
    return ", ".join(cell.pieces) if isinstance(cell, Math) else str(cell)
