"""Operator families on graphs, and the layers built on them. They need torch and numba only.

From the outside in: the layers; `family` and `graphs`, which turn channels into rates; `sparse`, a function of sparse
matrices under autograd; and its two backends: `cpu` with its `kernel`, and `portable` in plain torch.
"""
