"""The folder of files that a fit leaves behind."""

from collections.abc import Iterable
from pathlib import Path

from formulafit.core.errors import FormulaFitError
from formulafit.core.files import PathLike, write_file
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.modelfile import dumps


def standard_paths(folder: PathLike) -> dict[str, Path]:
    """Where `save_all` writes: the model file under "model", then each standard export by exporter."""
    exports = {name: Path(folder, f"model{e.suffix}") for name, e in host().exporters.items() if e.standard}
    return {"model": Path(folder, "model.json"), **exports}


def save_all(model: Model, folder: PathLike, *, protect: Iterable[PathLike] = ()) -> list[Path]:
    """Write model.json, model.xlsx, model.tex and model.py. One that fails does not cost the others."""
    written, failures = [], []
    protect = [*protect, *model.sources]
    for name, path in standard_paths(folder).items():
        try:
            written.append(write_file(path, dumps(model) if name == "model" else model.export(name), protect=protect))
        except FormulaFitError as error:
            stale = " The file there is from an earlier model." if path.exists() else ""
            failures.append(f"{path.name} was not written. {error}{stale}")
    if failures:
        raise FormulaFitError(" ".join(failures) + (f" Written: {', '.join(map(str, written))}." if written else ""))
    return written
