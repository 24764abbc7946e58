"""Small datasets, and short ways to call the search engine."""

from dataclasses import replace

import numpy as np

from formulafit.core.columns import Column
from formulafit.core.dataset import Dataset
from formulafit.core.family import Context
from formulafit.core.formula import evaluate
from formulafit.plugins.search.kernels.layout import Model
from formulafit.plugins.search.problem import Problem
from formulafit.plugins.search.settings import SearchSettings


def dataset(y, groups=None, **values):
    columns = [Column(name, name, levels=() if x.dtype == object else None) for name, x in values.items()]
    data = Dataset.of(columns, Column("y", "y"), values, np.asarray(y, dtype=float))
    return data if groups is None else replace(data, groups=groups)


def sampled(law, rows=150, noise=0.0, seed=0, **ranges):
    """`law` on uniform draws from each input's range, with Gaussian noise."""
    generator = np.random.default_rng(seed)
    values = {name: generator.uniform(low, high, rows) for name, (low, high) in ranges.items()}
    return dataset(law(**values) + noise * generator.normal(size=rows), **values)


def predictions(formula, data):
    return evaluate(formula, data.values, len(data))


def r2(formula, data):
    return 1 - np.mean((predictions(formula, data) - data.y) ** 2) / data.y.var()


def problem_of(data, context=None, **settings):
    return Problem(data, SearchSettings(**{"guided": False, **settings}), context or Context())


def model_of(*programs, exponential=False):
    model = Model.new(count=len(programs), exponential=exponential)
    for term, program in zip(model.terms, programs, strict=False):
        term.write(program)
    return model
