"""Answers the Calc extension: a line of JSON in for each call, and a line out. Or does one item of its menu."""

import os
import sys

import msgspec

from formulafit.addin import background
from formulafit.addin.cells import Caller
from formulafit.addin.process import settle_in

_LANGUAGES = ("de", "fr", "es", "it", "nl")


def serve() -> None:
    # Private copies of the pipes, so that nothing a plugin prints or reads can get into the conversation.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    settle_in()
    if items := sys.argv[1:]:
        from formulafit.addin.libreoffice.menu import Spreadsheet, perform

        return perform(Spreadsheet(requests, replies), *items)
    from formulafit.addin.functions import call

    # Calc has no limit like Excel's, so even a slow first run can give its result at once.
    background.FIRST_WAIT = 120

    for line in requests:
        name, values, (folder, separator, decimal, locale) = msgspec.json.decode(line)
        language = "pt" if locale == "pt-BR" else locale[:2] if locale[:2] in _LANGUAGES else "en"
        replies.write(msgspec.json.encode(call(name, values, Caller(folder, separator, decimal, language))) + b"\n")
        replies.flush()
    # LibreOffice has closed. An ordinary exit would wait for a search that is still running.
    os._exit(0)


if __name__ == "__main__":
    serve()
