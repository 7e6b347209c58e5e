"""The study's methods, one file each, named as in the configs, and the interface that a method of yours uses too.

A method is a function `build(setup, **settings)` that returns a torch module from `Windows` to `(B, n, T)` readings.
`Method` describes such a module, and `Backbone` is the one that all the paper's networks share.
"""

from giof.methods._backbone import BOTTLENECK, CONTEXT, WIDTH, Backbone
from giof.methods._interface import Example, Fittable, Method, Setup, Windows

__all__ = ["BOTTLENECK", "CONTEXT", "WIDTH", "Backbone", "Example", "Fittable", "Method", "Setup", "Windows"]
