"""The lookup and the evidence that `trees` and `anchored` share, against independent answers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from networks import simulated

from giof.experiment.task import Dataset, Task
from giof.experiment.training import Training, train, validator
from giof.methods import _peers
from giof.methods._analogs import Analogs
from giof.methods._bridge import Bridge
from giof.methods._calendar import Calendar
from giof.methods._peers import RIDGE, Peers
from giof.network.channels import build_geometry

DATASET = simulated(days=14)
SETTINGS = {"lookup": {}, "trees": {"rows": 30_000, "rounds": 30}, "anchored": {}}


def fitted(dataset, method, steps=24, updates=2, **settings):
    task = Task(dataset, 1.0, steps)
    model = task.model(method, SETTINGS[method] | settings, 0)
    return task, model, train(model, task, Training(updates, 8, 0.008, 0.01, 1), 0).validation_mae


def test_the_profile_is_pandas_quantiles_over_alike_days_and_nearby_slots():
    history = DATASET.readings.astype("float32")
    calendar = replace(Calendar.of(history), reach=2, weekends_apart=True)
    usual = calendar.usual(np.ones(14, bool), (0.1, 0.5))
    for weekend in (0, 1):
        rows = history[(history.index.day_of_week >= 5) == weekend].between_time("07:50", "08:10")
        np.testing.assert_allclose(usual[:, :, weekend, 96], rows.quantile([0.1, 0.5]), rtol=1e-6)


def test_a_training_day_is_no_part_of_its_own_profile():
    task, readings = Task(DATASET, 1.0, 24), DATASET.readings.copy()
    readings.iloc[:288] += 100
    calendar = Calendar.of(task.history)
    moved = replace(calendar, readings=Calendar.of(readings.loc[task.history.index]).readings)
    np.testing.assert_array_equal(calendar.out_of_fold()[..., 0], moved.out_of_fold()[..., 0])
    starts = np.array([0, 5 * 288 + 100])
    found = task.model("anchored", {}, 0).evidence.usual(task.train.batch(starts, np.ones((2, 16, 24), bool)).windows)
    np.testing.assert_array_equal(found[0, 0], calendar.out_of_fold()[:, :24, 0])
    np.testing.assert_array_equal(found[0, 1], calendar.out_of_fold()[:, 100:124, 5])


@given(seen=st.lists(st.booleans(), min_size=1, max_size=12), memory=st.sampled_from([0.5, 4.0, 256.0]))
def test_the_bridge_is_the_conditional_mean_of_an_autoregression(seen, memory):
    seen, time = np.array(seen), np.arange(len(seen))
    series, covariance = np.random.default_rng(0).normal(size=len(seen)), np.exp(-abs(time - time[:, None]) / memory)
    expected = covariance[:, seen] @ np.linalg.solve(covariance[np.ix_(seen, seen)], series[seen])
    found = Bridge.of(torch.tensor(seen), torch.tensor(memory)).across(torch.tensor(series * seen).float())
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_lookup_returns_readings_exactly_and_the_usual_value_for_a_silent_sensor():
    task, model, _ = fitted(DATASET, "lookup")
    hidden = np.zeros((1, 16, 24), bool)
    hidden[0, 3] = True
    windows = task.test.batch(np.array([90]), hidden).windows
    assert torch.equal(model(windows)[windows.seen], windows.values[windows.seen])
    calendar = Calendar.of(task.history)
    usual = calendar.usual(np.ones(len(calendar.days), bool))[0, 3, int(windows.weekend[0, 0]), 90:114]
    np.testing.assert_allclose(model(windows)[0, 3], usual)


@pytest.mark.parametrize("pool", [512, 8])
def test_the_peers_give_the_ridge_regression_on_those_that_report(pool, monkeypatch):
    monkeypatch.setattr(_peers, "POOL", pool)
    monkeypatch.setattr(_peers, "KEPT", 5)
    rng = np.random.default_rng(0)
    series = ((rng.normal(size=(16, 500)) + 2 * rng.normal(size=500)) * rng.uniform(1, 3, (16, 1))).astype("float32")
    calendar = Calendar(series.reshape(16, 50, 10), np.arange(10))
    peers, trust = Peers(calendar, calendar.readings, DATASET.geometry.positions), torch.ones(1, 16)
    assert peers.members[-1, :, 0].tolist() == list(range(16))
    trust[0, peers.members[-1, 0, 2]] = 0
    used = peers.members[-1, 0, [1, 3, 4, 5]].numpy()
    gram = series[used] @ series[used].T
    weights = np.linalg.solve(gram + RIDGE * np.diag(gram.diagonal()), series[used] @ series[0])
    found = peers(torch.tensor(series[None, :, :7]), trust, torch.tensor([5])).estimate[0, 0]
    np.testing.assert_allclose(found, weights @ series[used, :7], atol=1e-4)


def test_anchored_starts_as_the_lookup_and_both_learners_beat_it():
    task, _, lookup = fitted(DATASET, "lookup")
    assert validator(task)(task.model("anchored", {}, 0)) == pytest.approx(lookup, rel=1e-6)
    assert fitted(DATASET, "trees")[2] < 0.93 * lookup
    assert fitted(DATASET, "anchored", updates=80)[2] < 0.93 * lookup


@pytest.mark.parametrize(("method", "tolerance"), [("lookup", 1e-4), ("trees", 0.03), ("anchored", 0.01)])
def test_the_unit_of_the_readings_plays_no_part(method, tolerance):
    other = replace(DATASET, readings=DATASET.readings * 1e-4 - 0.002)
    assert fitted(other, method)[2] == pytest.approx(1e-4 * fitted(DATASET, method)[2], rel=tolerance)


@pytest.mark.parametrize("method", SETTINGS)
@pytest.mark.parametrize(
    ("step", "rows", "steps", "sensors"),
    [("1D", 60, 6, 2), ("1h", 72, 24, 3), ("7min", 900, 1, 5), ("1min", 4320, 24, 3)],
)
def test_other_steps_short_histories_and_odd_sensors_give_finite_scores(method, step, rows, steps, sensors):
    rng = np.random.default_rng(0)
    readings = pd.DataFrame(rng.poisson(3.0, (rows, sensors)), pd.date_range("2024-01-06", periods=rows, freq=step))
    readings = readings.astype(float)
    readings[1] = 5.0
    if sensors > 2:
        readings.iloc[: rows * 2 // 3, 2] = np.nan
    locations = pd.DataFrame(rng.random((sensors, 2)), columns=["latitude", "longitude"])
    dataset = Dataset("counts", readings, build_geometry(locations.index, locations, None))
    assert 0 < fitted(dataset, method, steps, **({"rows": 200, "rounds": 2} if method == "trees" else {}))[2] < 3


def test_one_day_of_history_still_interpolates_and_a_short_training_stays_sane():
    dataset = replace(DATASET, readings=DATASET.readings.iloc[: 3 * 288])
    task, model, lookup = fitted(dataset, "lookup")
    hidden = task.masks.shared("point", 0.3, 0, len(task.test.tiles))
    batch = task.test.batch(task.test.tiles, hidden)
    plain = pd.DataFrame(batch.truth.where(batch.windows.seen, torch.nan).flatten(0, 1).numpy())
    plain = torch.tensor(plain.interpolate(axis=1, limit_direction="both").fillna(60).to_numpy()).view_as(batch.truth)
    assert batch.errors(model(batch.windows)).abs().sum() < 1.1 * batch.errors(plain).abs().sum()
    assert fitted(dataset, "anchored", updates=40)[2] < 1.1 * lookup


def test_readings_that_share_a_slot_are_averaged():
    time = pd.date_range("2024-01-01", periods=2 * 1440, freq="1min")
    calendar = Calendar.of(pd.DataFrame({"a": np.resize([1, 2, 6, np.nan, np.nan], len(time))}, time))
    assert (calendar.readings.shape, calendar.steps_per_slot) == ((1, 288, 2), 5)
    assert (calendar.readings == 3).all()


def test_a_peer_that_was_stuck_in_the_history_cannot_swamp_an_estimate():
    series = np.random.default_rng(0).normal(size=(1, 50, 10)).astype("float32") * np.float32([[[1]], [[1e-3]]])
    peers = Peers(Calendar(series, np.arange(10)), series, np.eye(2))
    assert peers(torch.ones(1, 2, 1), torch.ones(1, 2), torch.tensor([5])).estimate.max() <= _peers.MAX_RATIO


def test_analogs_are_the_nearest_days_outside_the_windows_own_fold():
    task = Task(DATASET, 1.0, 24)
    calendar = replace(Calendar.of(task.history), weekends_apart=False)
    levels = np.broadcast_to(np.arange(10, dtype="float32"), calendar.readings.shape)  # Each day reads its number.
    analogs = Analogs(calendar, levels, task.model("anchored", {}, 0).evidence.peers)
    analogs.chosen = 3
    windows, level = (
        task.train.batch(np.array([0, 0]), np.zeros((2, 16, 24), bool)).windows,
        torch.full((2, 16, 24), 4.1),
    )
    found = analogs(windows, level, torch.ones_like(level), fold=torch.tensor([5, 2]))  # Fold 2 is days 4 and 5.
    assert torch.equal(found, torch.tensor([[3.0, 2], [4, 3], [5, 6]])[..., None, None].expand_as(found))
