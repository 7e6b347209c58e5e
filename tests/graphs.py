"""Small random geometries, and their dense matrices built without the library."""

import numpy as np
import torch

from giof import OperatorFamily


def random_geometry(seed, nodes=9, edges=30, channels=3):
    """Has self-loops and repeated edges."""
    rng = np.random.default_rng(seed)
    return rng.integers(nodes, size=(2, edges)), rng.random((edges, channels)), nodes


def random_family(seed, **sizes):
    return OperatorFamily(*random_geometry(seed, **sizes))


def dense_rates(edge_index, channels, nodes):
    """Each W_r / m_r."""
    rates = np.zeros((channels.shape[1], nodes, nodes))
    for (source, target), values in zip(edge_index.T, channels, strict=True):
        if source != target:
            rates[:, target, source] += values
    means = rates.sum(axis=2).mean(axis=1)
    return rates / np.where(means > 0, means, 1)[:, None, None]


def dense_bases(edge_index, channels, nodes):
    rates = dense_rates(edge_index, channels, nodes)
    return rates - rates.sum(axis=2)[..., None] * np.eye(nodes)


def randn(*shape, seed=0, dtype=torch.float64):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed), dtype=dtype)


def joined(geometries):
    """One batch of the geometries, as PyG makes it: `edge_index`, `edge_attr` and `batch`."""
    edge_indices, channels, sizes = zip(*geometries, strict=True)
    firsts = np.cumsum([0, *sizes[:-1]])
    edge_index = np.hstack([edges + first for edges, first in zip(edge_indices, firsts, strict=True)])
    batch = np.repeat(np.arange(len(sizes)), sizes)
    return torch.from_numpy(edge_index), torch.from_numpy(np.vstack(channels)), torch.from_numpy(batch)
