import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from pandas.testing import assert_frame_equal
from paths import ROOT

import giof
from giof.filling import model as fitting
from giof.filling.holdout import Blocks
from giof.network.simulate import simulate

NETWORK = simulate(seed=1, days=24, freeways=1, stations=4)
TRUTH, NEW = NETWORK.readings[:"2024-01-21"], NETWORK.readings["2024-01-22":]


def damaged(truth):
    rng = np.random.default_rng(0)
    outages = (rng.random((len(truth) // 72, truth.shape[1])) < 0.08).repeat(72, axis=0)
    return truth.mask(outages | (rng.random(truth.shape) < 0.05))


READINGS = damaged(TRUTH)
READINGS.loc["2024-01-10 07:00":"2024-01-10 09:30"] = np.nan
READINGS["A1-02"] = np.nan


def fill(readings, sensors=NETWORK.locations, **options):
    return giof.fill(readings, sensors, progress=False, **options)


@cache
def fitted():
    return fill(READINGS.dropna(how="all"), distances=NETWORK.distances)


def test_the_table_is_complete_and_what_was_measured_is_untouched():
    result = fitted()
    assert result.values.notna().all(axis=None)
    assert_frame_equal(result.values.where(READINGS.notna()), READINGS, check_exact=True, check_freq=False)
    assert_frame_equal(result.filled, READINGS.isna(), check_freq=False)
    assert not (result.values.lt(READINGS.min()) | result.values.gt(READINGS.max())).any(axis=None)
    assert not ((result.lower > result.values) | (result.upper < result.values)).any(axis=None)
    listed = result.cells.pivot(index="timestamp", columns="sensor", values="value")
    assert_frame_equal(listed.reindex_like(READINGS), result.values.where(result.filled), check_freq=False)


def test_each_kind_gets_the_best_of_the_back_test():
    result = fitted()
    assert list(result.backtest["method"]) == list(result.backtest[["lookup", "trees", "anchored"]].idxmin(axis=1))
    assert result.backtest.loc["long", "own_gaps"]
    used = result.cells.groupby("kind", observed=True)["method"].agg(set).to_dict()
    assert used.pop("never reported") == {"neighbours"}
    assert used == {kind: {result.backtest.loc[kind, "method"]} for kind in used}


def test_it_beats_interpolation_and_its_intervals_hold_the_truth():
    result, known = fitted(), TRUTH.where(READINGS.isna()).drop(columns="A1-02")
    ours, plain = ((found - known).abs().stack().mean() for found in (result.values, READINGS.interpolate()))
    assert ours < 0.7 * plain
    lower, upper = result.lower[known.columns], result.upper[known.columns]
    assert 0.87 < ((lower <= known) & (known <= upper)).sum(axis=None) / known.count().sum() < 0.93
    widths = (upper - lower).where(known.notna()).mean(axis=1)
    assert widths.between_time("07:00", "09:00").mean() > 1.3 * widths.between_time("01:00", "04:00").mean()


def test_a_sensor_that_never_reported_follows_its_road_and_has_no_interval():
    result = fitted()
    assert result.health["never_reported"].to_dict() == {sensor: sensor == "A1-02" for sensor in TRUTH}
    assert result.lower["A1-02"].isna().all()
    assert result.values["A1-02"].corr(TRUTH["A1-02"]) > 0.8


def test_a_saved_model_gives_the_same_cells_and_holds_no_pickle(tmp_path):
    fitted().save_model(path := tmp_path / "model.npz")
    again = giof.fill(READINGS, model=path, progress=False)
    assert_frame_equal(again.cells, fitted().cells)
    assert_frame_equal(again.backtest, fitted().backtest)
    with np.load(path, allow_pickle=False) as archive:
        assert all(name == "about.json" or archive[name].dtype != object for name in archive)


def test_a_model_serves_new_days_and_fewer_sensors():
    new = damaged(NEW).iloc[:, :0:-1]
    result = fill(new, None, model=fitted().model, max_gap="2h")
    assert list(result.values) == list(new)
    assert result.cells["gap_steps"].max() <= 24
    assert (result.values.isna() | result.filled).equals(new.isna())
    assert result.values.isna().any(axis=None)
    assert (result.values - NEW).where(result.filled).abs().stack().mean() < 1.5


def test_a_model_refuses_what_it_does_not_fit(tmp_path):
    for readings, message in [(NEW.add_suffix("x"), "does not know 8"), (NEW[::2], "step is 10 min, but .* 5 min")]:
        with pytest.raises(giof.GiofError, match=message):
            fill(readings, model=fitted().model)
    torch.save({"format": 1}, tmp_path / "other")
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.writestr("about.json", '{"format": 2}')
    for name, message in [("other", "is no model"), ("newer", "upgrade"), ("absent", "no such file")]:
        with pytest.raises(giof.GiofError, match=message):
            fill(NEW, model=tmp_path / name)


def test_nothing_is_fitted_to_the_held_out_days(monkeypatch):
    histories = []
    monkeypatch.setattr(fitting, "fit_learners", lambda history, *_: histories.append(history) or {})
    fill(READINGS)
    blocks = Blocks.of(READINGS, pd.Timedelta("5min"))
    assert sorted(set(range(21)) - set(histories[0].index.day - 1)) == list(blocks.held) == [2, 7, 12, 17]


def test_the_order_the_unit_and_the_random_state_play_no_part():
    small = READINGS.iloc[:1440:6, :4]
    state, plain = torch.get_rng_state(), fill(small)
    assert torch.equal(state, torch.get_rng_state())
    with torch.no_grad():
        shuffled = fill(small.sample(frac=1, random_state=0).iloc[:, ::-1], NETWORK.locations[::-1])
    assert_frame_equal(shuffled.values.reindex_like(small), plain.values, check_freq=False)
    scaled = fill(small * 1024 + 2**26).values
    assert ((scaled - 2**26) / 1024 - plain.values).abs().stack().mean() < 0.1


def test_a_table_too_small_to_test_is_interpolated_with_no_interval():
    times = pd.date_range("2024-01-01", periods=6, freq="min")
    readings = pd.DataFrame({1: [10, 20, None, 40, 50, 60], 2: [7, 7, 7, 7, None, 7]}, times)
    result = fill(readings, pd.DataFrame({"x": [0, 1], "y": [0, 0]}, [1, 2]))
    assert result.cells[["sensor", "value", "method"]].to_numpy().tolist() == [[1, 30, "lookup"], [2, 7, "lookup"]]
    assert result.cells["lower"].isna().all()
    assert "no interval" in str(result)


@pytest.mark.parametrize(
    ("sensors", "step", "steps"), [(1, "h", 300), (2, "D", 200), (3, "10s", 400), (3, "7min", 900)]
)
def test_counts_at_any_step_stay_whole_and_in_range(sensors, step, steps):
    rng, times = np.random.default_rng(0), pd.date_range("2024-01-01 13:00", periods=steps, freq=step)
    counts = pd.DataFrame(rng.poisson([0.5, 20, 5000][:sensors], (steps, sensors)), times, TRUTH.columns[:sensors])
    counts = counts.mask(rng.random(counts.shape) < 0.1)
    counts.iloc[100:160] = np.nan
    values = fill(counts).values
    assert (values % 1 == 0).all(axis=None)
    assert (values.ge(counts.min()) & values.le(counts.max())).all(axis=None)


def test_stuck_runs_and_sensors_with_no_location():
    readings = TRUTH.iloc[:80, :3].copy()
    readings.iloc[10:50, 0], readings.iloc[5, 2] = 20.0, np.nan
    with pytest.raises(giof.GiofError, match=r"1 of the 3 sensors .* 'A1-02'.*option unlocated"):
        fill(readings, NETWORK.locations[:2])
    left = fill(readings, NETWORK.locations[:2], unlocated="leave")
    assert_frame_equal(left.values, readings, check_freq=False)
    result = fill(readings, NETWORK.locations[:2], unlocated="fill", drop_stuck=True)
    assert list(result.filled.sum()) == [40, 0, 1]
    assert result.values.iloc[10:50, 0].min() > 55


def test_a_result_is_not_saved_over_its_input_or_to_nowhere(tmp_path):
    pd.DataFrame({1: [1, None, 3], 2: [4, 5, 6]}, TRUTH.index[:3]).to_csv(path := tmp_path / "in.csv")
    result = fill(path, pd.DataFrame({"x": [0, 1], "y": 0}, range(1, 3)))
    for save, target, message in [
        (result.save_model, path, "never overwritten"),
        (result.save_model, tmp_path / "no/model.npz", "no folder"),
        (result.save_picture, tmp_path / "picture", "must end in"),
    ]:
        with pytest.raises(giof.GiofError, match=message):
            save(target)
    assert list(tmp_path.iterdir()) == [path]


def test_a_sensor_is_not_taken_for_a_column_of_flags():
    with pytest.raises(giof.GiofError, match="'A1-00' is a sensor"):
        fill(TRUTH[:20], valid="a1-00>=60")


def test_a_model_of_format_1_gives_the_cells_that_it_gave_when_saved():
    folder = ROOT / "tests/filling/format1"
    found, stored = fill(folder / "simulated.csv", model=folder / "model.npz").cells, pd.read_csv(folder / "cells.csv")
    assert list(found["method"]) == list(stored["method"])
    assert set(stored["method"]) == {"lookup", "trees", "anchored", "neighbours"}
    numbers = ["value", "lower", "upper"]
    assert found[numbers].isna().equals(stored[numbers].isna())
    assert (found[numbers] - stored[numbers]).abs().mean().max() < 0.01  # Another processor may round a few otherwise.
