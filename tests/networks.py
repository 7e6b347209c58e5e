"""Small simulated data sets."""

from functools import cache

from giof.experiment.task import Dataset
from giof.network.channels import build_geometry
from giof.network.simulate import simulate


@cache
def simulated(days=10, stations=4):
    network = simulate(seed=0, days=days, freeways=2, stations=stations)
    geometry = build_geometry(network.readings.columns, network.locations, network.distances)
    return Dataset("simulated", network.readings, geometry)
