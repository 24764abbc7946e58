import asyncio
from types import SimpleNamespace

import pytest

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
