import math
import pickle

import pytest

from formulafit.cli.spelling import spelled
from formulafit.core.reading import ReadOptions
from formulafit.core.settings import make_settings
from formulafit.core.table import ambiguities, load_table
from formulafit.core.wording.messages import advised, option, spell


@pytest.mark.parametrize(
    ("given", "python", "sheet", "shell"),
    [
        (("blank_is_zero",), "`blank_is_zero=`", "blank_is_zero", "--blank-is-zero"),
        (("decimal", "comma"), "`decimal='comma'`", "decimal=comma", "--decimal comma"),
        (("fill", True), "`fill=True`", "fill=true", "--fill"),
        (("work", 12345678), "`work=12345678`", "work=12345678", "--work 12345678"),
        (("missing", [-1, -2]), "`missing=[-1, -2]`", "missing=-1,-2", "--missing -1 --missing -2"),
        (("columns", {"a": "b c"}), "`columns={'a': 'b c'}`", "columns=a=b c", '--columns "a=b c"'),
    ],
)
def test_each_interface_spells_an_option_in_its_own_way(given, python, sheet, shell):
    message = f"Give {option(*given)}."
    assert (message, spell(message), spelled(message)) == (f"Give {python}.", f"Give {sheet}.", f"Give {shell}.")


def test_a_users_backticks_stay_as_they_are():
    assert spell(f"`a=b(` and `x` and {option('drop', 'a`b')}") == "`a=b(` and `x` and drop=a`b"


def test_advice_is_found_again_as_options():
    zero, keep = option("blank_is_zero", "fly ash"), option("not_missing", ["a`b=N/A"])
    message = f"Give {zero} {keep}, or {option('drop')}, or {option('fill', True)}. `a=b(`"
    assert advised(message) == [{"blank_is_zero": "fly ash", "not_missing": ["a`b=N/A"]}, {"fill": True}]


@pytest.mark.parametrize(
    ("cells", "readings"),
    [
        (["1,234", "2,500", "3,125"], {"1,234 is 1.234": 1.234, "1,234 is 1234": 1234}),
        (["-999", *"123456789"], {"It marks a missing value": math.nan, "It is a measurement": -999}),
    ],
)
def test_each_reading_of_a_question_settles_it_as_its_label_says(cells, readings, tmp_path):
    (path := tmp_path / "t.tsv").write_text("\n".join(["x\ty", *(f"{cell}\t{n}" for n, cell in enumerate(cells))]))
    (question,) = ambiguities(pickle.loads(pickle.dumps(load_table(path))), ["x"])  # noqa: S301
    assert list(question.readings.values()) == advised(question) and question.startswith(question.asked)
    for label, value in readings.items():
        table = load_table(path, make_settings(ReadOptions, question.readings[label]))
        assert table["x"][0] == pytest.approx(value, nan_ok=True) and not ambiguities(table, ["x"])
