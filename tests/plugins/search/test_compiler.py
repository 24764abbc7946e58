"""Compiling in the background, the cache, and running without the compiler."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numba
import pytest

from formulafit.core.errors import Interrupted
from formulafit.core.family import Context
from formulafit.plugins.search import compiling
from formulafit.plugins.search.kernels import compiler


def test_the_cache_moves_when_any_kernel_file_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (callee := tmp_path / "family/kernels/callee.py").parent.mkdir(parents=True)
    callee.write_text("LIMIT = 1")
    folder = compiling.cache_folder.__wrapped__
    before = folder(tmp_path)
    assert before == folder(tmp_path) and before.is_relative_to(tmp_path / "cache")
    callee.write_text("LIMIT = 2")
    assert folder(tmp_path) != before


@compiler.unit
def double(x: int) -> int:
    return 2 * x


@compiler.kernel
def odd(x):
    return double(x) + 1


@compiler.unit
def both(x: int) -> tuple[float, float]:
    return odd(x) / 2, odd(3) / 2


def test_units_call_each_other_even_if_the_cache_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    monkeypatch.setattr(compiler, "cache_folder", compiling.cache_folder.__wrapped__)
    before = numba.config.CACHE_DIR
    assert both(2) == (2.5, 3.5)
    assert before == numba.config.CACHE_DIR


@pytest.fixture
def under_way(tmp_path, monkeypatch):
    """The events of a wait for a family whose compiler ends after three looks."""
    events, looks = [], iter([None, None, 0])
    process = SimpleNamespace(poll=lambda: events.append("look") or next(looks))
    monkeypatch.setattr(compiling, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(compiling, "warm_up", lambda family: process)
    monkeypatch.setattr(compiler, "UNITS", {"plugins.slow.kernels.step": None, "plugins.other.kernels.step": None})
    monkeypatch.setattr(compiler, "load_unit", events.append)
    return events


@pytest.mark.parametrize("ready", [False, True])
def test_a_search_waits_for_the_compiler_and_says_so(under_way, tmp_path, ready):
    (tmp_path / ("slow.ready" if ready else "other.ready")).touch()
    compiling.wait_for_kernels("slow", Context(on_progress=lambda _, text: under_way.append(text.split()[0])))
    assert under_way == ([] if ready else ["Compiling", "look", "look", "look"]) + ["plugins.slow.kernels.step"]


def test_the_wait_can_be_interrupted(under_way):
    context = Context()
    context.stop.set()
    with pytest.raises(Interrupted, match="compiling"):
        compiling.wait_for_kernels("slow", context)


PLAIN = """
import numpy as np, formulafit
a = np.linspace(1, 3, 12)
small = {"islands": 1, "generations": 1}
for family, settings in {
    "gp": {"increasing": "a", "max_size": 12},
    "gep": {**small, "chromosomes": 3, "refinements": 2},
    "mep": {"subpopulations": 1, "generations": 1, "population": 2, "code_length": 8, "refinements": 2},
    "epr": {**small, "population": 3, "terms": 2},
}.items():
    table = {"a": a, "y": 3 * a + np.sin(9 * a) / 9}
    print(formulafit.fit(table, "y", family, work=100, jobs=1, test_fraction=0, **settings).scores["train"]["r2"])
"""


def test_every_search_runs_without_the_compiler(tmp_path):
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", PLAIN], env=environment, capture_output=True, text=True)
    assert done.stderr == ""
    assert [float(score) > 0.9 for score in done.stdout.split()] == [True] * 4
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
