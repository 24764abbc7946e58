"""The installer is proved under Wine, outside CI. These notice what would break it in the meantime."""

import ast
import pkgutil
import re
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import MagicMock

import pytest

INSTALLER = Path(__file__).parents[1] / "scripts" / "installer"


def test_what_the_installers_steps_import_is_there():
    tree = ast.parse((INSTALLER / "steps.py").read_text(encoding="utf-8"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and "formulafit" in node.module]
    found = [pkgutil.resolve_name(f"{node.module}.{alias.name}") for node in imports for alias in node.names]
    assert len(found) > 5


def test_a_package_without_its_licence_stops_the_build(tmp_path, monkeypatch):
    licences = runpy.run_path(str(INSTALLER / "licences.py"))["licences"]
    monkeypatch.setitem(licences.__globals__, "_NSIS", INSTALLER / "notices.txt")
    (info := tmp_path / "bare-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: bare\nVersion: 1.0\nLicense-Expression: MIT\n")
    (info / "RECORD").write_text("license.py,,\nbare-1.0.dist-info/COPYING,,\n")
    (tmp_path / "license.py").write_text("no_licence = True")
    with pytest.raises(SystemExit, match="bare comes without"):
        licences(tmp_path, (), tmp_path)
    (info / "COPYING").write_text("Copyright Zoë", encoding="utf-8")
    text = licences(tmp_path, (), tmp_path)
    assert "bare 1.0: MIT" in text and "Copyright Zoë" in text and "no_licence" not in text
    assert "Apache ECharts" in text and "LPPL Version 1.3c" in text


def test_the_workbench_uses_no_browser_library_that_the_installer_leaves_out(need_module):
    need_module("nicegui")
    sources = "".join(path.read_text("utf-8") for path in (INSTALLER.parents[1] / "workbench").rglob("*.py"))
    bundled = {path.parent.name for path in Path(find_spec("nicegui").origin).parent.glob("elements/*/dist")}
    assert bundled & set(re.findall(r"\bui\.(\w+)", sources)) == {"echart"}


@pytest.mark.parametrize(
    ("before", "installed"),
    [(r"%HOME%\a", r"%HOME%\a;{}"), (r"{};%HOME%\a", r"{};%HOME%\a"), ("", "{}")],
    ids=["added", "the user's own", "empty"],
)
def test_uninstalling_leaves_the_path_as_it_was(tmp_path, monkeypatch, before, installed):
    for name in ("winreg", "win32api", "win32con", "win32gui", "win32process"):
        monkeypatch.setitem(sys.modules, name, MagicMock())
    values, registry = [before.format(tmp_path)], sys.modules["winreg"]
    registry.QueryValueEx = lambda *_: (values[-1], 2)
    registry.SetValueEx = lambda *arguments: values.append(arguments[-1])
    set_path = runpy.run_path(str(INSTALLER / "steps.py"))["set_path"]
    (python := tmp_path / "formulafit-python").mkdir()
    set_path.__globals__["PYTHON"] = python / "python.exe"
    set_path(True)
    assert values[-1] == installed.format(tmp_path)
    set_path(False)
    assert values[-1] == values[0]
