"""Sets `propagate`, forward and backward, beside the least time that its loads and multiply-adds can take.

For each entry of the matrix, each term and each sample of 16 features, the forward pass and the adjoint each load a
value, a column and a vector, and make one multiply-add. The gradient of the entries loads a vector, and makes another.
The rates of both are measured on data that stay in the first-level cache.
"""

from functools import partial

import numba
import numpy as np
import torch
from common import milliseconds, pems_bay, row, table
from propagate import arguments, both_ways, families

from giof import OperatorFamily
from giof.operators import cpu
from giof.operators.native import Array, load, plus, product, store, times, zero
from giof.operators.problem import Problem

TILE = (np.float32(0),) * 16
ROWS = 128
SLOTS = 1024
REPEATS = 1000


@numba.njit
def gathers(values: Array, columns: Array, state: Array, tile: tuple) -> None:
    """Load a value, a column and that column's vector, and multiply-add, into eight independent sums."""

    def add(slot: int, total: Array) -> Array:
        place = np.uint64(slot)
        return plus(times(values[place], load(state, columns[place], tile)), total)

    a = b = c = d = e = f = g = h = zero(tile)
    for _ in range(REPEATS):
        for slot in range(0, len(values), 8):
            a, b, c, d = add(slot, a), add(slot + 1, b), add(slot + 2, c), add(slot + 3, d)
            e, f, g, h = add(slot + 4, e), add(slot + 5, f), add(slot + 6, g), add(slot + 7, h)
    store(state, 0, plus(plus(plus(a, b), plus(c, d)), plus(plus(e, f), plus(g, h))))


@numba.njit
def dots(state: Array, tile: tuple) -> None:
    """Load a vector, and multiply-add, into eight independent sums."""
    left = load(state, 0, tile)

    def add(place: int, total: Array) -> Array:
        return plus(product(left, load(state, place * len(tile), tile)), total)

    a = b = c = d = e = f = g = h = zero(tile)
    for _ in range(REPEATS * SLOTS // ROWS):
        for place in range(0, len(state) // len(tile), 8):
            a, b, c, d = add(place, a), add(place + 1, b), add(place + 2, c), add(place + 3, d)
            e, f, g, h = add(place + 4, e), add(place + 5, f), add(place + 6, g), add(place + 7, h)
    store(state, 0, plus(plus(plus(a, b), plus(c, d)), plus(plus(e, f), plus(g, h))))


def products(family: OperatorFamily) -> int:
    """Count the entries times the matrix products, over all samples."""
    x, weights, scale = arguments(family)
    pattern = family.pattern
    problem = Problem(x, family.mix(weights * scale[:, None]), [], pattern.edge_index.original, pattern.layout.original)
    return int((cpu.plan(problem).series.terms - 1).sum()) * (family.num_edges + family.num_nodes)


def main() -> None:
    geometry = pems_bay(__doc__)
    state = torch.zeros(ROWS * len(TILE)).numpy()  # Torch aligns it to a cache line.
    columns = np.random.default_rng(0).integers(ROWS, size=SLOTS, dtype=np.uint32) * np.uint32(len(TILE))
    calls = {
        "gather": partial(gathers, np.ones(SLOTS, np.float32), columns, state, TILE),
        "dot": partial(dots, state, TILE),
    }
    for call in calls.values():
        call()
    ns = {name: 1e6 * time / (SLOTS * REPEATS) for name, time in milliseconds(calls).items()}
    print(f"A gathered multiply-add takes {ns['gather']:.2f} ns, and a plain one {ns['dot']:.2f} ns")
    table("Graph", "Entries x products (millions)", "Floor (ms)", "Kernel (ms)", "Over the floor")
    for name, family in families(geometry).items():
        count = products(family)
        floor = 1e-6 * count * (2 * ns["gather"] + ns["dot"])
        ours = milliseconds({"kernel": partial(both_ways, family.propagate, arguments(family))}, rounds=7)["kernel"]
        row(name, f"{count / 1e6:.2f}", f"{floor:.2f}", f"{ours:.2f}", f"{ours / floor:.1f}x")


if __name__ == "__main__":
    main()
