"""How the workbooks look. A cell's style is any of these names, joined by spaces."""

import math
from typing import Any

from formulafit.core.columns import Column

NAVY, BLUE, ORANGE, GREY, RULE = "#1F3A5F", "#3F7CB8", "#E07B22", "#66707A", "#D9DEE4"

BASE = {"valign": "vcenter"}
STYLES: dict[str, dict[str, Any]] = {
    "title": {"font_size": 18, "bold": True, "font_color": NAVY},
    "section": {"font_size": 12, "bold": True, "font_color": NAVY, "bottom": 2, "bottom_color": NAVY},
    "note": {"font_size": 10, "font_color": GREY},
    "heading": {"bold": True, "font_color": "#FFFFFF", "bg_color": NAVY, "text_wrap": True},
    "accent": {"bg_color": BLUE},
    "muted": {"bold": False, "font_color": GREY, "bg_color": "#EEF0F3"},
    "line": {"bottom": 1, "bottom_color": RULE},
    "input": {"bg_color": "#FFF8DC", "font_color": "#0000C0", "border": 1, "border_color": "#D8C98A"},
    "result": {"bg_color": "#E8F0F9"},
    "large": {"font_size": 20, "bold": True, "font_color": NAVY},
    "equation": {"font_size": 12},
    "grey": {"font_color": GREY},
    "bold": {"bold": True},
    "italic": {"italic": True},
    "lowered": {"font_script": 2},
    "wrap": {"text_wrap": True},
    "shrink": {"shrink": True},
    "left": {"align": "left"},
    "right": {"align": "right"},
    "centre": {"align": "center"},
    "indent": {"align": "left", "indent": 1},
}
# For conditional formats, which can set only colours and weight.
WARNING = {"font_color": "#9C2A00", "bg_color": "#FDE3D3"}
FINE = {"font_color": "#1E7145"}
CURRENT = {"bg_color": "#FFF1BF"}

TEXT = "@"


def range_format(column: Column) -> str:
    """The ends of a range as they were typed, unless they are the long digits of a calculation."""
    short = all(end is None or float(f"{end:.6g}") == end for end in (column.low, column.high))
    return "General" if short else number_format(column)


def number_format(column: Column) -> str:
    """Four or five significant digits at the top of the column's range."""
    size = max(abs(column.low or 0), abs(column.high or 0))
    if not size:
        return "General"
    decimals = 3 - math.floor(math.log10(size))
    if not -6 < decimals < 8:
        return "0.000E+00"
    # A column that spans decades needs more, or its small values would all read 0.
    if column.low and column.low > 0:
        decimals = min(max(decimals, 1 - math.floor(math.log10(column.low))), 8)
    return "0." + "0" * decimals if decimals > 0 else "0"
