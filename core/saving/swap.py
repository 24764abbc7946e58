"""Exchanging several files of a folder as one step.

The folder itself cannot be renamed: it holds the user's files too, and Windows refuses while anything in it is open.
So the new files are written to a stage inside it, all the old ones move out, a mark is set, and the new ones move in.
Old and new are never seen together. After a kill, `settled` goes back if there is no mark, and on if there is.
"""

import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from formulafit.core.wording.messages import some

STAGE = "formulafit-unfinished-save"
_NEW, _OLD, _KEPT, _MARK = (Path(STAGE, part) for part in ("new", "old", "kept", "mark"))


@contextmanager
def settled(folder: Path) -> Iterator[None]:
    """Have `folder` to ourselves, with any save that was cut short put right."""
    from filelock import FileLock

    lock = folder / ".formulafit.lock"
    with FileLock(lock):
        try:
            _settle(folder)
            yield
        finally:
            # filelock removes it on Windows. Elsewhere a waiter sees that it is gone, and locks a new one.
            if os.name != "nt":
                with suppress(OSError):
                    lock.unlink()


def swap(folder: Path, contents: Mapping[str, bytes], leaving: Iterable[str], is_spare: Callable[[str], bool]) -> None:
    """Put `contents` in a settled folder, in place of the files `leaving`. Those that are not spare get a backup.

    If the old files cannot be replaced, the new ones go to a folder of their own, and the error has a note on it.
    """
    names, drafted = _in_order({*leaving, *contents}), False
    try:
        for name, content in contents.items():
            write_draft(folder / _NEW / name, content, folder / name)
        drafted = True
        for name in reversed(names):
            if (folder / name).is_file():
                _move(folder / name, folder / (_OLD if is_spare(name) else _KEPT) / name)
        (folder / _MARK).touch()
        _move_all(folder / _NEW, folder)
    except BaseException as error:
        if (folder / _MARK).exists():
            for name in reversed(_in_order(contents)):
                if not (folder / _NEW / name).exists():
                    _move(folder / name, folder / _NEW / name)
            (folder / _MARK).unlink()
        if drafted and isinstance(error, OSError):
            _move_all(folder / _NEW, rescue := _free(folder, "formulafit-new"))
            error.add_note(f"Nothing was replaced, and the new files are in {rescue}.")
        raise
    finally:
        _settle(folder)
        for parent in sorted({p for name in names for p in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):
                (folder / parent).rmdir()  # Fails unless it is empty.


def write_draft(draft: Path, content: bytes, like: Path) -> None:
    """Write through to the disk, which may only then turn out to be full, with the permissions of `like`."""
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("wb") as stream:
        if like.exists():
            shutil.copymode(like, draft)
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


def back_up(folder: Path, names: list[str], source: Path, transfer: Callable[[Path, Path], object]) -> None:
    """Move or copy these files of `source` to a new backup in `folder`, and say so."""
    if names:
        backup = _free(folder, "formulafit-backup")
        backup.mkdir()
        for name in names:
            transfer(source / name, backup / name)
        listed = some(sorted(names, key=len), 6)
        logging.getLogger("formulafit").warning("Kept a copy of the earlier %s in %s.", listed, backup)


def _settle(folder: Path) -> None:
    if not (folder / STAGE).exists():
        return
    for part in [_NEW] if (folder / _MARK).exists() else [_KEPT, _OLD]:
        # The user may have put a file there since the kill.
        back_up(folder, [name for name in _files(folder / part) if (folder / name).exists()], folder, _move)
        _move_all(folder / part, folder)
    back_up(folder, _files(folder / _KEPT), folder / _KEPT, _move)
    # The mark must outlast the old files, or they would come back.
    for name in _files(folder / _OLD):
        (folder / _OLD / name).unlink()
    (folder / _MARK).unlink(missing_ok=True)
    shutil.rmtree(folder / STAGE, ignore_errors=True)


def _in_order(names: Iterable[str]) -> list[str]:
    """The main JSON file comes in last and leaves first, so that a folder that shows it is whole."""
    return sorted(names, key=lambda name: (name.endswith(".json"), -len(name), name))


def _files(folder: Path) -> list[str]:
    return _in_order(path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir())


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _move_all(source: Path, target: Path) -> None:
    for name in _files(source):
        _move(source / name, target / name)


def _free(folder: Path, stem: str) -> Path:
    return next(path for number in count(1) if not (path := folder / f"{stem}-{number}").exists())
