"""What the add-in's VBA calls when it starts Python."""

import atexit
import sys
from typing import Any

from formulafit.addin.process import settle_in

# The exit status that tells the VBA of Apple's errAEEventNotPermitted.
NOT_PERMITTED = 77
_APPLE_NOT_PERMITTED = -1743


def _start() -> Any:
    settle_in()
    import xlwings

    # At exit, xlwings would end every windowless Excel on Windows, and run any macro called CleanUp on a Mac.
    for name in ("xlwings._xlwindows", "xlwings._xlmac"):
        if cleanup := getattr(sys.modules.get(name), "cleanup", None):
            atexit.unregister(cleanup)
    return xlwings


def serve(class_id: str) -> None:
    """Answer worksheet functions until Excel closes."""
    _start().serve(class_id)


def press(action: str, process_id: int, *encoded: str) -> None:
    """Do a button's work. `encoded` are the workbook's name and the user's answers, as hex digits of UTF-16."""
    xlwings = _start()
    from formulafit.addin.actions import show_help
    from formulafit.addin.excel.buttons import perform

    book_name, *answers = (bytes.fromhex(text).decode("utf-16-be") for text in encoded)
    if action == "help" and process_id:
        show_help()  # on Windows, xlwings cannot find an Excel that has no workbook open
    elif app := xlwings.apps[process_id] if process_id else xlwings.apps.active:
        try:
            app.status_bar = "formulafit: working..."
        except Exception as error:
            if getattr(error, "errornumber", None) == _APPLE_NOT_PERMITTED:
                sys.exit(NOT_PERMITTED)
            raise
        perform(app, action, book_name, answers)
