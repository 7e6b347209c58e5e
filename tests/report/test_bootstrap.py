"""The paired intervals."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from studies import tidy

from giof.report.bootstrap import Estimate, gain, resampled_maes
from giof.report.gather import TIDY, run_frames

ONE_CONDITION = [("regional", 0.3)]


def days_of(maes, **options):
    return tidy(maes, conditions=ONE_CONDITION, **options).days


def test_the_interval_is_scipys_when_only_the_days_vary():
    days = days_of({"gcn": 3.0}, seeds=1, days=40, noise=0.1)
    daily = days["absolute"] / 100
    theirs = stats.bootstrap([daily], np.mean, method="percentile", rng=1).confidence_interval
    ours = Estimate.of(resampled_maes(days)["gcn"])
    assert (ours.value, ours.low, ours.high) == pytest.approx((daily.mean(), *theirs), abs=0.015)


def test_days_are_paired_also_with_the_lookups_one_run():
    found = gain(resampled_maes(days_of({"lookup": 3.0, "giof": 2.97})), "giof", ["lookup"])
    assert (found.low, found.high) == pytest.approx((1, 1))


def test_seeds_are_resampled():
    days = days_of({"gcn": 3.0, "giof": 3.0})
    days.loc[(days["method"] == "giof") & (days["seed"] == 0), "absolute"] /= 2
    found = gain(resampled_maes(days), "giof", ["gcn"])
    assert (found.low, found.value, found.high) == pytest.approx((0, 100 / 6, 50))


def test_days_of_one_window_are_drawn_together():
    """All 24 days of a window have one error, so they are worth no more than one day."""
    by_window = np.random.default_rng(0).normal(3, 0.5, size=40)
    days = days_of({"gcn": 3.0}, seeds=1, days=40 * 24).assign(absolute=100 * by_window.repeat(24))
    true_width = 2 * 1.96 * by_window.std() / math.sqrt(40)
    in_blocks = Estimate.of(resampled_maes(days.assign(window_days=24))["gcn"])
    day_by_day = Estimate.of(resampled_maes(days)["gcn"])
    assert in_blocks.high - in_blocks.low == pytest.approx(true_width, rel=0.1)
    assert day_by_day.high - day_by_day.low == pytest.approx(true_width / math.sqrt(24), rel=0.1)


@pytest.mark.parametrize(("days", "window_days", "has_interval"), [(4, 1, False), (5, 1, True), (96, 24, False)])
def test_an_interval_needs_five_blocks(days, window_days, has_interval):
    sums = days_of({"gcn": 3.0}, days=days).assign(window_days=window_days)
    found = Estimate.of(resampled_maes(sums)["gcn"])
    assert found.value == pytest.approx(3)
    assert bool(found.interval(".1f")) == has_interval


@pytest.mark.parametrize(("step", "window_days"), [("5min", 1), ("1h", 1), ("3h", 3), ("1D", 24)])
def test_the_tidy_days_say_how_long_a_window_lasts(step, window_days, tmp_path):
    readings = pd.DataFrame({"s": [1.0, 2.0]}, pd.date_range("2024-01-01", periods=2, freq=step, name="timestamp"))
    readings.to_parquet(tmp_path / "readings.parquet")
    for name in TIDY:
        pd.DataFrame({"cells": [1]}).to_parquet(tmp_path / f"{name}.parquet")
    settings = {"dataset": "a", "share": 1.0, "method": "mine", "seed": 0, "window": 24}
    record = tmp_path / "score_predictions.json"
    record.write_text(json.dumps({"settings": settings, "inputs": {"readings.parquet": ""}, "details": {}}))
    assert run_frames(record, {"a": "full"})["days"]["window_days"].tolist() == [window_days]
