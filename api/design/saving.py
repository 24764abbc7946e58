"""A design's files."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from formulafit.analysis.optimize.design import Design
from formulafit.core.saving.files import PathLike, write_folder
from formulafit.reports.design import tradeoff_plot


def design_json(design: Design) -> bytes:
    front = design.tradeoff.front if design.tradeoff else ()
    content = {
        "format": "formulafit-design",
        "version": 2,
        **{name: getattr(design, name) for name in ("notes", "objective", "value", "mix", "tolerances", "totals")},
        "level": design.level,
        "predictions": {name: prediction._asdict() for name, prediction in design.predictions.items()},
        **{part: [entry._asdict() for entry in getattr(design, part)] for part in ("constraints", "checks", "nearest")},
        "tradeoff": design.tradeoff and {"names": design.tradeoff.names, "front": [p._asdict() for p in front]},
    }
    return msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n"


def save_design(design: Design, folder: PathLike, *, protect: Iterable[PathLike] = ()) -> list[Path]:
    """Write design.json and, if there is a trade-off, tradeoff.png."""
    plot = tradeoff_plot(design.tradeoff) if design.tradeoff else None
    contents = {"design.json": design_json(design), "tradeoff.png": plot}
    return write_folder(folder, "design", contents, protect=protect)
