"""How far propagation reaches, and what it keeps and removes: Figures 1c, 1d, 4a and 4b."""

from math import factorial

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.special import gammainc

from giof.theory.frames import Array, Rows, deviation, over_seeds, squared, violation
from giof.theory.geometry import IDENTITY, KINDS, NODES, SCALES, Geometry, exit_rate, mix

COMPONENTS = 48, 16
NOISE, DRAWS, MODES = 0.5, 128, 4
DENOISING_SCALES = np.geomspace(0.01, 100, 17)
DEPTH, MAX_SCALE = 8, 4.0
RELAXATIONS = np.linspace(0, 5, 11)


@over_seeds
def locality(rng: np.random.Generator) -> Rows:
    """Figure 1c: the most mass that a node takes from `distance` hops or more, and its two envelopes.

    `path_violation` is the worst over all pairs at that distance, each against its own best path.
    """
    geometry, weights = Geometry(rng, components=COMPONENTS), mix(rng)
    generator = geometry.generator(weights)
    rate, hops = exit_rate(generator), shortest_path(geometry.linked, unweighted=True)
    reached = np.isfinite(hops)
    products = _path_products(generator, int(hops[reached].max()))
    for scale in SCALES:
        influence = geometry.propagate(weights, scale)
        for distance, product in enumerate(products, start=1):
            pairs = hops == distance
            lower = np.exp(-scale * rate) * scale**distance / factorial(distance) * product[pairs]
            yield {
                "scale": scale,
                "distance": distance,
                "mass": influence.sum(axis=1, where=reached & (hops >= distance)).max(),
                "upper": gammainc(distance, scale * rate),  # Pr[Poisson(scale * rate) >= distance].
                "lower": lower.max(),
                "path_violation": violation(lower, influence[pairs]),
                "leakage": deviation(influence[~reached], 0),
            }


@over_seeds
def denoising(rng: np.random.Generator) -> Rows:
    """Figure 1d: the risk per node, from the spectrum, from the library's operator, and by sampling noise."""
    geometry, weights = Geometry(rng, "symmetric"), mix(rng)
    decay, modes = np.linalg.eigh(-geometry.generator(weights))
    bands = {"smooth": modes[:, 1 : MODES + 1], "rough": modes[:, -MODES:]}
    signals = {name: band @ _direction(rng.standard_normal(MODES)) * np.sqrt(NODES) for name, band in bands.items()}
    for scale in DENOISING_SCALES:
        operator, gain = geometry.propagate(weights, scale), np.exp(-scale * decay)
        for name, signal in signals.items():
            noisy = signal + NOISE * rng.standard_normal((DRAWS, NODES))
            yield {
                "signal": name,
                "scale": scale,
                "closed_form": (squared((1 - gain) * (signal @ modes)) + NOISE**2 * squared(gain)) / NODES,
                "risk": (squared(operator @ signal - signal) + NOISE**2 * squared(operator)) / NODES,
                "monte_carlo": squared(noisy @ operator.T - signal) / noisy.size,
            }


@over_seeds
def composition(rng: np.random.Generator) -> Rows:
    """Figure 4a: the commutator of the last two generators, and the product's distance from stochastic."""
    for kind in KINDS:
        geometry, weights = Geometry(rng, kind), mix(rng)
        product = geometry.propagate(weights, rng.uniform(0, MAX_SCALE))
        for depth in range(2, DEPTH + 1):
            before, weights = geometry.library_generator(weights), mix(rng)
            after = geometry.library_generator(weights)
            product = geometry.propagate(weights, rng.uniform(0, MAX_SCALE), product)
            yield {
                "kind": kind,
                "depth": depth,
                "commutator": np.sqrt(squared(after @ before - before @ after)),
                "residual": _from_stochastic(product, doubly=kind == "symmetric"),
            }


@over_seeds
def oversmoothing(rng: np.random.Generator) -> Rows:
    """Figure 4b: the norm of a zero-mean unit signal. `relaxation` is the scale times the spectral gap."""
    geometry, weights = Geometry(rng, "symmetric"), mix(rng)
    decay, modes = np.linalg.eigh(-geometry.generator(weights))
    noise = rng.standard_normal(NODES)
    signals = {"random": _direction(noise - noise.mean()), "slowest": modes[:, 1]}
    for relaxation in RELAXATIONS:
        scale = relaxation / decay[1]
        smoothed = geometry.propagate(weights, scale, np.column_stack(list(signals.values())))
        for name, size in zip(signals, np.linalg.norm(smoothed, axis=0), strict=True):
            yield {"signal": name, "relaxation": relaxation, "scale": scale, "norm": size, "bound": np.exp(-relaxation)}


def _path_products(generator: Array, longest: int) -> list[Array]:
    """For 1 to `longest` edges, the largest product of rates along a walk between each pair."""
    products = [generator * (1 - IDENTITY)]
    while len(products) < longest:
        products.append((products[-1][:, :, None] * products[0]).max(axis=1))
    return products


def _from_stochastic(matrix: Array, doubly: bool) -> float:
    sums = [matrix.sum(axis=axis) for axis in ((0, 1) if doubly else (1,))]
    return float(np.maximum(violation(0, matrix), deviation(sums, 1)))


def _direction(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)
