"""`formulafit predict`."""

from __future__ import annotations

import io
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from formulafit.cli.options import PATH, flags, model_argument
from formulafit.core.errors import FormulaFitError
from formulafit.core.reading import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

    from formulafit.core.model import Model

# What a spreadsheet would take for the start of a formula when it opens a CSV file.
_FORMULA_START = re.compile(r"\s*(?:[=@].|[+-].*[A-Za-z]\s*[(|])", re.DOTALL)


@click.command(short_help="Predict for new rows with a saved model.")
@model_argument
@click.argument("data", type=PATH)
@click.option("--out", type=PATH, metavar="FILE", help="A .csv or .xlsx file to write, instead of printing CSV.")
@click.option("--level", type=float, metavar="P", help="The share of results that the interval holds; 0.9 by default.")
@click.option("--lower-level", type=float, metavar="P", help="The share above the lower bound; 0.95 by default.")
@flags(reading=ReadOptions)
def predict(
    model: Model, model_path: Path, data: Path, out: Path | None, reading: ReadOptions, **levels: float | None
) -> None:
    """Predict each row of DATA with MODEL, a model.json or an exported workbook.

    Columns are matched by header, in any order. The output is DATA's columns, then `predicted`, its 90% interval,
    the bound that 95% of results should exceed, and `flag`, which marks rows outside the training range or far
    from any training row, and says why a prediction is missing.
    """
    from formulafit.applying.predictions import predict_table
    from formulafit.core.files import write_file
    from formulafit.core.table import read_table

    if out and out.suffix.lower() in (".xls", ".xlsm", ".xlsb", ".ods"):
        raise FormulaFitError(f"Predictions cannot be written as {out.suffix}. Name a .xlsx or .csv file.")
    table = read_table(data, **vars(reading))
    result = predict_table(model, table, **levels)
    if out is None:
        click.echo(_csv(result).encode(), nl=False)
    else:
        write_file(out, _file_content(result, out), protect=[model_path, data])
        click.echo(f"Wrote {out}", err=True)
    for message in (*table.attrs["notes"], *result.attrs["messages"]):
        click.echo(message, err=True)
    for kind, count in result["flag"][result["flag"] != ""].str.split(":").str[0].value_counts().items():
        click.echo(f"{count} of {len(result)} rows: {kind} (see the flag column).", err=True)


def _csv(result: pd.DataFrame) -> str:
    def as_text(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and _FORMULA_START.match(value) else value

    result = result.rename(columns=as_text)
    for header in result.select_dtypes(exclude="number"):
        result[header] = result[header].map(as_text)
    return result.to_csv(index=False, lineterminator="\n", float_format=lambda x: str(x).removesuffix(".0"))


def _file_content(result: pd.DataFrame, path: Path) -> bytes:
    if path.suffix.lower() == ".xlsx":
        buffer = io.BytesIO()
        literal = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
        result.to_excel(buffer, sheet_name="Predictions", index=False, engine="xlsxwriter", engine_kwargs=literal)
        return buffer.getvalue()
    text = _csv(result)
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
