"""What an audit reports."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from formulafit.core.exporter import Review

Check = Literal["undefined", "direction", "negative", "jump", "units"]
Evidence = Literal["proved", "example", "sampled"]

COLUMNS = ("Check", "Subject", "Result", "Evidence", "Detail", "Example")
_EVIDENCE = {"proved": "proved", "example": "shown by example", "sampled": "no exception found; not proved"}


@dataclass(frozen=True)
class Finding:
    """One result. `evidence` is "proved" over the whole of the ranges, an "example", or merely "sampled".

    `subject` is an input's header or a part of the formula. `example` is an input, by header.
    """

    check: Check
    subject: str
    result: str
    evidence: Evidence
    detail: str = ""
    example: Mapping[str, float | str] | None = None


@dataclass(frozen=True)
class Audit:
    """A short `summary`, and every finding behind it. `symbols` gives the examples their short names."""

    summary: tuple[str, ...]
    findings: tuple[Finding, ...]
    symbols: Mapping[str, str]

    def of(self, check: Check) -> list[Finding]:
        return [finding for finding in self.findings if finding.check == check]

    @property
    def directions(self) -> dict[str, str]:
        """By header: "rises", "falls", "turns", "no effect", or for a category "differs by level"."""
        return {finding.subject: finding.result for finding in self.of("direction")}

    def review(self) -> Review:
        rows = tuple(
            (f.check, f.subject, f.result, _EVIDENCE[f.evidence], f.detail, in_words(f.example or {}, self.symbols))
            for f in self.findings
        )
        return Review("Audit", self.summary, COLUMNS, rows)

    def __str__(self) -> str:
        return "\n".join(self.summary)


def in_words(example: Mapping[str, float | str], symbols: Mapping[str, str]) -> str:
    return ", ".join(f"{symbols[h]} = {x if isinstance(x, str) else shown(x)}" for h, x in example.items())


def shown(x: float) -> str:
    """Six digits, or what it takes to stay on the right side of a threshold."""
    short = float(f"{x:.10g}") if abs(x) > math.ulp(0) else 0.0
    if x == short:
        return f"{x:.10g}"
    if math.nextafter(short, x) == x:
        return f"just {'above' if x > short else 'below'} {short:.10g}"
    return f"{x:.6g}"
