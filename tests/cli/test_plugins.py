import re
import subprocess
import sys
from importlib.metadata import EntryPoint
from pathlib import Path

from click.testing import CliRunner

import formulafit
from formulafit.cli import main
from formulafit.core import hookspecs

PAGE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
HOOK = "import click, formulafit\n@formulafit.hookimpl\ndef formulafit_commands(cli):\n    "
PLUGINS = {
    "crashes": HOOK + "cli.add_command(click.Command('half')); 1 / 0",
    "clashes": HOOK + "cli.add_command(click.Command('fit'))",
    "tutorial": re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[-1],
}


def test_the_tutorials_command_runs_beside_broken_ones(tmp_path, monkeypatch):
    for name, source in PLUGINS.items():
        (tmp_path / f"command_{name}.py").write_text(source, encoding="utf-8")
    entries = [*hookspecs.installed(), *(EntryPoint(name, f"command_{name}", "formulafit") for name in PLUGINS)]
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(hookspecs, "installed", lambda: entries)
    monkeypatch.setattr(main, "plugin_commands", main.cache(main.plugin_commands.__wrapped__))

    listing = CliRunner().invoke(main.formulafit, ["--help"])
    assert all(f"  {name} " in listing.stdout for name in ("fit", "addin", "inputs")) and "half" not in listing.stdout
    assert re.findall(r"The plugin (\w+) failed", listing.stderr) == ["crashes", "clashes"]
    path = formulafit.from_text("water/cement").save(tmp_path / "model.json")
    assert set(CliRunner().invoke(main.formulafit, ["inputs", str(path)]).stdout.split()) == {"water", "cement"}
    assert "Error: Cannot read" in CliRunner().invoke(main.formulafit, ["inputs", "none.json"]).stderr


def test_help_loads_no_family():
    script = "from formulafit.cli.main import *; formulafit(['-h'], standalone_mode=False); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "addin" in printed and not {"numpy", "formulafit.plugins"} & set(printed)
