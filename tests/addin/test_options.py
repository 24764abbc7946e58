import inspect

import pytest

from formulafit.addin.options import common_options, read_options, training
from formulafit.core.errors import FormulaFitError
from formulafit.fitting.workflow import fit

KNOWN = [*(option.name for option in common_options()), "operators", "custom_operators", "separator"]


@pytest.mark.parametrize(
    "cells",
    [
        [["max_size=30; drop=slag, fly ash"]],
        [[" Max-Size = 30, drop = slag,fly ash; "]],
        [["max_size=30 drop=slag, fly ash"]],
        [["max_size=30\ndrop=slag, fly ash"]],
        [["max size", 30.0, None], [None] * 3, ["drop", "slag", "fly ash"], ["seed", None, None]],
        [["max_size=30", "drop=slag, fly ash"]],
    ],
)
def test_the_ways_to_write_options_agree(cells):
    fitting = training(read_options(cells, KNOWN)).fitting
    assert fitting == {"max_size": 30, "drop": ["slag", "fly ash"], "group_by": "auto", "split_by": None}


def test_values_keep_their_own_punctuation():
    text = (
        "custom_operators=hyp(a, b) = sqrt(a^2 + b^2); sq(a) = a*a; symbols=fly ash=FA, water=W; separator=;; lower=0"
    )
    fitting = training(read_options([[text]], KNOWN)).fitting
    assert fitting["settings"] == {"custom_operators": "hyp(a, b) = sqrt(a^2 + b^2); sq(a) = a*a", "separator": ";"}
    assert fitting["symbols"] == {"fly ash": "FA", "water": "W"} and fitting["bounds"] == (0, None)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("maxsize=3", "Did you mean 'max_size'"),
        ("seed=1; seed=2", "twice"),
        ("seed=1.5", "whole number"),
        ("symbols=a", "pairs"),
        ("fill", "name=value"),
    ],
)
def test_mistakes_are_named(text, said):
    with pytest.raises(FormulaFitError, match=said):
        training(read_options([[text]], KNOWN))


def test_every_keyword_of_fit_is_an_option():
    keywords = {name for name, p in inspect.signature(fit).parameters.items() if p.kind is p.KEYWORD_ONLY}
    assert keywords - set(KNOWN) == {"bounds", "progress", "stop", "settings"}
