"""Plans `exp(Q)` as a polynomial, by uniformization.

With `rate` at least the largest exit rate of the generator `Q`, the matrix `P = I + Q / rate` is stochastic and
`exp(Q) = sum_k Poisson(k; rate) P^k`. Every term is non-negative, so nothing cancels.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giof.errors import RateError
from giof.operators.native import Array, jit

#: The work is proportional to the largest exit rate, so a larger one is refused.
MAX_RATE = 1e6
#: A smaller `rate` would cut the series so early that higher derivatives at scale 0 are lost.
MIN_RATE = 0.25
#: Longer horizons are split into equal segments, so that `exp(-rate)` stays far from underflow.
SEGMENT_RATE = 32.0
#: The Poisson mass that may be dropped, by the size in bytes of the floating-point type.
TOLERANCE = {4: 1e-6, 8: 1e-14}
#: Beyond this many terms, Poisson(SEGMENT_RATE) has a mass under 1e-27.
_MOST_TERMS = 112


class Series(NamedTuple):
    """For each matrix `M` of a batch, the polynomial `(sum_{k < terms} coefficients[k] M^k) ** segments`.

    Each array has a row for each matrix, or one for all. `M` is the matrix's entries times `factor`.
    """

    coefficients: NDArray[np.float64]
    terms: NDArray[np.int64]
    segments: NDArray[np.int64]
    factors: NDArray[np.float64]

    @classmethod
    def polynomial(cls, coefficients: Any) -> "Series":
        """The same polynomial for every matrix, with the constant term first."""
        return cls(np.array([coefficients], np.float64), np.array([len(coefficients)]), np.array([1]), np.ones(1))

    @classmethod
    def exponential(cls, exit_rates: NDArray[np.float64], itemsize: int) -> "Series":
        """The series of each generator, from its own largest exit rate alone. NaN stands for a bad rate."""
        highest = exit_rates.max(initial=0)
        if not highest <= MAX_RATE:
            if math.isnan(highest):
                raise RateError(
                    "the rates must be finite and non-negative; check the weights, the scale and the channels, or "
                    "whether x, the context or a parameter of the layer is not finite"
                )
            raise RateError(f"scale and weights give a node an exit rate of {highest:.3g}; the limit is {MAX_RATE:.0e}")
        return cls(*_uniformized(exit_rates, TOLERANCE[itemsize]))


@jit
def _uniformized(exit_rates: Array, tolerance: float) -> tuple[Array, Array, Array, Array]:
    rates = np.maximum(exit_rates, MIN_RATE)
    segments = np.ceil(rates / SEGMENT_RATE).astype(np.int64)
    masses = np.zeros((len(rates), _MOST_TERMS))
    terms = np.empty(len(rates), np.int64)
    for number in range(len(rates)):
        terms[number] = _poisson(rates[number] / segments[number], tolerance / segments[number], masses[number])
    return masses, terms, segments, 1 / rates


@jit
def _poisson(mean: float, tolerance: float, masses: Array) -> int:
    """Write the first masses of a Poisson distribution, scaled to sum to 1, and return how many there are."""
    masses[0] = math.exp(-mean)
    count = 1
    while count < len(masses) and (count <= 2 * mean or masses[count - 1] > 1e-4 * tolerance):
        masses[count] = masses[count - 1] * mean / count
        count += 1
    tail = 0.0
    while tail + masses[count - 1] < tolerance:
        count -= 1
        tail += masses[count]
    # The derivative of the series lags it by one term, so one more is kept than the value needs.
    count += 1
    masses[count:] = 0
    masses /= masses.sum()
    return count
