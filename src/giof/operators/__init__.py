"""Operator families on a fixed graph, and the layers built on them. Needs torch and numba only."""
