"""Writes docs/reference.md from the commands and the settings classes: `python scripts/reference.py`."""

from pathlib import Path

import click

from formulafit.cli.main import COMMANDS, plugin_commands
from formulafit.cli.main import formulafit as cli
from formulafit.core.host import host
from formulafit.core.settings import describe

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
INTRODUCTION = """# Reference

<!-- Made by: python scripts/reference.py -->

An option has one name everywhere: `--max-size 30` is `max_size=30` in Python and in a worksheet. Where the flag
differs, the name follows it. A flag that ends in `...` takes several words.

## Commands

Each also takes the [shared options](#shared-options) that name it.
"""
SETTINGS = """## Settings

Give a family's or an exporter's setting as `--set KEY=VALUE`, as a keyword in Python, or as a worksheet option.
Defaults are in brackets. `formulafit families` gives the allowed values.
"""


def flag(option):
    choices = "|".join(getattr(option.type, "choices", ()))
    usage = " ".join(filter(None, [" / ".join([option.opts[0], *option.secondary_opts]), option.metavar or choices]))
    named = f"--{option.name.replace('_', '-')}" in option.opts[1:]
    return f"- `{usage}`{f' (`{option.name}`)' * named}: {option.help}"


def shared(lines):
    """From each owner's lines: those that it alone has, and the others by all their owners."""
    groups = {(owner,): [] for owner in lines}
    for line in dict.fromkeys(line for own in lines.values() for line in own):
        groups.setdefault(tuple(owner for owner in lines if line in lines[owner]), []).append(line)
    return groups


def commands():
    context = click.Context(cli)
    found = {name: cli.get_command(context, name) for name in COMMANDS}
    for name, command in plugin_commands().items():
        if command.callback.__module__.startswith("formulafit."):
            parts = getattr(command, "commands", {"": command})
            found |= {f"{name} {part}".strip(): each for part, each in parts.items()}
    options = {
        name: [flag(p) for p in command.params if isinstance(p, click.Option)] for name, command in found.items()
    }
    groups = shared(options)
    for name, command in found.items():
        usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        yield "\n".join([f"`{usage}`: {command.get_short_help_str(200)}", "", *groups.pop((name,)), ""])
    yield "## Shared options\n"
    for names, lines in groups.items():
        yield "\n".join([f"**{', '.join(names)}**", "", *lines, ""])


def settings():
    owners = {**host().families, **{f"Exporter {name}": found for name, found in host().exporters.items()}}
    described = {
        name: {(s.name, s.help): s for s in describe(owner.settings)}
        for name, owner in owners.items()
        if owner.settings.__module__.startswith("formulafit.") and name != "Exporter excel-study"
    }
    for names, keys in sorted(shared(described).items(), key=lambda group: -len(group[0])):
        lines = []
        for key in keys:
            defaults = {name: described[name][key].default or "none" for name in names}
            usual = max(defaults.values(), key=list(defaults.values()).count)
            others = "".join(f"; {name} `{value}`" for name, value in defaults.items() if value != usual)
            others += "".join(f", or `{c}`" for c in described[names[0]][key].choices if c != usual and c not in key[1])
            lines.append(f"- `{key[0]}` (`{usual}`{others}): {key[1]}")
        if lines:
            yield "\n".join([f"**{', '.join(names)}**", "", *lines, ""])


def page():
    return "\n".join([INTRODUCTION, *commands(), SETTINGS, *settings()]).replace("\n\n\n", "\n\n")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
