"""Writes docs/settings.md from the settings classes: `python scripts/settings_page.py`."""

from pathlib import Path

from formulafit.core.host import host
from formulafit.core.settings import describe
from formulafit.fitting.options import FitOptions

PAGE = Path(__file__).resolve().parents[1] / "docs" / "settings.md"
INTRODUCTION = """# Settings

Give a family's or an exporter's setting as `--set KEY=VALUE`, or as a keyword of `formulafit.fit` or `model.export`.
Separate the items of a list with commas. `scripts/settings_page.py` writes this page from the code.
"""


def section(title, settings):
    rows = [(f"`{s.name}`", f"`{s.default}`" if s.default else "", s.allowed, s.help) for s in describe(settings)]
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"## {title}", "", "| Setting | Default | Allowed | Meaning |", "|---|---|---|---|", *lines, ""])


def page():
    def built_in(items):
        return [item for item in items.values() if item.settings.__module__.startswith("formulafit.")]

    sections = [section("Every family (options of `fit`, such as `--max-size`)", FitOptions)]
    sections += [section(family.name, family.settings) for family in built_in(host().families)]
    sections += [section(f"Exporter {e.name}", e.settings) for e in built_in(host().exporters) if describe(e.settings)]
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
