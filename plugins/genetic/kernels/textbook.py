"""Scores an expression as it stands: no weights, no fitted constants, and the training error alone."""

import numpy as np

from formulafit.plugins.search.kernels.compiler import kernel, unit
from formulafit.plugins.search.kernels.fitting import RESOLUTION
from formulafit.plugins.search.kernels.intervals import is_defined
from formulafit.plugins.search.kernels.layout import DATA, Model, Term, Workspace
from formulafit.plugins.search.kernels.scoring import predict
from formulafit.plugins.search.kernels.slopes import is_monotonic
from formulafit.plugins.search.kernels.terms import assemble, missing_inputs


@kernel
def is_viable(w: Workspace, term: Term) -> bool:
    """Whether a term is defined throughout the training ranges."""
    return assemble(w, term) and is_defined(w, DATA)


@unit
def plain_error(w: Workspace, model: Model) -> float:
    """ln(loss) of viable terms with the weights that they have, raised for each demand that they miss.

    `model.error` is finite if they miss none.
    """
    w.candidates += 1
    loss = predict(w, model) + RESOLUTION
    faults = missing_inputs(w, model) + (not is_monotonic(w, model))
    model.error = np.inf if faults else loss
    return np.log(loss) + w.tuning.missing_input * faults if loss < np.inf else np.inf
