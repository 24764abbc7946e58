"""Checking a formula over whole ranges of its inputs."""

from collections.abc import Mapping
from typing import Any

from formulafit.analysis.audit.checks import run_audit
from formulafit.analysis.audit.findings import Audit
from formulafit.core.model import Model

# How many times the effort of the quick audit that comes with every fit.
_THOROUGH = 8


def audit(model: Model, ranges: Mapping[str, Any] | None = None) -> Audit:
    """Where the formula is undefined, which way it moves with each input, where it is negative, and its jumps.

    `ranges` replace training ranges: `{"cement": (300, 600), "age": 28, "shape": ["round"]}`.
    """
    return run_audit(model, ranges, _THOROUGH)
