"""The figures of scores, and the estimates at the average sensor that Figures 2 and 6 draw."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from studies import label, tidy

from giof.experiment.masks import Masks
from giof.report import benchmark_figure
from giof.report.robustness import FAR, UNREACHABLE, Robustness, maes_by_distance
from giof.report.sensor_effects import average_sensor_maes, controlled_maes
from giof.report.summary import where

LEVELS = [0.1, 0.3, 0.6]
#: What a method that uses its neighbours has less than the lookup, at each of the levels.
BENEFITS = [0.6, 0.4, 0.1]


@pytest.fixture(scope="module")
def outages():
    """Errors under the study's own regional masks, where small regions favour the hardest sensors.

    Returns the sums by sensor, and the lookup's true MAE at the average sensor.
    """
    rng = np.random.default_rng(0)
    sensors = 30
    windows = 600
    ranks = np.abs(np.arange(sensors) - np.arange(24)[:, None]).argsort(axis=1).argsort(axis=1)
    masks = Masks("line", ranks.astype(np.int32), steps=1)
    lookup_errors = np.linspace(5, 1, sensors) * rng.gamma(4, 1 / 4, size=(windows, sensors))
    parts = []
    for (level, benefit), mask in product(zip(LEVELS, BENEFITS, strict=True), range(5)):
        hidden = masks.shared("regional", level, mask, windows)[:, :, 0]
        for method, errors in {"lookup": lookup_errors, "giof": lookup_errors - benefit}.items():
            sums = {"sensor": range(sensors), "absolute": (errors * hidden).sum(axis=0), "cells": hidden.sum(axis=0)}
            parts.append(pd.DataFrame(sums).assign(method=method, seed=0, level=level, mask=mask))
    return pd.concat(parts).query("cells > 0"), lookup_errors.mean()


def by_group(maes, method, group="level"):
    return where(maes, method=method).groupby(group)["mae"].mean()


def by_hops(rows):
    """Make the sums by sensor from rows of a sensor, its hops, its cells, and the lookup's and GIOF's MAE."""
    wide = pd.DataFrame(rows, columns=["sensor", "hops", "cells", "lookup", "giof"])
    sums = wide.melt(["sensor", "hops", "cells"], var_name="method", value_name="mae")
    return sums.assign(absolute=sums.pop("mae") * sums["cells"], seed=0, mask=0).astype({"hops": "Int64"})


def test_the_plain_mae_of_the_lookup_falls_as_more_sensors_are_hidden(outages):
    by_sensor, _ = outages
    sums = where(by_sensor, method="lookup").groupby("level")[["absolute", "cells"]].sum()
    plain = sums["absolute"] / sums["cells"]
    assert plain[0.1] > 1.03 * plain[0.6]


def test_within_sensors_the_lookup_is_flat_even_without_the_control(outages):
    by_sensor, truth = outages
    flat = by_group(average_sensor_maes(by_sensor, "level"), "lookup")
    assert flat.tolist() == pytest.approx([truth] * 3, rel=0.01)


def test_the_control_leaves_the_effect_of_the_level_and_no_noise(outages):
    by_sensor, _ = outages
    maes = controlled_maes(by_sensor, "level")
    lookup = by_group(maes, "lookup")
    assert np.ptp(lookup) < 1e-12
    assert (lookup - by_group(maes, "giof")).tolist() == pytest.approx(BENEFITS)


def test_the_fit_is_that_of_least_squares_with_a_dummy_for_each_sensor(outages):
    by_sensor, _ = outages
    rows = where(by_sensor, method="giof", mask=0)
    sensors = pd.get_dummies(rows["sensor"]).to_numpy(float)
    levels = pd.get_dummies(rows["level"]).to_numpy(float)
    weights = np.sqrt(rows["cells"].to_numpy(float))
    design = np.hstack([levels, sensors]) * weights[:, None]
    fit = np.linalg.lstsq(design, weights * rows["absolute"] / rows["cells"])[0]
    assert average_sensor_maes(rows, "level")["mae"].tolist() == pytest.approx(fit[:3] + fit[3:].mean())


def test_distances_are_compared_within_sensors():
    """The easy sensor is mostly the far one, so the plain MAE would fall with the distance."""
    rows = [("hard", 1, 90, 5, 4), ("hard", 7, 10, 5, 4.5), ("easy", 1, 10, 2, 1), ("easy", FAR, 90, 2, 1.5)]
    maes = maes_by_distance(by_hops([*rows, ("easy", -1, 5, 2, 2), ("easy", None, 50, 9, 9)]))
    assert by_group(maes, "giof", "distance").to_dict() == pytest.approx({1: 2.5, FAR: 3, UNREACHABLE: 3.5})
    assert by_group(maes, "lookup", "distance").tolist() == pytest.approx([3.5] * 3)


def test_a_distance_whose_sensors_occur_at_no_other_is_left_out():
    maes = maes_by_distance(by_hops([("a", 1, 90, 5, 4), ("a", 2, 10, 5, 4.5), ("island", -1, 50, 1, 1)]))
    assert by_group(maes, "giof", "distance").to_dict() == pytest.approx({1: 4, 2: 4.5})


def test_a_network_without_roads_has_one_distance():
    maes = maes_by_distance(by_hops([("a", -1, 90, 5, 4), ("b", -1, 10, 1, 1)]))
    assert by_group(maes, "giof", "distance").to_dict() == pytest.approx({UNREACHABLE: 2.5})


def png_width(path):
    return int.from_bytes(path.read_bytes()[16:20])


def draw_robustness(folder, datasets, methods):
    scores = tidy({method: 3.0 + rank for rank, method in enumerate(methods)}, datasets, seeds=2, noise=0.1).scores
    places = pd.DataFrame({"sensor": "s", "hops": [-1, 1, 5]})
    by_sensor = where(scores, pattern="regional").merge(places, how="cross")
    by_sensor["hops"] = by_sensor["hops"].where(by_sensor["level"] == 0.3)
    labels = [label(name, unit="$ per ^$") for name in datasets]
    folder.mkdir()
    names = [f"figure{number}.{kind}" for number in "256" for kind in ("pdf", "png")]
    Robustness(scores, by_sensor, labels, 0.2, methods).draw({name: folder / name for name in names})
    return {name: (folder / name).read_bytes() for name in names}


def test_the_figures_repeat_their_bytes(tmp_path):
    methods = ["giof", "appnp_context", "mine", "yours", "lookup"]
    assert draw_robustness(tmp_path / "first", "a", methods) == draw_robustness(tmp_path / "second", "a", methods)


def test_the_figures_have_a_column_for_each_data_set(tmp_path):
    draw_robustness(tmp_path / "figures", "abc", ["giof", "lookup"])
    assert png_width(tmp_path / "figures/figure2.png") == 2100


def test_the_benchmark_is_drawn_for_an_odd_number_of_data_sets(tmp_path):
    conditions = [("regional", 0.3), ("sensor", 0.3), ("point", 0.3), ("block", 0.05)]
    days = tidy({"lookup": 4.0, "trees": 3.2, "mine": 3.0}, "abc", days=3, conditions=conditions).days
    outputs = {name: tmp_path / name for name in ("benchmark.pdf", "benchmark.png")}
    benchmark_figure.draw(days, [label(name) for name in "abc"], ["trees", "mine"], outputs)
    assert png_width(outputs["benchmark.png"]) == 1400
