import pytest

from formulafit.addin.options import joined, made, read_options
from formulafit.addin.training import TRAINING
from formulafit.core.errors import FormulaFitError
from formulafit.core.host import host
from formulafit.fitting.options import FitOptions

GP = host().family("gp").settings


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
    assert made(FitOptions, read_options(cells, *TRAINING)) == FitOptions(max_size=30, drop=("slag", "fly ash"))


def test_values_keep_their_own_punctuation():
    text = (
        "custom_operators=hyp(a, b) = sqrt(a^2 + b^2); sq(a) = a*a; symbols=fly ash=FA, water=W; separator=;; lower=0"
    )
    given = read_options([[text]], *TRAINING, GP)
    assert joined(given, GP) == {"custom_operators": "hyp(a, b) = sqrt(a^2 + b^2); sq(a) = a*a"}
    assert made(FitOptions, given) == FitOptions(symbols={"fly ash": "FA", "water": "W"}, bounds=(0, None))
    assert given["separator"] == [";"]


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
        made(FitOptions, read_options([[text]], *TRAINING))
