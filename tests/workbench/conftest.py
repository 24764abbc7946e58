import os
from pathlib import Path

import pytest
from browser import Tab, workbench

PLUGIN = Path(__file__).parents[2] / "examples" / "plugin" / "formulafit_powerlaw.py"
# Without a window, Chromium still builds its own toolbars as web pages, at half the cost of these tests. A second list
# of features replaces Playwright's, so those that use the network are named again.
LEAN = [
    "--disable-gpu",
    "--js-flags=--max-optimized-bytecode-size=0 --no-maglev",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,InitialWebUI,"
    "WebUIReloadButton,PaintHolding,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch",
]
# As the fixture `no_drawing`, in the workbench's process.
NO_DRAWING = """
import formulafit.reports.blocks as blocks, formulafit.reports.figures.style as style
blocks.render = lambda *_: style.Rendered(b"pdf", b"png", 1.0)
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory, need_module):
    """A workbench with a stranger's plugin. It must end cleanly, with nothing said or left behind."""
    need_module("nicegui")
    home, site = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("site")
    (site / PLUGIN.name).write_text(PLUGIN.read_text("utf-8") + NO_DRAWING, "utf-8")
    (about := site / "powerlaw-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: powerlaw\nVersion: 1\n")
    (about / "entry_points.txt").write_text(f"[formulafit]\npowerlaw = {PLUGIN.stem}\n")
    environment = {**os.environ, "PYTHONPATH": str(site), "TMPDIR": str(home)}
    with (site / "errors").open("w") as errors, workbench(cwd=home, env=environment, stderr=errors) as process:
        yield process
    assert (process.returncode, (site / "errors").read_text(), list(home.iterdir())) == (0, "", [])


@pytest.fixture(scope="module")
def chromium(need_module, need_program):
    need_module("playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=need_program("chromium"), args=LEAN)
        context = browser.new_context(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        yield context
        browser.close()


@pytest.fixture
def tab(served, chromium):
    """A tab whose page raises no error and asks for nothing from elsewhere."""
    yield (opened := Tab(chromium, served.address))
    for page in chromium.pages:
        page.close()
    assert opened.faults == []
    assert [url for url in opened.requests if not url.startswith((served.address, "data:", "blob:"))] == []
