"""How far the propagator `exp(tau L)` reaches, what it keeps and removes, and how sensitive it is: Figures 1c, 1d, 4.

Each check measures the library's propagator, and takes its bound from the reference. `tau` is the scale, and `lam`
is the largest exit rate of the generator `L`.
"""

from math import factorial

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.special import gammainc

from giof.theory.frames import Array, Rows, deviation, norm, over_seeds, squared_norm, violation
from giof.theory.random_graph import IDENTITY, KINDS, NODES, SCALES, RandomGraph, draw_weights, largest_exit_rate

#: The sizes of the connected components, between which nothing may leak.
COMPONENTS = (48, 16)

#: The standard deviation of the noise on a signal, whose own mean square is 1.
NOISE = 0.5
NOISE_DRAWS = 128
#: A smooth signal lies in this many of the slowest modes, and a rough one in as many of the fastest.
SIGNAL_MODES = 4
DENOISING_SCALES = np.geomspace(0.01, 100, 17)

#: The number of layers that are composed, and the largest scale that one of them draws.
DEPTH = 8
MAX_LAYER_SCALE = 4.0

#: Scales, in units of one over the spectral gap.
RELAXATIONS = np.linspace(0, 5, 11)

DERIVATIVE_SCALES = np.concatenate([[0], np.geomspace(0.01, 100, 13)])
SHAPE_SCALES = np.linspace(0, 4, 17)
#: The weights move this share of the way to fresh ones.
PERTURBATION = 0.1


@over_seeds
def locality(rng: np.random.Generator) -> Rows:
    """Figure 1c: influence falls off with the number of hops `d`, but is 0 only between components, or at scale 0.

    `mass` is the most that any node takes from `d` hops or more, and is at most `upper`, `Pr[Poisson(tau lam) >= d]`.
    A pair at `d` hops has an influence of at least `exp(-tau lam) tau^d / d!` times the product of the rates on its
    best path. `lower` is the largest of those bounds, and `path_violation` the most by which a pair misses its own.
    """
    graph = RandomGraph(rng, components=COMPONENTS)
    weights = draw_weights(rng)
    generator = graph.reference_generator(weights)
    exit_rate = largest_exit_rate(generator)
    hops = shortest_path(graph.linked, unweighted=True)
    connected = np.isfinite(hops)
    diameter = int(hops[connected].max())
    best_products = _best_path_products(generator, diameter)

    for scale in SCALES:
        influence = graph.propagate(weights, scale)
        leakage = deviation(influence[~connected], 0)
        for distance, best_product in enumerate(best_products, start=1):
            at_distance = hops == distance
            at_or_beyond = connected & (hops >= distance)
            path_factor = np.exp(-scale * exit_rate) * scale**distance / factorial(distance)
            lower_bounds = path_factor * best_product[at_distance]
            poisson_tail = gammainc(distance, scale * exit_rate)
            yield {
                "scale": scale,
                "distance": distance,
                "mass": influence.sum(axis=1, where=at_or_beyond).max(),
                "upper": poisson_tail,
                "lower": lower_bounds.max(),
                "path_violation": violation(lower_bounds, influence[at_distance]),
                "leakage": leakage,
            }


@over_seeds
def denoising(rng: np.random.Generator) -> Rows:
    """Figure 1d: propagation trades noise for bias, so it helps a smooth signal and soon erases a rough one.

    The expected squared error for each node is found in three ways: `closed_form` from the spectrum, which needs a
    symmetric generator; `risk` from the library's propagator; and `monte_carlo` by drawing noise.
    """
    graph = RandomGraph(rng, "symmetric")
    weights = draw_weights(rng)
    decay_rates, modes = _spectrum(graph, weights)
    signals = {
        "smooth": _draw_signal(rng, modes[:, 1 : SIGNAL_MODES + 1]),
        "rough": _draw_signal(rng, modes[:, -SIGNAL_MODES:]),
    }
    for scale in DENOISING_SCALES:
        propagator = graph.propagate(weights, scale)
        gains = np.exp(-scale * decay_rates)
        for name, signal in signals.items():
            bias_by_mode = (1 - gains) * (signal @ modes)
            bias_by_node = propagator @ signal - signal
            noisy = signal + NOISE * rng.standard_normal((NOISE_DRAWS, NODES))
            sampled_errors = noisy @ propagator.T - signal
            yield {
                "signal": name,
                "scale": scale,
                "closed_form": _denoising_risk(bias_by_mode, gains),
                "risk": _denoising_risk(bias_by_node, propagator),
                "monte_carlo": squared_norm(sampled_errors) / sampled_errors.size,
            }


@over_seeds
def composition(rng: np.random.Generator) -> Rows:
    """Figure 4a: a product of propagators is stochastic, although their generators do not commute.

    Only for symmetric channels do its columns sum to 1 too. `residual` is the product's distance from all that, and
    `commutator` is the Frobenius norm of the commutator of the last two generators.
    """
    for kind in KINDS:
        graph = RandomGraph(rng, kind)
        weights = draw_weights(rng)
        scale = rng.uniform(0, MAX_LAYER_SCALE)
        generator = graph.library_generator(weights)
        product = graph.propagate(weights, scale)
        for depth in range(2, DEPTH + 1):
            previous_generator = generator
            weights = draw_weights(rng)
            scale = rng.uniform(0, MAX_LAYER_SCALE)
            generator = graph.library_generator(weights)
            product = graph.propagate(weights, scale, product)
            commutator = generator @ previous_generator - previous_generator @ generator
            yield {
                "kind": kind,
                "depth": depth,
                "commutator": np.sqrt(squared_norm(commutator)),
                "residual": _distance_from_stochastic(product, doubly=kind == "symmetric"),
            }


@over_seeds
def oversmoothing(rng: np.random.Generator) -> Rows:
    """Figure 4b: a unit signal with a mean of 0 shrinks to at most `exp(-tau gap)`, for the spectral gap of `L`.

    That needs a symmetric generator, and the slowest mode attains the bound. `relaxation` is `tau gap`.
    """
    graph = RandomGraph(rng, "symmetric")
    weights = draw_weights(rng)
    decay_rates, modes = _spectrum(graph, weights)
    spectral_gap = decay_rates[1]
    noise = rng.standard_normal(NODES)
    signals = {"random": _unit_vector(noise - noise.mean()), "slowest": modes[:, 1]}
    columns = np.column_stack(list(signals.values()))
    for relaxation in RELAXATIONS:
        scale = relaxation / spectral_gap
        smoothed = graph.propagate(weights, scale, columns)
        norms = np.linalg.norm(smoothed, axis=0)
        for name, signal_norm in zip(signals, norms, strict=True):
            yield {
                "signal": name,
                "relaxation": relaxation,
                "scale": scale,
                "norm": signal_norm,
                "bound": np.exp(-relaxation),
            }


@over_seeds
def scale_sensitivity(rng: np.random.Generator) -> Rows:
    """Figure 4c: the propagator's derivative by its scale, `L exp(tau L)`, is never larger than `L`.

    For directed channels that holds in the infinity norm, in which `L` has the size `2 lam`. For symmetric ones it
    holds in the 2-norm, and only there is the derivative also at most `1 / (e tau)`.
    """
    for kind in KINDS:
        graph = RandomGraph(rng, kind)
        weights = draw_weights(rng)
        reference = graph.reference_generator(weights)
        generator = graph.library_generator(weights)
        if kind == "directed":
            order = np.inf
            generator_norm = 2 * largest_exit_rate(reference)
        else:
            order = 2
            generator_norm = norm(reference, order)

        for scale in DERIVATIVE_SCALES:
            derivative = generator @ graph.propagate(weights, scale)
            bound = generator_norm
            if kind == "symmetric" and scale > 0:
                bound = min(bound, 1 / (np.e * scale))
            yield {"kind": kind, "scale": scale, "norm": norm(derivative, order), "bound": bound}


@over_seeds
def shape_sensitivity(rng: np.random.Generator) -> Rows:
    """Figure 4d: in the infinity norm, the propagator changes by at most `tau` times the change of its generator.

    The bound is loose at large scales, since two stochastic matrices never differ by more than 2.
    """
    graph = RandomGraph(rng)
    weights = draw_weights(rng)
    fresh_weights = draw_weights(rng)
    moved_weights = weights + PERTURBATION * (fresh_weights - weights)
    generator_change = norm(graph.reference_generator(moved_weights - weights), np.inf)
    for scale in SHAPE_SCALES:
        change = graph.propagate(moved_weights, scale) - graph.propagate(weights, scale)
        yield {"scale": scale, "norm": norm(change, np.inf), "bound": scale * generator_change}


def _best_path_products(generator: Array, longest: int) -> list[Array]:
    """Finds the largest product of rates along a walk between each pair, for walks of 1 to `longest` edges."""
    rates = generator * (1 - IDENTITY)
    products = [rates]
    while len(products) < longest:
        extended = products[-1][:, :, None] * rates  # By the first node, the last but one, and the last.
        products.append(extended.max(axis=1))
    return products


def _spectrum(graph: RandomGraph, weights: Array) -> tuple[Array, Array]:
    """Returns the decay rates of a symmetric generator, the slowest first, and its modes as columns.

    The first mode is the constant one, which does not decay.
    """
    decay_rates, modes = np.linalg.eigh(-graph.reference_generator(weights))
    return decay_rates, modes


def _draw_signal(rng: np.random.Generator, modes: Array) -> Array:
    """Draws a signal with a mean square of 1 in the span of `modes`, which are columns."""
    mode_count: int = modes.shape[1]
    direction = _unit_vector(rng.standard_normal(mode_count))
    return (modes @ direction) * np.sqrt(NODES)


def _denoising_risk(bias: Array, propagator: Array) -> float:
    """Adds the squared bias and the variance, for each node. The propagator may be given by its eigenvalues."""
    variance = NOISE**2 * squared_norm(propagator)
    return (squared_norm(bias) + variance) / NODES


def _distance_from_stochastic(matrix: Array, doubly: bool) -> float:
    """Returns the most by which an entry is negative, or a row's sum is not 1. If `doubly`, the columns count too."""
    sums = [matrix.sum(axis=1)]
    if doubly:
        sums.append(matrix.sum(axis=0))
    negativity = violation(0, matrix)
    return float(np.maximum(negativity, deviation(sums, 1)))  # `max` could drop a NaN.


def _unit_vector(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)
