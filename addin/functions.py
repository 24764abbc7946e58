"""The worksheet functions. Every host's wrappers, the wizard's help and the docs are made from this table."""

import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from formulafit.addin import analyses, descriptions, predictions, training, updating
from formulafit.addin.arguments import Argument, Kind
from formulafit.addin.background import patiently
from formulafit.addin.cells import FAILURE, Caller, CellError, Cells, as_cells, as_result
from formulafit.addin.places import log_file
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula.tokens import FormulaSyntaxError
from formulafit.core.wording.messages import spell


@dataclass(frozen=True)
class Function:
    """`run` takes the arguments in order, then the caller if it `needs_caller`.

    One that is `detached` goes on working if the spreadsheet cannot wait for it; training sees to that itself.
    """

    name: str
    summary: str
    arguments: tuple[Argument, ...]
    run: Callable[..., Sequence[Sequence[Any]]]
    example: str
    detached: bool = False
    needs_caller: bool = False

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(f'[{a.name}]' if a.optional else a.name for a in self.arguments)})"


_MODEL = Argument("model", Kind.MODEL, "A whole model block, such as Model!A1#, or the path of a model file.")
_INPUTS = Argument(
    "inputs", Kind.TABLE, "Rows of inputs below their headers. Other columns are ignored.", blank_row=True
)
_HEADERS = Argument("headers", Kind.CELLS, "The header row, if inputs does not include it.", True)
_RESULTS = Argument("data", Kind.TABLE, "New results below their headers: inputs, measured values and any dates.")
_OTHER_ROWS = Argument("data", Kind.TABLE, "A table to test the terms on, in place of the fitted rows.", True)
_OPTIONS = 'Text such as "{}", or a range of names and values.'

_TABLE = (
    Function(
        "FF_TRAIN",
        "Finds a formula for one column of a table. Gives a model block: a summary, then the model itself.",
        (
            Argument("data", Kind.TABLE, "The table, with its headers."),
            Argument("target", Kind.TEXT, "The header of the column to predict, or its start."),
            Argument("family", Kind.TEXT, "The kind of formula, gp by default. FF_FAMILIES lists them.", True),
            Argument("options", Kind.CELLS, _OPTIONS.format("max_size=30; increasing=age"), True),
        ),
        training.train,
        'A1:I1031, "strength", "gp", "max_size=30"',
    ),
    Function(
        "FF_PREDICT",
        "One prediction for each row of inputs. Columns are matched by header.",
        (_MODEL, _INPUTS, _HEADERS),
        predictions.predict,
        "Model!A1#, A1:H20",
    ),
    Function(
        "FF_FORMULA",
        "The model as the text of a native formula, which works without the add-in once it is pasted in a cell.",
        (
            _MODEL,
            Argument(
                "cells",
                Kind.REFERENCES,
                'Where the inputs are: the header row with the row below it, or text such as "age=H2; water=D2". '
                "By default A2, B2... in the order of the block's Inputs.",
                True,
            ),
            Argument("options", Kind.CELLS, _OPTIONS.format("language=de") + " By default, your own syntax.", True),
        ),
        descriptions.formula,
        "Model!A1#, A1:H2",
        needs_caller=True,
    ),
    Function(
        "FF_LATEX",
        "The model as a LaTeX document, one line in each cell.",
        (_MODEL, Argument("options", Kind.CELLS, _OPTIONS.format("fragment=true"), True)),
        descriptions.latex,
        "Model!A1#",
    ),
    Function(
        "FF_PYTHON", "The model as a Python module, one line in each cell.", (_MODEL,), descriptions.python, "Model!A1#"
    ),
    Function(
        "FF_METRICS",
        "The model's training and test scores, or its scores on other data.",
        (_MODEL, Argument("data", Kind.TABLE, "A table with headers, the inputs and the measured column.", True)),
        descriptions.metrics,
        "Model!A1#",
    ),
    Function(
        "FF_FRONT",
        "The alternatives from small to accurate or, with a choice, the block of one of them.",
        (_MODEL, Argument("choice", Kind.NUMBER, "A size: gives the best formula that is no larger.", True)),
        descriptions.front,
        "Model!A1#, 20",
    ),
    Function(
        "FF_COEFFICIENTS",
        "The terms and their coefficients, a tree's table of leaves, or a typed formula's constants. "
        "For linear and rsm, the standard errors, t and p too.",
        (_MODEL, _OTHER_ROWS),
        descriptions.terms,
        "Model!A1#",
    ),
    Function(
        "FF_ANOVA",
        "For a linear or rsm model: the analysis of variance with lack of fit, adjusted and predicted R², "
        "and the coefficients in coded units.",
        (_MODEL, _OTHER_ROWS),
        analyses.anova,
        "Model!A1#",
    ),
    Function(
        "FF_LEAF",
        "For each row of inputs, the leaf of an m5p or tree model that applies.",
        (_MODEL, _INPUTS, _HEADERS),
        predictions.leaf,
        "Model!A1#, A1:H20",
    ),
    Function(
        "FF_IN_RANGE",
        "For each row, whether its inputs lie inside the training range; beside that, which do not.",
        (_MODEL, _INPUTS, _HEADERS),
        predictions.in_range,
        "Model!A1#, A1:H20",
    ),
    Function(
        "FF_INTERVAL",
        "For each row, the limits of a prediction interval, or a lower bound; beside them, any reason for doubt.",
        (
            _MODEL,
            _INPUTS,
            Argument("level", Kind.NUMBER, "The share of measurements to cover: 0.9, or 0.95 for a bound.", True),
            Argument("side", Kind.TEXT, '"both" by default; "lower" gives a characteristic value.', True),
            _HEADERS,
        ),
        predictions.interval,
        'Model!A1#, A1:H20, 0.95, "lower"',
    ),
    Function(
        "FF_MODEL",
        "The block of a formula that you type. With data, its constants are fitted and it is scored.",
        (
            Argument(
                "formula",
                Kind.TEXT,
                "The formula as text, in ordinary notation or Excel's. Name its cells in the option columns.",
            ),
            Argument("data", Kind.TABLE, "The table, with its headers.", True),
            Argument("target", Kind.TEXT, "The header of the measured column, or its start.", True),
            Argument(
                "constants",
                Kind.CELLS,
                'Starting values, as "A=100; B=8 in 1..20" or as rows of name, start, low and high.',
                True,
            ),
            Argument("options", Kind.CELLS, _OPTIONS.format("columns=W=water, C=cement; keep_constants=true"), True),
        ),
        training.typed,
        '"A / B^(water/cement)", A1:I1031, "strength", "A=100; B=8"',
    ),
    Function(
        "FF_TIDY",
        "The block of a shorter formula, with short constants and without the terms that earn little.",
        (
            _MODEL,
            Argument("data", Kind.TABLE, "The table of results, with its headers. A block holds no rows.", True),
            Argument("options", Kind.CELLS, _OPTIONS.format("cost=5"), True),
            Argument("show", Kind.TEXT, '"model" by default; "steps" gives what each step costs.', True),
        ),
        updating.tidy,
        "Model!A1#, A1:I1031",
    ),
    Function(
        "FF_SENSITIVITY",
        "How much the prediction depends on each input, the most influential first. "
        "The changes for 20% less or more are in % of the target's range.",
        (_MODEL, Argument("data", Kind.TABLE, "A table with headers, in place of the model's own rows.", True)),
        analyses.sensitivity,
        "Model!A1#",
        detached=True,
    ),
    Function(
        "FF_AUDIT",
        "Where the formula is undefined, turns, jumps or goes negative, and whether that is proved.",
        (
            _MODEL,
            Argument(
                "ranges",
                Kind.CELLS,
                'In place of the training ranges: "age=3..90; water=180", or rows of input, low and high.',
                True,
            ),
        ),
        analyses.audit,
        'Model!A1#, "age=3..90"',
        detached=True,
    ),
    Function(
        "FF_CHECK",
        "Whether new results are steady or drifting, with the bias, the intervals' coverage and the CUSUM to chart.",
        (_MODEL, _RESULTS, Argument("options", Kind.CELLS, _OPTIONS.format("date_order=day-first"), True)),
        updating.check,
        "Model!A1#, Results!A1:J400",
    ),
    Function(
        "FF_RECALIBRATE",
        "The block of the model with its constants refitted to new results, and its shape kept.",
        (_MODEL, _RESULTS, Argument("options", Kind.CELLS, _OPTIONS.format("since=2025-03-31"), True)),
        updating.recalibrate,
        'Model!A1#, Results!A1:J400, "since=2025-03-31"',
    ),
    Function(
        "FF_SAFETY",
        "The characteristic and design factors of a resistance by EN 1990 Annex D, or the block of either equation.",
        (
            _MODEL,
            Argument("data", Kind.TABLE, "The tests, with their headers. Fitted ones count as their folds predict."),
            Argument("options", Kind.CELLS, _OPTIONS.format("variation=fc=0.15, d=0.05"), True),
            Argument("show", Kind.TEXT, '"factors" by default; "characteristic" or "design" gives a block.', True),
        ),
        updating.safety,
        'Model!A1#, A1:I1031, "variation=cement=0.03, water=0.03"',
        detached=True,
    ),
    Function(
        "FF_OPTIMIZE",
        "The best inputs for a problem, such as the cheapest mix that is strong enough.",
        (
            _MODEL,
            Argument("problem", Kind.CELLS, "The range with the costs, limits, constraints and requirements."),
            Argument("others", Kind.CELLS, "A range with the blocks of further models that the problem names.", True),
            Argument("data", Kind.TABLE, "The table of tests, to check the design against real results.", True),
        ),
        analyses.optimize,
        "Model!A1#, N1:S16, , A1:I1031",
        detached=True,
        needs_caller=True,
    ),
    Function(
        "FF_LOAD",
        "The block of a saved model.",
        (Argument("path", Kind.PATH, "A model.json or an exported workbook: a full path, or one from this folder."),),
        training.file_block,
        '"model.json"',
    ),
    Function(
        "FF_FAMILIES",
        "The installed model families, third-party ones too, with their options.",
        (),
        descriptions.families,
        "",
    ),
)
FUNCTIONS = {function.name: function for function in _TABLE}


def call(name: str, values: Sequence[Any], caller: Caller | None = None) -> Cells:
    """A function's result for a host's values: a rectangle of cells. A failure is one cell with a sentence."""
    caller = caller or Caller()
    try:
        if name not in FUNCTIONS or len(values) > len(FUNCTIONS[name].arguments):
            raise FormulaFitError("The add-in is from another version of formulafit. Run: formulafit addin install")
        function = FUNCTIONS[name]
        arguments = [argument.read(value, caller) for argument, value in zip_longest(function.arguments, values)]
        arguments += [caller] if function.needs_caller else []
        if _INPUTS in function.arguments:
            return _unrepeated(as_result(function.run(*arguments)), values[function.arguments.index(_INPUTS)])
        if not function.detached:
            return as_result(function.run(*arguments))
        key = training.fingerprint(name, [as_cells(value) for value in values])
        return as_result(patiently(key, lambda _: function.run(*arguments)))
    except (Exception, SystemExit) as error:
        return [[FAILURE + explain(error)]]


def _unrepeated(result: Cells, inputs: Any) -> Cells:
    """An array formula repeats a lone row of results in all its rows, which would give blank rows a number."""
    is_range = isinstance(inputs, list | tuple) and bool(inputs) and isinstance(inputs[0], list | tuple)
    if len(result) == 1 and is_range and len(inputs) > max(len(as_cells(inputs)), 1):
        return [*result, [CellError.NOT_AVAILABLE] * len(result[0])]
    return result


def explain(error: BaseException) -> str:
    """One line for the user. The traceback of an error that we did not foresee goes to the log."""
    if isinstance(error, FormulaFitError):
        # A line that points at a typing error means nothing once the lines are joined.
        message = error.sentence if isinstance(error, FormulaSyntaxError) else str(error)
        return spell(" ".join(message.split()))[:2000]
    where = ""
    with suppress(OSError), log_file().open("a", encoding="utf-8") as log:
        traceback.print_exception(error, file=log)
        where = f"; the details are in {log.name}"
    return f"Something went wrong ({type(error).__name__}: {' '.join(str(error).split())[:120]}){where}."
