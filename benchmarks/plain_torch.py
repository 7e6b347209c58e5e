"""`exp(scale * sum_r weights_r G_r) x` in plain torch, each way that we know, written to be fast.

All sum the same number of terms as the kernel, and prepare what depends on the graph before the clock starts.
"""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from giof import OperatorFamily
from giof.operators.series import Series

Form = Callable[[Tensor, Tensor, Tensor], Tensor]
#: Past this many nodes, the forms with an `n x n` array are left out.
MAX_DENSE = 1000


def forms(family: OperatorFamily) -> dict[str, Form]:
    pattern, like = family.pattern, torch.empty(0)
    n, rates = family.num_nodes, family.rates.like(like).T
    bases = torch.cat([rates, -pattern.row_sums(rates)], dim=1)
    identity = torch.cat([torch.zeros(family.num_edges), torch.ones(n)])
    dense = family.dense_bases().float() if n <= MAX_DENSE else None
    column, row = pattern.entry_ends(like)
    by_row = row.argsort(stable=True)
    with warnings.catch_warnings(action="ignore"):  # Sparse CSR tensors announce that they are in beta.
        channel, entry = bases.nonzero().T
        places = torch.stack([row[entry], column[entry] + n * channel])
        wide = torch.sparse_coo_tensor(places, bases[channel, entry], (n, n * len(bases)))
        wide, tall = wide.coalesce().to_sparse_csr(), wide.T.coalesce().to_sparse_csr()

    class SharedProduct(torch.autograd.Function):
        """Torch would transpose the sparse matrix again in every backward step."""

        @staticmethod
        def forward(ctx: object, z: Tensor) -> Tensor:
            return wide @ z

        @staticmethod
        def backward(ctx: object, grad: Tensor) -> Tensor:
            return tall @ grad

    def plan(weights: Tensor, scale: Tensor) -> tuple[Tensor, Series]:
        """The coefficients of `P - I` on the bases, and the series."""
        theta = weights * scale[:, None]
        series = Series.exponential((-theta.detach() @ bases).amax(dim=1).double().numpy(), 4)
        series = series._replace(coefficients=series.coefficients[:, : series.terms.max()])
        return theta * torch.from_numpy(series.factors).float()[:, None], series

    def horner(series: Series, x: Tensor, step: Callable[[Tensor], Tensor], shape: tuple[int, ...]) -> Tensor:
        coefficients, segments = torch.from_numpy(series.coefficients.T).float(), torch.from_numpy(series.segments)
        for segment in range(segments.max()):
            y = coefficients[-1].view(shape) * x
            for coefficient in reversed(coefficients[:-1].unbind()):
                y = torch.addcmul(step(y), coefficient.view(shape), x)
            x = torch.where((segment < segments).view(shape), y, x) if segment else y
        return x

    def index_add(x: Tensor, weights: Tensor, scale: Tensor) -> Tensor:
        theta, series = plan(weights, scale)
        values = (theta @ bases)[..., None]
        return horner(series, x, lambda z: z.index_add(1, row, values * z.index_select(1, column)), (-1, 1, 1))

    def nodes_first_index_add(x: Tensor, weights: Tensor, scale: Tensor) -> Tensor:
        theta, series = plan(weights, scale)
        values = (theta @ bases).T.contiguous()[..., None]
        x = x.transpose(0, 1).contiguous()
        y = horner(series, x, lambda z: z.index_add(0, row, values * z.index_select(0, column)), (-1, 1))
        return y.transpose(0, 1)

    def dense_bmm(x: Tensor, weights: Tensor, scale: Tensor) -> Tensor:
        theta, series = plan(weights, scale)
        chain = torch.tensordot(theta, dense, dims=1) + torch.eye(n)
        return horner(series, x, chain.bmm, (-1, 1, 1))

    def embedding_bag(x: Tensor, weights: Tensor, scale: Tensor) -> Tensor:
        theta, series = plan(weights, scale)
        values = (theta @ bases + identity)[:, by_row].flatten()
        first = n * torch.arange(len(x))[:, None]
        index = (column[by_row] + first).flatten()
        offsets = torch.searchsorted((row[by_row] + first).flatten(), torch.arange(n * len(x)))

        def step(z: Tensor) -> Tensor:
            bags = functional.embedding_bag(index, z.flatten(0, 1), offsets, mode="sum", per_sample_weights=values)
            return bags.view_as(z)

        return horner(series, x, step, (-1, 1, 1))

    def shared_csr(x: Tensor, weights: Tensor, scale: Tensor, product: Callable[[Tensor], Tensor] = wide.mm) -> Tensor:
        """One sparse product with all the bases side by side serves every sample."""
        theta, series = plan(weights, scale)
        mix = theta.T.repeat_interleave(x.shape[2], dim=1)[:, None]
        flat = x.transpose(0, 1).flatten(1)
        columns = Series(*(part.repeat(x.shape[2], axis=0) for part in series))
        y = horner(columns, flat, lambda z: z + product((mix * z).flatten(0, 1)), (1, -1))
        return y.view(n, len(x), -1).transpose(0, 1)

    def shared_csr_own_backward(x: Tensor, weights: Tensor, scale: Tensor) -> Tensor:
        return shared_csr(x, weights, scale, SharedProduct.apply)

    def matrix_exp(x: Tensor, weights: Tensor, scale: Tensor) -> Tensor:
        return torch.matrix_exp(torch.tensordot(weights * scale[:, None], dense, dims=1)) @ x

    every = [shared_csr_own_backward, shared_csr, nodes_first_index_add, index_add, embedding_bag]
    return {form.__name__: form for form in every + ([] if dense is None else [dense_bmm, matrix_exp])}
