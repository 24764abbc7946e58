"""What all figures share: page sizes, lettering, colours, labels and the files."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from formulafit.core.columns import Column, Mask

T = TypeVar("T")

# In inches: 160 mm of text, and as much of a page as leaves room for a caption.
WIDTH, TALLEST = 6.3, 8.2
DPI = 300
MOST_PANELS = 24
GREY, INK, BLUE, ORANGE = "#8c8c8c", "#222222", "#0072b2", "#d55e00"
# After Okabe and Ito, and Tol: apart for colour-blind readers. Markers and dashes tell them apart in grey print.
_COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933", "#555555")
_MARKERS = "osD^vP<X>*h"
_DASHES = ("-", "--", "-.", ":")
_MOST_POINTS = 3000
# matplotlib's own font has no Chinese, Japanese or Korean; these come with Windows, macOS and Linux.
_FALLBACKS = ("Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS", "Noto Sans CJK JP")

_SETTINGS = {
    "font.size": 7.5, "axes.titlesize": 8, "axes.labelsize": 7.5, "legend.fontsize": 7, "xtick.labelsize": 7,
    "ytick.labelsize": 7, "figure.labelsize": 8, "axes.linewidth": 0.6, "xtick.major.width": 0.6,
    "ytick.major.width": 0.6, "xtick.major.size": 2.5, "ytick.major.size": 2.5, "lines.linewidth": 1.1,
    "lines.markersize": 4, "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False,
    "axes.titlelocation": "left", "axes.formatter.useoffset": False, "axes.formatter.limits": (-4, 6),
    "axes.axisbelow": True, "grid.color": "#e4e4e4", "grid.linewidth": 0.5,
    # Journals refuse Type 3 fonts, and a header's dollar signs are not mathematics.
    "pdf.fonttype": 42, "text.parse_math": False,
}  # fmt: skip


class Rendered(NamedTuple):
    pdf: bytes
    png: bytes
    inches: float


def render(draw: Callable[[], Any]) -> Rendered:
    """The figure as a vector PDF and a PNG. The user's own matplotlib settings neither matter nor change."""
    import matplotlib.style
    from matplotlib.font_manager import fontManager

    installed = {font.name for font in fontManager.ttflist}
    fonts = {"font.family": ["DejaVu Sans", *(name for name in _FALLBACKS if name in installed)]}
    pdf, png = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", _SETTINGS | fonts]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw()
        figure.savefig(png, format="png", dpi=DPI)
        figure.set_layout_engine("none")
        figure.savefig(pdf, format="pdf", dpi=DPI, metadata={"CreationDate": None})
    return Rendered(pdf.getvalue(), png.getvalue(), float(figure.get_figwidth()))


def new_figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure((width, min(height, TALLEST)), layout="constrained")


def panels(count: int, aspect: float = 0.85, most_across: int = 4, **sharing: Any) -> tuple[Any, list[Any]]:
    """A figure with `count` panels in reading order."""
    down = -(-count // most_across)
    across = -(-count // down)
    width = 3.5 if across == 1 else WIDTH
    figure = new_figure(width, down * aspect * (width - 0.4) / across + 0.6)
    grid = figure.subplots(down, across, squeeze=False, **sharing).ravel().tolist()
    for position, axes in enumerate(grid):
        axes.locator_params(nbins=4 if across > 2 else 6)
        if position >= count:
            grid[position - across].tick_params(labelbottom=True)
            axes.remove()
    return figure, grid[:count]


def pages(name: str, items: Sequence[T], most: int = MOST_PANELS) -> list[tuple[str, Sequence[T]]]:
    """`items` shared evenly among as few figures as hold them, with each figure's name."""
    total = -(-len(items) // most)
    step = -(-len(items) // max(total, 1))
    return [(name if total == 1 else f"{name}-{n + 1}", items[n * step : (n + 1) * step]) for n in range(total)]


def legend(figure: Any, handles: Sequence[Any], labels: Iterable[str], scale: float = 1) -> None:
    """One legend above the panels. Given outright, a label may start with an underscore."""
    names = list(labels)
    fitting = max(1, int(figure.get_figwidth() / (0.55 + 0.058 * max(map(len, names)))))
    rows = -(-len(names) // fitting)
    figure.legend(
        handles, names, loc="outside upper center", ncols=-(-len(names) // rows), columnspacing=1.4, markerscale=scale
    )


def look(position: int) -> dict[str, str]:
    """The colour, marker and dashes of the model at this position, the same in every figure."""
    return {
        "color": _COLOURS[position % len(_COLOURS)],
        "marker": _MARKERS[position % len(_MARKERS)],
        "linestyle": _DASHES[position % len(_DASHES)],
    }


def part_colour(part: str) -> str:
    return ORANGE if part in ("test", "all") else BLUE


def some(rows: Mask) -> Any:
    """The rows to draw as points: all, or an even sample of very many."""
    index = np.flatnonzero(rows)
    return index if len(index) <= _MOST_POINTS else np.random.default_rng(0).choice(index, _MOST_POINTS, replace=False)


def clipped(name: str, most: int = 22) -> str:
    """The middle goes, as long names tend to differ at their ends."""
    name = " ".join(name.split())
    return name if len(name) <= most else f"{name[: most - most // 3 - 1]}…{name[-(most // 3) :]}"


def distinct(names: Sequence[str], most: int) -> list[str]:
    """The names clipped, but never so far that two read the same."""
    while len({clipped(name, most) for name in names}) < len(set(names)) and most < max(map(len, names)):
        most += 1
    return [clipped(name, most) for name in names]


def short_names(columns: Sequence[Column]) -> list[str]:
    """The headers if all are short, and else the symbols."""
    headers = [" ".join(column.header.split()) for column in columns]
    return headers if max(map(len, headers)) <= 25 else distinct([column.symbol for column in columns], 25)


def axis_label(column: Column, width: int = 24) -> str:
    """The header with its unit on at most two lines, or else the whole symbol: clipped, two could read the same."""
    header = " ".join(column.header.split())
    unit = f" ({column.unit})" if column.unit else ""
    lines = textwrap.wrap(header if column.unit in header else header + unit, width, break_long_words=False)
    if len(lines) > 2 or max(map(len, lines), default=0) > width:
        lines = textwrap.wrap(column.symbol + unit, width)
    return "\n".join(lines)


def label_panel(axes: Any, column: Column) -> None:
    """Name the x axis in no more than the panel's width."""
    axes.set_xlabel(axis_label(column, {1: 44, 2: 38, 3: 26}.get(axes.get_gridspec().ncols, 19)))


def in_unit(quantity: str, column: Column) -> str:
    return f"{quantity} ({column.unit})" if column.unit else quantity


def level_ticks(axes: Any, levels: Sequence[str]) -> None:
    """A category's levels along the x axis; of very many, every few."""
    step = -(-len(levels) // 10)
    names = distinct(levels[::step], 14)
    slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if sum(len(n) + 2 for n in names) > 20 else {}
    axes.set_xticks(range(0, len(levels), step), names, **slanted)
    axes.set_xlim(-0.6, len(levels) - 0.4)


def file_name(label: str, position: int) -> str:
    """A model's label as part of a file name that LaTeX can include."""
    return label if re.fullmatch("[a-z0-9]+", label) else f"model{position + 1}"
