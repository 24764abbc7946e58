"""A study's record: its data's hashes, its options, the versions and what it found. `replay` runs it again."""

import hashlib
import os
import platform
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.saving.files import PathLike, read_bytes
from formulafit.core.settings import changed
from formulafit.core.table import DataTable
from formulafit.study.fits import versions
from formulafit.study.options import StudyOptions

FORMAT = "formulafit-study"
VERSION = 2
NAME = "study.json"
_MAX_BYTES = 2**22
# What a study held out if its record does not say.
_FORMER_SHARE = 0.2


class _Envelope(Struct):
    format: str = ""
    version: int = 0


class Source(Struct, frozen=True):
    """`path` leads from the record's folder to the file. `table_sha256` is of the table as it was read."""

    path: str | None
    file_sha256: str | None
    table_sha256: str
    reading: dict[str, Any]


class Result(Struct, frozen=True):
    """`formulas` has a hash of each model's formula, by label."""

    recommended: str
    formulas: dict[str, str]


class Record(Struct, frozen=True):
    format: str
    version: int
    data: Source
    targets: tuple[str, ...]
    options: dict[str, Any]
    versions: dict[str, str]
    results: dict[str, Result] = {}

    def dumps(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self, enc_hook=lambda array: array.tolist())) + b"\n"

    def facts(self) -> dict[str, str]:
        """The record in words, for the report."""
        always = {name: self.options[name] for name in ("seed", "work", "folds", "group_by")}
        given = always | changed(StudyOptions.of(**self.options))
        return {
            **source_facts(self.data),
            **{name: value if isinstance(value, str) else _json(value) for name, value in given.items()},
            "Versions": listed(self.versions),
        }


def recorded(options: StudyOptions) -> dict[str, Any]:
    return vars(options if options.holds_out else replace(options, test_fraction=0.0))


def source_of(table: DataTable, reading: Mapping[str, Any], folder: Path) -> Source:
    columns = [[header, table[header].tolist()] for header in table.headers]
    content = hashlib.sha256(msgspec.json.encode(columns, enc_hook=str)).hexdigest()
    choices = ({"sheet": table.sheet} if table.sheet else {}) | dict(reading)
    if (file := table.path) is None or not file.is_file():
        return Source(None, None, content, choices)
    with file.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    try:
        file = Path(os.path.relpath(file.resolve(), folder.resolve()))
    except ValueError:  # Windows has no relative path from one drive to another.
        file = file.resolve()
    return Source(file.as_posix(), digest, content, choices)


def source_facts(source: Source) -> dict[str, str]:
    facts = {
        "Data file": source.path and Path(source.path).name,
        "SHA-256 of the file": source.file_sha256,
        "SHA-256 of the table": source.table_sha256,
        "Reading": source.reading and _json(source.reading),
    }
    return {name: str(value) for name, value in facts.items() if value}


def all_versions() -> dict[str, str]:
    return {**versions(), "Python": platform.python_version(), platform.system(): platform.machine()}


def listed(found: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in found.items())


def formula_hash(model: Model) -> str:
    return hashlib.sha256(msgspec.json.encode(model.formula)).hexdigest()


def read_record(path: PathLike) -> Record:
    content = read_bytes(path, _MAX_BYTES).removeprefix(b"\xef\xbb\xbf")
    try:
        envelope = msgspec.json.decode(content, type=_Envelope)
        if envelope.format == FORMAT and 1 <= envelope.version <= VERSION:
            record = msgspec.json.decode(content, type=Record)
            # Version 1 has null for the default number of folds.
            options = StudyOptions.of(**{name: value for name, value in record.options.items() if value is not None})
            if options.test_fraction is None and not options.holds_out:
                options = replace(options, test_fraction=_FORMER_SHARE)
            return msgspec.structs.replace(record, options=vars(options))
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise FormulaFitError(f"{path} is damaged or is not a study's record ({error}). Give its {NAME}.") from None
    if envelope.format == FORMAT and envelope.version > VERSION:
        raise FormulaFitError(f"{path} is from a newer formulafit (format {envelope.version}). Upgrade formulafit.")
    raise FormulaFitError(f"{path} is not a study's record. Give the {NAME} that `compare` wrote.")


def _json(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=str), indent=0).decode()
