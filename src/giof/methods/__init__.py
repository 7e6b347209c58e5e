"""One file for each method, named as in the configs.

A method's file has `build(setup, **settings)`, which returns a module from `Windows` to `(B, n, T)` readings.
"""
