"""Operator families on graphs, and the layers built on them. They need torch and numba only.

From the outside in: the layers; `family` and `graphs`, which turn channels into rates; `sparse`, a function of sparse
matrices under autograd; and its three backends: `cpu` with its `kernel`, `gpu` in Triton, and `portable` in torch.
"""
