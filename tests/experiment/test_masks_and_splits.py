import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networks import simulated

from giof.errors import GiofError
from giof.experiment.masks import Masks, generator
from giof.experiment.splits import split_days
from giof.network.roads import closeness_ranks

RANKS = closeness_ranks(simulated(stations=5).geometry)
MASKS = Masks("simulated", RANKS, steps=24)


@pytest.mark.parametrize("pattern", ["regional", "sensor"])
@pytest.mark.parametrize("level", [0.1, 0.3, 0.6])
def test_whole_sensors_are_hidden(pattern, level):
    hidden = MASKS.shared(pattern, level, 0, windows=200)
    assert np.array_equal(hidden.any(axis=2), hidden.all(axis=2))
    assert set(hidden[:, :, 0].sum(axis=1)) == {round(20 * level)}
    regions = {tuple(region) for region in round(20 * level) > RANKS}
    assert ({tuple(window) for window in hidden[:, :, 0]} == regions) == (pattern == "regional")


def test_points_are_independent():
    hidden = MASKS.shared("point", 0.3, 0, windows=200)
    assert hidden.mean() == pytest.approx(0.3, abs=0.01)
    assert (hidden[..., 1:] & hidden[..., :-1]).mean() == pytest.approx(0.09, abs=0.01)


@pytest.mark.parametrize("length", [1, 8, 24])
def test_a_gap_is_a_region_for_one_interval_anywhere_in_the_window(length):
    hidden = MASKS.shared("gap", length, 0, windows=400)
    during = hidden.any(axis=1)
    assert set(hidden.sum(axis=(1, 2))) == {6 * length}
    assert set(24 - during[:, ::-1].argmax(axis=1) - during.argmax(axis=1)) == {length}
    assert set(during.argmax(axis=1)) == set(range(25 - length))


def test_blocks_run_across_windows_and_hide_the_expected_share():
    def series(level):
        return MASKS.shared("block", level, 0, windows=4000).transpose(1, 0, 2).reshape(20, -1)

    assert series(0.05).mean() == pytest.approx(1 - 0.95 * np.exp(-0.0015 * 30), rel=0.03)
    starts, ends = np.nonzero(np.diff(np.pad(series(0.0), ((0, 0), (1, 1)))))[1].reshape(-1, 2).T
    lengths = (ends - starts)[ends < 4000 * 24]
    assert lengths.min() == 12
    assert 0.95 < np.mean(lengths <= 48) < 1  # Failures may overlap.


def test_a_mask_depends_on_the_data_set_the_condition_and_the_realization_alone():
    first = MASKS.shared("regional", 0.3, 0, 50)
    assert np.array_equal(first, Masks("simulated", RANKS.copy(), 24).shared("regional", 0.3, 0, 50))
    assert not np.array_equal(first, MASKS.shared("regional", 0.3, 1, 50))
    assert not np.array_equal(first, Masks("other", RANKS, 24).shared("regional", 0.3, 0, 50))


def test_training_never_hides_more_than_half_of_the_sensors():
    hidden = MASKS.mixed(generator("test"), 2000)
    assert set(hidden.all(axis=2).sum(axis=1)) == {0, *range(2, 11)}
    assert hidden.mean(axis=(1, 2)).max() < 0.58


def days(part):
    return list(part.index.normalize().unique().day_of_year - 1)


def hourly(count):
    return pd.DataFrame({"a": 1.0}, pd.date_range("2021-01-01 18:00", periods=24 * count - 20, freq="h"))


def test_a_fifth_of_the_training_days_is_every_fifth_day():
    split = split_days(hourly(20), 0.2)
    assert [days(split.train), days(split.validation), days(split.test)] == [[0, 5, 10], [14, 15], [16, 17, 18, 19]]


@given(count=st.integers(3, 200))
def test_the_parts_are_whole_days_in_order_and_none_is_empty(count):
    split = split_days(hourly(count), 1.0)
    parts = [days(part) for part in (split.train, split.validation, split.test)]
    assert all(parts)
    assert [day for part in parts for day in part] == list(range(count))
    assert abs(len(parts[0]) - 0.7 * count) <= 1.1


def test_two_days_are_too_few():
    with pytest.raises(GiofError, match="span 2 day"):
        split_days(hourly(2), 1.0)
