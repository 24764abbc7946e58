"""Random numbers from a workspace's own stream, so that threads do not affect a result."""

import numpy as np

from .compiler import kernel
from .layout import Workspace


@kernel
def uniform(w: Workspace) -> float:
    """A number strictly between 0 and 1, by SplitMix64."""
    w.random += np.uint64(0x9E3779B97F4A7C15)
    bits = w.random
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return (float(bits >> np.uint64(12)) + 0.5) / 2.0**52


@kernel
def below(w: Workspace, count: int) -> int:
    return int(uniform(w) * count)


@kernel
def log_uniform(w: Workspace, low: float, high: float) -> float:
    return low * np.exp(uniform(w) * np.log(high / low))


@kernel
def sign(w: Workspace) -> float:
    return 1.0 if uniform(w) < 0.5 else -1.0
