"""Plans `exp(Q)` as a polynomial by uniformization, for the kernel and the portable path alike.

With `lam` at least the largest exit rate of the generator `Q`, `P = I + Q / lam` is stochastic and
`exp(Q) = sum_k Poisson(k; lam) P^k`. Every term is non-negative, so nothing cancels.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from giof.errors import RateError

#: The work is proportional to the largest exit rate, so a larger one is refused.
MAX_RATE = 1e6
#: A smaller `lam` would cut the series so early that higher derivatives at scale 0 are lost.
MIN_RATE = 0.25
#: Longer horizons are split into equal segments, so that `exp(-lam)` stays far from underflow.
SEGMENT_RATE = 32.0
#: The Poisson mass that may be dropped, by the size in bytes of the floating-point type.
TOLERANCE = {4: 1e-6, 8: 1e-14}

_ORDERS = np.arange(1.0, 112.0)  # Beyond these, Poisson(SEGMENT_RATE) has a mass under 1e-27.


@dataclass(frozen=True)
class Series:
    """For each sample `b`, the polynomial `(sum_{k < terms[b]} coefficients[b, k] M^k) ** segments[b]`."""

    coefficients: NDArray[np.float64]
    terms: NDArray[np.int64]
    segments: NDArray[np.int64]

    @classmethod
    def shared(cls, coefficients: ArrayLike, samples: int) -> "Series":
        """The same polynomial for every sample, with the constant term first."""
        table = np.tile(np.asarray(coefficients, np.float64), (samples, 1))
        return cls(table, np.full(samples, table.shape[1], np.int64), np.ones(samples, np.int64))


def uniformize(exit_rates: NDArray[np.float64], itemsize: int) -> tuple[NDArray[np.float64], Series]:
    """`lam` and the series in `P`, from the largest exit rate of each sample.

    A sample's plan depends on its own rate alone, never on the rest of the batch.
    """
    if not (exit_rates <= MAX_RATE).all():
        raise RateError(
            f"scale and weights give a node an exit rate of {exit_rates.max():.3g}; the limit is {MAX_RATE:.0e}"
        )
    lam = np.maximum(exit_rates, MIN_RATE)
    segments = np.ceil(lam / SEGMENT_RATE)
    mean = (lam / segments)[:, None]
    mass = np.cumprod(np.concatenate([np.exp(-mean), mean / _ORDERS], axis=1), axis=1)
    tail = np.cumsum(mass[:, ::-1], axis=1)[:, ::-1]
    # The derivative of the series lags it by one term, so one more is kept than the value needs.
    terms = (tail >= TOLERANCE[itemsize] / segments[:, None]).sum(axis=1) + 1
    mass[np.arange(mass.shape[1]) >= terms[:, None]] = 0
    mass /= mass.sum(axis=1, keepdims=True)
    return lam, Series(mass[:, : terms.max(initial=2)], terms.astype(np.int64), segments.astype(np.int64))
