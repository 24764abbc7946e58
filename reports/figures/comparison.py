"""The models side by side: folds, sweeps, size, and what a random split hides."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from formulafit.core.columns import Column
from formulafit.core.wording.models import naming
from formulafit.reports.figures import style
from formulafit.reports.findings import Comparison, Contender, Entry

# An R² below this is drawn at the edge, so that one blown-up model does not squash the others.
_LEAST_R2 = -0.25


def _rows_of(labels: Sequence[str]) -> tuple[Any, Any]:
    figure = style.new_figure(4.8, 0.95 + 0.23 * len(labels))
    axes = figure.subplots()
    axes.set_yticks(range(len(labels)), [style.lettered(naming(label).name) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(axis="x")
    return figure, axes


def fold_errors(comparison: Comparison, target: Column) -> Any:
    contenders = comparison.contenders
    figure, axes = _rows_of(list(contenders))
    everything = np.concatenate([c.validation.errors for c in contenders.values()])
    edge = 3 * max(
        np.median(everything), contenders[comparison.best].validation.errors.max(), 0.3 * _spread(comparison)
    )
    handles = {}
    for row, contender in enumerate(contenders.values()):
        errors, tied = contender.validation.errors, contender.standing.tied
        inside = errors[errors <= edge]
        dots = {"color": style.GREY, "markersize": 3, "markeredgewidth": 0}
        handles["a fold"] = axes.plot(inside, [row] * len(inside), "o", **dots)[0]
        if len(inside) < len(errors):
            handles["off the scale"] = axes.plot(edge, row, ">", color=style.INK)[0]
        if errors.mean() <= edge:
            paint = {"color": style.ORANGE, "marker": "D"} if tied else {"color": style.BLUE, "marker": "s"}
            name = "mean: tied" if tied else "mean: not tied"
            handles[name] = axes.plot(errors.mean(), row, linestyle="none", markersize=4.5, **paint)[0]
    axes.set_xlabel(_error_label(comparison, target, " in the folds"))
    style.legend(figure, list(handles.values()), handles)
    return figure


def _spread(comparison: Comparison) -> float:
    measured = comparison.contenders[comparison.best].validation.measured
    return float(np.std(measured if comparison.metric == "rmse" else np.log(measured)))


def _error_label(comparison: Comparison, target: Column, where: str = "") -> str:
    name = comparison.error_name + where
    return style.in_unit(name, target) if comparison.metric == "rmse" else name


def random_split(scores: Mapping[str, tuple[float, float]], kind: str) -> Any:
    """`scores` has each model's R² in folds of `kind`, and in random ones."""
    figure, axes = _rows_of(list(scores))
    honest, random = np.maximum(np.array(list(scores.values())), _LEAST_R2).T
    rows = np.arange(len(scores))
    axes.hlines(rows, honest, random, color=style.GREY, linewidth=1)
    handles = axes.plot(honest, rows, "o", color=style.BLUE)
    handles += axes.plot(random, rows, "^", color=style.ORANGE, markerfacecolor="white")
    axes.set_xlabel(_r2_label(min(honest.min(), random.min())))
    style.legend(figure, handles, [kind, "plain random folds"])
    return figure


def _r2_label(least: float, label: str = "R² in the folds", floor: float = _LEAST_R2) -> str:
    return label + (f" (drawn at {floor:g} if lower)".replace("-", "−") if least <= floor else "")


def sweeps(contenders: Sequence[tuple[str, Contender]], comparison: Comparison, target: Column) -> Any:
    figure, grid = style.panels(len(contenders), 0.8, 3)
    for axes, (label, contender) in zip(grid, contenders, strict=True):
        done = [(n, t.model, t.validation) for n, t in enumerate(contender.trials, 1) if t.model and t.validation]
        numbers = [number for number, _, _ in done]
        means, sds = np.array([validation.spread(comparison.metric) for _, _, validation in done]).T
        training = [model.scores["train"][comparison.metric] for _, model, _ in done]
        handles = axes.plot(numbers, training, "o", color=style.BLUE, markersize=3)
        handles.append(axes.errorbar(numbers, means, sds, fmt="s", color=style.ORANGE, markersize=3, linewidth=0.8))
        chosen = contender.trials.index(contender.chosen) + 1
        handles.append(axes.axvspan(chosen - 0.4, chosen + 0.4, color="#e9e9e9", linewidth=0, zorder=0))
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, 0), min(high, 3 * max(means.min(), *training)) or 1)
        total = len(contender.trials)
        axes.set(
            title=style.lettered(naming(label).title if len(grid) < 3 else naming(label).name),
            xticks=range(1, total + 1, -(-total // 12)),
            xlim=(0.4, total + 0.6),
        )
    style.legend(figure, handles, ["training", "folds ± SD", "chosen"])
    figure.supxlabel("Trial")
    figure.supylabel(_error_label(comparison, target))
    return figure


def size_and_accuracy(entries: Sequence[Entry], comparison: Comparison | None) -> Any:
    """In the folds, every trial; on the training rows, every formula of each model's front."""
    figure, grid = style.panels(2 if comparison else 1, 0.85)
    handles, least = [], [1.0, 1.0]
    owns = [c.validation.pooled["r2"] for c in comparison.contenders.values()] if comparison else [0.0]
    # A failed trial is drawn just below the families' models, so that they keep the panel.
    floor = float(np.fmax(np.floor(10 * np.min(owns)) / 10 - 0.1, _LEAST_R2))
    for position, entry in enumerate(entries):
        paint = style.look(position)
        front = [(model.size, model.scores["train"]["r2"]) for model in entry.model.front if "train" in model.scores]
        sizes, scores = np.array(front).reshape(-1, 2).T
        handles += grid[-1].plot(sizes, np.maximum(scores, _LEAST_R2), markersize=3, linewidth=0.7, **paint)
        least[1] = min([least[1], *scores])
        if comparison:
            contender, paint = comparison.contenders[entry.label], paint | {"linestyle": "none"}
            others = [t for t in contender.trials if t is not contender.chosen]
            points = [(t.model.size, t.validation.pooled["r2"]) for t in others if t.model and t.validation]
            sizes, scores = np.array(points).reshape(-1, 2).T
            grid[0].plot(sizes, np.maximum(scores, floor), markersize=3, alpha=0.5, fillstyle="none", **paint)
            own = np.nan_to_num(contender.validation.pooled["r2"], nan=_LEAST_R2)
            grid[0].plot(entry.model.size, max(own, _LEAST_R2), markersize=5, zorder=3, **paint)
            least[0] = min([least[0], own, *scores])
    labels, name = [entry.name for entry in entries], "Training R²"
    if not comparison and "test" in (model := entries[0].model).scores:
        sizes, scores = np.array([(other.size, other.scores["test"]["r2"]) for other in model.front]).T
        handles += grid[0].plot(sizes, np.maximum(scores, _LEAST_R2), "^--", color=style.ORANGE, ms=3, linewidth=0.7)
        labels, name, least[1] = ["training", model.validation.label("test")], "R²", min([least[1], *scores])
    grid[0].set_ylabel(_r2_label(least[0], floor=floor))
    grid[-1].set_ylabel(_r2_label(least[1], name))
    for axes in grid:
        _log_sizes(axes)
    if len(labels) > 1:
        style.legend(figure, handles, labels)
    return figure


def _log_sizes(axes: Any) -> None:
    style.log_axis(axes, "x")
    low, high = axes.get_xlim()
    axes.set(xlim=(min(low, high / 3), max(high, low * 3)), xlabel="Size of the formula")
    axes.xaxis.set_major_formatter(lambda size, _: f"{size:,.0f}" if size >= 1 and size == int(size) else "")
    axes.grid()
