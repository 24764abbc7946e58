"""The docs say what the product does."""

import re
import runpy
import shlex
from pathlib import Path

import click
import pytest
from plugged import plugged

from formulafit import testing
from formulafit.cli.main import formulafit as cli
from formulafit.core.scoring.metrics import METRICS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(path):
    return path.read_text(encoding="utf-8")


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
    assert read(script["PAGE"]) == script["page"](), "run python scripts/reference.py"


def test_the_readme_lists_every_page_and_every_metric_is_defined():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read(PAGES[0])] == []
    assert [name for name in METRICS if f"`{name}`" not in read(ROOT / "docs" / "scores.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", read(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_command_shown_has_the_options_shown():
    lines = [
        line
        for page in PAGES
        for line in re.findall(r"^ *formulafit ([a-z].*)", read(page).replace("\\\n", " "), re.MULTILINE)
    ]
    commands = [shlex.split(line, comments=True) for line in lines if "--" in line]
    assert len(commands) > 20
    for words in commands:
        command = cli
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        known = {"--help", *(flag for option in command.params for flag in (*option.opts, *option.secondary_opts))}
        assert {word for word in words if word.startswith("--")} <= known, command.name


def test_the_plugin_tutorial_works(tmp_path):
    source = re.search(r"```python\n(.*?)```", read(ROOT / "docs" / "plugins.md"), re.DOTALL)[1]
    (tmp_path / "ridge.py").write_text(source, encoding="utf-8")
    (family,) = runpy.run_path(str(tmp_path / "ridge.py"))["formulafit_families"]()
    with plugged(family):
        testing.check_family("ridge")
