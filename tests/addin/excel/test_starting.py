"""What the user sees when Excel cannot start Python, and what Python finds when it can."""

import os
import subprocess
import sys
from unittest import mock

import pytest
from emulated_mac import CommandError, MacExcel, Reference
from pyopenvba.interpreter._values import NOTHING, error

from formulafit.addin.cells import FAILURE
from formulafit.addin.excel import startup, xlam

DOCTOR = "In a terminal, run: formulafit addin doctor"


def test_a_failed_start_shows_the_dlls_own_words_once_and_is_not_tried_again(excel):
    said = "Could not create Python process.\nError message: Access is denied.\r\n\nCommand: python\nWorking Dir: x"
    excel.outside["start"] = start = mock.Mock(return_value=said)
    cells = set(excel.evaluate("Array(FF_FAMILIES(), FF_FAMILIES(), FF_FAMILIES())"))
    (message,) = excel.messages()
    assert cells == {FAILURE + message} and start.call_count == 1
    assert "(Could not create Python process. Error message: Access is denied.)" in message and DOCTOR in message


def test_a_missing_dll_is_named(excel):
    excel.outside["load"] = lambda _: 0
    assert ".dll cannot be loaded" in excel.evaluate("FF_FAMILIES()")


def test_a_server_that_fails_gives_a_sentence(excel):
    excel.outside["server"] = mock.Mock(side_effect=error(440, "Traceback (most recent call last): ..."))
    assert excel.evaluate("FF_FAMILIES()") == f"{FAILURE}The call to Python failed (error 440). {DOCTOR}"


@pytest.mark.parametrize(("outcome", "words"), [(error(70, "Permission denied"), "denied"), ([3], "status 3")])
def test_a_button_says_why_python_did_not_run(excel, outcome, words):
    excel.outside["shell"] = mock.Mock(side_effect=outcome)
    (message,) = excel.press("FormulaFitHelp")
    assert words in message and DOCTOR in message and excel.app.status_bar is False


def test_protected_view_shows_no_error_at_start(excel, monkeypatch):
    excel.book.api.Close(False)
    excel.vba.interpreter.run("FormulaFitDescribe", [])
    assert excel.application.timers == ["FormulaFitDescribe"] and not excel.application.described
    excel.application.timers = mock.Mock(**{"append.side_effect": error(1004, "Method 'OnTime' failed")})
    excel.vba.interpreter.run("Auto_Open", [])
    assert excel.application.timers.append.called and not excel.messages()


@pytest.mark.skipif(os.name != "posix", reason="runs the Mac's shell command")
@pytest.mark.parametrize(
    ("program", "words"),
    [
        (None, "my python"),
        ("echo 'No module named xlwings' >&2; exit 1", "No module named xlwings"),
        (f"exit {startup.NOT_PERMITTED}", "Automation"),
    ],
)
def test_on_a_mac_only_an_early_exit_is_a_failed_start(tmp_path, program, words):
    python, log = tmp_path / "my python", ["Matplotlib is building the font cache; this may take a moment.\n"]
    if program:
        python.write_text(f"#!/bin/sh\n{program}")
        python.chmod(0o755)
    excel = MacExcel(xlam.modules(str(python)))
    excel.outside |= {"script": (script := mock.Mock(return_value="")), "log": lambda _: "".join(log)}
    excel.vba.interpreter.run("FormulaFitHelp", [NOTHING])
    excel.vba.interpreter.run(excel.application.timers.pop(), [])
    assert not excel.messages()
    _, interpreter, code, *_ = script.call_args.args[0].split("|")
    log.append(subprocess.run(["sh", "-c", f'{interpreter} -c "{code}"'], capture_output=True, text=True).stderr)
    excel.vba.interpreter.run(excel.application.timers.pop(), [])
    (message,) = excel.messages()
    assert words in message and excel.app.status_bar is False and not excel.application.timers


def test_on_a_mac_the_watch_ends_once_python_has_reached_excel(vba, monkeypatch):
    monkeypatch.setattr("webbrowser.open", id)
    excel = MacExcel(vba)
    excel.outside["log"] = lambda _: "exit 0\n"
    excel.press("FormulaFitHelp")
    excel.vba.interpreter.run(excel.application.timers.pop(), [])
    assert not excel.messages() and not excel.application.timers
    refusal = CommandError()
    refusal.errornumber = -1743
    with mock.patch.object(Reference, "set", side_effect=refusal), pytest.raises(SystemExit) as ended:
        excel.press("FormulaFitHelp")
    assert ended.value.code == startup.NOT_PERMITTED


def test_a_conda_environment_is_known_without_being_activated(tmp_path, home):
    (tmp_path / "conda-meta").mkdir()
    code = "import os, sys, formulafit.addin.process as p; sys.prefix = sys.argv[1]; p.settle_in(); "
    subprocess.run([sys.executable, "-P", "-c", code + "print(os.environ['CONDA_PREFIX'])", tmp_path], check=True)
    assert (home / "addin.log").read_text().splitlines()[-1] == str(tmp_path)
