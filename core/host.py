"""Finding plugins, and the families and exporters that they offer."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from formulafit.core import hookspecs
from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.exporter import Exporter, Review
from formulafit.core.family import Family


@contextmanager
def blaming(plugin: str) -> Iterator[None]:
    """Turn a crash in a plugin's code into an error that names it."""
    try:
        yield
    except FormulaFitError:
        raise
    except (Exception, SystemExit) as error:
        raise FormulaFitError(f"The {plugin} failed ({type(error).__name__}: {error}). Tell its author.") from error


class Host:
    """The registered plugins. One that fails is listed in `broken`, with the reason, and the rest still work."""

    def __init__(self) -> None:
        self._plugins = hookspecs.new_registry()
        self._names: dict[int, str] = {}
        self.families: dict[str, Family] = {}
        self.exporters: dict[str, Exporter] = {}
        self.broken: dict[str, str] = {}

    def load_installed(self) -> None:
        for entry in hookspecs.installed():
            try:
                self.register(entry.load(), entry.name)
            except (Exception, SystemExit) as error:
                self.broken[entry.name] = f"{type(error).__name__}: {error}"

    def register(self, plugin: object, name: str | None = None) -> None:
        """Add a module or an object that implements hooks."""
        earlier = self._plugins.get_plugins()
        try:
            self._plugins.register(plugin)
            self._names[id(plugin)] = name or self._plugins.get_canonical_name(plugin)
            families = self._offered("formulafit_families", earlier, Family, self.families)
            exporters = self._offered("formulafit_exporters", earlier, Exporter, self.exporters)
        except BaseException:
            if plugin not in earlier and self._plugins.is_registered(plugin):
                self._plugins.unregister(plugin)
            raise
        self.families |= families
        self.exporters |= exporters

    def family(self, name: str) -> Family:
        return self._find("family", name, self.families)

    def exporter(self, name: str) -> Exporter:
        return self._find("exporter", name, self.exporters)

    def reviews(self, model: Any) -> list[Review]:
        """Each plugin's findings. Those of one that fails say so instead."""
        found = []
        for hook in reversed(self._plugins.hook.formulafit_review.get_hookimpls()):
            name, others = self._names[id(hook.plugin)], self._plugins.get_plugins() - {hook.plugin}
            try:
                with blaming(f"plugin {name}"):
                    for review in self._plugins.subset_hook_caller("formulafit_review", others)(model=model):
                        if not isinstance(review, Review):
                            raise TypeError(f"it returned {type(review).__name__}, not a Review")
                        found.append(review)
            except FormulaFitError as error:
                found.append(Review(f"No review by {name}", (str(error),), (), ()))
        return found

    def _offered(self, hook: str, earlier: set[Any], kind: type, taken: dict[str, Any]) -> dict[str, Any]:
        items = [item for offer in self._plugins.subset_hook_caller(hook, earlier)() for item in offer]
        for item in items:
            if not isinstance(item, kind):
                raise FormulaFitError(f"{hook} must return a list of {kind.__name__}, not of {type(item).__name__}.")
        if clashes := [item.name for item in items if item.name in taken]:
            raise FormulaFitError(f"Another plugin already offers {clashes[0]!r}. Give this one another name.")
        return {item.name: item for item in items}

    def _find(self, kind: str, name: str, offered: dict[str, Any]) -> Any:
        for known, item in offered.items():
            if known.lower() == str(name).strip().lower():
                return item
        failures = "".join(f" The plugin {plugin} failed to load ({why})." for plugin, why in self.broken.items())
        raise FormulaFitError(f"{unknown(kind, name, offered)}{failures}")


@cache
def host() -> Host:
    """The process's host, with every installed plugin loaded."""
    installed = Host()
    installed.load_installed()
    return installed
