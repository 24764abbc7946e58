"""The installer is proved under Wine, outside CI. These notice what would break it in the meantime."""

import ast
import pkgutil
import runpy
from pathlib import Path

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
