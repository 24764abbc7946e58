"""How long the workbench makes a user wait, in Chromium. With a file's name, it also takes the README's screenshot.

python benchmarks/workbench.py [docs/images/workbench.png]
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import formulafit

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
from browser import Tab, workbench

ROWS, MOVES = 100_000, 20
# What a user takes to look at the table, in which the search's libraries load.
GLANCE_SECONDS = 5
# From the next click or key until the frame in which `selector` has another text.
STOPWATCH = """selector => {
    const text = () => document.querySelector(selector)?.innerText, before = text();
    window.waited = new Promise(done => {
        let began;
        for (const kind of ["click", "keydown"]) addEventListener(kind, e => began ??= e.timeStamp, true);
        const look = () => text() === before ? requestAnimationFrame(look) : done((performance.now() - began) / 1000);
        look();
    });
}"""


def waited(tab: Tab, selector: str, act) -> float:
    tab.page.evaluate(STOPWATCH, selector)
    act()
    return tab.page.evaluate("window.waited")


def search(tab: Tab) -> None:
    tab.button("Next: find a formula").wait_for()
    time.sleep(GLANCE_SECONDS)
    tab.press("Next: find a formula")
    tab.see("Press Find")
    print(f"  first formula after Find: {waited(tab, '.entry.chosen', lambda: tab.press('Find')):.2f} s")


def sliders(tab: Tab) -> None:
    tab.press("See the")
    tab.button("Evidence").wait_for()
    slider = tab.page.get_by_role("slider").first
    times = [waited(tab, ".prediction", lambda k=key: slider.press(k)) for key in ["Home", "End"] * (MOVES // 2)]
    print(f"  a slider: median {statistics.median(times):.3f} s, longest {max(times):.3f} s")


def longest_silence(tab: Tab, address: str, until: str) -> float:
    """The longest that the server takes to answer, until some words are on the page."""
    longest = 0.0
    while not tab.page.get_by_text(until).count():
        began = time.perf_counter()
        tab.page.request.get(f"{address}results/none")
        longest = max(longest, time.perf_counter() - began)
        time.sleep(0.1)
    return longest


def main(screenshot: str | None) -> None:
    demo = formulafit.demo_table()
    formulafit.fit(demo, "strength", work=100, test_fraction=0)  # compiled from here on
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context, began = browser.new_context(viewport={"width": 1366, "height": 768}), time.perf_counter()
        with workbench() as process:
            tab = Tab(context, process.address)
            tab.button("Try the demo").wait_for()
            print(f"The page is up: {time.perf_counter() - began:.2f} s\nThe demo")
            tab.press("Try the demo")
            search(tab)
            if screenshot:
                tab.press("See the")
                tab.button("Evidence").wait_for()
                tab.page.mouse.move(0, 0)
                tab.page.evaluate("document.activeElement.blur()")
                time.sleep(1)
                tab.page.screenshot(path=screenshot)
                return
            sliders(tab)
            tab.press("Use this formula")
            tab.download("Download model.xlsx", Path(folder))
            print(f"  from the start to the workbook: {time.perf_counter() - began:.0f} s\n{ROWS:,} rows")

            large = demo.sample(ROWS, replace=True, random_state=0)
            (large * np.random.default_rng(0).normal(1, 0.02, large.shape)).round(2).to_csv(
                path := Path(folder, "large.csv"), index=False
            )
            tab.turn_to("Table")
            tab.give(path, "Another file")
            began, reading = time.perf_counter(), longest_silence(tab, process.address, f"{ROWS:,} rows")
            print(f"  read and shown: {time.perf_counter() - began:.1f} s")
            search(tab)
            searching = longest_silence(tab, process.address, "See the")
            print(f"  the server's longest silence: {reading:.2f} s while reading, {searching:.2f} s in the search")
            sliders(tab)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else None)
