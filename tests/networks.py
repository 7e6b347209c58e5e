"""Small simulated data sets."""

from functools import cache

from giof.data.channels import build_geometry
from giof.data.dataset import Dataset
from giof.data.simulate import simulate


@cache
def simulated(days=10, stations=4):
    network = simulate(seed=0, days=days, freeways=2, stations=stations)
    geometry = build_geometry(network.readings.columns, network.locations, network.distances)
    return Dataset("simulated", network.readings, geometry)
