"""`formulafit audit`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from formulafit.cli.display import heading, say
from formulafit.cli.options import ListingCommand, list_option, model_argument

if TYPE_CHECKING:
    from formulafit.core.model import Model

_HEADINGS = {"undefined": "Undefined values", "direction": "Directions", "negative": "Negative values", "jump": "Jumps"}


@click.command(cls=ListingCommand, short_help="Check a model for poles, wrong trends, negative values and jumps.")
@model_argument
@list_option("--ranges", "Instead of the training ranges: cement=300..600 age=28 shape=round,square.", "COL=LOW..HIGH")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON, for programs.")
def audit(model: Model, model_path: Path, ranges: tuple[str, ...], as_json: bool) -> None:
    """Check MODEL over the whole of its training ranges, or over the ranges given.

    A result is proved by interval bounds, shown by an example, or merely without an exception among the samples.
    """
    import dataclasses
    import json

    from formulafit.applying.auditing import audit as audited
    from formulafit.core.settings import pairs

    result = audited(model, pairs(ranges, "--ranges"))
    if as_json:
        findings = [dataclasses.asdict(finding) for finding in result.findings]
        click.echo(json.dumps({"version": 1, "summary": result.summary, "findings": findings}, indent=1))
        return
    heading(f"Audit of the formula for {model.target.header.strip()}")
    for line in result.summary:
        say(line, "  ", "    ")
    previous = None
    for check, subject, outcome, evidence, detail, example in result.review().rows:
        if check != previous:
            heading(_HEADINGS[previous := check])
        say(f"{subject}{': ' if subject else ''}{outcome} ({evidence}). {detail}", "  ", "      ")
        if example:
            say(f"At {example}.", "      ")
