import sys
from types import SimpleNamespace
from unittest import mock

import pytest
from click.testing import CliRunner

from formulafit.addin import checks, example
from formulafit.addin.excel import installation, windows, xlam
from formulafit.cli.main import formulafit as command


def addin(*words):
    return CliRunner().invoke(command, ["addin", *map(str, words), "--host", "excel"])


@pytest.fixture
def warmed():
    return []


@pytest.fixture
def user(tmp_path, monkeypatch, warmed):
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(example, "write_example", lambda folder: folder)
    monkeypatch.setattr(checks, "python_checks", list)
    monkeypatch.setattr("formulafit.families", lambda: {"gp": SimpleNamespace(warm_up=lambda: warmed.append("gp"))})
    return tmp_path


@pytest.mark.parametrize(
    ("system", "files"),
    [
        ("win32", {"XLSTART/formulafit.xlam"}),
        ("darwin", {"Excel/formulafit.xlam", "com.microsoft.Excel/formulafit.applescript"}),
    ],
)
def test_install_doctor_remove(user, warmed, monkeypatch, system, files):
    def present():
        return {f"{path.parent.name}/{path.name}" for path in user.rglob("*") if path.is_file()}

    monkeypatch.setattr(installation, "_system", lambda: system)
    monkeypatch.setattr(installation, "_environment_checks", list)
    assert "is not in" in addin("doctor").output
    assert addin("install").exit_code == 0 and present() == files and warmed == ["gp"]
    assert addin("doctor").exit_code == 0
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/another/python")
        result = addin("doctor")
        assert result.exit_code == 1 and "another Python" in result.output and "addin install" in result.output
    installation.addin_path().write_bytes(b"not a zip")
    assert "damaged" in addin("doctor").output
    assert addin("remove").exit_code == 0 and not present()
    assert "not installed" in addin("remove").output


@pytest.mark.skipif(sys.platform == "win32", reason="needs a Python without pywin32")
def test_doctor_names_what_windows_lacks(user, monkeypatch):
    monkeypatch.setattr(installation, "_system", lambda: "win32")
    said = addin("doctor").output
    assert "xlwings cannot talk to Excel" in said and ".dll cannot be found" in said


def test_a_store_python_is_refused_and_a_store_excel_is_named(user, monkeypatch):
    monkeypatch.setattr(installation, "_system", lambda: "win32")
    monkeypatch.setenv("LOCALAPPDATA", str(user))
    assert "Microsoft Store" not in str(list(windows.checks(False)))
    monkeypatch.setattr(sys, "base_prefix", r"C:\Program Files\WindowsApps\PythonSoftwareFoundation.Python.3.12_x64")
    result = addin("install")
    assert result.exit_code == 1 and "python.org" in result.output and not installation.addin_path().exists()
    (user / "Packages" / "Microsoft.Office.Desktop_8wekyb3d8bbwe").mkdir(parents=True)
    said = str(list(windows.checks(False)))
    assert "Python is from the Microsoft Store" in said and "Excel is from the Microsoft Store" in said


@pytest.mark.parametrize(("state", "named"), [(0, False), (1, True), (2, False), (6, True)])
def test_doctor_names_defenders_rule_unless_it_only_audits(monkeypatch, state, named):
    ids = ("26190899-1602-49e8-8b27-eb1d0a1ce869", "D4F940AB-401B-4EFC-AADC-AD5F3C50688A")
    chosen = SimpleNamespace(AttackSurfaceReductionRules_Ids=ids, AttackSurfaceReductionRules_Actions=(1, state))
    client = mock.Mock(**{"GetObject.return_value.InstancesOf.return_value": [chosen]})
    monkeypatch.setitem(sys.modules, "win32com.client", client)
    assert ("creating child processes" in str(list(windows.checks(False)))) == named


def test_excel_on_linux_is_refused(user, monkeypatch):
    monkeypatch.setattr(installation, "_system", lambda: "linux")
    result = addin("install")
    assert result.exit_code == 1 and "--host libreoffice" in result.output


def test_build_keeps_an_example_that_is_there(tmp_path):
    (tmp_path / example.FILE_NAME).write_text("edited")
    assert addin("build", "--out", tmp_path).exit_code == 0
    assert xlam.is_current(tmp_path / xlam.FILE_NAME) and (tmp_path / example.FILE_NAME).read_text() == "edited"
