import errno
import os
import random
import shutil
import signal
import threading
from itertools import count
from pathlib import Path

import pytest

from formulafit.core.errors import FormulaFitError
from formulafit.core.saving.files import check_writable, read_bytes, write_file, write_files, write_folder
from formulafit.core.saving.inventory import NAME
from formulafit.core.saving.swap import STAGE

FIXTURES = Path(__file__).parent / "fixtures"
OLD = {"model.json": "old", "model.xlsx": "old", "rows.csv": "old", "figures/a.png": "old"}
NEW = {"model.json": "new", "model.xlsx": "new", "model.py": "new", "plots/b.png": "new"}
USERS = {"notes.txt": "mine", "model.py": "my script", "model.xlsx": "edited"}
BACKUP = {f"formulafit-backup-1/{name}": USERS[name] for name in ("model.py", "model.xlsx")}
BEFORE, AFTER = OLD | USERS, {"notes.txt": "mine"} | NEW | BACKUP


def held(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def used_folder(folder):
    write_folder(folder, "model", OLD, formula="old")
    for name, text in USERS.items():
        (folder / name).write_text(text)
    return folder


def at_step(patch, step, act):
    """Call `act` in place of the change to the disk that has this number. The list says whether it came to that."""
    steps, reached = count(), []

    def counted(function):
        def change(*args, **keywords):
            if next(steps) == step:
                reached.append(True)
                act()
            return function(*args, **keywords)

        return change

    for name in ("replace", "unlink", "mkdir", "rmdir", "fsync", "utime"):
        patch.setattr(os, name, counted(getattr(os, name)))
    return reached


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_step_leaves_one_model_and_the_next_read_makes_it_whole(tmp_path, monkeypatch):
    def killed(step, work, *args):
        if not (child := os.fork()):
            try:
                at_step(monkeypatch, step, lambda: os.kill(os.getpid(), signal.SIGKILL))
                work(*args)
            finally:
                os._exit(0)
        return os.WIFSIGNALED(os.waitpid(child, 0)[1])

    outcomes, draw = [], random.Random(0)
    for step in count():
        folder = used_folder(tmp_path / str(step))
        if not killed(step, lambda place: write_folder(place, "model", NEW, formula="new"), folder):
            break
        for _ in range(2):
            seen = {name: text for name, text in held(folder).items() if not name.startswith("formulafit-")}
            assert not {"old", "new"} <= set(seen.values())
            assert "model.json" not in seen or seen in (BEFORE, {"notes.txt": "mine"} | NEW)
            assert set(USERS.values()) <= set(held(folder).values())
            killed(draw.randrange(12), read_bytes, folder / "model.json", 9)  # The repair can be killed too.
        outcomes.append(read_bytes(folder / "model.json", 9))
        numbered = {
            name.replace("backup-2", "backup-1").replace("backup-3", "backup-1"): text
            for name, text in held(folder).items()
        }
        assert numbered == (BEFORE if outcomes[-1] == b"old" else AFTER) and not (folder / STAGE).exists()
    assert outcomes.count(b"old") > 10 and outcomes.count(b"new") > 10 and held(folder) == AFTER


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_ctrl_c_or_a_full_disk_at_any_step_changes_all_or_nothing(tmp_path, error):
    def fail():
        raise type(error)(*error.args)

    undone = 0
    for step in count():
        folder = used_folder(tmp_path / str(step))
        with pytest.MonkeyPatch.context() as patch:
            reached = at_step(patch, step, fail)
            try:
                write_folder(folder, "model", NEW, formula="new")
            except (KeyboardInterrupt, FormulaFitError) as caught:
                assert isinstance(caught, KeyboardInterrupt) or "No space left" in str(caught)
        seen = {name: text for name, text in held(folder).items() if not name.startswith("formulafit-")}
        assert seen in (BEFORE, {"notes.txt": "mine"} | NEW)
        assert set(USERS.values()) <= set(held(folder).values())
        undone += seen == BEFORE
        if not reached:
            break
    assert undone > 20


def test_a_file_made_after_a_kill_survives_the_repair(tmp_path):
    (tmp_path / STAGE / "new").mkdir(parents=True)
    (tmp_path / STAGE / "mark").touch()
    (tmp_path / STAGE / "new" / "model.json").write_text("new")
    (tmp_path / "model.json").write_text("mine")
    assert read_bytes(tmp_path / "model.json", 9) == b"new"
    assert held(tmp_path) == {"model.json": "new", "formulafit-backup-1/model.json": "mine"}


def test_the_users_files_are_kept_and_named_and_ours_are_just_replaced(tmp_path, caplog, monkeypatch):
    monkeypatch.chdir(used_folder(tmp_path))
    for _ in range(2):
        write_folder(".", "model", NEW, formula="new")
    assert caplog.messages == ["Kept a copy of the earlier model.py, model.xlsx in formulafit-backup-1."]
    assert held(tmp_path) == AFTER and not (tmp_path / "figures").exists()
    assert {path.name for path in tmp_path.glob(".*")} == {NAME}


@pytest.mark.parametrize("lock", ["windows", "~$model.xlsx", ".~lock.model.xlsx#"])
def test_a_file_opened_during_the_search_costs_neither_it_nor_the_fit(tmp_path, monkeypatch, lock):
    used_folder(tmp_path)
    replace = os.replace

    def like_windows(source, target):
        if tmp_path / "model.xlsx" in (source, target):
            raise PermissionError(errno.EACCES, "The file is being used by another process", str(source))
        replace(source, target)

    if lock == "windows":
        monkeypatch.setattr(os, "replace", like_windows)
    else:
        (tmp_path / lock).touch()
        with pytest.raises(FormulaFitError, match="marked as open"):
            check_writable([tmp_path / "model.xlsx"])
    with pytest.raises(FormulaFitError, match=r"model\.xlsx.*open in another program.*formulafit-new-1"):
        write_folder(tmp_path, "model", NEW, formula="new")
    (tmp_path / lock).unlink(missing_ok=True)
    assert held(tmp_path) == BEFORE | {f"formulafit-new-1/{name}": text for name, text in NEW.items()}


def test_saves_at_the_same_time_take_turns(tmp_path):
    def save(text):
        for _ in range(5):
            write_folder(tmp_path, "model", dict.fromkeys(NEW, text), formula=text)

    threads = [threading.Thread(target=save, args=(text,)) for text in "abc"]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert held(tmp_path).keys() == NEW.keys() and len(set(held(tmp_path).values())) == 1


def test_what_was_made_from_a_model_leaves_with_it(tmp_path):
    write_folder(tmp_path, "model", {"model.json": "a"}, formula="a")
    write_folder(tmp_path, "design", {"design.json": "of a"})
    write_folder(tmp_path, "model", {"model.json": "a again"}, formula="a")
    assert held(tmp_path) == {"model.json": "a again", "design.json": "of a"}
    write_folder(tmp_path, "model", {"model.json": "b"}, formula="b")
    assert held(tmp_path) == {"model.json": "b", "formulafit-backup-1/design.json": "of a"}


def test_one_file_of_another_model_does_not_join_a_folder(tmp_path):
    write_folder(tmp_path, "model", OLD, formula="old")
    with pytest.raises(FormulaFitError, match="model's own files"):
        write_file(tmp_path / "model.xlsx", "predictions")
    with pytest.raises(FormulaFitError, match="model's own files"):
        write_file(tmp_path / "model.xlsx", "another size", formula="new", protect=[tmp_path / "model.json"])
    write_file(tmp_path / "model.json", "new", formula="new")
    assert held(tmp_path) == {"model.json": "new"} | {f"formulafit-backup-1/{name}": "old" for name in OLD}


def test_a_lone_file_is_backed_up_unless_it_is_ours_of_the_same_kind(tmp_path):
    path = tmp_path / "a.xlsx"
    for text in ("first", "second"):
        write_file(path, text, kind="excel")
    assert list(tmp_path.iterdir()) == [path]
    write_file(path, "third", kind="predictions")
    path.write_text("edited")
    write_file(path, "fourth", kind="predictions")
    backups = {"formulafit-backup-1/a.xlsx": "second", "formulafit-backup-2/a.xlsx": "edited"}
    assert held(tmp_path) == {"a.xlsx": "fourth"} | backups


def test_a_companion_that_is_no_longer_wanted_goes(tmp_path):
    write_files({tmp_path / "a.json": "old", tmp_path / "a.csv": "rows"})
    write_files({tmp_path / "a.json": "new", tmp_path / "a.csv": None})
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.json", "new")]


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def locked(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    path = write_file(tmp_path / "model.xlsx", "old")
    monkeypatch.setattr(os, "replace", locked)
    with pytest.raises(FormulaFitError, match=r"model\.xlsx.*open in another program"):
        write_file(path, "new")
    assert [p.read_text() for p in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("version", [1, 2])
def test_an_inventory_is_read(tmp_path, version):
    shutil.copy(FIXTURES / f"inventory_v{version}.json", tmp_path / NAME)
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "old.json").write_text("old")
    write_folder(tmp_path, "report", {"report.html": "new"})
    assert held(tmp_path) == {"report.html": "new"}


@pytest.mark.parametrize("inventory", ["{", '{"version": 9}', '{"version": 1, "files": {"../mine": ""}}'])
def test_a_bad_inventory_only_costs_a_backup(tmp_path, inventory):
    (tmp_path / "mine").write_text("mine")
    write_folder(tmp_path / "out", "report", {"a": "old"})
    (tmp_path / "out" / NAME).write_text(inventory)
    write_folder(tmp_path / "out", "report", {"a": "new"})
    assert held(tmp_path) == {"mine": "mine", "out/a": "new", "out/formulafit-backup-1/a": "old"}


def test_an_input_is_protected_under_any_spelling_and_is_never_stale(tmp_path):
    (source,) = write_folder(tmp_path / "data", "model", {"mixes.csv": "old"})
    with pytest.raises(FormulaFitError, match="overwrite an input"):
        write_file(tmp_path / "data" / ".." / "data" / "mixes.csv", "new", protect=[source])
    write_folder(tmp_path / "data", "model", {"model.json": "new"}, protect=[source])
    assert source.read_text() == "old"


def test_a_file_in_the_place_of_a_folder_is_refused(tmp_path):
    with pytest.raises(FormulaFitError, match="not a folder"):
        write_file(write_file(tmp_path / "result", "old") / "model.json", "new")
