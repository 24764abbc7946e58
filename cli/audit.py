"""`formulafit audit`."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path

import click

import formulafit
from formulafit.cli.display import heading, say, section
from formulafit.cli.options import command, model_argument, pairs_option

_HEADINGS = {"undefined": "Undefined values", "direction": "Directions", "negative": "Negative values", "jump": "Jumps"}


@command("Check a model for poles, wrong trends, negative values and jumps.")
@model_argument
@pairs_option("--ranges", "ranges", "COL=LOW..HIGH", "Instead of the training ranges: age=3..90 shape=round,square.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON, for programs.")
def audit(model: formulafit.Model, model_path: Path, ranges: dict[str, str], as_json: bool) -> None:
    """Check MODEL over the whole of its training ranges, or over the ranges given.

    A result is proved by interval bounds, shown by an example, or merely without an exception among the samples.
    """
    result = formulafit.audit(model, ranges)
    if as_json:
        findings = [dataclasses.asdict(finding) for finding in result.findings]
        click.echo(json.dumps({"version": 1, "summary": result.summary, "findings": findings}, indent=1))
        return
    section(f"Audit of the formula for {model.target.header.strip()}", result.summary)
    previous = None
    for check, subject, outcome, evidence, detail, example in result.review().texts()[1:]:
        if check != previous:
            heading(_HEADINGS[previous := check])
        say(f"{subject}{': ' if subject else ''}{outcome} ({evidence}). {detail}", "  ", "      ")
        if example:
            say(f"At {example}.", "      ")
