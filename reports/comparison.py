"""The report's section on how the models were compared."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from formulafit.core.columns import Column
from formulafit.core.wording.messages import show, spell
from formulafit.core.wording.models import naming
from formulafit.core.wording.notes import counted
from formulafit.core.wording.numbers import Number, count, digits, fixed, with_spread
from formulafit.core.wording.symbols import in_unit
from formulafit.core.wording.tabular import Cell, Table
from formulafit.reports.blocks import Block, Bullets, Heading, SummaryFigure, captioned, text
from formulafit.reports.figures import comparison as figures
from formulafit.reports.figures.style import pages
from formulafit.reports.findings import Comparison, Contender, Findings, OutOfFold, named

_KINDS = {"grouped": "grouped folds", "random": "plain random folds", "source": "folds of one source each"}


def spread(validation: OutOfFold, metric: str) -> Number:
    mean, sd = validation.spread(metric)
    return with_spread(fixed(mean) if metric == "r2" else digits(mean, 3), sd)


def comparison_section(findings: Findings, comparison: Comparison) -> Iterator[Block]:
    target = findings.data.target
    yield Heading("Comparison")
    yield text(
        "Tied means that these data cannot tell two models apart, not that they are equal. Being picked from several, "
        "the best model's fold score is a little optimistic. The summary's first paragraph gives the score to quote."
    )
    undefined = {naming(label).name: int(c.validation.undefined.sum()) for label, c in comparison.contenders.items()}
    if gaps := [f"{label} ({counted(rows, 'row')})" for label, rows in undefined.items() if rows]:
        yield text(f"Rows without a prediction in their fold count as blind guesses: {', '.join(gaps)}.")
    yield SummaryFigure("folds", "Each model's error in each fold.", partial(figures.fold_errors, comparison, target))
    for metric, name in {"r2": "R²", "rmse": "RMSE", "mae": "MAE", comparison.metric: comparison.error_name}.items():
        yield _fold_table(comparison, metric, name, target)
    caption = (
        "Size against accuracy. Left: R² over all folds, with each family's model filled and its other trials open. "
        "Right: the shorter and longer formulas that each model file offers, on the training rows."
    )
    yield SummaryFigure("size", caption, partial(figures.size_and_accuracy, findings.entries, comparison))
    yield from _sweeps(findings, comparison)
    yield from _random_split(comparison)


def _fold_table(comparison: Comparison, metric: str, name: str, target: Column) -> Table:
    def cell(value: float) -> Number:
        return fixed(value) if metric == "r2" else digits(value, 3)

    folds, found = comparison.folds, [contender.validation for contender in comparison.contenders.values()]
    rows: list[list[Cell]] = [
        [f"{fold} ({counted(int(size), 'row')})", *(cell(v.by_fold[k][metric]) for v in found)]
        for k, (fold, size) in enumerate(zip(folds.names, np.bincount(folds.numbers), strict=True))
    ]
    rows += [[title, *(cell(v.spread(metric)[i]) for v in found)] for i, title in enumerate(("Mean", "SD"))]
    rows.append(["All folds", *(cell(v.pooled[metric]) for v in found)])
    if metric == comparison.metric:
        rows.append(["p, against best", *(p_value(comparison, label) for label in comparison.contenders)])
    header = ["Source" if folds.kind == "source" else "Fold", *(naming(k).name for k in comparison.contenders)]
    quantity = in_unit(name, target) if metric in ("rmse", "mae") else name
    return captioned(
        f"{quantity} in each fold, and over the rows of all folds together.", header, rows, f"Folds {name}"
    )


def error_heading(comparison: Comparison, target: Column) -> str:
    return str(in_unit(comparison.error_name, target) if comparison.metric == "rmse" else comparison.error_name)


def p_value(comparison: Comparison, label: str) -> Number:
    value = np.nan if label == comparison.best else comparison.contenders[label].standing.p_value
    return probability(value)


def probability(value: float) -> Number:
    return Number(value, "<0.001") if value < 0.001 else fixed(value)


def _sweeps(findings: Findings, comparison: Comparison) -> Iterator[Block]:
    swept = [(label, contender) for label, contender in comparison.contenders.items() if len(contender.trials) > 1]
    if not swept:
        return
    yield Heading("Trials", 2)
    yield text(
        f"Each family's model is its trial with the least mean {comparison.error_name} in the folds. A winner owes "
        "part of that to luck, so it is not the score given above. There, each fold is scored with the trial that the "
        "other folds would have chosen, which removes most of that bias."
        + " The trials' held-out scores are shown, but chose nothing."
        * ("test" in findings.parts)
    )
    for name, shown in pages("trials", swept, 12):
        yield SummaryFigure(
            name, "The error of each trial.", partial(figures.sweeps, shown, comparison, findings.data.target)
        )
    for label, contender in swept:
        yield _trial_table(label, contender, comparison, findings)
        if failed := [
            f"Trial {n} failed. {spell(trial.error)}" for n, trial in enumerate(contender.trials, 1) if trial.error
        ]:
            yield Bullets(failed)


def _trial_table(label: str, contender: Contender, comparison: Comparison, findings: Findings) -> Table:
    first, *others = (trial.settings for trial in contender.trials)
    common = {name: value for name, value in first.items() if all(o.get(name, ...) == value for o in others)}
    names = list(dict.fromkeys(name for trial in contender.trials for name in trial.settings if name not in common))
    parts, target = findings.parts, findings.data.target
    header = ["Trial", *map(setting_name, names), "Size", f"{error_heading(comparison, target)}, folds"]
    metrics = "R²", in_unit("RMSE", target), in_unit("MAE", target)
    header += [f"{metric}, {named(part)}" for part in parts for metric in metrics]
    rows: list[list[Cell]] = []
    for number, trial in enumerate(contender.trials, 1):
        values = {**(trial.model.settings if trial.model else {}), **trial.settings}
        row: list[Cell] = [str(number), *(_setting(values.get(name, "default")) for name in names)]
        if trial.model and trial.validation:
            row += [count(trial.model.size), spread(trial.validation, comparison.metric)]
            for scores in (trial.model.scores[part] for part in parts):
                row += [fixed(scores["r2"]), digits(scores["rmse"], 3), digits(scores["mae"], 3)]
        rows.append(row + ["–"] * (len(header) - len(row)))
    same = "".join(f", {name}={show(value)}" for name, value in common.items())
    chosen = contender.trials.index(contender.chosen)
    caption = f"The trials of {naming(label).words}{same}. "
    caption += f"Trial {chosen + 1} was chosen; having won, its fold score is optimistic."
    return captioned(caption, header, rows, f"Trials {label}", [chosen])


def setting_name(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _setting(value: Any) -> Cell:
    return Number(value, show(value)) if type(value) in (int, float) else show(value)


def honest_kind(comparison: Comparison) -> str:
    return _KINDS["source" if comparison.folds.kind == "source" else "grouped"]


def both_splits(comparison: Comparison) -> dict[str, tuple[float, float]]:
    """Each chosen trial's R² in folds that keep groups whole, and in random ones."""
    order = -1 if comparison.folds.kind == "random" else 1
    found = {}
    for label, contender in comparison.contenders.items():
        if contender.contrast and (own := contender.chosen.validation):
            honest, random = (own.pooled["r2"], contender.contrast.pooled["r2"])[::order]
            found[label] = honest, random
    return found


def _random_split(comparison: Comparison) -> Iterator[Block]:
    yield Heading("What a random split would have shown", 2)
    if not (scores := both_splits(comparison)):
        yield text("No groups of rows were found to keep together, so there is no other split to set beside this one.")
        return
    kind = honest_kind(comparison)
    own = " This study was asked for a random split, so its own scores are the higher ones."
    yield text(
        "A plain random split puts rows of one group, such as a mix at several ages, on both sides, so a model is "
        "tested on what it has partly seen. Each family's chosen trial was run in both kinds of folds."
        + own
        * (comparison.folds.kind == "random")
    )
    rows: list[list[Cell]] = [
        [naming(label).title, fixed(a), fixed(b), fixed(b - a)] for label, (a, b) in scores.items()
    ]
    caption = (
        "R² over all folds, by the kind of fold. A positive difference is what the random split overstates. "
        "Both columns are of the chosen "
        "trial, so a sweep's winner looks a little better here than above. Small differences are chance."
    )
    yield captioned(caption, ["Model", kind.capitalize(), "Plain random folds", "Difference"], rows, "Random split")
    yield SummaryFigure(
        "random-split", "How far a plain random split moves each score.", partial(figures.random_split, scores, kind)
    )
