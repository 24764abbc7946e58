"""The record of what formulafit wrote, which tells its own untouched files from the user's.

A folder of results has an inventory, which travels with it. A lone file has a receipt in the user's cache, so that
nothing else appears beside it. Losing either costs no more than a needless backup.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec
import platformdirs
from msgspec import Struct

NAME = ".formulafit-files.json"
VERSION = 2
RECEIPTS = platformdirs.user_cache_path("formulafit", appauthor=False) / "receipts"


class Inventory(Struct, omit_defaults=True):
    """`sets` has each file's SHA-256, by kind of result and by path from the folder. `formula` is the model's hash."""

    version: int
    formula: str = ""
    sets: dict[str, dict[str, str]] = {}
    files: dict[str, str] = {}  # Version 1 listed only a report's files.


def read_inventory(folder: Path) -> Inventory:
    """What `folder` is known to hold. A name that leads out of it is ignored."""
    with suppress(OSError, ValueError, msgspec.MsgspecError):
        found = msgspec.json.decode((folder / NAME).read_bytes(), type=Inventory)
        sets = {1: {"report": found.files}, VERSION: found.sets}.get(found.version, {})
        inside = {kind: {n: d for n, d in files.items() if _is_inside(n, folder)} for kind, files in sets.items()}
        return Inventory(VERSION, found.formula, inside)
    return Inventory(VERSION)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def keep_receipt(path: Path, kind: str, content: bytes) -> None:
    with suppress(OSError):
        receipt = _receipt(path, kind)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.write_bytes(digest(content).encode())


def read_receipt(path: Path, kind: str) -> str:
    """The hash of what was last written to `path` as this kind of file."""
    with suppress(OSError, ValueError):
        return _receipt(path, kind).read_bytes().decode()
    return ""


def _receipt(path: Path, kind: str) -> Path:
    return RECEIPTS / digest(os.fsencode(f"{kind} {os.path.normcase(path.resolve())}"))


def _is_inside(name: str, folder: Path) -> bool:
    plain = not Path(name).anchor and ".." not in Path(name).parts
    return plain and folder.resolve() in (folder / name).resolve().parents
