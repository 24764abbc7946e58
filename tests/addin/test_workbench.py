"""What a user hears when the workbench cannot be opened."""

import webbrowser

import pytest

from formulafit.addin import workbench
from formulafit.core.errors import FormulaFitError

WITHOUT_EXTRA = "import sys; sys.modules['nicegui'] = None; from formulafit.cli.main import main; main()"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (("-c", WITHOUT_EXTRA, *workbench.COMMAND[2:]), r"^The workbench needs .*\[app\]"),
        (("-c", "1/0"), r"exit status 1\. The details are in .*addin\.log"),
        (("-c", "print('At http://127.0.0.1:1/a/')"), r"No browser .* at http://127\.0\.0\.1:1/a/$"),
    ],
)
def test_the_cause_is_named(command, words, monkeypatch):
    monkeypatch.setattr(workbench, "COMMAND", command)
    monkeypatch.setattr(webbrowser, "open", lambda address: False)
    more_than_a_pipe_holds = workbench.Selection("Sheet1", [[1.5, 2.5]] * 100_000, 1, 1)
    with pytest.raises(FormulaFitError, match=words):
        workbench.open_workbench(more_than_a_pipe_holds)
