"""The fits that make up each part of the benchmark, and what is recorded of each."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import laws
import methods
import numpy as np
import pandas as pd
from methods import FAMILIES, Task
from tables import TARGETS, read

import formulafit
from formulafit.core.family import Context
from formulafit.fitting.options import RowOptions
from formulafit.fitting.preparation import prepare

PARTS = ("tables", "msand", "early", "laws", "few", "speed", "cores", "scaling")
# These run one at a time, each in a new process, after the rest.
SOLITARY = ("cores", "scaling")

FOLDS = 5
FEW_ROWS = 40
SCALING_COLUMNS = 20
# About a second of search on one core.
_WORK_A_SECOND = 400_000


class Job(NamedTuple):
    part: str
    method: str
    case: str
    budget: float


def jobs(data: Path, seconds: float, law_seconds: float) -> Iterator[Job]:
    folds = [f"{table}/{fold}" for table in TARGETS for fold in range(FOLDS)]
    for method in ("gp", "operon", "gp@30", "gep", "mep", "epr", "gplearn"):
        yield from (Job("tables", method, case, seconds) for case in folds)
    for method in ("weka", "xgboost"):
        yield from (Job("tables", method, case, 0) for case in folds)
    yield from (Job("msand", "gep@37", f"msand/{fold}", seconds) for fold in range(FOLDS))
    for share in (0.02, 0.08):
        yield from (Job("early", "gp", f"{case}/{share}", seconds * share) for case in folds)
    for method in ("gp", "operon"):
        for noise in laws.NOISES:
            yield from (Job("laws", method, f"{name}/{noise}", law_seconds) for name in laws.drawn(data).index)
    for method in (*FAMILIES, "operon", "xgboost"):
        yield from (Job("few", method, f"concrete/{draw}", seconds / 5) for draw in range(3))
    for method in ("gp", "operon", "operon-unfitted", "gplearn"):
        yield Job("speed", method, "concrete/0", seconds * 0.3)
    for share in (0.3, 1):
        yield from (Job("cores", method, f"concrete/0/{share}", seconds * share) for method in ("gp", "gep"))
    yield from (Job("scaling", "gp", str(rows), 0) for rows in (1000, 10_000, 100_000))


def make_task(job: Job, data: Path) -> Task:
    name, fold = job.case.split("/")[0], int(job.case.split("/")[1])
    table, folds = read(name, data / "tables")
    held_out = folds == fold
    if job.part == "msand":
        held_out = np.random.default_rng(0).permutation(len(table)) % FOLDS == fold
    elif job.part == "few":
        held_out = np.random.default_rng(fold).permutation(len(table)) >= FEW_ROWS
    return Task(table[~held_out], table[held_out], TARGETS[name], job.budget, fold)


def accuracy(job: Job, task: Task) -> dict:
    began = time.perf_counter()
    answers = methods.answer(job.method, task)
    elapsed, y = time.perf_counter() - began, task.test[task.target].to_numpy(float)

    def r2(predicted: np.ndarray) -> float:
        """A single prediction that is missing or infinite spoils the fold."""
        with np.errstate(all="ignore"):
            return float(1 - np.mean((y - predicted) ** 2) / y.var()) if np.isfinite(predicted).all() else -np.inf

    size, predicted, text, _ = answers[-1]
    return {
        "r2": r2(predicted), "size": size, "seconds": elapsed, "text": text,
        "largest_error": float(np.nan_to_num(np.abs(y - predicted), nan=np.inf, posinf=np.inf).max()),
        "front": [(answer.size, r2(answer.predicted)) for answer in answers if answer.size],
    }  # fmt: skip


def speed(job: Job, task: Task) -> dict:
    began = time.perf_counter()
    if job.method == "gp":
        from formulafit.plugins.gp import GpSettings
        from formulafit.plugins.gp.evolution import Evolution

        rows = prepare(task.train, task.target, RowOptions.of(test_fraction=0)).train
        search = Evolution(rows, GpSettings(), Context(max_size=60, seconds=task.seconds))
        search.run()
        count = search.candidates
    elif job.method == "gplearn":
        count = methods.run_gplearn(task).generations * methods.GPLEARN_POPULATION
    else:
        search = methods.run_operon(task, iterations=5 if job.method == "operon" else 0)
        count = (search.stats_["generations"] + 1) * methods.OPERON_POPULATION
    return {"rate": count / (time.perf_counter() - began)}


def cores(job: Job, task: Task) -> dict:
    times, texts = [], set()
    for count in (1, 2):
        began = time.perf_counter()
        work = int(job.budget * _WORK_A_SECOND)
        texts.add(formulafit.fit(task.train, task.target, job.method, work=work, jobs=count, test_fraction=0).text)
        times.append(time.perf_counter() - began)
    return {"times": times, "same": len(texts) == 1}


def scaling(job: Job) -> dict:
    """The default fit of Friedman's first function (1991), with 15 idle inputs."""
    import resource

    generator, rows = np.random.default_rng(0), int(job.case)
    x = generator.random((SCALING_COLUMNS, rows))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4] + generator.normal(0, 1, rows)
    table = pd.DataFrame({f"x{j + 1}": column for j, column in enumerate(x)} | {"y": y})
    began = time.perf_counter()
    model = formulafit.fit(table, "y", job.method)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": time.perf_counter() - began, "megabytes": peak / 1e6, "r2": model.scores["test"]["r2"]}


def perform(job: Job, data: Path) -> dict:
    methods.warm_up(job.method.partition("@")[0].partition("-")[0])
    if job.part == "laws":
        return laws.search(job.method, job.case, job.budget, data)
    if job.part == "scaling":
        return scaling(job)
    return {"speed": speed, "cores": cores}.get(job.part, accuracy)(job, make_task(job, data))
