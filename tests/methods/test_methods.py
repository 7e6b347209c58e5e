import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from graphs import dense_bases, randn
from networks import simulated
from paths import ROOT
from scipy.linalg import expm

from giof.data.sensors import read_distances, read_locations
from giof.errors import GiofError
from giof.experiment.task import Dataset, Task
from giof.methods._backbone import _context_weights
from giof.network.channels import build_geometry

GEOMETRY = simulated().geometry
CONTEXTS = randn(2, 64)


def block(method, seed=0):
    return Task(simulated(), 1.0, 24).model(method, {}, seed).double().blocks[0]


def operators(layer):
    return layer.operate(torch.eye(GEOMETRY.size, dtype=torch.float64).expand(2, -1, -1), CONTEXTS).detach().numpy()


def test_parameter_counts_on_pems_bay_are_within_a_tenth_of_the_papers(excerpts):
    locations = read_locations(excerpts / "pems-bay/graph_sensor_locations_bay.csv")
    geometry = build_geometry(locations.index, locations, read_distances(excerpts / "pems-bay/distances_bay_2017.csv"))
    readings = pd.DataFrame(1.0, pd.date_range("2020-01-01", periods=72, freq="h"), locations.index)
    task, published = Task(Dataset("bay", readings, geometry), 1.0, 24), ROOT / "configs/published.yaml"
    tables = yaml.safe_load(published.read_text())
    expected = {method: 1e3 * row["parameters_k"] for method, row in (tables["table1"] | tables["table4"]).items()}
    expected |= {"giof": expected["shuffled"], "free_edge": expected["shuffled"] + 2 * 8 * len(geometry.edges)}
    counts = {method: sum(p.numel() for p in task.model(method, {}, 0).parameters()) for method in expected}
    assert counts == pytest.approx(expected, rel=0.1)


def test_one_seed_gives_every_method_the_same_backbone():
    task = Task(simulated(), 1.0, 24)
    plain, other = task.model("no_spatial", {}, 3).state_dict(), task.model("ecc", {}, 3).state_dict()
    assert all(torch.equal(value, other[name]) for name, value in plain.items())


def test_the_context_weighs_sensors_by_their_observed_and_hidden_fractions():
    weights = _context_weights(torch.tensor([[1.0, 0.5, 0.0], [1.0, 1.0, 1.0]]))
    np.testing.assert_allclose(weights, np.array([[[2, 1, 0], [0, 1, 2]], [[1, 1, 1], [0, 0, 0]]]) / 3, atol=1e-6)


@pytest.mark.parametrize("method", ["giof", "static", "shuffled", "one_step", "geo_mlp", "free_edge", "transport"])
def test_each_operator_is_stochastic_and_only_static_ignores_the_context(method):
    first, second = operators(block(method))
    assert first.min() >= -1e-12
    np.testing.assert_allclose(first.sum(axis=1), 1, atol=1e-10)
    assert np.allclose(first, second) == (method == "static")


def test_one_step_blends_one_hop_with_the_identity():
    layer = block("one_step")
    weights, scale = (part[0].detach().numpy() for part in layer.select(CONTEXTS))
    generator = np.tensordot(weights, dense_bases(GEOMETRY.edge_index, GEOMETRY.channels, GEOMETRY.size), 1)
    identity = np.eye(GEOMETRY.size)
    hop = identity + generator / -generator.diagonal().min()
    np.testing.assert_allclose(operators(layer)[0], (1 - scale) * identity + scale * hop, atol=1e-12)


def test_free_edge_is_giof_on_its_learned_channels():
    layer = block("free_edge")
    weights, scale = (part[0].detach().numpy() for part in layer.select(CONTEXTS))
    channels = np.logaddexp(0, layer.rates.detach().numpy().T)
    generator = np.tensordot(weights, dense_bases(GEOMETRY.edge_index, channels, GEOMETRY.size), 1)
    np.testing.assert_allclose(operators(layer)[0], expm(scale * generator), atol=1e-10)


def test_shuffled_keeps_the_edges_and_the_values():
    true, shuffled = block("giof").family, block("shuffled").family
    assert torch.equal(true.edge_index, shuffled.edge_index)
    before, after = (family.rates.like(CONTEXTS) for family in (true, shuffled))
    torch.testing.assert_close(before.sort(dim=0).values, after.sort(dim=0).values)
    assert not torch.allclose(before, after)


def test_a_mistyped_setting_is_named():
    with pytest.raises(GiofError, match=r"settings of giof.*max_scal"):
        Task(simulated(), 1.0, 24).model("giof", {"max_scal": 8}, 0)
