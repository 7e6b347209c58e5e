"""What probes `x` and their answers `A x` reveal of an operator: Figures 1a, 1b and 3, and Table 2.

The operator is estimated within the adapter's dictionary, which has `TERMS` coefficients where a dense matrix has
`NODES ** 2`. Probes and answers are `(n, N)`, with one column for each probe.
"""

from typing import NamedTuple

import numpy as np

from giof.theory.frames import Array, Rows, over_seeds, squared_norm
from giof.theory.random_graph import IDENTITY, NODES, TERMS, RandomGraph

#: The standard deviation of the noise in an answer.
NOISE = 0.1
PROBE_COUNTS = (2, 4, 8, 16, 32, 64)
#: A dense matrix needs more probes than there are nodes.
RECOVERY_PROBE_COUNTS = (*PROBE_COUNTS, 128, 256)
#: The norm of a target's part outside the dictionary, over that of its part inside.
MISMATCHES = (0.0, 0.1, 0.3, 1.0)
ANISOTROPIC_MISMATCH = 0.3
#: The largest variance of the probes in any direction, over the smallest.
CONDITION_NUMBERS = (1.0, 1e1, 1e2, 1e3, 1e4)
#: How many nodes the probes reach, under each covariance.
EXCITED_NODES = {"isotropic": NODES, "singular": NODES // 2}


class DictionaryFit(NamedTuple):
    """A least-squares fit of the dictionary, and how well the probes determine it."""

    #: The best coefficients. Where several are as good, those of least norm.
    coefficients: Array
    #: The rank of the Gram matrix, which is a mean over the probes. The fit is unique if it is `TERMS`.
    rank: int
    #: The smallest eigenvalue of the Gram matrix that is not 0.
    smallest_eigenvalue: float


def fit(graph: RandomGraph, probes: Array, answers: Array) -> DictionaryFit:
    """Fits the library's dictionary to the answers. A broken library gives NaN, so that its checks fail."""
    design = graph.responses(probes).reshape(TERMS, -1).T
    is_finite = np.isfinite(design).all() and np.isfinite(answers).all()
    if not is_finite or not design.any():
        return DictionaryFit(np.full(TERMS, np.nan), rank=0, smallest_eigenvalue=np.nan)
    coefficients, _, rank, singular_values = np.linalg.lstsq(design, answers.ravel())
    probe_count = probes.shape[1]
    smallest_eigenvalue = singular_values[rank - 1] ** 2 / probe_count
    return DictionaryFit(np.asarray(coefficients), int(rank), float(smallest_eigenvalue))


def estimate(graph: RandomGraph, probes: Array, answers: Array) -> Array:
    """Returns the member of the dictionary that fits the answers best, as a matrix."""
    coefficients = fit(graph, probes, answers).coefficients
    terms = graph.responses()
    return np.tensordot(coefficients, terms, axes=1)


def project(graph: RandomGraph, operator: Array, covariance_root: Array = IDENTITY) -> Array:
    """Returns the member of the dictionary that best predicts the answers of `operator`.

    That is for probes with the covariance `covariance_root @ covariance_root.T`. By default they are isotropic, and
    the result is the nearest member in Frobenius norm.
    """
    return estimate(graph, covariance_root, operator @ covariance_root)


def draw_target(graph: RandomGraph, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draws the two parts of a target: a member of the dictionary, and a dense matrix that is orthogonal to all.

    Both have the same Frobenius norm.
    """
    inside = graph.member(rng.standard_normal(TERMS))
    outside = rng.standard_normal((NODES, NODES))
    outside -= project(graph, outside)
    outside *= np.sqrt(squared_norm(inside) / squared_norm(outside))
    return inside, outside


@over_seeds
def recovery(rng: np.random.Generator) -> Rows:
    """Figure 1a: if the target is in the dictionary, fitting that takes fewer probes than fitting freer models.

    All three estimators get the same noisy answers. `error` is the relative squared Frobenius error.
    """
    graph = RandomGraph(rng)
    target = graph.member(rng.standard_normal(TERMS))
    for count in RECOVERY_PROBE_COUNTS:
        probes, answers = _probe(target, count, rng)
        estimates = {
            "dictionary": estimate(graph, probes, answers),
            "free_edge": _estimate_by_edge(graph, probes, answers),
            "dense": _estimate_dense(probes, answers),
        }
        for estimator, matrix in estimates.items():
            error = squared_norm(matrix - target) / squared_norm(target)
            yield {"estimator": estimator, "probes": count, "error": error}


@over_seeds
def mismatch(rng: np.random.Generator) -> Rows:
    """Figure 1b: more probes lower the error only to a floor, the target's squared distance from the dictionary.

    `error` and `floor` are relative to the squared norm of the target's part inside the dictionary.
    """
    graph = RandomGraph(rng)
    inside, outside = draw_target(graph, rng)
    for size in MISMATCHES:
        target = inside + size * outside
        nearest = project(graph, target)
        floor = squared_norm(nearest - target) / squared_norm(inside)
        for count in PROBE_COUNTS:
            probes, answers = _probe(target, count, rng)
            estimated = estimate(graph, probes, answers)
            error = squared_norm(estimated - target) / squared_norm(inside)
            yield {"mismatch": size, "probes": count, "error": error, "floor": floor}


@over_seeds
def identifiability(rng: np.random.Generator) -> Rows:
    """Table 2 and Figure 3a-c: exact answers determine the coefficients only if the Gram matrix has full rank.

    Singular probes leave half of the nodes at 0, so no number of them reveals those nodes' diagonal entries. `error`
    is the relative squared error of the coefficients.
    """
    graph = RandomGraph(rng)
    true_coefficients = rng.standard_normal(TERMS)
    target = graph.member(true_coefficients)
    for covariance, excited_nodes in EXCITED_NODES.items():
        for count in PROBE_COUNTS:
            probes = rng.standard_normal((NODES, count))
            probes[excited_nodes:] = 0
            fitted = fit(graph, probes, target @ probes)
            error = squared_norm(fitted.coefficients - true_coefficients) / squared_norm(true_coefficients)
            yield {
                "covariance": covariance,
                "probes": count,
                "rank": fitted.rank,
                "smallest_eigenvalue": fitted.smallest_eigenvalue,
                "error": error,
            }


@over_seeds
def anisotropy(rng: np.random.Generator) -> Rows:
    """Figure 3d: the projection that is weighted by the probes' covariance predicts no worse than the Frobenius one.

    They are the same for isotropic probes. `risk` is the exact expected squared error of an answer, relative to the
    squared norm of the target's part inside the dictionary.
    """
    graph = RandomGraph(rng)
    inside, outside = draw_target(graph, rng)
    target = inside + ANISOTROPIC_MISMATCH * outside
    rotation = np.linalg.qr(rng.standard_normal((NODES, NODES))).Q
    frobenius = project(graph, target)
    for condition_number in CONDITION_NUMBERS:
        variances = np.geomspace(1, condition_number, NODES)
        covariance_root = rotation * np.sqrt(variances / variances.mean())
        projections = {"frobenius": frobenius, "weighted": project(graph, target, covariance_root)}
        for projection, matrix in projections.items():
            risk = squared_norm((matrix - target) @ covariance_root) / squared_norm(inside)
            yield {"projection": projection, "condition_number": condition_number, "risk": risk}


def _probe(target: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draws standard normal probes, and the target's noisy answers to them."""
    probes = rng.standard_normal((NODES, count))
    noise = NOISE * rng.standard_normal((NODES, count))
    return probes, target @ probes + noise


def _estimate_by_edge(graph: RandomGraph, probes: Array, answers: Array) -> Array:
    """Fits one free value for each edge and each diagonal entry, row by row."""
    is_free = graph.linked | np.eye(NODES, dtype=bool)
    matrix = np.zeros((NODES, NODES))
    for node in range(NODES):
        sources = is_free[node]
        matrix[node, sources] = np.linalg.lstsq(probes[sources].T, answers[node])[0]
    return matrix


def _estimate_dense(probes: Array, answers: Array) -> Array:
    """Fits one free value for each entry of the matrix."""
    transposed = np.linalg.lstsq(probes.T, answers.T)[0]
    return np.asarray(transposed).T
