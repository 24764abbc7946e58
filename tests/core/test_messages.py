import pytest

from formulafit.cli.spelling import spelled
from formulafit.core.wording.messages import option, spell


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
