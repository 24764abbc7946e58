"""An example plugin with a family, `powerlaw`, an exporter, `markdown`, and a command, `inputs`."""

import re
from dataclasses import dataclass

import click
import numpy as np

from formulafit import Context, Dataset, Exporter, Family, Formula, Model, hookimpl, load, setting
from formulafit.core.formula import Node, fitted, to_text


@dataclass(frozen=True)
class PowerLawSettings:
    ridge: float = setting(1e-6, "Pulls the exponents towards 0.", low=0)


def fit(data: Dataset, settings: PowerLawSettings, context: Context) -> list[Formula]:
    """y = A * x1^a * x2^b * ..., as a straight line through the logarithms."""
    if not (np.all(data.y > 0) or np.all(data.y < 0)):
        context.warn("A power law cannot change sign or reach 0, so this is just the mean.")
        return [Formula(fitted(data.y.mean()))]
    nodes, matrix = data.features()
    positive = np.flatnonzero(matrix.min(axis=0) > 0)
    logs, target = np.log(matrix[:, positive]), np.log(np.abs(data.y))
    centred = logs - logs.mean(axis=0)
    exponents = np.linalg.solve(centred.T @ centred + settings.ridge * np.eye(len(positive)), centred.T @ target)
    product: Node = fitted(np.sign(data.y[0]) * np.exp(np.mean(target - logs @ exponents)))
    for index, exponent in zip(positive, exponents, strict=True):
        product = product * nodes[index] ** fitted(exponent)
    return [Formula(product)]


def write_markdown(model: Model, settings: object) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([^\w\s]|_)", r"\\\1", " ".join(text.split()))

    # Four spaces make a code block, in which nothing is markup.
    equation = " ".join(f"{model.target.symbol} = {to_text(model.formula, model.symbols)}".split())
    symbols = [f"- `{column.symbol}`: {plain(column.header)}" for column in model.used]
    return "\n".join([f"# {plain(model.target.header)}", "", f"    {equation}", "", *symbols, ""])


@hookimpl
def formulafit_families() -> list[Family]:
    return [Family("powerlaw", "A product of powers of the positive inputs.", fit, PowerLawSettings)]


@hookimpl
def formulafit_exporters() -> list[Exporter]:
    return [Exporter("markdown", "The equation and its symbols, for a README.", ".md", write_markdown)]


@hookimpl
def formulafit_commands(cli: click.Group) -> None:
    @cli.command()
    @click.argument("model")
    def inputs(model: str) -> None:
        """List the columns that MODEL needs."""
        for column in load(model).used:
            click.echo(column.header)
