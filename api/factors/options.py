"""The options of `safety`. `--help` loads this module, so it imports no numerical library."""

from dataclasses import dataclass

from formulafit.core.settings import Options, Pairs, setting


@dataclass(frozen=True, kw_only=True)
class SafetyOptions(Options):
    variation: Pairs = setting(
        {}, "The inputs' coefficients of variation in practice: fc=0.15 d=5%.", metavar="COL=COV ..."
    )
