"""The workbench in Chromium."""

import json
import os
import re
import shlex
import zipfile
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from browser import Tab, workbench
from click.testing import CliRunner

import formulafit
from formulafit.cli.main import formulafit as cli
from formulafit.core.settings import describe
from formulafit.core.table import MAX_FILE_BYTES
from formulafit.fitting.options import FitOptions

MARKUP = "<img src=x onerror=alert(1)>{{7*7}}"
HEADERS = ["cement (kg/m3)", "water (kg/m3)", "age (days)", MARKUP, "strength (MPa)"]


def mixes(count=60, seed=0, shift=0):
    random = np.random.default_rng(seed)
    cement, water = random.integers(250, 500, count), random.integers(150, 220, count)
    age, kind = random.integers(3, 90, count), random.choice(["<b>river</b>", "crushed"], count)
    strength = 6 * cement / water * np.log(age) + 8 * (kind == "crushed") + random.normal(shift, 1, count)
    return [list(row) for row in zip(*(c.tolist() for c in (cement, water, age, kind, strength.round(1))), strict=True)]


def written(path, rows):
    path.write_text("\n".join("\t".join(map(str, row)) for row in [HEADERS, *rows]), encoding="utf-8")
    return path


def repeat(lines):
    for line in lines:
        done = CliRunner().invoke(cli, shlex.split(line)[1:], catch_exceptions=False)
        assert done.exit_code == 0, done.output


def to_the_search(tab, **options):
    tab.press("Next: find a formula")
    tab.press("More options")
    for label, value in {"Jobs": 1, "Folds": 2, **options}.items():
        tab.field(label).fill(str(value))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_four_steps_give_the_command_lines_model(tab, tmp_path):
    rows = mixes()
    rows[3][1] = rows[9][1] = -999
    tab.give(written(tmp_path / "lab.txt", rows))
    tab.see("-999 stands apart")
    assert tab.button("Settle the above").is_disabled()
    tab.press("It marks a missing value")
    tab.see("From 4 inputs and 58 of the 60 rows.")
    assert tab.page.locator("th", has_text="cement").inner_text().split()[:3] == ["cement", "kg/m3", "Input"]
    tab.see("<b>river</b>")

    to_the_search(tab, Work=9000)
    offered = tab.page.locator(".hint").all_inner_texts()
    elsewhere = {option.name for option in describe(FitOptions) if option.help not in offered}
    assert elsewhere == {"inputs", "drop", "family", "settings"}
    tab.field("Derived inputs").fill("wc=water/cement")
    tab.select("Must rise with", "age")
    tab.press("Find")
    tab.press("See the recommended one")

    tab.see("Has a value throughout the training ranges")
    assert tab.page.locator(".equation math").count() > 1
    prediction = tab.page.get_by_role("status").filter(has_text="strength =")
    before = prediction.inner_text()
    tab.page.get_by_role("slider", name="age").press("End")
    prediction.filter(has_not_text=before).wait_for()
    shown = float(prediction.inner_text().split()[2])
    point = {h: [float(tab.field(h).input_value())] for h in HEADERS[:3]} | {MARKUP: [tab.field(MARKUP).input_value()]}
    assert tab.page.locator("img, main b").count() == 0

    tab.press("Use this formula")
    files = [tab.download(f"Download model.{end}", tmp_path) for end in ("json", "xlsx", "tex", "py")]
    assert tab.commands()[0] == (
        'formulafit fit lab.txt --target "strength (MPa)" --out result --folds 2 --jobs 1 --work 9000 '
        '--define wc=water/cement --increasing "age (days)" --missing -999'
    )
    repeat(tab.commands())
    for path in files:
        if path.suffix != ".xlsx":
            assert path.read_bytes() == (tmp_path / "result" / path.name).read_bytes()
    model = formulafit.load("result/model.json")
    assert formulafit.load(files[1]).formula == model.formula
    assert shown == pytest.approx(model.predict(point)[0], rel=0.005)
    tab.press("Copy the cell formula")
    tab.see("Copied")
    assert tab.page.evaluate("navigator.clipboard.readText()") == model.export("excel-formula")


def test_a_search_outlives_a_reload_and_is_no_other_tabs(tab, served, chromium, tmp_path):
    tab.give(written(tmp_path / "lab.txt", mixes()))
    to_the_search(tab, Seconds=3000)
    tab.press("Find")
    tab.see("Best so far")
    tab.page.reload()
    tab.see("Best so far")
    tab.page.wait_for_timeout(500)  # sooner, it would be the second half of a double click
    tab.press("Stop")
    tab.button("Finish and score").wait_for()

    with chromium.expect_page() as duplicate:
        tab.page.evaluate("void window.open(location.href)")
    duplicate.value.get_by_role("button", name="Try the demo").click()
    duplicate.value.get_by_text("1,030 rows").first.wait_for()
    duplicate.value.close()

    tab.page.locator("button.entry:not(.chosen)").last.click()
    tab.press("Type your own")
    tab.field("Formula").fill("A*cement/water*ln(age) + B")
    tab.field("Constants").fill("A=1")
    tab.press("Score it")
    tab.press("Fit B as a constant")
    tab.press("Go back to it")
    tab.button("Go back to it").wait_for(state="detached")
    tab.see("GP for strength, size")
    tab.press("Use this formula")
    picked = formulafit.load(tab.download("Download model.json", tmp_path))
    assert "--seconds" not in tab.commands()[0] and "--pick" in tab.commands()[1]
    repeat(tab.commands())
    assert formulafit.load("export/model.json").formula == picked.formula


def test_bad_files_get_the_readers_message_and_the_page_goes_on(tab, tmp_path):
    (tmp_path / "empty.csv").touch()
    with pytest.raises(formulafit.FormulaFitError) as refusal:
        formulafit.read_table("empty.csv")
    tab.give(tmp_path / "empty.csv")
    tab.see(str(refusal.value))
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    tab.give(tmp_path / "huge.csv")
    tab.see(f"huge.csv has {MAX_FILE_BYTES + 1:,} bytes; the limit is")

    event = """([kind, text]) => {
        const data = new DataTransfer();
        if (kind == "drop") data.items.add(new File([text], "dropped.txt")); else data.setData("text/plain", text);
        const how = {bubbles: true, dataTransfer: data, clipboardData: data};
        document.body.dispatchEvent(new (kind == "drop" ? DragEvent : ClipboardEvent)(kind, how));
    }"""
    for kind, name in (("drop", "dropped.txt"), ("paste", "Pasted cells")):
        tab.page.evaluate(event, [kind, written(tmp_path / "lab.txt", mixes()).read_text(encoding="utf-8")])
        tab.page.get_by_role("heading", name=name).wait_for()
    tab.press(f"{MARKUP}: input")
    tab.page.get_by_text("Leave out", exact=True).click()
    tab.see("From 3 inputs and 60 rows.")
    tab.page.locator("button:focus", has_text="Left out").wait_for()

    tab.press("Next: find a formula")
    tab.select("Family", "powerlaw")
    tab.press("Settings of the powerlaw model")
    tab.field("Ridge").fill("much")
    tab.press("Find")
    tab.see("The powerlaw setting ridge must be a number")
    tab.field("Ridge").fill("0.5")
    tab.press("Find")
    tab.see("1 formula for strength")
    assert tab.commands()[0].endswith(f'--drop "{MARKUP}" --family powerlaw --set ridge=0.5')
    tab.press("See the formula")
    tab.press("Tidy")
    tab.see("Tidied, size")


def test_a_saved_model_is_put_to_every_use_and_a_study_opens_its_report(tab, chromium, tmp_path):
    model = formulafit.fit(written(tmp_path / "lab.txt", mixes()), "strength", "linear")
    model.save("saved.json")
    (tmp_path / "broken.json").write_text("{")
    tab.give(tmp_path / "broken.json", "Open a saved model")
    tab.see(re.compile("^broken.json "))
    tab.give([tmp_path / "saved.json", tmp_path / "saved.rows.csv"], "Open a saved model")
    tab.see("Formula in use")
    newer = written(tmp_path / "newer.txt", mixes(20, 1) + mixes(20, 2, shift=25))

    tab.turn_to("Predict")
    tab.see("Give a table with these columns")
    tab.give(newer)
    predictions = tab.download("predictions.csv", tmp_path / "page")
    repeat(tab.commands())
    assert predictions.read_bytes() == (tmp_path / "predictions.csv").read_bytes()

    tab.turn_to("Design a mix")
    tab.field("Cost per unit: cement (kg/m3)").fill("0.1")
    tab.field("Fixed at: age (days)").fill("28")
    tab.field("Requirements").fill("strength >= 35")
    tab.page.get_by_role("button", name="Design", exact=True).click()
    zipfile.ZipFile(tab.download("design.zip", tmp_path)).extractall(tmp_path)
    repeat(tab.commands())
    design = json.loads((tmp_path / "design.json").read_text(encoding="utf-8"))
    assert design == json.loads((tmp_path / "design" / "design.json").read_text(encoding="utf-8"))
    assert design["mix"]["age (days)"] == 28 and design["predictions"]["strength"]["lower"] >= 35

    tab.turn_to("Design values")
    tab.field("Variation").fill("cement=5%")
    tab.press("Calibrate")
    tab.see(f"{formulafit.safety(model, variation={'cement': 0.05}).design_factor:g}")
    assert tab.commands() == ['formulafit safety saved.json --out safety --variation "cement=5%"']

    tab.turn_to("Check new results")
    tab.see("Is the formula still right?")
    tab.give(newer)
    tab.see(formulafit.check(model, newer).verdict)
    tab.press("Recalibrate")
    tab.see("Recalibrated, size")
    assert "--since" in tab.commands()[-1]

    tab.turn_to("Table")
    tab.page.get_by_role("tab", name="Run a study").wait_for(state="detached")
    tab.give(written(tmp_path / "lab.txt", [[row[0], 180, 28, "crushed", row[4]] for row in mixes(20)]))
    tab.see("From 1 input")
    tab.turn_to("Use")
    tab.turn_to("Run a study")
    tab.select("Families", "linear")
    tab.page.keyboard.press("Escape")
    tab.press("More options")
    tab.field("Jobs").fill("1")
    tab.field("Folds").fill("2")
    tab.select("Word", "false")
    tab.press("Run the study")
    assert tab.see("Open the report").bounding_box()["y"] < tab.page.viewport_size["height"]
    with chromium.expect_page() as report:
        tab.see("Open the report").click()
    report.value.get_by_role("heading", name="strength (MPa)").first.wait_for()
    assert tab.commands() == [
        'formulafit compare lab.txt --target "strength (MPa)" --out study '
        "--folds 2 --families linear --jobs 1 --no-word"
    ]


def test_a_spreadsheets_cells_are_taken_by_keyboard_to_a_workbook_and_quit_ends_it(chromium, tmp_path):
    (killed := tmp_path / "temp" / "formulafit-workbench-killed").mkdir(parents=True)
    (killed / "lock").touch()
    cells = {"name": "lab.xlsx, Sheet1!C4:G64", "rows": [HEADERS, *mixes()], "first_row": 4, "first_column": 3}
    environment = {**os.environ, "TMPDIR": str(killed.parent)}
    with workbench("-", "--close-with-page", cells=json.dumps(cells).encode(), env=environment) as process:
        tab = Tab(chromium, process.address)

        def enter(name):
            tab.page.locator("button:focus", has_text=name).wait_for()
            tab.page.keyboard.press("Enter")

        tab.see(cells["name"])
        enter("Next: find a formula")
        tab.field("Family").press_sequentially("Linear")
        tab.page.keyboard.press("Enter")
        tab.see("Settings of the Linear regression model")
        tab.button("Find").press("Enter")
        tab.see("formulas for strength")
        tab.page.keyboard.press("Tab")
        enter("See the recommended one")
        enter("Use this formula")
        with tab.page.expect_download():
            enter("model.xlsx")
        tab.press("Quit")
        tab.press("Quit now")
        tab.see("The workbench has ended")
        assert process.wait(60) == 0
    assert list(killed.parent.iterdir()) == []


SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


@pytest.mark.parametrize(
    ("path", "kind", "welcome"),
    [
        ("", {}, 200),
        ("_nicegui_ws/socket.io/?EIO=4&transport=polling", {}, 200),
        ("_nicegui_ws/socket.io/?EIO=4&transport=websocket", SOCKET, 101),
        ("results/nothing", {}, 404),
    ],
)
def test_only_its_own_address_is_served(served, path, kind, welcome):
    address = urlsplit(served.address)

    def status(token=address.path, **headers):
        connection = HTTPConnection(address.hostname, address.port, timeout=60)
        connection.request("GET", token + path, headers=kind | headers)
        found = connection.getresponse().status
        connection.close()
        return found

    assert address.hostname == "127.0.0.1" and len(address.path) > 30
    assert status() == status(Origin=f"http://{address.netloc}") == welcome
    refused = [status(token) for token in ("/", address.path[:-2] + "/", address.path.swapcase())]
    refused += [status(Host=host) for host in (f"other.invalid:{address.port}", "127.0.0.1")]
    refused += [status(Origin=origin) for origin in ("http://other.invalid", "http://127.0.0.1", "null")]
    assert set(refused) == {403}


def test_a_port_in_use_is_named(served):
    done = CliRunner().invoke(cli, ["app", "--no-browser", "--port", str(port := urlsplit(served.address).port)])
    assert done.exit_code == 1 and f"Port {port} cannot be used" in done.output
