from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import formulafit
from formulafit.cli.main import formulafit as cli
from formulafit.testing import sample_table


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    for name, seed in (("old", 0), ("new", 1)):
        pd.DataFrame(sample_table(40, seed)).to_csv(folder / f"{name}.csv", index=False)
    formulafit.fit(folder / "old.csv", "strength", "linear").save(folder / "model.json")
    (folder / "problem.toml").write_text('maximize = "strength"')
    return folder


@pytest.mark.parametrize(
    ("command", "mine"),
    [
        ("fit old.csv --target strength --family linear --out {}", "model.py"),
        ("formula 2*x --out {}", "model.tex"),
        ("calibrate model.json new.csv --out {}", "model.xlsx"),
        ("recalibrate model.json new.csv --out {}", "model.json"),
        ("export model.json --to all --out {}", "model.py"),
        ("export model.json --to python --out {}/mine.py", "mine.py"),
        ("export model.json --to json --out {}/mine.json", "mine.json"),
        ("predict model.json new.csv --out {}/mine.xlsx", "mine.xlsx"),
        ("optimize model.json problem.toml --out {}", "design.json"),
    ],
)
def test_every_command_keeps_the_users_file_and_replaces_its_own(start, tmp_path, monkeypatch, caplog, command, mine):
    monkeypatch.chdir(start)
    (tmp_path / mine).write_text("mine")
    for _ in range(2):
        result = CliRunner().invoke(cli, [word.format(tmp_path) for word in command.split()], catch_exceptions=False)
        assert result.exit_code == 0, result.output
    kept = [(path.relative_to(tmp_path), path.read_text()) for path in tmp_path.glob("*/*")]
    assert kept == [(Path("formulafit-backup-1", mine), "mine")] and (tmp_path / mine).read_bytes() != b"mine"
    assert len(caplog.messages) == 1 and mine in caplog.text
