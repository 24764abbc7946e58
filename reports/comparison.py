"""The report's summary, and its section on how the models were compared."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from formulafit.analysis.statistics import FEWEST_GROUPS
from formulafit.core.wording.messages import show, spell
from formulafit.core.wording.notes import counted, storable
from formulafit.core.wording.numbers import Number, count, digits, fixed, with_spread
from formulafit.core.wording.tabular import Cell, Table
from formulafit.reports.blocks import Block, Bullets, Figure, Heading, captioned, text
from formulafit.reports.figures import comparison as figures
from formulafit.reports.figures.style import pages
from formulafit.reports.findings import Comparison, Contender, Entry, Findings, OutOfFold, named

# About as much as a reader will type into a calculator.
SHORT = 150
_USEFUL_R2 = 0.1
_KINDS = {"grouped": "grouped folds", "random": "plain random folds", "source": "folds of one source each"}


def summary_rows(findings: Findings) -> list[dict[str, Any]]:
    """The comparison as plain numbers, one mapping a model."""
    assert findings.comparison
    rows = []
    for entry in findings.entries:
        contender = findings.comparison.contenders[entry.label]
        folds = contender.validation
        row: dict[str, Any] = {"model": entry.label, "size": entry.model.size}
        for metric, name in {"r2": "R²", "rmse": "RMSE", folds.metric: findings.comparison.error_name}.items():
            row[f"folds {name}"], row[f"folds {name} SD"] = folds.spread(metric)
        row |= {"folds R² pooled": folds.pooled["r2"], "p": contender.standing.p_value}
        row |= {"tied with the best": contender.standing.tied, "training R²": entry.scores["train"]["r2"]}
        if tested := entry.scores.get("test"):
            for metric, name in (("r2", "R²"), ("rmse", "RMSE")):
                row[f"test {name}"] = tested[metric]
                row[f"test {name} low"], row[f"test {name} high"] = entry.intervals[metric]
        rows.append(row | {"settings": _settings(contender)})
    return rows


def short_alternative(findings: Findings) -> Entry | None:
    """The most accurate model that a reader could work by hand, if the recommended one is not such."""
    if findings.comparison is None or findings.recommended.model.size <= SHORT:
        return None
    contenders = findings.comparison.contenders
    useful = (entry for entry in findings.entries if contenders[entry.label].validation.pooled["r2"] > _USEFUL_R2)
    return next((entry for entry in useful if entry.model.size <= SHORT), None)


def verdict(findings: Findings) -> list[str]:
    entry, comparison = findings.recommended, findings.comparison
    if comparison is None:
        return [f"This {entry.label} model has size {entry.model.size:,}.", *_own_scores(findings)]

    def scored(label: str) -> str:
        size = next(other.model.size for other in findings.entries if other.label == label)
        error = _spread(comparison.contenders[label].validation, comparison.metric).text
        return f"{label} (size {size:,}; {comparison.error_name} {error} in the folds)"

    if len(findings.entries) == 1:
        why = "It is the only model."
    elif entry.label == comparison.best:
        why = "It is the most accurate, and no simpler model is statistically tied with it."
    else:
        why = f"It is the simplest model that is statistically tied with the most accurate, {scored(comparison.best)}."
    sentences = [f"The recommended model is {scored(entry.label)}. {why}", _test_sentence(entry, "fitting or choosing")]
    if short := short_alternative(findings):
        sentences.append(
            f"If the formula must be short, the most accurate up to size {SHORT} is {scored(short.label)}."
        )
    if not (pooled := comparison.contenders[entry.label].validation.pooled["r2"]) > _USEFUL_R2:
        sentences.append(
            f"Its R² over all folds is {fixed(pooled).text}: it predicts little better than the mean, if at all."
        )
    if pair := _both_splits(comparison).get(entry.label):
        # The difference alone: both scores are a sweep's winner's, and so a little high.
        gain = round(pair[1] - pair[0], 3)
        change = (
            f"{'raises' if gain > 0 else 'lowers'} its R² by {fixed(abs(gain)).text}" if gain else "gives the same R²"
        )
        sentences.append(f"Against {_honest_kind(comparison)}, a plain random split {change}.")
        if comparison.folds.kind == "random":
            sentences.append("This study does not keep groups whole, so even its held-out scores may be too high.")
    return sentences + _unscored(findings)


def _own_scores(findings: Findings) -> list[str]:
    """A model's score by folds is quoted from its file, since the report's rows need not be those that gave it."""
    entry, model = findings.recommended, findings.recommended.model
    sentences = []
    if meaning := model.validation.meaning(model.folds):
        scores, sd = model.scores["test"], model.validation.spread(model.folds)
        among = "" if sd is None else f" (SD {fixed(sd).text} among the folds)"
        error = f"{digits(scores['rmse']).text} {model.target.unit}".strip()
        sentences += [f"On unseen mixes, R² is {fixed(scores['r2']).text}{among} and the RMSE {error}.", meaning]
    if not meaning or findings.judged_on != "train":
        sentences.append(_test_sentence(entry, "fitting"))
    return sentences + [findings.split] * (findings.judged_on == "all")


def _unscored(findings: Findings) -> list[str]:
    part = findings.judged_on
    gaps = {e.label: int(e.scores[part]["undefined"]) for e in findings.entries if e is not findings.recommended}
    listed = ", ".join(f"{label} ({counted(rows, 'row')})" for label, rows in gaps.items() if rows)
    return [
        f"These models' {named(part)} scores count a blind guess for rows that they cannot predict: {listed}."
    ] * bool(listed)


def _test_sentence(entry: Entry, uses: str) -> str:
    scores = entry.scores[part := list(entry.parts)[-1]]
    low, high = entry.intervals["r2"]
    # Resampling the training rows says nothing about new ones.
    interval = f" (95% interval {fixed(low).text} to {fixed(high).text})" * bool(np.isfinite(low) and part != "train")
    error = f"{digits(scores['rmse']).text} {entry.model.target.unit}".strip()
    rows = counted(int(scores["rows"]), "row" if part == "all" else f"{named(part)} row")
    sentence = f"On {rows} its R² is {fixed(scores['r2']).text}{interval} and its RMSE {error}."
    if part == "test":
        sentence += f" Those rows played no part in {uses} it."
        if shared := _seen_groups(entry):
            sentence += (
                f" But {shared:,} of them repeat a group, such as a mix, of the training rows, so it is too high."
            )
        if not interval:
            sentence += " There are too few held-out groups for an interval, so the score may be far off."
    elif part == "train":
        sentence += " It was fitted to those rows, so expect larger errors on new ones; there are no held-out rows."
    if scores["undefined"]:
        sentence += f" It has no prediction for {counted(int(scores['undefined']), 'row')}, scored as a blind guess."
    return sentence


def _seen_groups(entry: Entry) -> int:
    """The number of test rows whose group is in training too."""
    groups, test = entry.data.groups, entry.parts["test"]
    return int(np.isin(groups[test], groups[~test]).sum())


def _spread(validation: OutOfFold, metric: str) -> Number:
    mean, sd = validation.spread(metric)
    return with_spread(fixed(mean) if metric == "r2" else digits(mean, 3), sd)


def _settings(contender: Contender) -> str:
    return ", ".join(f"{name}={show(value)}" for name, value in contender.chosen.settings.items())


def summary_table(findings: Findings, comparison: Comparison) -> Table:
    tested = "test" in findings.parts
    rows: list[list[Cell]] = []
    for entry in findings.entries:
        contender = comparison.contenders[entry.label]
        tied = "best" if entry.label == comparison.best else "yes" if contender.standing.tied else "no"
        row: list[Cell] = [entry.label, count(entry.model.size), _spread(contender.validation, "r2")]
        row += [_spread(contender.validation, comparison.metric), tied]
        if tested:
            (low, high), scores = entry.intervals["r2"], entry.scores["test"]
            interval = f"{fixed(low, 2).text} to {fixed(high, 2).text}" if np.isfinite(low) else "–"
            row += [fixed(scores["r2"]), Number(low, interval), digits(scores[comparison.metric], 3)]
        rows.append(row)
    header = [
        "Model",
        "Size",
        "R², folds",
        f"{comparison.error_name}, folds",
        "Tied",
        *["R², held-out", "95% interval", f"{comparison.error_name}, held-out"] * tested,
    ]
    caption = (
        "The models, most accurate in the folds first; the recommended one is in bold. Fold scores are the mean ± "
        "standard deviation. Size counts operators, functions, variables and constants."
    ) + f" The interval comes from resampling the held-out groups, and needs {FEWEST_GROUPS} of them." * tested
    return captioned(caption, header, rows, strong=[findings.entries.index(findings.recommended)])


def absences(comparison: Comparison) -> list[str]:
    failed = [f"{label} failed. {spell(why)}" for label, why in comparison.failures.items()]
    reasons = zip(comparison.left_out, storable(comparison.left_out.values()), strict=True)
    return failed + [f"{label} was left out. {why}" for label, why in reasons]


def comparison_section(findings: Findings, comparison: Comparison) -> Iterator[Block]:
    folds, target = comparison.folds, findings.data.target
    yield Heading("Comparison")
    yield text(
        f"The {len(folds.numbers):,} training rows were cut into {len(folds.names)} {_KINDS[folds.kind]}, the same for "
        "every model. Each model was fitted once without each fold and scored on that fold, and then fitted to all the "
        "training rows with the same settings and budget. The folds alone chose the settings and the recommendation."
    )
    yield text(
        f"The best model has the least mean {comparison.error_name} in the folds. Another is tied with it if a "
        "one-sided paired t-test, "
        "corrected as by Nadeau and Bengio (2003), does not find it worse at the 5% level, and it lies within one "
        "standard deviation of the best model's fold errors. Tied means that these data cannot tell the two apart, "
        "not that they are equal. Being picked from several, the best model's fold score is a little optimistic; "
        "only held-out rows give a score that nothing was chosen by."
    )
    undefined = {label: int(c.validation.undefined.sum()) for label, c in comparison.contenders.items()}
    if gaps := [f"{label} ({counted(rows, 'row')})" for label, rows in undefined.items() if rows]:
        yield text(f"Rows without a prediction in their fold count as blind guesses: {', '.join(gaps)}.")
    yield Figure("folds", "Each model's error in each fold.", partial(figures.fold_errors, comparison, target))
    for metric, name in {"r2": "R²", "rmse": "RMSE", "mae": "MAE", comparison.metric: comparison.error_name}.items():
        yield _fold_table(comparison, metric, name)
    caption = (
        "Size against accuracy. Left: R² over all folds, with each family's model filled and its other trials open. "
        "Right: the shorter and longer formulas that each model file offers, on the training rows."
    )
    yield Figure("size", caption, partial(figures.size_and_accuracy, findings.entries, comparison))
    yield from _sweeps(findings, comparison)
    yield from _random_split(comparison)


def _fold_table(comparison: Comparison, metric: str, name: str) -> Table:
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
        rows.append(["p, against best", *(_p_value(comparison, label) for label in comparison.contenders)])
    header = ["Source" if folds.kind == "source" else "Fold", *comparison.contenders]
    return captioned(f"{name} in each fold, and over the rows of all folds together.", header, rows, f"Folds {name}")


def _p_value(comparison: Comparison, label: str) -> Number:
    value = np.nan if label == comparison.best else comparison.contenders[label].standing.p_value
    return Number(value, "<0.001") if value < 0.001 else fixed(value)


def _sweeps(findings: Findings, comparison: Comparison) -> Iterator[Block]:
    swept = [(label, contender) for label, contender in comparison.contenders.items() if len(contender.trials) > 1]
    if not swept:
        return
    yield Heading("Trials", 2)
    yield text(
        f"Each family's model is its trial with the least mean {comparison.error_name} in the folds. A winner owes "
        "part of that to luck, so it is not the score given above. There, each fold is scored with the trial that the "
        "other folds would have chosen, which removes most of that bias. The trials' held-out scores are shown, but "
        "chose nothing."
    )
    for name, shown in pages("trials", swept, 12):
        yield Figure(name, "The error of each trial.", partial(figures.sweeps, shown, comparison, findings.data.target))
    for label, contender in swept:
        yield _trial_table(label, contender, comparison, tested="test" in findings.parts)
        if failed := [
            f"Trial {n} failed. {spell(trial.error)}" for n, trial in enumerate(contender.trials, 1) if trial.error
        ]:
            yield Bullets(failed)


def _trial_table(label: str, contender: Contender, comparison: Comparison, *, tested: bool) -> Table:
    first, *others = (trial.settings for trial in contender.trials)
    common = {name: value for name, value in first.items() if all(o.get(name, ...) == value for o in others)}
    names = list(dict.fromkeys(name for trial in contender.trials for name in trial.settings if name not in common))
    parts = ["train", "test"] if tested else ["train"]
    header = ["Trial", *(name.replace("_", " ") for name in names), "Size", f"{comparison.error_name}, folds"]
    header += [f"{metric}, {named(part)}" for part in parts for metric in ("R²", "RMSE", "MAE")]
    rows: list[list[Cell]] = []
    for number, trial in enumerate(contender.trials, 1):
        values = {**(trial.model.settings if trial.model else {}), **trial.settings}
        row: list[Cell] = [str(number), *(_setting(values.get(name, "default")) for name in names)]
        if trial.model and trial.validation:
            row += [count(trial.model.size), _spread(trial.validation, comparison.metric)]
            for scores in (trial.model.scores[part] for part in parts):
                row += [fixed(scores["r2"]), digits(scores["rmse"], 3), digits(scores["mae"], 3)]
        rows.append(row + ["–"] * (len(header) - len(row)))
    same = "".join(f", {name}={show(value)}" for name, value in common.items())
    chosen = contender.trials.index(contender.chosen)
    caption = f"The trials of {label}{same}. Trial {chosen + 1} was chosen; having won, its fold score is optimistic."
    return captioned(caption, header, rows, f"Trials {label}", [chosen])


def _setting(value: Any) -> Cell:
    return Number(value, show(value)) if type(value) in (int, float) else show(value)


def _honest_kind(comparison: Comparison) -> str:
    return _KINDS["source" if comparison.folds.kind == "source" else "grouped"]


def _both_splits(comparison: Comparison) -> dict[str, tuple[float, float]]:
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
    if not (scores := _both_splits(comparison)):
        yield text("No groups of rows were found to keep together, so there is no other split to set beside this one.")
        return
    kind = _honest_kind(comparison)
    own = " This study was asked for a random split, so its own scores are the higher ones."
    yield text(
        "A plain random split puts rows of one group, such as a mix at several ages, on both sides, so a model is "
        "tested on what it has partly seen. Each family's chosen trial was run in both kinds of folds."
        + own
        * (comparison.folds.kind == "random")
    )
    rows: list[list[Cell]] = [[label, fixed(a), fixed(b), fixed(b - a)] for label, (a, b) in scores.items()]
    caption = (
        "R² over all folds, by the kind of fold. A positive difference is what the random split overstates. "
        "Both columns are of the chosen "
        "trial, so a sweep's winner looks a little better here than above. Small differences are chance."
    )
    yield captioned(caption, ["Model", kind.capitalize(), "Plain random folds", "Difference"], rows, "Random split")
    yield Figure(
        "random-split", "How far a plain random split moves each score.", partial(figures.random_split, scores, kind)
    )
