"""Text files: CSV, TSV and columns separated by spaces."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from formulafit.core.errors import FormulaFitError
from formulafit.core.reading import SEPARATORS, ReadOptions
from formulafit.core.table.formats.grid import Grid
from formulafit.core.table.formats.spaced import split_spaced
from formulafit.core.table.limits import MAX_ROWS, check_limit, check_shape
from formulafit.core.table.values.cells import Kind, parse_cell

_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SAMPLE_LINES, _SAMPLE_FIELDS = 200, 100
_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)


def _decode(source: str, data: bytes, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    if encoding:
        try:
            return data.decode(encoding)
        except LookupError:
            raise FormulaFitError(f"There is no encoding {encoding!r}. Try utf-8, cp1250 or gbk.") from None
        except UnicodeError:
            raise FormulaFitError(f"{source} is not {encoding} text. Give another --encoding.") from None
    # Left to choose among all code pages, the detector misreads short Western headers. It also scores
    # text as prose, where `−3` looks wrong, so its scores are not used: valid Unicode is Unicode.
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    best = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if best is None:
        raise FormulaFitError(
            f"{source} is not a workbook, nor text in UTF-8, UTF-16 or Windows-1252. "
            "If it is text, name its encoding, for example --encoding cp1251."
        )
    return str(best)


def _records(text: str, separator: str) -> Iterator[list[str]]:
    start = text[:20_000]
    padded = f'{separator} "' in start or start.count(f"{separator} ") > 0.9 * start.count(separator)
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=padded)


def _numbers(row: list[str]) -> int:
    """How many fields are numbers, less those that look like two numbers run together."""
    kinds = [(parse_cell(cell).kind, cell) for cell in row]
    broken = sum(kind == Kind.WORD and bool(re.fullmatch(r"[-\d.,;|\s]+", cell)) for kind, cell in kinds)
    return sum(kind in (Kind.NUMBER, Kind.SUFFIXED) for kind, _ in kinds) - broken


class _Merit(NamedTuple):
    """How a separator splits the lines: whether a header agrees with them, and their numbers and fields."""

    agrees: bool
    numbers: float
    width: int


def _merit(sample: str, separator: str) -> _Merit | None:
    lines = [line.split() for line in sample.split("\n")] if separator == " " else _records(sample, separator)
    rows = [row[:_SAMPLE_FIELDS] for row in lines if "".join(row).strip()]
    data = [row for row in rows if re.search(r"\d", "".join(row)) and not row[0].startswith("# ")]
    numeric = [row for row in data if _numbers(row) > 0]
    split = [row for row in numeric or rows if len(row) > 1]
    if not split or len(split) < 0.5 * len(numeric or rows) or len(split) < 0.2 * len(data):
        return None
    width = Counter(map(len, split)).most_common(1)[0][0]
    above = rows[: rows.index(split[0])] if numeric else []
    agrees = not above or len(split[0]) != width or any(len(row) >= max(2, width / 2) for row in above)
    return _Merit(agrees, sum(map(_numbers, split)) / len(split), width)


def _separator(text: str, suffix: str) -> str:
    """The separator that yields the most numbers, so that `1,5;2,5` is not cut at its commas."""
    sample = "".join(islice(io.StringIO(text[:500_000]), _SAMPLE_LINES))
    merits = {mark: merit for mark in _NAMES if mark in sample and (merit := _merit(sample, mark))}
    if spaces := merits.get(" "):
        # Spaces also stand inside labels and dates, so they are the last resort.
        weak = spaces.numbers < 2 and ("," in merits or (suffix == ".csv" and spaces.width < 3))
        lettered = "," in merits and re.search(r'[^\W\d],[^\W\d]|", ?"|\d,[^\W\d].*\d', sample)
        if weak or merits.keys() - {" ", ","} or (lettered and merits[","].agrees):
            del merits[" "]
    if not merits:
        return ";" if "," in sample else ","
    best = max(merits, key=lambda mark: merits[mark][:2])
    # Under a header of one field, the commas of `1,5` are decimal marks.
    lines = [line for line in sample.split("\n") if re.search(r"\d,\d", line)]
    if best == "," and not merits[best].agrees and lines and all(_numbers([line]) == 1 for line in lines):
        return ";"
    return best


def _check_quotes(source: str, rows: list[list[str]], separator: str) -> None:
    """A quotation mark that is never closed would swallow the rows after it."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    for number, row in enumerate(rows, 1):
        for cell in (cell for cell in row if "\n" in cell):
            pieces = [line.split(separator) for line in cell.split("\n")[1:]]
            if any(len(piece) >= width and _numbers(piece) > len(piece) / 3 for piece in pieces):
                raise FormulaFitError(
                    f'{source} has a quotation mark (") in row {number} that is not closed on that row. '
                    "Remove it or close it."
                )


def _unpadded(rows: list[list[str]]) -> list[list[str]]:
    """Rows without the extra tabs that line columns up by eye: such rows differ in nothing else."""
    sample = [row for row in rows[:_SAMPLE_LINES] if len(row) > 1]
    fields = {len(row) - row.count("") for row in sample}
    padded = len(fields) == 1 and len({len("\t".join(row).rstrip("\t").split("\t")) for row in sample}) > 1
    if padded and len(set(map(len, sample))) > 1:
        return [[cell for cell in row if cell] for row in rows]
    return rows


def read_delimited(source: str, data: bytes, options: ReadOptions) -> Grid:
    encoding, suffix = options.encoding, source[-4:].lower()
    check_limit(source, max(data.count(b"\n"), data.count(b"\r")), MAX_ROWS, "rows")
    text = _decode(source, data, encoding).lstrip("\ufeff").rstrip("\x1a")
    text = re.sub(r"\r\r?\n?", "\n", text) if "\r\r\n" in text else text.replace("\r\n", "\n").replace("\r", "\n")
    if re.match(r"\s*(<(!doctype|html|\?xml|table)|%PDF|[\[{]\s*[{\"])", text[:100], re.IGNORECASE) or (
        text.count("\0", 0, 1000) > 20
    ):
        raise FormulaFitError(
            f"{source} is not a table of text or a workbook. Open it in a spreadsheet and save it as xlsx or "
            "CSV; if it is text, name its encoding with --encoding."
        )
    hint = _HINT.match(text)
    text = text[hint.end() - 1 :] if hint else text
    try:
        separator = SEPARATORS.get(options.separator, options.separator) or (
            hint[1] if hint else _separator(text, suffix)
        )
        if separator == " ":
            rows = split_spaced(source, text)
        else:
            lines = text.count("\n")
            check_shape(source, lines, text.count(separator) // (lines + 1) + 1)
            rows = list(_records(text, separator))
            if len(rows) < lines + (not text.endswith("\n")) and rows:
                _check_quotes(source, rows, separator)
    except csv.Error as error:
        raise FormulaFitError(
            f"{source} cannot be read as a table: {error}. Look for a quotation mark that is not closed."
        ) from None
    single = separator not in text
    if single:
        # A quoted blank is how programs write a missing value in a lone column.
        rows = [["-"] if row == [""] else row for row in rows]
    elif separator == "\t":
        rows = _unpadded(rows)
    form = "text, one column" if single else f"text, separated by {_NAMES.get(separator, repr(separator))}"
    return Grid.of(source, rows, form=form, separator="\n" if single else separator)


def split_pasted(grid: Grid, options: ReadOptions) -> Grid:
    """A sheet that holds whole lines of CSV in its one column, as Excel leaves a foreign file, cut into fields."""
    if grid.cells.shape[1] != 1 or len(grid.rows) < 2:
        return grid
    lines = grid.cells[:, 0].tolist()
    if not all(isinstance(line, str) and re.search("[,;\t]", line) and "\n" not in line for line in lines):
        return grid
    gaps = np.diff(grid.rows, prepend=1).tolist()
    text = "".join("\n" * gap + line for gap, line in zip(gaps, lines, strict=True))
    return replace(read_delimited(grid.source, text.encode(), replace(options, encoding="utf-8")), sheet=grid.sheet)
