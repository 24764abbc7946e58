import pytest

from formulafit.core.family import Context
from formulafit.fitting.options import RowOptions
from formulafit.fitting.preparation import prepare
from formulafit.plugins.genetic.archipelago import Archipelago
from formulafit.plugins.search.problem import Problem
from formulafit.plugins.search.tuning import genetic_tuning


@pytest.fixture
def searched():
    """`searched(make_plan, settings, table)` runs a search for `y`, and gives it with its populations."""

    def run(make_plan, settings, table):
        context = Context(max_size=60)
        problem = Problem(
            prepare(table, "y", RowOptions.of(test_fraction=0)).train,
            settings,
            context,
            genetic_tuning(settings.textbook),
        )
        search = Archipelago(problem, make_plan(problem, settings), context)
        search.evolve()
        return search

    return run
