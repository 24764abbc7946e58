"""Text files: CSV, TSV and columns separated by spaces."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice, takewhile

import numpy as np

from formulafit.core.errors import FormulaFitError
from formulafit.core.reading import SEPARATORS, ReadOptions
from formulafit.core.table.formats.grid import Grid
from formulafit.core.table.formats.spaced import split_spaced
from formulafit.core.table.limits import MAX_ROWS, check_limit, check_shape
from formulafit.core.table.values.cells import Kind, parse_cell
from formulafit.core.wording.messages import option

_SAMPLE_LINES, _SAMPLE_WIDTH = 200, 1000
_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_NO_TABLE = re.compile(r"\s*(<(!doctype|html|\?xml|table)|%PDF|[\[{]\s*[{\"])|([^\0]*\0){20}", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r'(?<![^\s;|"])([-+−]?\d+(?:\.\d{3})*),(\d+(?:[eE][-+]?\d+)?%?)(?![^\s;|"])')
# `predict` puts an apostrophe before text that a spreadsheet would take for a formula.
_GUARD = re.compile(r"\A'(?='*(?: *[-=+@]|[\t\n]))")
# Left to choose among all code pages, a detector misreads short headers.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


def _decode(source: str, data: bytes, encoding: str | None) -> tuple[str, str]:
    from chardet import detect

    name = encoding or detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    try:
        return data.decode(name), name if encoding or not data.isascii() else "utf-8"
    except LookupError:
        raise FormulaFitError(f"There is no encoding {name!r}. Try utf-8, cp1250 or gbk.") from None
    except UnicodeError:
        raise FormulaFitError(
            f"{source} is not a workbook, and not {name} text. If it is text, name its encoding, for example "
            f"{option('encoding', 'cp1251')} or {option('encoding', 'gbk')}."
        ) from None


def _numbers(row: list[str]) -> int:
    return sum(parse_cell(cell).kind in (Kind.NUMBER, Kind.SUFFIXED) for cell in row)


def _separator(source: str, text: str) -> str:
    """The mark that parts the rows of numbers. The comma of a `1,5` that stands by itself is none."""
    sample = [line[:_SAMPLE_WIDTH].rstrip() for line in islice(io.StringIO(text[:500_000]), _SAMPLE_LINES)]
    lines = [_DECIMAL_COMMA.sub(r"\1.\2", line) for line in sample if line and not line.startswith("# ")]
    rows = [line for line in lines if _numbers(re.split(r'[\s;|,"]+', line))] or lines
    uses = {mark: sum(mark in row for row in rows) for mark in "\t;|,"}
    spaced = sum(len(row.split()) > 1 and _numbers(row.split()) > 0 for row in rows)
    marks = [mark for mark, count in uses.items() if count and 2 * count >= max(*uses.values(), spaced, len(rows) / 2)]
    if len(marks) > 1:
        from clevercsv import Detector

        dialect = Detector().detect("\n".join([*lines[: lines.index(rows[0])][-1:], *rows[:30]]), delimiters=marks)
        return dialect.delimiter if dialect and dialect.delimiter else marks[0]
    if marks:
        return marks[0]
    # What is left is `1,234` under `x,y`, columns parted by spaces, or a single column.
    above = [line for line in takewhile(lambda line: not _DECIMAL_COMMA.search(line), sample) if line]
    plain = sum(_numbers(row.split()) > 1 for row in rows) > len(rows) / 2
    if not plain and any("," in line for line in above or sample) and _DECIMAL_COMMA.search("\n".join(sample)):
        return ","
    wide = plain or not source.lower().endswith(".csv") or any(len(row.split()) > 2 for row in rows[:1])
    return " " if wide and 2 * spaced > len(rows) else ";"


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


def _records(source: str, text: str, separator: str) -> list[list[str]]:
    lines, start = text.count("\n"), text[:20_000]
    check_shape(source, lines, text.count(separator) // (lines + 1) + 1)
    padded = f'{separator} "' in start or start.count(f"{separator} ") > 0.9 * start.count(separator)
    rows = list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=padded))
    if 0 < len(rows) < lines + (not text.endswith("\n")):
        _check_quotes(source, rows, separator)
    return _unpadded(rows) if separator == "\t" else rows


def read_delimited(source: str, data: bytes, options: ReadOptions) -> Grid:
    check_limit(source, max(data.count(b"\n"), data.count(b"\r")), MAX_ROWS, "rows")
    text, encoding = _decode(source, data.rstrip(b"\x1a"), options.encoding)
    text = text.lstrip("\ufeff").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if _NO_TABLE.match(text[:1000]):
        raise FormulaFitError(
            f"{source} is not a table of text or a workbook. Open it in a spreadsheet and save it as xlsx or "
            f"CSV; if it is text, name its encoding with {option('encoding')}."
        )
    hint = _HINT.match(text)
    text = text[hint.end() - 1 :] if hint else text
    given = SEPARATORS.get(options.separator.lower(), options.separator.replace("\\t", "\t"))
    if len(given) > 1 or given in ('"', "\n", "\r"):
        raise FormulaFitError(f"{option('separator')} takes one character or {', '.join(SEPARATORS)}, not {given!r}.")
    try:
        separator = given or (hint[1] if hint else _separator(source, text))
        rows = split_spaced(source, text) if separator == " " else _records(source, text, separator)
    except csv.Error as error:
        raise FormulaFitError(
            f"{source} cannot be read as a table: {error}. Look for a quotation mark that is not closed."
        ) from None
    if "'" in text:
        rows = [[_GUARD.sub("", cell) if cell[:1] == "'" else cell for cell in row] for row in rows]
    if separator not in text:
        # A quoted blank is how programs write a missing value in a lone column.
        rows = [["-"] if row == [""] else row for row in rows]
        return Grid.of(source, rows, form="text, one column", separator="\n", encoding=encoding)
    name = next((f"{name}s" for name, mark in SEPARATORS.items() if mark == separator), repr(separator))
    return Grid.of(source, rows, form=f"text, separated by {name}", separator=separator, encoding=encoding)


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
