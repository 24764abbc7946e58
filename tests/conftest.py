import gc
import importlib.util
import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_collection_finish():
    """The libraries and the tests are millions of objects that all stay, and every full collection would walk them."""
    gc.freeze()
    gc.set_threshold(100_000)


def missing(reason):
    """Skip for want of something outside the project, except in CI, where everything must run."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of real tables that lies beside the checkout."""
    if not SHARED.is_dir():
        missing("../shared, with the real tables, is not beside this checkout")
    return SHARED


@pytest.fixture(scope="session")
def need_program():
    """`need_program("soffice")` gives the program's path."""
    return lambda name: shutil.which(name) or missing(f"{name} is not installed")


@pytest.fixture(scope="session")
def need_module():
    """`need_module("distributed")` checks that a module can be imported, without importing it."""
    return lambda name: importlib.util.find_spec(name) or missing(f"the Python module {name} is not installed")


@pytest.fixture
def no_drawing(monkeypatch):
    """For a test that writes a report and looks at none of its figures, which take nearly all the time."""
    from formulafit.reports.figures.style import Rendered

    monkeypatch.setattr("formulafit.reports.blocks.render", lambda *_: Rendered(b"pdf", b"png", 1.0))


@pytest.fixture(scope="session", autouse=True)
def receipts(tmp_path_factory):
    """Keep the record of the files that tests write out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("formulafit.core.saving.inventory.RECEIPTS", tmp_path_factory.mktemp("receipts"))
        yield
