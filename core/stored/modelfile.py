"""Reading a model back: from its file of any version with the rows beside it, or from an export that embeds it."""

import csv
import math
from dataclasses import replace
from pathlib import Path

import msgspec
from msgspec import Struct

from formulafit.core.columns import Floats
from formulafit.core.constraints import Constraints
from formulafit.core.errors import FormulaFitError
from formulafit.core.host import host
from formulafit.core.model import LEAVES, UNSEEN, Candidate, Model
from formulafit.core.saving.files import PathLike, read_bytes
from formulafit.core.scoring.metrics import METRICS
from formulafit.core.scoring.validation import Validation
from formulafit.core.stored import rowsfile
from formulafit.core.stored.migration import from_version_1
from formulafit.core.stored.modelformat import FACTS, FORMAT, MAX_BYTES, VERSION, ModelFile, checksum
from formulafit.core.wording.notes import Private

_EDITED = (
    "The formula was edited after it was saved, so the old scores and intervals do not apply to it and were left out. "
    "To give it intervals, calibrate it on new results."
)


class _Envelope(Struct):
    format: str = ""
    version: int = 0


def load(path: PathLike) -> Model:
    """Read a model from its model file and the rows file beside it, or from a workbook that formulafit exported."""
    path = Path(path)
    if path.suffix.lower() != ".json":
        for exporter in host().exporters.values():
            if exporter.read and exporter.suffix == path.suffix.lower():
                model: Model = exporter.read(path)
                return replace(model, sources=(path.absolute(),))
    content, beside = read_bytes(path, MAX_BYTES), rowsfile.rows_path(path)
    return loads(content, str(path), read_bytes(beside, rowsfile.MAX_BYTES) if beside.is_file() else None)


def dumps(model: Model) -> bytes:
    """The content of a model file that has no rows file."""
    return model.stored().encode()


def loads(content: str | bytes, name: str = "The model", rows: bytes | None = None) -> Model:
    """The model in the content of a model file and of its rows file. `name` is how errors speak of it."""
    if len(content) > MAX_BYTES:
        raise FormulaFitError(f"{name} is over the limit of {MAX_BYTES // 2**20} MB for a model file.")
    try:
        text = content if isinstance(content, str) else content.decode("utf-8-sig")
        envelope = msgspec.json.decode(text, type=_Envelope)
        if envelope.format == FORMAT and envelope.version == 1:
            return _model(*from_version_1(text)).summarised()
        if envelope.format == FORMAT and envelope.version == VERSION:
            return _model(msgspec.json.decode(text, type=ModelFile), rows)
    except (msgspec.MsgspecError, csv.Error, ValueError, OverflowError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)[:200].rstrip(".")
        raise FormulaFitError(
            f"{name} is damaged or is not a model file ({cause}). Use an undamaged copy, or fit the model again."
        ) from None
    if envelope.format == FORMAT and envelope.version > VERSION:
        raise FormulaFitError(
            f"{name} has format version {envelope.version}, from a newer formulafit; this one reads up to "
            f"version {VERSION}. Upgrade formulafit."
        )
    raise FormulaFitError(f"{name} is not a formulafit model file. Give the model.json that `fit` wrote.")


def _model(stored: ModelFile, rows: bytes | None) -> Model:
    stored.check()
    chosen = stored.front[stored.chosen]
    model = Model(chosen.formula, **{name: getattr(stored, name) for name in FACTS})
    unseen: dict[str, Floats] = {}
    if rows is not None and stored.rows == rowsfile.rows_digest(rows):
        data, held_out, unseen = rowsfile.read_rows(rows, model.inputs, model.target)
        model = model.with_rows(data, held_out)
    elif rows is not None and stored.rows:
        note = "The rows file beside the model was edited or is another model's, so the model was loaded without it."
        model = replace(model, notes=(*model.notes, Private(note, stored="")))
    if chosen.check != checksum(chosen.formula):
        # The other notes, and the constraints, were said and proved of the old formula.
        notes = (*(note for note in model.notes if note == LEAVES or isinstance(note, Private)), _EDITED)
        return replace(model, origin="edited", validation=Validation(), constraints=Constraints(), notes=notes)
    front = {
        position: Candidate(
            member.formula,
            {part: {name: _number(found.get(name)) for name in METRICS} for part, found in member.scores.items()},
            member.calibration,
            member.folds,
            unseen.get(UNSEEN.format(member.formula.size)),
        )
        for position, member in enumerate(stored.front)
        if member is chosen or member.check == checksum(member.formula)
    }
    errors = {name: _number(error) for name, error in stored.errors.items()}
    return replace(model, errors=errors).with_front(list(front.values()), front[stored.chosen])


def _number(stored: float | None) -> float:
    return math.nan if stored is None else stored
