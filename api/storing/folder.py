"""The folder of files that a fit leaves behind."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from formulafit.core.errors import FormulaFitError
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.saving.files import Content, PathLike, write_folder
from formulafit.core.stopping import stoppable
from formulafit.core.stored.rowsfile import rows_path
from formulafit.core.table import describe_headers

MODEL_FILE = "model.json"


class Outputs:
    """The files of a folder, by name, made before any is written. One that fails is None, and costs no other."""

    def __init__(self) -> None:
        self.contents: dict[str, Content | None] = {}
        self._failures: list[str] = []

    def add(self, name: str, make: Callable[[], Content]) -> None:
        self.contents[name] = None
        try:
            self.contents[name] = make()
        except FormulaFitError as error:
            self._failures.append(f"{name} was not written. {error}")

    def add_model_file(self, model: Model, name: str) -> None:
        self.contents |= {path.as_posix(): content for path, content in model.files(name).items()}

    def add_model(self, model: Model, prefix: str = "") -> None:
        """The model file and each standard export."""
        self.add_model_file(model, prefix + MODEL_FILE)
        for exporter, name in _exports().items():
            self.add(prefix + name, partial(model.export, exporter, None))

    def raise_failures(self, folder: PathLike) -> None:
        if self._failures:
            raise FormulaFitError(f"{' '.join(self._failures)} The other files are in {folder}.")


def standard_paths(folder: PathLike) -> dict[str, Path]:
    """Where `save_all` writes: the model file under "model", its "rows", then each standard export by exporter."""
    names = {"model": MODEL_FILE, "rows": rows_path(MODEL_FILE).name, **_exports()}
    return {key: Path(folder, name) for key, name in names.items()}


def target_folders(out: Path, targets: Sequence[str]) -> dict[str, Path]:
    """`out` for a single target, and else a folder in it for each."""
    if len(targets) == 1:
        return {targets[0]: out}
    symbols = [column.symbol for column in describe_headers(targets)]
    # D and d would be one folder on Windows and macOS. A study keeps its finished fits in `fits`.
    if len({"fits", *map(str.casefold, symbols)}) <= len(symbols):
        symbols = [f"{number}_{symbol}" for number, symbol in enumerate(symbols, 1)]
    return {header: out / symbol for header, symbol in zip(targets, symbols, strict=True)}


def save_all(model: Model, folder: PathLike, *, protect: Iterable[PathLike] = ()) -> list[Path]:
    """Write model.json, its rows, model.xlsx, model.tex and model.py together, in place of any earlier model's files.

    A file in the way that formulafit did not write, or that has been edited, goes to a backup folder.
    """
    outputs, protect = Outputs(), [*protect, *model.sources]
    # The model may have taken long to find, so a first Ctrl-C waits until it is safe.
    with stoppable(None) as stop:
        outputs.add_model(model)
        written = write_folder(folder, "model", outputs.contents, protect=protect, formula=model.formula)
    if stop.is_set():
        raise KeyboardInterrupt
    outputs.raise_failures(folder)
    return written


def _exports() -> dict[str, str]:
    """The file of each standard exporter. One whose suffix is taken adds its own name."""
    names: dict[str, str] = {}
    for name, exporter in host().exporters.items():
        if exporter.standard:
            plain = f"model{exporter.suffix}"
            names[name] = f"model-{name}{exporter.suffix}" if plain in (MODEL_FILE, *names.values()) else plain
    return names
