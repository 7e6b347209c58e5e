"""What probes `(x, A x)` reveal of an operator: Figures 1a, 1b and 3, and Table 2."""

from typing import NamedTuple

import numpy as np

from giof.theory.frames import Array, Rows, over_seeds, squared
from giof.theory.geometry import IDENTITY, NODES, TERMS, Geometry

NOISE = 0.1
PROBES = 2, 4, 8, 16, 32, 64
RECOVERY_PROBES = *PROBES, 128, 256  # A dense matrix needs more probes than nodes.
MISMATCHES = 0.0, 0.1, 0.3, 1.0
CONDITION_NUMBERS = 1.0, 1e1, 1e2, 1e3, 1e4
ANISOTROPIC_MISMATCH = 0.3


class Fit(NamedTuple):
    """The least-squares coefficients of least norm, and the rank and least positive eigenvalue of the Gram matrix."""

    coefficients: Array
    rank: int
    smallest_eigenvalue: float


def fit(geometry: Geometry, probes: Array, answers: Array) -> Fit:
    """Fits the library's dictionary to `(n, N)` answers. The Gram matrix is a mean over the probes."""
    design = geometry.responses(probes).reshape(TERMS, -1).T
    if not (np.isfinite(design).all() and np.isfinite(answers).all() and design.any()):
        return Fit(np.full(TERMS, np.nan), 0, np.nan)
    coefficients, _, rank, singular_values = np.linalg.lstsq(design, answers.ravel())
    return Fit(np.asarray(coefficients), int(rank), float(singular_values[rank - 1] ** 2 / probes.shape[1]))


def estimate(geometry: Geometry, probes: Array, answers: Array) -> Array:
    """The fitted member of the dictionary, as a matrix."""
    return np.tensordot(fit(geometry, probes, answers).coefficients, geometry.responses(), 1)


def project(geometry: Geometry, operator: Array, root: Array = IDENTITY) -> Array:
    """The member nearest to `operator` under the probe covariance `root root^T`, by default in Frobenius norm."""
    return estimate(geometry, root, operator @ root)


def draw_target(geometry: Geometry, rng: np.random.Generator) -> tuple[Array, Array]:
    """A member of the dictionary, and a dense matrix of the same norm that is orthogonal to the dictionary."""
    inside, outside = geometry.member(rng.standard_normal(TERMS)), rng.standard_normal((NODES, NODES))
    outside -= project(geometry, outside)
    return inside, outside * np.sqrt(squared(inside) / squared(outside))


@over_seeds
def recovery(rng: np.random.Generator) -> Rows:
    """Figure 1a: the relative squared error of three estimators from the same noisy probes."""
    geometry = Geometry(rng)
    target = geometry.member(rng.standard_normal(TERMS))
    for count in RECOVERY_PROBES:
        probes, answers = _probe(target, count, rng)
        estimates = {
            "dictionary": estimate(geometry, probes, answers),
            "free_edge": _estimate_by_edge(geometry, probes, answers),
            "dense": np.linalg.lstsq(probes.T, answers.T)[0].T,
        }
        for name, matrix in estimates.items():
            yield {"estimator": name, "probes": count, "error": squared(matrix - target) / squared(target)}


@over_seeds
def mismatch(rng: np.random.Generator) -> Rows:
    """Figure 1b: the squared error and its floor, both relative to the part inside the dictionary."""
    geometry = Geometry(rng)
    inside, outside = draw_target(geometry, rng)
    for size in MISMATCHES:
        target = inside + size * outside
        floor = squared(project(geometry, target) - target) / squared(inside)
        for count in PROBES:
            error = squared(estimate(geometry, *_probe(target, count, rng)) - target) / squared(inside)
            yield {"mismatch": size, "probes": count, "error": error, "floor": floor}


@over_seeds
def identifiability(rng: np.random.Generator) -> Rows:
    """Table 2 and Figure 3a-c: the Gram matrix, and the relative squared coefficient error, without noise."""
    geometry = Geometry(rng)
    truth = rng.standard_normal(TERMS)
    for covariance, excited in (("isotropic", NODES), ("singular", NODES // 2)):
        for count in PROBES:
            probes = rng.standard_normal((NODES, count))
            probes[excited:] = 0
            found = fit(geometry, probes, geometry.member(truth) @ probes)
            yield {
                "covariance": covariance,
                "probes": count,
                "rank": found.rank,
                "smallest_eigenvalue": found.smallest_eigenvalue,
                "error": squared(found.coefficients - truth) / squared(truth),
            }


@over_seeds
def anisotropy(rng: np.random.Generator) -> Rows:
    """Figure 3d: the exact prediction risk of two projections, relative to the part inside the dictionary."""
    geometry = Geometry(rng)
    inside, outside = draw_target(geometry, rng)
    target = inside + ANISOTROPIC_MISMATCH * outside
    rotation = np.linalg.qr(rng.standard_normal((NODES, NODES))).Q
    frobenius = project(geometry, target)
    for condition in CONDITION_NUMBERS:
        variances = np.geomspace(1, condition, NODES)
        root = rotation * np.sqrt(variances / variances.mean())
        for name, matrix in (("frobenius", frobenius), ("weighted", project(geometry, target, root))):
            risk = squared((matrix - target) @ root) / squared(inside)
            yield {"projection": name, "condition_number": condition, "risk": risk}


def _probe(target: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    probes, noise = rng.standard_normal((2, NODES, count))
    return probes, target @ probes + NOISE * noise


def _estimate_by_edge(geometry: Geometry, probes: Array, answers: Array) -> Array:
    """One free value for each edge and each diagonal entry."""
    matrix = np.zeros((NODES, NODES))
    for row, free, answer in zip(matrix, geometry.linked | (IDENTITY > 0), answers, strict=True):
        row[free] = np.linalg.lstsq(probes[free].T, answer)[0]
    return matrix
