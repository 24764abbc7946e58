"""What a report says first: which model is recommended and why, its score, and the table of the models."""

from typing import Any

import numpy as np

from formulafit.analysis.selection import SIGNIFICANCE, Length
from formulafit.analysis.statistics import FEWEST_GROUPS
from formulafit.core.wording import symbols
from formulafit.core.wording.messages import show, spell
from formulafit.core.wording.notes import counted, storable
from formulafit.core.wording.numbers import Number, count, digits, fixed
from formulafit.core.wording.tabular import Cell, Table
from formulafit.reports.comparison import both_splits, error_heading, honest_kind, p_value, spread
from formulafit.reports.findings import Comparison, Contender, Entry, Findings, named

# About as much as a reader will type into a calculator.
SHORT = 150
_USEFUL_R2 = 0.1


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
        else:
            row |= {"test R²": entry.model.scores["test"]["r2"], "test RMSE": entry.model.scores["test"]["rmse"]}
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
        return [f"{_opening(entry.words)} has size {entry.model.size:,}.", *_own_scores(findings)]
    score = (
        _test_sentence(entry, "fitting or choosing")
        if "test" in findings.parts
        else _fold_sentence(findings, comparison)
    )
    sentences = [_reason(findings, comparison), score, *_behind(findings, comparison)]
    if short := short_alternative(findings):
        sentences.append(
            f"If the formula must be short, the most accurate up to size {SHORT} is {_scored(short, comparison)}."
        )
    if not (pooled := comparison.contenders[entry.label].validation.pooled["r2"]) > _USEFUL_R2:
        sentences.append(
            f"Its R² over all folds is {fixed(pooled).text}: it predicts little better than the mean, if at all."
        )
    if pair := both_splits(comparison).get(entry.label):
        # The difference alone: both scores are a sweep's winner's, and so a little high.
        gain = round(pair[1] - pair[0], 3)
        change = (
            f"{'raises' if gain > 0 else 'lowers'} its R² by {fixed(abs(gain)).text}" if gain else "gives the same R²"
        )
        sentences.append(f"Against {honest_kind(comparison)}, a plain random split {change}.")
        if comparison.folds.kind == "random":
            sentences.append("This study does not keep groups whole, so all its scores may be too high.")
    return sentences + _unscored(findings)


def _opening(words: str) -> str:
    return words[0].upper() + words[1:]


def _scored(entry: Entry, comparison: Comparison) -> str:
    error = spread(comparison.contenders[entry.label].validation, comparison.metric).text
    unit = symbols.unit(entry.model.target) * (comparison.metric == "rmse")
    return (
        f"{entry.words} (size {entry.model.size:,}; {comparison.error_name} {f'{error} {unit}'.strip()} in the folds)"
    )


def _reason(findings: Findings, comparison: Comparison) -> str:
    entry, best = findings.recommended, findings.entries[0]
    tied = [other for other in findings.entries if comparison.contenders[other.label].standing.tied]
    smallest = min(tied, key=lambda other: other.model.size)
    opening = f"{_opening(_scored(entry, comparison))} is recommended."
    if len(findings.entries) == 1:
        return f"{opening} It is the only model."
    if entry is best:
        why = "It is the most accurate"
    else:
        p = p_value(comparison, entry.label).text
        why = f"The folds cannot tell it from the most accurate, {_scored(best, comparison)}, with p = {p}"
        if comparison.contenders[entry.label].standing.p_value < SIGNIFICANCE:
            why = f"It differs by no more than rounding from the most accurate, {_scored(best, comparison)}"
    if smallest.model.size == entry.model.size:
        return f"{opening} {why}, and no smaller model is tied with {'it' if entry is best else 'that one'}."
    plain = "linear, which is as easy to read" if Length.of(entry.model.formula).linear_terms else "about as short"
    other = _opening(_scored(smallest, comparison))
    return f"{opening} {why}. {other} is tied too, but the recommended one scored better and is {plain}."


def _behind(findings: Findings, comparison: Comparison) -> list[str]:
    """Why a smaller model that the test does not find worse is not recommended."""
    sentences, best = [], comparison.contenders[comparison.best].validation.errors
    for entry in findings.entries:
        contender = comparison.contenders[entry.label]
        if contender.standing.word == "behind" and entry.model.size < findings.recommended.model.size:
            errors = contender.validation.errors
            worst = int(np.argmax(errors - best))
            sentences.append(
                f"{_opening(entry.words)} is smaller, but too far behind: in one fold its {comparison.error_name} is "
                f"{digits(errors[worst], 3).text}, against the best model's {digits(best[worst], 3).text}."
            )
    return sentences


def _fold_sentence(findings: Findings, comparison: Comparison) -> str:
    choice, sentence = comparison.choice, _unseen_sentence(findings.recommended)
    if len(findings.entries) == 1:
        return sentence
    if choice.discounted:
        return (
            f"{sentence} Quote these rather than its own scores, which helped to choose it: here each fold is "
            "predicted by the model that the other folds recommend."
        )
    if set(choice.by_fold) == {choice.label}:
        return f"{sentence} Whichever fold is left out, the others recommend the same model."
    return f"{sentence} Being chosen has not flattered it: the models that the other folds recommend score no worse."


def _unseen_sentence(entry: Entry) -> str:
    model = entry.model
    scores, sd = model.scores["test"], model.validation.spread(model.folds)
    among = "" if sd is None else f" (SD {fixed(sd).text} among the folds)"
    error = f"{digits(scores['rmse']).text} {symbols.unit(model.target)}".strip()
    return f"On unseen data, R² is {fixed(scores['r2']).text}{among} and the RMSE {error}."


def _own_scores(findings: Findings) -> list[str]:
    """A model's score by folds is quoted from its file, since the report's rows need not be those that gave it."""
    entry, model = findings.recommended, findings.recommended.model
    sentences = []
    if meaning := model.validation.meaning(model.folds):
        sentences += [_unseen_sentence(entry), meaning]
    if not meaning or findings.judged_on != "train":
        sentences.append(_test_sentence(entry, "fitting"))
    return sentences + [findings.split] * (findings.judged_on == "all")


def _unscored(findings: Findings) -> list[str]:
    part = findings.judged_on
    gaps = {e.name: int(e.scores[part]["undefined"]) for e in findings.entries if e is not findings.recommended}
    listed = ", ".join(f"{label} ({counted(rows, 'row')})" for label, rows in gaps.items() if rows)
    return [
        f"These models' {named(part)} scores count a blind guess for rows that they cannot predict: {listed}."
    ] * bool(listed)


def _test_sentence(entry: Entry, uses: str) -> str:
    scores = entry.scores[part := list(entry.parts)[-1]]
    low, high = entry.intervals["r2"]
    # Resampling the training rows says nothing about new ones.
    interval = f" (95% interval {fixed(low).text} to {fixed(high).text})" * bool(np.isfinite(low) and part != "train")
    error = f"{digits(scores['rmse']).text} {symbols.unit(entry.model.target)}".strip()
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


def _settings(contender: Contender) -> str:
    return ", ".join(f"{name}={show(value)}" for name, value in contender.chosen.settings.items())


def summary_table(findings: Findings, comparison: Comparison) -> Table:
    tested, target = "test" in findings.parts, findings.data.target
    rows: list[list[Cell]] = []
    for entry in findings.entries:
        contender = comparison.contenders[entry.label]
        folds, standing = contender.validation, "best" if entry.label == comparison.best else contender.standing.word
        row: list[Cell] = [entry.title, count(entry.model.size), fixed(folds.pooled["r2"])]
        row += [spread(folds, comparison.metric), p_value(comparison, entry.label), standing]
        if tested:
            (low, high), scores = entry.intervals["r2"], entry.scores["test"]
            interval = f"{fixed(low, 2).text} to {fixed(high, 2).text}" if np.isfinite(low) else "–"
            row += [fixed(scores["r2"]), Number(low, interval), digits(scores[comparison.metric], 3)]
        rows.append(row if tested else [*row, fixed(entry.scores["train"]["r2"])])
    error = error_heading(comparison, target)
    header = ["Model", "Size", "R², folds", f"{error}, folds", "p", "Standing"]
    header += ["R², held-out", "95% interval", f"{error}, held-out"] if tested else ["R², training"]
    caption = (
        "The models, most accurate in the folds first; the recommended one is in bold. Size counts operators, "
        "functions, variables and constants. In the folds, R² is over all rows and the error is the mean ± standard "
        "deviation.",
        _standings_key(comparison),
        *[f"The interval comes from resampling the held-out groups, and needs {FEWEST_GROUPS} of them."] * tested,
    )
    return Table("", caption, header, rows, [findings.entries.index(findings.recommended)])


def _standings_key(comparison: Comparison) -> str:
    behind = any(contender.standing.word == "behind" for contender in comparison.contenders.values())
    return "Tied: the folds cannot tell it from the best. Worse: p is below 0.05." + (
        " Behind: off by more than the best's standard deviation, but too unevenly for a small p." * behind
    )


def absences(comparison: Comparison) -> list[str]:
    failed = [f"{label} failed. {spell(why)}" for label, why in comparison.failures.items()]
    reasons = zip(comparison.left_out, storable(comparison.left_out.values()), strict=True)
    return failed + [f"{label} was left out. {why}" for label, why in reasons]
