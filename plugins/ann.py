"""A network with one hidden layer of tanh neurons, written out as equations.

A genetic algorithm finds starting weights, and Levenberg-Marquardt refines them. The weight decay is chosen by
cross-validation on whole groups: rows of one mix are so alike that anything less lets the network overfit.
"""

from dataclasses import dataclass

import numpy as np

from formulafit.core.blas import single_threaded
from formulafit.core.columns import Floats, Ints
from formulafit.core.dataset import Dataset
from formulafit.core.family import Context, Family
from formulafit.core.formula import Formula, Node, Ref, Step, call, weighted_sum
from formulafit.core.hookspecs import hookimpl
from formulafit.core.settings import setting

# Finding a starting point and choosing the decay need only a sample of the rows.
_SEARCH_ROWS, _VALIDATION_ROWS, _REFINING_ROWS = 400, 2_000, 20_000
_STARTS, _FOLDS = 3, 4
_DECAYS = (3, 1, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6)


@dataclass(frozen=True)
class NetworkSettings:
    neurons: int = setting(5, "Neurons in the hidden layer.", low=1, high=50)
    population: int = setting(50, "Networks in the search for starting weights.", low=4, high=1000)
    generations: int = setting(100, "Generations of that search.", low=0)
    crossover: float = setting(0.80, "The chance that a child blends two parents.", low=0, high=1)
    mutation: float = setting(0.15, "The chance that a weight is nudged.", low=0, high=1)
    iterations: int = setting(100, "Steps of gradient refinement.", low=0)
    decay: float | None = setting(None, "Penalty on squared weights; by default chosen by cross-validation.", low=0)


def fit(data: Dataset, settings: NetworkSettings, context: Context) -> list[Formula]:
    nodes, matrix = data.features()
    if not nodes:
        return [Formula(weighted_sum([], [], data.y.mean()))]
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    centre, half = (low + high) / 2, (high - low) / 2
    rng = np.random.default_rng(context.seed)
    rows = rng.permutation(len(data))[:_REFINING_ROWS]
    inputs = np.column_stack([(matrix[rows] - centre) / half, np.ones(len(rows))])
    y = (data.y[rows] - data.y.mean()) / data.y.std()
    neurons = _affordable(nodes, settings.neurons, context)
    with single_threaded():
        starts = _evolve(inputs[:_SEARCH_ROWS], y[:_SEARCH_ROWS], neurons, settings, rng, context)
        decay = settings.decay
        if decay is None:
            sample = slice(_VALIDATION_ROWS)
            decay = _choose_decay(starts[-1], inputs[sample], y[sample], data.groups[rows[sample]], context)
        context.progress(0.8, "refining")
        refined = [_refine(start, inputs, y, decay, settings.iterations, context) for start in starts]
    hidden, output, _ = min(refined, key=lambda network: network[2])
    slopes = hidden[:, :-1] / half
    output = output * data.y.std()
    return [
        _to_formula(
            nodes, slopes, hidden[:, -1] - slopes @ centre, output[:-1], output[-1] + data.y.mean(), data.y.std()
        )
    ]


def _to_formula(
    nodes: list[Node], slopes: Floats, biases: Floats, weights: Floats, intercept: float, spread: float
) -> Formula:
    # Weight decay drives an unneeded neuron to nothing; it is then left out.
    alive = np.abs(weights) > 1e-6 * spread
    steps = tuple(
        Step(f"h{number}", call("tanh", weighted_sum(row, nodes, bias)))
        for number, (row, bias) in enumerate(zip(slopes[alive], biases[alive], strict=True), 1)
    )
    return Formula(weighted_sum(weights[alive], [Ref(step.name) for step in steps], intercept), steps)


def _affordable(nodes: list[Node], neurons: int, context: Context) -> int:
    each = _to_formula(nodes, np.full((1, len(nodes)), 2.0), np.ones(1), np.full(1, 2.0), 1.0, 1.0).size - 1
    allowed = neurons if context.max_size is None else max(1, (context.max_size - 1) // each)
    if allowed < neurons:
        context.warn(f"The network has {allowed} neurons instead of {neurons}, to meet max_size.")
    return min(neurons, allowed)


def _output_layer(hidden: Floats, inputs: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Least-squares output weights and the squared error, for a stack of hidden layers."""
    active = np.tanh(inputs @ hidden.mT)
    active = np.concatenate([active, np.ones_like(active[..., :1])], axis=-1)
    gram = active.mT @ active + 0.1 * np.eye(active.shape[-1])
    weights = np.linalg.solve(gram, (y @ active)[..., None])
    return weights[..., 0], np.sum(((active @ weights)[..., 0] - y) ** 2, axis=-1)


def _evolve(
    inputs: Floats, y: Floats, neurons: int, settings: NetworkSettings, rng: np.random.Generator, context: Context
) -> list[Floats]:
    """The best hidden layers at a few points of the search, the last among them: different places to start from."""
    count = settings.population
    population = rng.uniform(-1, 1, (count, neurons, inputs.shape[1]))
    marks = set(np.linspace(0, settings.generations, _STARTS + 1)[1:].round().astype(int))
    starts = []
    for generation in range(settings.generations + 1):
        errors = _output_layer(population, inputs, y)[1]
        best = population[errors.argmin()]
        if generation in marks or context.cancelled():
            starts.append(best)
        if context.cancelled():
            break
        context.progress(0.3 * generation / (settings.generations + 1), "starting weights")
        rivals = rng.integers(count, size=(2, count, 3))
        mothers, fathers = population[np.take_along_axis(rivals, errors[rivals].argmin(axis=2)[..., None], 2)[..., 0]]
        blend = rng.random((count, neurons, 1)) * (rng.random((count, 1, 1)) < settings.crossover)
        nudges = rng.normal(0, 0.3, population.shape) * (rng.random(population.shape) < settings.mutation)
        population = np.clip(mothers + blend * (fathers - mothers) + nudges, -3, 3)
        population[0] = best
    return starts


def _choose_decay(start: Floats, inputs: Floats, y: Floats, groups: Ints, context: Context) -> float:
    """Relax the decay until the error on groups left out has failed twice to fall."""
    _, first, groups = np.unique(groups, return_index=True, return_inverse=True)
    count = min(_FOLDS, len(first))
    if count < 2:
        return _DECAYS[0]
    # The rows come shuffled, so the groups are dealt as they appear.
    fold = first.argsort().argsort()[groups] % count
    best, least = 0, np.inf
    for index, decay in enumerate(_DECAYS):
        if index > best + 2:
            break
        context.progress(0.3 + 0.5 * index / len(_DECAYS), "choosing the weight decay")
        error = 0.0
        for left_out in (fold == k for k in range(count)):
            hidden, output, _ = _refine(start, inputs[~left_out], y[~left_out], decay, 40, context, settled=3e-4)
            error += np.sum((y[left_out] - np.tanh(inputs[left_out] @ hidden.T) @ output[:-1] - output[-1]) ** 2)
        # A looser network must be clearly better, as it is less safe away from the data.
        if error < 0.97 * least:
            best, least = index, error
    return _DECAYS[best]


def _refine(
    hidden: Floats, inputs: Floats, y: Floats, decay: float, iterations: int, context: Context, settled: float = 1e-7
) -> tuple[Floats, Floats, float]:
    """The hidden weights, the output weights and the penalised error after Levenberg-Marquardt.

    It ends early once three steps together gain less than the share `settled` of the error.
    """
    weights = np.concatenate([hidden.ravel(), _output_layer(hidden, inputs, y)[0]])

    def forward(weights: Floats) -> tuple[Floats, Floats, float]:
        active = np.tanh(inputs @ weights[: hidden.size].reshape(hidden.shape).T)
        residuals = y - active @ weights[hidden.size : -1] - weights[-1]
        return active, residuals, float(residuals @ residuals + decay * weights @ weights)

    damping = 1.0
    active, residuals, cost = forward(weights)
    costs = [np.inf] * 3
    for _ in range(iterations):
        costs.append(cost)
        if context.cancelled() or damping > 1e9 or costs[-4] - cost < settled * cost:
            break
        by_hidden = ((1 - active**2) * weights[hidden.size : -1])[:, :, None] * inputs[:, None, :]
        jacobian = np.column_stack([by_hidden.reshape(len(y), -1), active, np.ones(len(y))])
        curvature, gradient = jacobian.T @ jacobian, jacobian.T @ residuals - decay * weights
        while damping <= 1e9:
            trial = weights + np.linalg.solve(curvature + (decay + damping) * np.eye(len(weights)), gradient)
            if (outcome := forward(trial))[2] < cost:
                weights, (active, residuals, cost), damping = trial, outcome, max(damping / 5, 1e-9)
                break
            damping *= 4
    return weights[: hidden.size].reshape(hidden.shape), weights[hidden.size :], cost


@hookimpl
def formulafit_families() -> list[Family]:
    summary = "A neural network with one layer of tanh neurons, as explicit equations."
    return [
        Family(
            "ann",
            summary,
            fit,
            NetworkSettings,
            sweep=[{"neurons": count} for count in (2, 4, 6, 10)],
            title="neural network (ANN)",
        )
    ]
