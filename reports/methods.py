"""A methods paragraph and a table of settings for a paper, both read from the fitted models."""

import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

from formulafit.core.formula import Formula, Ref
from formulafit.core.formula.text import TextPrinter
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.scoring.validation import DISCOUNTED
from formulafit.core.settings import describe
from formulafit.core.wording import symbols
from formulafit.core.wording.account import demands, guided, held, method
from formulafit.core.wording.messages import listed, show, spell
from formulafit.core.wording.models import family_title
from formulafit.core.wording.notes import counted
from formulafit.core.wording.tabular import Cell, Table
from formulafit.reports.blocks import Block, Heading, captioned, text
from formulafit.reports.comparison import setting_name
from formulafit.reports.findings import Comparison, Entry, Findings

_NAMED_INPUTS = 20
_FILLED = "Blank inputs were filled from the rows of each fit: with the mean, or the commonest level."


def methods_section(findings: Findings) -> Iterator[Block]:
    yield Heading("Methods")
    yield text(findings.typeset(methods_text(findings)))
    if table := settings_table(findings):
        yield table


def methods_text(findings: Findings) -> str:
    sentences = _study(findings, findings.comparison) if findings.comparison else _one_model(findings)
    return " ".join(filter(None, [*sentences, "The constants are printed with all the digits that were scored."]))


def _data(model: Model, rows: int) -> str:
    names = [symbols.written(column) for column in model.inputs]
    inputs = counted(len(names), "input") + f" ({listed(names)})" * (0 < len(names) <= _NAMED_INPUTS)
    target = symbols.in_unit(symbols.written(model.target), model.target)
    return f"The data were {rows:,} measurements of {target}, with {inputs}. {model.conditions_text}".strip()


def _one_model(findings: Findings) -> list[str]:
    model, validation = findings.recommended.model, findings.recommended.model.validation
    if model.origin in ("edited", "factored") or "train" not in model.scores:
        return [_data(model, len(findings.data)), *method(model), f"It was scored on all {len(findings.data):,} rows."]
    parts = ["train", "test"] if validation.method == "holdout" else ["train"]
    rows = sum(int(model.scores[part]["rows"]) for part in parts)
    made, *how = method(model)
    sentences = [_data(model, rows), _FILLED * validation.filled, made, *demands(model), *how, _past(validation.split)]
    if validation.method == "folds":
        sentences += [
            f"For the score on unseen data, the {'search' if validation.resumed else 'whole fit'} was repeated without "
            f"each of {len(model.folds)} folds, and predicted the rows left out.",
            "The printed formula comes from a final search of all rows, which went on from the formulas found until "
            "then, so the score is that of a shorter search." * validation.resumed,
            DISCOUNTED * validation.discounted,
        ]
    if findings.split != model.split:
        sentences.append(f"The formula was then applied to a table of {len(findings.data):,} rows. {findings.split}")
    return sentences


def _past(split: str) -> str:
    """A model's sentences on its rows, in a paper's tense."""
    for present, past in (
        (" are ", " were "),
        (" is ", " was "),
        (" stay ", " were kept "),
        (" repeat ", " repeated "),
    ):
        split = split.replace(present, past)
    return re.sub(r"^([0-9,]+) of ([0-9,]+) rows", r"Of the \2 rows, \1", spell(split))


def _study(findings: Findings, comparison: Comparison) -> list[str]:
    entry, data, error = findings.recommended, findings.data, comparison.error_name
    folds, tested, several = comparison.folds, "test" in findings.parts, len(findings.entries) > 1
    names = [e.words if e.model.family == "typed" else family_title(e.label) for e in findings.entries]
    families = [e.model for e in findings.entries if e.model.family != "typed"]
    typed = [e.model for e in findings.entries if e.model.family == "typed"]
    relative = comparison.metric != "rmse"
    dropped = len({outlier.row for outlier in findings.outliers if outlier.dropped})
    swept = any(len(contender.trials) > 1 for contender in comparison.contenders.values())
    sentences = [
        _data(families[0] if families else entry.model, len(data)),
        f"{counted(dropped, 'further row')} with an outlier had been left out." * bool(dropped),
        _FILLED * data.has_gaps,
        f"With formulafit {version('formulafit')}, "
        f"{f'{len(names)} models were compared' if several else 'one model was fitted'}: {listed(names)}.",
        *(demands(families[0]) if families else ()),
        _past(findings.split),
        f"The other {len(folds.numbers):,} rows were dealt into {len(folds.names)} folds." * tested,
        "Each fold was one source." * (folds.kind == "source"),
        f"{'Each' if several else 'The'} model was fitted without each fold in turn and scored on that fold, and then "
        f"fitted to all {'training ' * tested}rows with the same settings and budget.",
        "The ln error is the root mean square of ln(measured/predicted)." * relative,
        "Typed formulas had their constants fitted by it." * (relative and any(m.error_power for m in typed)),
        "The families were ranked by it, but fitted by their own losses." * (relative and bool(families)),
        f"Where several settings were tried, those with the least mean {error} in the folds were kept, and each fold "
        "was scored with the settings that the other folds chose." * swept,
    ]
    if several:
        sentences.append(
            f"A model counted as tied with the one of least mean {error} if a one-sided paired t-test on the folds, "
            "with the correction of Nadeau and Bengio (2003), did not find it worse at the 5% level, and it lay within "
            "one standard deviation of that model's fold errors. The smallest tied model was preferred, unless a more "
            f"accurate one was linear or about as short. This selected {entry.words}."
        )
    if several and not tested:
        sentences.append(
            "To allow for that selection, each fold was also predicted by the model that the other folds' errors "
            "selected, with no further fits. The score reported is the worse of that one and the selected model's own."
        )
    sentences += method(entry.model)[:1] if entry.model.family == "typed" else held(entry.model) + guided(entry.model)
    return sentences + ["The held-out rows played no part in any fit or choice."] * tested


def settings_table(findings: Findings) -> Table | None:
    """What all the models share comes first."""
    found = {entry: list(_settings(entry, findings)) for entry in findings.entries}
    first, *others = found.values()
    shared = [row for row in first if others and all(row in other for other in others)]
    groups = [("All", shared), *((e.name, [row for row in own if row not in shared]) for e, own in found.items())]
    rows: list[list[Cell]] = [
        [name * (not position), setting, findings.typeset(value), *rest]
        for name, own in groups
        for position, (setting, value, *rest) in enumerate(own)
    ]
    table = captioned("The settings.", ["Model", "Setting", "Value", "Values tried", "Meaning"], rows, "Settings")
    return table.only([0] * bool(others) + [i for i in range(1, 5) if any(row[i] for row in rows)]) if rows else None


def _settings(entry: Entry, findings: Findings) -> Iterator[Sequence[str]]:
    model, family = entry.model, host().families.get(entry.model.family)
    trials = findings.comparison.contenders[entry.label].trials if findings.comparison else ()
    meanings = {found.name: found.help for found in describe(family.settings)} if family else {}
    cap = model.max_size or (family and model.origin == "fitted" and family.default_max_size)
    budget = "each fit" if findings.comparison else "all fits together"
    meanings |= {
        "max_size": "The most operators, functions, variables and constants",
        "work": f"The search's budget for {budget}, as a count of work",
        "seed": "Of the folds and of any random search",
    }
    general = {"max_size": cap, "work": model.work, "seed": model.seed}
    for name, value in {**model.settings, **{k: v for k, v in general.items() if type(v) is int}}.items():
        tried = dict.fromkeys(
            _value(t.settings.get(name, t.model.settings.get(name, "default"))) for t in trials if t.model
        )
        if shown := _value(value):
            meaning = re.split(r"\.(?: |$)| \(|: any of", meanings.get(name, ""))[0]
            yield setting_name(name), shown, "; ".join(tried) * (len(tried) > 1), meaning
    knowledge = model.constraints.knowledge
    for step in knowledge.steps:
        written = TextPrinter(Formula(Ref(step.name), knowledge.steps), model.symbols)(step.node)
        yield "Base formula" if step.name == knowledge.base else "Definition", f"{step.name} = {written}", "", ""


def _value(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(map(show, value))
    return ("no", "yes")[value] if isinstance(value, bool) else show(value)
