import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from giof import OperatorFamily
from giof.data.sensors import read_distances, read_locations
from giof.network.channels import build_geometry, road_edges
from giof.network.roads import closeness_ranks, hops_to_reporting
from giof.network.simulate import queue, simulate

IDS = pd.Index(["a", "b", "c", "far"])
LOCATIONS = pd.DataFrame({"latitude": 0.0, "longitude": [0.0, 0.01, 0.02, -0.005]}, IDS)
# Traffic flows a -> b -> c. The costs have a standard deviation of 1, so the weights are exp(-cost^2).
CHAIN = pd.DataFrame({"from": ["a", "b", "a"], "to": ["b", "c", "c"], "cost": np.array([1, 2, 6]) / np.std([1, 2, 6])})


def pairs(geometry, channel):
    """(taker, giver) for each edge of the channel."""
    source, target = geometry.edge_index[:, geometry.channels[:, channel] > 0]
    return set(zip(geometry.sensors.index[target], geometry.sensors.index[source], strict=True))


def test_downstream_means_that_from_takes_from_to():
    geometry = build_geometry(IDS, LOCATIONS, CHAIN)
    expected = [{("a", "b")}, {("b", "c")}, set(), {("b", "a")}, {("c", "b")}, set()]
    assert [pairs(geometry, channel) for channel in range(6)] == expected
    assert geometry.channels[:, :2].max(axis=0) == pytest.approx(np.exp(-(CHAIN["cost"][:2] ** 2)))
    assert pairs(geometry, 7) == {("a", "far"), ("b", "far"), ("c", "a"), ("far", "a")}
    bases = OperatorFamily(geometry.edge_index, geometry.channels).dense_bases()
    assert bases[0, 0, 1] > 0 == bases[0, 1, 0]


def test_regions_follow_roads_before_straight_lines():
    geometry = build_geometry(IDS, LOCATIONS, CHAIN)
    assert closeness_ranks(geometry).tolist() == [[0, 1, 2, 3], [1, 0, 2, 3], [2, 1, 0, 3], [1, 2, 3, 0]]
    reporting = np.array([[0, 0, 1, 0], [1, 0, 0, 1], [0, 0, 0, 0]], bool)
    assert hops_to_reporting(geometry, reporting).tolist() == [[2, 1, 0, -1], [0, 1, 2, 0], [-1] * 4]


def test_pairs_with_unlocated_sensors_do_not_set_the_length_scale():
    stranger = pd.DataFrame({"from": ["a"], "to": ["elsewhere"], "cost": [1e6]})
    pd.testing.assert_frame_equal(road_edges(IDS, pd.concat([CHAIN, stranger])), road_edges(IDS, CHAIN))


def test_an_excerpt_keeps_the_weights_of_the_whole_graph():
    assert build_geometry(IDS[:2], LOCATIONS, CHAIN).channels[:, 0].max() == pytest.approx(
        np.exp(-(CHAIN["cost"][0] ** 2))
    )


def test_the_map_is_in_kilometres_across_the_date_line():
    locations = pd.DataFrame({"latitude": 60.0, "longitude": [179.99, -179.99]}, IDS[:2])
    assert build_geometry(IDS[:2], locations, None).sensors["x"].tolist() == pytest.approx([0, 1.112], abs=1e-3)


@given(seed=st.integers(0, 99), size=st.integers(2, 30), roads=st.booleans())
def test_any_network_gives_distinct_edges_and_finite_features(seed, size, roads):
    rng, ids = np.random.default_rng(seed), pd.Index(map(str, range(size)))
    locations = pd.DataFrame(rng.integers(4, size=(size, 2)) / 100, ids, ["latitude", "longitude"])  # Some coincide.
    distances = pd.DataFrame({"from": ids, "to": rng.permutation(ids), "cost": np.arange(size)})
    geometry = build_geometry(ids, locations, distances if roads else None)
    assert np.array_equal(OperatorFamily(geometry.edge_index, geometry.channels).edge_index, geometry.edge_index)
    assert geometry.features.shape[1] == 11
    assert np.isfinite(geometry.features).all()
    assert (geometry.channels.sum(axis=1) > 0).all()
    assert not closeness_ranks(geometry).diagonal().any()


@pytest.mark.parametrize("roads", [True, False])
def test_the_simulated_channels_are_independent(roads):
    network = simulate(seed=0, days=3, freeways=2, stations=8)
    geometry = build_geometry(network.locations.index, network.locations, network.distances if roads else None)
    assert np.linalg.matrix_rank(geometry.channels) == 8


@pytest.mark.parametrize(
    ("locations", "distances", "edges"),
    [
        ("pems-bay/graph_sensor_locations_bay.csv", "pems-bay/distances_bay_2017.csv", 2369),
        ("metr-la/graph_sensor_locations.csv", "metr-la/distances-207.csv", 1515),
    ],
)
def test_the_published_road_graphs(excerpts, locations, distances, edges):
    locations = read_locations(excerpts / locations)
    channels = build_geometry(locations.index, locations, read_distances(excerpts / distances)).channels
    assert np.count_nonzero(channels[:, :3]) == np.count_nonzero(channels[:, 3:6]) == edges
    assert np.linalg.matrix_rank(channels) == 8


def test_the_simulator_is_seeded_and_has_rush_hours_and_dead_detectors():
    readings = simulate(seed=1, days=14, freeways=1, stations=8).readings
    pd.testing.assert_frame_equal(readings, simulate(seed=1, days=14, freeways=1, stations=8).readings)
    hourly = readings[readings.index.day_of_week < 5].mean(axis=1).groupby(lambda time: time.hour).mean()
    assert max(hourly[8], hourly[17]) < hourly[2] - 8
    assert 0.005 < readings.isna().to_numpy().mean() < 0.1


def test_a_queue_spreads_upstream_only():
    slowing = queue(np.arange(5.0), place=3.0, start=10, length=12, steps=40)
    assert not slowing[:, 4].any()
    assert np.all(np.diff((slowing[:, :4] > 0).argmax(axis=0)) < 0)
