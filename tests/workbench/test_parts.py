import asyncio
import shlex
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import formulafit
from formulafit.cli.main import formulafit as cli
from formulafit.fitting.options import FitOptions
from formulafit.workbench.sources import Sheet, Source

pytestmark = pytest.mark.usefixtures("nicegui")


@pytest.fixture
def nicegui(need_module):
    need_module("nicegui")


@pytest.mark.parametrize(
    ("typed", "items"),
    [
        ("A=100 B=8:1..20", ["A=100", "B=8:1..20"]),
        ("fly ash=FA, water=W\n\n age = t ", ["fly ash=FA", "water=W", "age = t"]),
        ("wb=water/(cement + slag)", ["wb=water/(cement + slag)"]),
        ("k=if(a>=2, if(b=1, 3, 4), c=2) d=1", ["k=if(a>=2, if(b=1, 3, 4), c=2)", "d=1"]),
    ],
)
def test_pairs_are_taken_by_line_or_as_the_help_writes_them(typed, items):
    from formulafit.workbench.forms import items_in

    assert items_in(typed) == items


def test_the_roles_of_another_sheets_columns_are_forgotten(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b,y\n1.5,2,3\n2,7,5\n4,1,4\n3,3,9\n")
    sheet = Sheet.read(Source.of_file(path), {"target": "gone", "drop": ["b", "gone too"]}, None)
    assert (sheet.target, sheet.inputs, sheet.obstacles) == ("y", ("a",), ())


@pytest.mark.parametrize(
    ("moment", "exact", "scored"), [("", True, False), ("fold 2", False, False), ("final search", False, True)]
)
def test_a_stopped_search_has_a_command_only_if_that_repeats_it(tmp_path, monkeypatch, moment, exact, scored):
    from formulafit.workbench.making import found_by
    from formulafit.workbench.results import Aside

    monkeypatch.chdir(tmp_path)
    rows = (f"{1 + n % 7},{2 + n * 5 % 11},{(1 + n % 7) / (2 + n * 5 % 11) + n % 3 / 50:.3f}" for n in range(30))
    Path("t.csv").write_text("\n".join(["a,b,y", *rows]))
    sheet, stop = Sheet.read(Source.of_file(Path("t.csv")), {}, None), threading.Event()
    options = FitOptions(work=20_000 if moment else 10**9, folds=2, jobs=1)

    def progress(fraction, message):
        if fraction and moment in message:
            stop.set()

    model = formulafit.fit(sheet.table, "y", progress=progress, stop=stop, **vars(options))
    results, again, same = found_by(model, options, sheet, "result", stopped=stop.is_set())
    (made,) = results[0].made
    assert (stop.is_set(), not isinstance(made, Aside), again is None, same) == (True, exact, scored, False)
    if exact:
        assert CliRunner().invoke(cli, shlex.split(made)[1:]).exit_code == 0
        assert [m.formula for m in formulafit.load(results[0].path).front] == [r.model.formula for r in results]
        assert (again.test_fraction, again.work) == (None, 5 * model.work)
    else:
        assert results[0].commands("show")[1].startswith("formulafit show model.json")


def test_the_grouping_shown_is_that_of_the_chosen_inputs(tmp_path):
    rows = (f"{300 + 17 * (n % 8)},{n * 37 % 101 + 0.5},{20 + n % 8 + n % 5 / 9:.2f}" for n in range(32))
    (path := tmp_path / "t.csv").write_text("\n".join(["cement,slump,y", *rows]))
    for form in ({}, {"drop": ["slump"]}):
        shown = Sheet.read(Source.of_file(path), form, None).grouping
        assert shown and formulafit.fit(path, "y", "linear", **form).split.endswith(shown)
    assert "the same inputs stay together: 8 groups" in shown


def test_no_temporary_file_outlasts_it_or_the_next_start(monkeypatch, tmp_path):
    from formulafit.workbench import server

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (late := tmp_path / "formulafit-workbench-ended" / "written late").mkdir(parents=True)
    with server._own_folder() as folder:
        report = Path(tempfile.mkdtemp())
        assert report.parent == folder and not late.exists()
    assert list(tmp_path.iterdir()) == []


def test_it_ends_only_when_every_tab_has_been_closed_and_idle_for_long(monkeypatch, tmp_path):
    from formulafit.workbench import server

    tabs, work, client, seconds = server.Tabs(tmp_path, None), SimpleNamespace(), SimpleNamespace(), 0
    tabs._works["only"] = work, client, None

    async def second(_):
        nonlocal seconds
        seconds += 1
        # Open, closed for a while, open again, and then closed during a search.
        client.has_socket_connection, work.is_busy = seconds <= 1000 or 1200 < seconds <= 2000, 1900 < seconds <= 3000

    monkeypatch.setattr(server, "asyncio", SimpleNamespace(sleep=second))
    asyncio.run(tabs.until_deserted())
    assert seconds == 3000 + server.LINGER_SECONDS
