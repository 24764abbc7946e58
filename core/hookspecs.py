"""The hooks that a plugin can implement. Plugins register under the entry-point group `formulafit`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    import click

    from formulafit.core.exporter import Exporter, Review
    from formulafit.core.family import Family

GROUP = "formulafit"
hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@hookspec
def formulafit_families() -> Sequence[Family] | None:
    """Return the model families that this plugin adds."""


@hookspec
def formulafit_exporters() -> Sequence[Exporter] | None:
    """Return the output formats that this plugin adds."""


@hookspec
def formulafit_review(model: Any) -> Review | None:
    """Return findings about a `formulafit.Model` for its workbook to show, or None."""


@hookspec
def formulafit_commands(cli: click.Group) -> None:
    """Add commands to `formulafit`, with `@cli.command()` or `cli.add_command`."""


def installed() -> list[EntryPoint]:
    """The plugins. Ours come first, so that installing a package never changes what a built-in name means."""
    return sorted(entry_points(group=GROUP), key=lambda entry: not entry.module.startswith("formulafit."))


def new_registry() -> pluggy.PluginManager:
    registry = pluggy.PluginManager(GROUP)
    registry.add_hookspecs(sys.modules[__name__])
    return registry
