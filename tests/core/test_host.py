from dataclasses import dataclass
from importlib.metadata import EntryPoint
from typing import Literal

import pytest

from formulafit.core import host as hosting
from formulafit.core.errors import FormulaFitError
from formulafit.core.settings import describe, make_settings, setting

PLUGINS = {
    "crashes": "raise ImportError('no module named licence')",
    "exits": "raise SystemExit(3)",
    "clashes": "@hookimpl\ndef formulafit_families(): return [Family('linear', 'Mine.', print)]",
    "confused": "@hookimpl\ndef formulafit_families(): return ['mine']",
    "sound": "@hookimpl\ndef formulafit_families(): return [Family('sound', 'Fine.', print)]",
}


def test_a_broken_plugin_is_named_and_the_rest_work(tmp_path, monkeypatch):
    for name, source in PLUGINS.items():
        (tmp_path / f"plugin_{name}.py").write_text(f"from formulafit import Family, hookimpl\n{source}")
    entries = [EntryPoint(name, f"plugin_{name}", "formulafit") for name in PLUGINS]
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(
        hosting.hookspecs,
        "entry_points",
        lambda group: [*entries, EntryPoint("linear", "formulafit.plugins.linear", group)],
    )
    host = hosting.Host()
    host.load_installed()
    assert set(host.broken) == {"crashes", "exits", "clashes", "confused"}
    assert set(host.families) == {"linear", "sound"}
    assert host.family("Linear").summary != "Mine."
    with pytest.raises(
        FormulaFitError, match=r"no family 'mine'.*crashes failed to load \(ImportError: no module named"
    ):
        host.family("mine")


@dataclass(frozen=True)
class Settings:
    head_size: int = setting(8, "Head.", low=1, high=30)
    rate: float | None = setting(0.5, "Rate.", low=0)
    smooth: bool = setting(True, "Smooth.")
    loss: Literal["squared", "absolute"] = setting("squared", "Loss.")
    exponents: tuple[float, ...] = setting((1.0, -0.5), "Exponents.")
    own: tuple[str, ...] = setting((), "Operators.")


def test_settings_are_read_from_text_and_from_cells():
    typed = {
        "Head-Size": "12",
        "rate": ".25",
        "smooth": "No",
        "exponents": "-1, .5 2",
        "own": "f(a, b) = a*b; g(a) = a",
    }
    assert make_settings(Settings, typed, "x") == Settings(
        12, 0.25, False, "squared", (-1, 0.5, 2), ("f(a, b) = a*b", "g(a) = a")
    )
    assert make_settings(Settings, {"head_size": 12.0, "rate": "none"}, "x") == Settings(12, None)
    assert make_settings(Settings, {s.name: s.default for s in describe(Settings)}, "x") == Settings()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"head": 3}, "no gep setting 'head'. Did you mean 'head_size'?"),
        ({"head_size": "2.5"}, "head_size must be a whole number from 1 to 30, not '2.5'"),
        ({"head_size": 0}, "from 1 to 30, not 0"),
        ({"rate": "nan"}, "a number of 0 or more or none"),
        ({"loss": "huber"}, "squared or absolute"),
        ({"exponents": "1,x"}, "a list, each a number"),
    ],
)
def test_a_bad_setting_names_what_is_allowed(given, message):
    with pytest.raises(FormulaFitError) as caught:
        make_settings(Settings, given, "gep")
    assert message in str(caught.value)
