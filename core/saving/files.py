"""Writing files so that nothing of the user's is lost, and a failure leaves no mixture of old and new."""

import errno
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from formulafit.core.errors import FormulaFitError
from formulafit.core.saving.inventory import (
    NAME,
    VERSION,
    Inventory,
    digest,
    file_digest,
    keep_receipt,
    read_inventory,
    read_receipt,
)
from formulafit.core.saving.swap import STAGE, back_up, settled, swap, write_draft

PathLike = str | os.PathLike[str]
Content = str | bytes


def check_writable(paths: Iterable[PathLike], *, protect: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, outputs that are locked or are among the inputs in `protect`."""
    inputs = list(protect)
    for path in map(Path, paths):
        with _explained(path):
            _check_place(path, inputs)
            if path.exists():
                _check_closed(path)


def write_folder(
    folder: PathLike,
    kind: str,
    contents: Mapping[str, Content | None],
    *,
    protect: Iterable[PathLike] = (),
    formula: object = None,
    earlier: Mapping[str, str] | None = None,
) -> list[Path]:
    """Replace the folder's results of one `kind`, as a whole or not at all. A content of None leaves no such file.

    When a model's `formula` is not the one that was there, the other kinds, made from that one, go to the backup.
    `earlier` has the hashes of further files of this kind, beyond those in the inventory.
    """
    folder, protect = Path(folder), list(protect)
    new = {name: _bytes(content) for name, content in contents.items() if content is not None}
    for name in contents:
        _check_place(folder / name, protect)
    with _explained(folder), settled(folder):
        before = read_inventory(folder)
        own = {**(earlier or {}), **before.sets.pop(kind, {})}
        after = Inventory(VERSION, before.formula if formula is None else _identity(formula), {})
        leaving = {*own, *contents}
        if before.formula in ("", after.formula):
            after.sets |= before.sets
        else:
            leaving.update(*before.sets.values())
        after.sets[kind] = {name: digest(content) for name, content in new.items()}

        def is_spare(name: str) -> bool:
            return name == NAME or file_digest(folder / name) in (own.get(name), after.sets[kind].get(name))

        _swap(folder, {**new, NAME: msgspec.json.encode(after)}, leaving, is_spare, protect)
    return [folder / name for name in new]


def write_files(
    contents: Mapping[Path, Content | None], *, protect: Iterable[PathLike] = (), kind: str = "", formula: object = None
) -> Path:
    """Write a file that the user named, together with any that go beside it, and return its path.

    What was there is backed up, unless we wrote it as the same `kind` of file and it is unchanged. To replace a
    file of another `formula` in a folder of results sends all those results to the backup.
    """
    first, protect = next(iter(contents)), list(protect)
    check_writable(contents, protect=protect)
    folder, new = first.parent, {p.name: _bytes(content) for p, content in contents.items() if content is not None}

    def is_spare(name: str) -> bool:
        same = digest(new[name]) if name in new else None
        return name == NAME or file_digest(folder / name) in (read_receipt(folder / name, kind), same)

    _finish_saves(first)
    leaving, results = {path.name for path in contents if path.exists()}, read_inventory(folder)
    if leaving & results.sets.get("model", {}).keys() and _identity(formula) != results.formula:
        leaving.update([NAME], *results.sets.values())
        if formula is None or any(_is_among(folder / name, protect) for name in leaving):
            raise FormulaFitError(f"{first} is one of a saved model's own files. Choose another name.")
    with _explained(first):
        if len({*leaving, *new}) > 1:
            with settled(folder):
                _swap(folder, new, leaving, is_spare, protect)
        else:
            back_up(folder, [name for name in leaving if not is_spare(name)], folder, shutil.copy2)
            replace_file(first, new[first.name])
    for name, content in new.items():
        keep_receipt(folder / name, kind, content)
    return first


def write_file(path: PathLike, content: Content, **details: Any) -> Path:
    """`write_files` for one file."""
    return write_files({Path(path): content}, **details)


def replace_file(path: Path, content: Content) -> Path:
    """Write a file atomically and keep no backup. This is for formulafit's own stores, not for the user's folders."""
    draft = path.with_name(f".{secrets.token_hex(6)}.tmp")
    with _explained(path):
        try:
            write_draft(draft, _bytes(content), path)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return path


def read_bytes(path: PathLike, limit: int) -> bytes:
    """A file's content, refused at once if it is over `limit` bytes."""
    _finish_saves(Path(path))
    try:
        with Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise FormulaFitError(f"{path} is over the limit of {limit / 2**20:g} MB. Is it the right file?")
            return file.read(limit)
    except OSError as error:
        raise FormulaFitError(f"Cannot read {path}: {error.strerror}. Check the name and the folder.") from None


def _finish_saves(path: Path) -> None:
    """Settle any save that was cut short in a folder that `path` may belong to: a study's files lie three deep."""
    for folder in path.absolute().parents[:3]:
        with suppress(OSError):
            if (folder / STAGE).exists():
                with settled(folder):
                    pass


def _swap(
    folder: Path, new: Mapping[str, bytes], leaving: set[str], is_spare: Callable[[str], bool], inputs: list[PathLike]
) -> None:
    def is_spare_and_closed(name: str) -> bool:
        _check_closed(folder / name)
        return is_spare(name)

    swap(folder, new, [name for name in leaving if not _is_among(folder / name, inputs)], is_spare_and_closed)


def _check_place(path: Path, inputs: list[PathLike]) -> None:
    folder = next((parent for parent in path.absolute().parents if parent.exists()), path.parent)
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise FormulaFitError(f"Cannot write {path}: {folder} is not a folder you may write in. Choose another.")
    if path.exists() and not path.is_file():
        raise FormulaFitError(f"Cannot write {path}: it is a folder or a device. Give a file name.")
    if _is_among(path, inputs):
        raise FormulaFitError(f"Writing {path} would overwrite an input. Choose another output name.")


def _check_closed(path: Path) -> None:
    # Outside Windows an open document is not locked; the program leaves an owner file beside it instead.
    for owner in (path.with_name(f"~${path.name}"), path.with_name(f".~lock.{path.name}#")):
        if owner.exists():
            raise OSError(errno.EBUSY, f"it is marked as open (if it is not, delete {owner.name})", str(path))
    path.open("r+b").close()


def _is_among(path: Path, inputs: list[PathLike]) -> bool:
    return path.exists() and any(Path(source).exists() and path.samefile(source) for source in inputs)


def _identity(formula: object) -> str:
    return digest(msgspec.json.encode(formula))


def _bytes(content: Content) -> bytes:
    return content.encode() if isinstance(content, str) else content


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        named = error.filename if error.errno in (errno.EBUSY, errno.EACCES) and error.filename else path
        cure = "Make room" if error.errno == errno.ENOSPC else "If it is open in another program, close it"
        said = f"Cannot write {named}: {error.strerror}. {cure}; or choose another name."
        raise FormulaFitError(" ".join([said, *getattr(error, "__notes__", ())])) from None
