"""`formulafit compare`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

import formulafit
from formulafit.cli.display import heading, progress_bar, say, show_notes, show_table
from formulafit.cli.options import PATH, command, flags, out_option
from formulafit.core.reading import ReadOptions
from formulafit.core.settings import changed
from formulafit.study.options import Running, StudyOptions

_SHORT = 150


@command("Compare every family on one table, and write the report.")
@click.argument("data", type=PATH, required=False)
@click.option("--target", "targets", multiple=True, metavar="COL", help="The column to predict. May be repeated.")
@out_option("Folder for the report, the models and the record.", required=True)
@click.option("--replay", type=PATH, metavar="study.json", help="Run a recorded study again. Give DATA if it moved.")
@flags(options=StudyOptions, running=Running, reading=ReadOptions)
def compare(
    data: Path | None,
    targets: tuple[str, ...],
    out: Path,
    replay: Path | None,
    options: StudyOptions,
    running: Running,
    reading: ReadOptions,
) -> None:
    """Fit every family to DATA on the same folds, recommend one model, and write the report.

    Ctrl-C keeps the finished fits, and the same command resumes.

    \b
    formulafit compare mixes.xlsx --target strength --out study
    formulafit compare mixes.csv --target strength --families gp m5p --split 70/30 --out study
    formulafit compare --replay study/study.json --out again
    """
    if replay and (targets or changed(options) or changed(reading)):
        raise click.UsageError("--replay takes its target and options from the record. Leave the others out.")
    if not replay and (data is None or not targets):
        raise click.UsageError("Give DATA and --target, or --replay.")
    with progress_bar("Comparing") as progress:
        if replay:
            studies = formulafit.replay(replay, out, data, progress=progress, **vars(running))
        else:
            given = vars(options) | vars(running) | vars(reading)
            studies = formulafit.compare(data, targets, out, progress=progress, **given)
    for study in studies.values():
        _show(study)
    if len(studies) > 1:
        from formulafit.core.wording.joint import joint_table

        show_table(joint_table([(study.findings.recommended.title, study.recommended) for study in studies.values()]))
    heading("Written")
    files = sorted(path.relative_to(out).parts for study in studies.values() for path in study.files)
    say(", ".join(dict.fromkeys(str(out / parts[0]) for parts in files)), "  ")
    rows = " It, the workbooks and the .rows.csv files show your rows; --no-rows leaves them out."
    say(f"Open {out / 'report.html'} first.{rows * (not running.no_rows)}", "  ")


def _show(study: formulafit.Study) -> None:
    from formulafit.core.formula import to_text

    model = study.recommended
    found = study.summary
    rows = [(*row, "<- recommended" * (number in found.strong)) for number, row in enumerate(found.rows)]
    # The second of its sentences explains the standings.
    legend = found.summary[1:2]
    show_table(replace(found, title=f"Models of {model.target.header.strip()}", summary=legend, rows=rows))
    if ratios := study.ratios:
        show_table(ratios)
    heading("Recommendation")
    for sentence in study.reason:
        say(sentence, "  ")
    if model.size <= _SHORT and not model.formula.steps:
        say(f"{model.target.symbol} = {to_text(model.formula, model.symbols)}", "  ", "      ")
    failed = [f"{label} failed. {why}" for label, why in study.failures.items()]
    left_out = [f"{label} was left out. {why}" for label, why in study.left_out.items()]
    show_notes([*failed, *left_out, *study.notes])
