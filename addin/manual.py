"""The reference to the functions, as docs/functions.md and as the page that the Help button opens.

`python -m formulafit.addin.manual > docs/functions.md` renews the first.
"""

import sys

from formulafit.addin.functions import FUNCTIONS
from formulafit.addin.ribbon import RIBBON
from formulafit.addin.training import TRAINING
from formulafit.core.host import host
from formulafit.core.settings import describe
from formulafit.templates import render


def markdown() -> str:
    return render("addin/functions.md.j2", functions=FUNCTIONS.values())


def help_page() -> str:
    families = [(family, family.unavailable(), describe(family.settings)) for family in host().families.values()]
    options = [option for cls in TRAINING for option in describe(cls)]
    buttons = [button for group in RIBBON.values() for button in group]
    return render(
        "addin/help.html.j2", functions=FUNCTIONS.values(), options=options, families=families, buttons=buttons
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(markdown().encode())
