"""How the propagator responds to its scale and to its generator: Figures 4c and 4d."""

import numpy as np

from giof.theory.frames import Rows, norm, over_seeds
from giof.theory.geometry import Geometry, exit_rate, mix

DERIVATIVE_SCALES = np.concatenate([[0], np.geomspace(0.01, 100, 13)])
SHAPE_SCALES = np.linspace(0, 4, 17)
PERTURBATION = 0.1


@over_seeds
def scale_sensitivity(rng: np.random.Generator) -> Rows:
    """Figure 4c: the norm of `L exp(tau L)`, in the infinity norm if directed and the 2-norm if symmetric."""
    for kind, order in (("directed", np.inf), ("symmetric", 2)):
        geometry, weights = Geometry(rng, kind), mix(rng)
        reference, generator = geometry.generator(weights), geometry.library_generator(weights)
        size = 2 * exit_rate(reference) if kind == "directed" else norm(reference, 2)
        for scale in DERIVATIVE_SCALES:
            yield {
                "kind": kind,
                "scale": scale,
                "norm": norm(generator @ geometry.propagate(weights, scale), order),
                "bound": min(size, 1 / (np.e * scale)) if kind == "symmetric" and scale else size,
            }


@over_seeds
def shape_sensitivity(rng: np.random.Generator) -> Rows:
    """Figure 4d: the change of the propagator, in the infinity norm, when the weights move towards other ones."""
    geometry, weights = Geometry(rng), mix(rng)
    moved = weights + PERTURBATION * (mix(rng) - weights)
    distance = norm(geometry.generator(moved - weights), np.inf)
    for scale in SHAPE_SCALES:
        change = geometry.propagate(moved, scale) - geometry.propagate(weights, scale)
        yield {"scale": scale, "norm": norm(change, np.inf), "bound": scale * distance}
