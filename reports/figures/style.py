"""What all figures share: page sizes, lettering, colours, labels and the files."""

import io
import re
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar, copy_context
from typing import Any, NamedTuple, TypeVar

import numpy as np

from formulafit.core.columns import Column, Mask
from formulafit.core.wording import symbols
from formulafit.core.wording.numbers import exact
from formulafit.core.wording.tabular import Phrase, Symbol, phrase
from formulafit.reports.figures.options import MM, Wishes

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
    # Journals refuse Type 3 fonts.
    "pdf.fonttype": 42,
}  # fmt: skip
# In inches: the narrowest panel that can be read, and an average letter of a label.
_LEAST_PANEL, _LETTER = 1.4, 0.066
# What matplotlib's mathematics can set. On a line with any other letter, it would not look in the other fonts.
_SETTABLE = re.compile("[ -ԯḀ-⏿]*")
# The wishes for the figure that is being drawn. Like matplotlib's own settings, they reach every function.
_wishes: ContextVar[Wishes] = ContextVar("wishes", default=Wishes())  # noqa: B039
# matplotlib's style is the whole process's, so two threads must not draw at once.
_drawing = threading.Lock()


class Rendered(NamedTuple):
    pdf: bytes
    png: bytes
    inches: float


def render(draw: Callable[[], Any], wishes: Wishes | None = None) -> Rendered:
    """The figure as a vector PDF and a PNG. The user's own matplotlib settings neither matter nor change."""
    import matplotlib.style
    from matplotlib.font_manager import fontManager

    installed = {font.name for font in fontManager.ttflist}
    fonts = {"font.family": ["DejaVu Sans", *(name for name in _FALLBACKS if name in installed)]}
    pdf, png = io.BytesIO(), io.BytesIO()
    with _drawing, matplotlib.style.context(["default", _SETTINGS | fonts]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        context = copy_context()
        context.run(_wishes.set, wishes or Wishes())
        figure = context.run(draw)
        figure.savefig(png, format="png", dpi=DPI)
        figure.set_layout_engine("none")
        figure.savefig(pdf, format="pdf", dpi=DPI, metadata={"CreationDate": None})
    return Rendered(pdf.getvalue(), png.getvalue(), float(figure.get_figwidth()))


def new_figure(width: float, height: float) -> Any:
    """Of this size in inches, unless the user set another."""
    from matplotlib.figure import Figure

    wide, high = _wishes.get().size
    return Figure((wide / MM if wide else width, high / MM if high else min(height, TALLEST)), layout="constrained")


def figure_width(usual: float = WIDTH) -> float:
    return (_wishes.get().size[0] or usual * MM) / MM


def panels(count: int, aspect: float = 0.85, most_across: int = 4, **sharing: Any) -> tuple[Any, list[Any]]:
    """A figure with `count` panels in reading order."""
    down = -(-count // max(1, min(most_across, int(figure_width() / _LEAST_PANEL))))
    across = -(-count // down)
    width = figure_width(3.5 if across == 1 else WIDTH)
    figure = new_figure(width, down * aspect * (width - 0.4) / across + 0.6)
    grid = figure.subplots(down, across, squeeze=False, **sharing).ravel().tolist()
    for position, axes in enumerate(grid):
        axes.locator_params(nbins=4 if width / across < 2.5 else 6)
        if position >= count:
            grid[position - across].tick_params(labelbottom=True)
            axes.remove()
    return figure, grid[:count]


def pages(name: str, items: Sequence[T], most: int = MOST_PANELS) -> list[tuple[str, Sequence[T]]]:
    """`items` shared evenly among as few figures as hold them, with each figure's name."""
    total = -(-len(items) // most)
    step = -(-len(items) // max(total, 1))
    return [(name if total == 1 else f"{name}-{n + 1}", items[n * step : (n + 1) * step]) for n in range(total)]


def legend(figure: Any, handles: Sequence[Any], labels: Iterable[str | Phrase], scale: float = 1) -> None:
    """One legend above the panels. Given outright, a label may start with an underscore."""
    given = list(labels)
    names = list(map(lettered, given))
    fitting = max(1, int(figure.get_figwidth() / (0.55 + 0.058 * max(len(str(name)) for name in given))))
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


def lettered(text: str | Phrase, width: int = 0) -> str:
    """Text for matplotlib, in lines of about `width` letters. Symbols are typeset, and all else stays text.

    Every name from a table must pass through here, as matplotlib takes what is between dollar signs for mathematics.
    """
    parts = phrase(text).parts
    found = (part for part in parts if isinstance(part, Symbol))
    # While the lines are broken, each symbol is a run of as many marks as it is wide.
    marked = "".join(p.replace("\0", "") if isinstance(p, str) else "\0" * len(p.stem + p.subscript) for p in parts)
    lines = textwrap.wrap(marked, width, break_long_words=False) if width else marked.split("\n")
    spell = _mathematics if _SETTABLE.fullmatch(str(text).replace("\n", "")) else str
    # A backslash just before a symbol would escape its dollar sign.
    escaped = "\n".join(lines).replace("$", r"\$").replace("\\\0", "\\ \0")
    return re.sub("\0+", lambda _: spell(next(found)), escaped)


def _mathematics(symbol: Symbol) -> str:
    stem = symbol.stem if symbol.is_letter else rf"\mathrm{{{symbol.stem}}}"
    index = symbol.subscript.replace(",", "{,}")
    return f"${stem}{'′' * symbol.primed}" + rf"_{{\mathrm{{{index}}}}}" * bool(index) + "$"


def short_names(columns: Sequence[Column]) -> list[str]:
    """For ticks: each column's symbol, or the words that it abridges if all those are short."""
    full = [symbols.described(column) for column in columns]
    short = [symbols.symbol(column) for column in columns]
    words = [s if str(f).endswith(f", {s}") else f for f, s in zip(full, short, strict=True)]
    names = words if max(len(str(name)) for name in words) <= 25 and len(set(words)) == len(words) else short
    cut = distinct(list(map(str, names)), 25)
    return [lettered(name if str(name) == text else text) for name, text in zip(names, cut, strict=True)]


def axis_label(column: Column, width: int = 24, before: str = "") -> str:
    """The user's label; else the quantity, its symbol and its unit on at most two lines, or just the last two.

    `before` is a word such as "Measured".
    """
    if given := _wishes.get().labels.get(column.header):
        return lettered(phrase(before and f"{before} ", symbols.within(given, column)), width)
    full = symbols.in_unit(symbols.described(column), column)
    lines = textwrap.wrap(f"{before} {full}".strip(), width, break_long_words=False)
    label = full if len(lines) <= 2 and max(map(len, lines), default=0) <= width else symbols.labelled(column)
    # The label starts with a capital, but a symbol or an abbreviation keeps its case.
    if isinstance(first := label.parts[0], str) and re.match(r"[A-Za-z][a-z]{2,}\b", first):
        label = phrase((first[0].lower() if before else first[0].upper()) + first[1:], *label.parts[1:])
    return lettered(phrase(before and f"{before} ", label), width)


def label_panel(axes: Any, column: Column) -> None:
    """Name the x axis in no more than the panel's width, and scale it."""
    axes.set_xlabel(axis_label(column, min(44, _letters(axes))))
    scale(axes, x=column)


def _letters(axes: Any) -> int:
    """About as many as fit below a panel."""
    return int((axes.figure.get_figwidth() / axes.get_gridspec().ncols - 0.3) / _LETTER)


def is_log(column: Column) -> bool:
    return column.header in _wishes.get().log


def scale(axes: Any, x: Column | None = None, y: Column | None = None) -> None:
    """Make these axes logarithmic, if the user asked that for their columns."""
    for name, column in (("x", x), ("y", y)):
        if column and is_log(column):
            log_axis(axes, name)


def log_axis(axes: Any, name: str) -> None:
    """With plain numbers, at as many of 1, 2 and 5 as there is room for."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

    class Sparse(LogLocator):
        def tick_values(self, vmin: float, vmax: float) -> Any:
            decades, room = np.log10(vmax / vmin), axis.get_tick_space()
            # matplotlib allows for labels of three or four digits.
            room = max(int(room * min(3.5 / len(exact(float(f"{vmax:.1g}")).text), 1)) if name == "x" else room, 2)
            if decades < 0.7:
                return MaxNLocator(min(room, 4)).tick_values(vmin, vmax)
            # Less than two decades might hold a single power of ten.
            subs = (1, 2, 5) if 3 * decades <= room else (1, 3) if 2 * decades <= room or decades < 2 else (1,)
            return LogLocator(subs=subs, numticks=max(room, 5)).tick_values(vmin, vmax)

    axes.set(**{f"{name}scale": "log"})
    axis = getattr(axes, f"{name}axis")
    axis.set_major_locator(Sparse())
    axis.set_major_formatter(lambda value, _: exact(value).text)
    axis.set_minor_formatter(NullFormatter())


def in_unit(quantity: str, column: Column) -> str:
    """`RMSE (kN)`."""
    return lettered(symbols.in_unit(quantity, column))


def level_ticks(axes: Any, levels: Sequence[str]) -> None:
    """A category's levels along the x axis; of very many, every few."""
    step = -(-len(levels) // 10)
    names = distinct(levels[::step], 14)
    slanted = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        if sum(len(n) + 2 for n in names) > _letters(axes)
        else {}
    )
    axes.set_xticks(range(0, len(levels), step), list(map(lettered, names)), **slanted)
    axes.set_xlim(-0.6, len(levels) - 0.4)


def file_name(label: str, position: int) -> str:
    """A model's label as part of a file name that LaTeX can include."""
    return label if re.fullmatch("[a-z0-9]+", label) else f"model{position + 1}"
