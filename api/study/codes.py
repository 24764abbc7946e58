"""Typed formulas, such as a design code's, beside the model of a report."""

import numpy as np

from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import evaluate
from formulafit.core.formula.naming import named_column
from formulafit.core.table import DataTable, describe_headers, input_values
from formulafit.core.wording.messages import option
from formulafit.reports.findings import Entry, Findings
from formulafit.study.options import Beside
from formulafit.study.trials import mentioned
from formulafit.typed.models import in_columns


def code_entries(findings: Findings, table: DataTable | None, options: Beside) -> list[Entry]:
    """Each formula on the report's rows. It may also use columns of `table` that the model was not offered."""
    data, entries = findings.data, []
    if options.formulas and not (data.y > 0).all():
        raise FormulaFitError(
            f"Formulas are set beside a model by measured/predicted, and {data.target.header!r} is not above 0 in "
            f"every row. Leave out {option('formulas')}, and use `compare`."
        )
    others = describe_headers(table.headers) if table is not None else []
    others = [c for c in others if not any(named_column(n, [*data.inputs, data.target]) for n in (c.header, c.symbol))]
    for label, text in options.formulas.items():
        if label in (findings.recommended.label, findings.recommended.name):
            raise FormulaFitError(f"The report's own model is called {label!r}. Give the formula another label.")
        model = in_columns(text, mentioned(options.columns, text), data, others)
        values = dict(data.values)
        if table is not None and (further := [column for column in model.used if column.header not in values]):
            rows = np.isin(table.rows, data.rows)
            values |= {header: cells[rows] for header, cells in input_values(table, further).items()}
        predicted = evaluate(model.formula, values, len(data))
        if not (predicted > 0).any():
            raise FormulaFitError(f"{label} has no value above 0 on any row. Check its columns and their units.")
        entries.append(Entry(label, model, data, predicted, {"all": np.ones(len(data), dtype=bool)}))
    return entries
