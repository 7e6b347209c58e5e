"""A table that is read and put back, with no model between."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from giof.data.options import Options
from giof.data.readings import read_readings
from giof.errors import GiofError
from giof.filling.intake import take_in
from giof.filling.output import write_table

ZONES = "America/Los_Angeles", "Europe/Madrid", "Europe/London", "Australia/Sydney"


def back(source, **options):
    intake = take_in(source, Options(**options), drop_stuck=False)
    return intake.form.arrange(intake.values.astype(intake.form.dtype))


def rewritten(tmp_path, text, **options):
    (tmp_path / "in.csv").write_text(text)
    write_table(back(tmp_path / "in.csv", **options), ",", ".", tmp_path / "out.csv")
    return (tmp_path / "out.csv").read_text()


def year(zone, step="30min"):
    times = pd.date_range("2023-03-01", "2023-11-20", freq=step, tz=zone, unit="us", name="time")
    return pd.DataFrame({"a": np.arange(len(times)) + 1.0, "b": np.arange(len(times)) + 1.5}, times)


def same(left, right):
    assert_frame_equal(left, right, check_freq=False, check_exact=True)


@pytest.mark.parametrize("zone", ZONES)
def test_both_clock_changes_lose_and_invent_nothing(tmp_path, zone):
    aware = year(zone)
    local = aware.tz_localize(None)
    same(back(aware), aware)
    same(back(local), local)
    same(back(local[::-1]), local[::-1])
    same(back(local, timezone=zone), local)
    for frame in (aware, local):
        text = frame.to_csv(float_format="%g")
        assert rewritten(tmp_path, text) == text
    long = local.reset_index().melt("time", var_name="sensor")
    same(back(long), long)


def test_gaps_in_the_repeated_hour_get_their_own_offsets(tmp_path):
    aware = year("Europe/Madrid")
    absent = aware.index.isin(pd.to_datetime(["2023-10-29 00:30Z", "2023-10-29 01:00Z", "2023-03-26 00:30Z"]))
    aware[absent] = np.nan
    same(back(aware[~absent]), aware)
    found = pd.read_csv(io.StringIO(rewritten(tmp_path, aware[~absent].to_csv())))
    assert list(pd.to_datetime(found["time"], utc=True)) == list(aware.index)


def test_an_hour_that_is_published_once_stays_single():
    local = year("America/Los_Angeles").tz_localize(None)
    once = local[~local.index.duplicated()]
    same(back(once), once)
    same(back(once, timezone="America/Los_Angeles"), once)
    same(back(pd.concat([once, once])), once)
    assert len(back(once, timezone="UTC")) == len(once) + 2


def test_a_zone_that_is_not_guessed_is_asked_for():
    local = year("America/Santiago").tz_localize(None)
    with pytest.raises(GiofError, match="option timezone"):
        back(local)
    same(back(local, timezone="America/Santiago"), local)


def test_a_study_gets_the_mean_of_a_repeated_hour():
    local = year("Europe/Madrid").tz_localize(None)
    found = read_readings(local)
    assert found.index.is_unique
    assert found.loc["2023-10-29 02:30", "a"] == local.loc["2023-10-29 02:30", "a"].mean()


def test_days_with_a_zone():
    daily = year("Europe/Madrid", "D")
    same(back(daily.drop(daily.index[25:28])), daily.mask(daily.index.isin(daily.index[25:28])[:, None] & [True, True]))


@pytest.mark.parametrize(
    ("before", "added", "after"),
    [
        ("a,when\n1,31.03.2024 08:00\n2,31.03.2024 08:05\n", ",31.03.2024 08:10\n", "3,31.03.2024 08:15\n"),
        (",a\n3/31/2024 1:00 PM,1\n3/31/2024 2:00 PM,2\n", "03/31/2024 03:00 PM,\n", "3/31/2024 4:00 PM,3\n"),
        ("t,a\n2024-03-01T08:00:00.000Z,1\n2024-03-01T09:00:00.000Z,2\n", "2024-03-01T10:00:00.000Z,\n",
         "2024-03-01T11:00:00.000Z,0.30000000000000004\n"),
        ("d,t,a\n2024-03-04,23:00,1\n2024-03-04,22:30,2\n", "2024-03-04,22:00,\n", "2024-03-04,21:30,3\n"),
        ("id,t,v\nb,2024-03-01,1\nb,2024-03-02,2\n", "b,2024-03-03,\na,2024-03-01,\n",
         "a,2024-03-02,3\na,2024-03-03,4\n"),
        ("t,id,v\n", "2024-03-01,b,\n",
         "2024-03-01,a,1\n2024-03-02,b,2\n2024-03-02,a,3\n2024-03-03,b,4\n2024-03-03,a,5\n"),
    ],
)  # fmt: skip
def test_added_rows_are_in_place_and_spelled_like_the_rest(tmp_path, before, added, after):
    assert rewritten(tmp_path, before + after) == before + added + after


@given(seed=st.integers(0, 999), long=st.booleans(), indexed=st.booleans(), single=st.booleans())
def test_a_shuffled_frame_keeps_its_order_its_labels_and_its_types(seed, long, indexed, single):
    times = pd.date_range("2024-01-01", periods=9, freq="h", unit="s", name="t")
    values = np.random.default_rng(seed).normal(size=(9, 3)).astype("float32" if single else float)
    frame = pd.DataFrame(values, times, [30, 10, 20])
    if long:
        frame = frame.rename_axis(columns="id").stack().to_frame("speed")
    frame = frame.sample(frac=1, random_state=seed)
    frame = frame if indexed else frame.reset_index()
    same(back(frame), frame)


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet", "xlsx"])
def test_ids_that_look_like_formulas_stay_text_and_read_back(tmp_path, suffix):
    frame = year("UTC", "30D").tz_localize(None).set_axis(["=1+1", "-5"], axis=1)
    for number, table in enumerate((frame, frame.reset_index().melt("time", var_name="id"))):
        write_table(table, ";", ",", path := tmp_path / f"{number}.{suffix}")
        assert_frame_equal(read_readings(path), frame, check_names=False, check_freq=False)
        if suffix == "csv":
            assert ";'=1+1;" in path.read_text()
            assert "'-5" not in path.read_text()
        if suffix == "xlsx":
            assert "f" not in {cell.data_type for row in openpyxl.load_workbook(path).active for cell in row}


def autumn(*clocks):
    times = pd.DatetimeIndex([f"2024-10-27 {clock}" for clock in clocks], name="time")
    return pd.DataFrame({"a": 50.0 + np.arange(len(times))}, times)


def test_the_order_of_the_rows_tells_the_passes_of_an_hour_apart():
    whole = autumn("01:00", "01:30", "02:00", "02:30", "02:00", "02:30", "03:00")
    for absent in ([2], [3], [4], [5], [2, 5]):
        gone = np.isin(range(7), absent)
        same(back(whole[~gone], timezone="Europe/Madrid"), whole.mask(gone[:, None]))
    same(back([whole[:4], whole[4:]]), whole)
    late = whole.set_axis(whole.index + pd.to_timedelta([3, 9, 1, 20, 7, 5, 11], "s")).rename_axis("time")
    same(back(late, step="30min"), whole)
    long = whole.assign(b=whole["a"] + 10).rename_axis(columns="id").stack().rename("v").reset_index()
    same(back(long.drop([5, 7])), long.assign(v=long["v"].mask(long.index.isin([5, 7]))))


def test_each_sensor_is_sorted_once_for_both_bins_and_markers(monkeypatch):
    sorts = []
    lexsort = np.lexsort
    monkeypatch.setattr(np, "lexsort", lambda keys: sorts.append(keys) or lexsort(keys))
    take_in(year("UTC"), Options(step="1h"), drop_stuck=False)
    assert len(sorts) == 2


def test_a_bin_has_the_offset_of_its_start(tmp_path):
    found = rewritten(tmp_path, year("Europe/Madrid", "h").loc["2023-10-28":"2023-10-30"].to_csv(), step="1d")
    assert [line[10:25] for line in found.splitlines()[1:]] == [" 00:00:00+02:00"] * 2 + [" 00:00:00+01:00"]


def test_frames_in_different_zones_are_refused():
    frame = year("UTC")
    with pytest.raises(GiofError, match=r"time zone is Europe/Madrid, but .* UTC"):
        back([frame[:9], frame[9:].tz_convert("Europe/Madrid")])


def test_dates_and_times_of_day_keep_their_types():
    times = pd.date_range("2024-03-01 23:00", periods=4, freq="30min", unit="us")
    for dates in (times.date, times.normalize()):
        frame = pd.DataFrame({"day": dates, "at": times.time, "a": [1.0, 2, 3, 4]})
        same(back(frame), frame)
    daily = pd.DataFrame({"a": [1.0, 2, 3]}, pd.date_range("2024-03-01", periods=3).date)
    same(back(daily), daily)


@pytest.mark.parametrize(
    ("run", "marker", "options"),
    [
        (slice(100, 110), 0, {"step": "1h"}),
        (slice(100, 124), -9999, {"step": "1h"}),
        (slice(100, 130), 0, {"missing": "zero"}),
        (slice(100, 130), 0, {"missing": -1}),
    ],
)
def test_no_option_but_its_own_hides_a_dead_detector(run, marker, options):
    frame = pd.DataFrame({"a": np.random.default_rng(0).normal(60, 2, 288)}, year(None, "5min").index[:288])
    frame.iloc[run] = marker
    with pytest.raises(GiofError, match=f"reads {marker} for {run.stop - 100} steps from 2023-03-01 08:"):
        back(frame, **options)
    assert back(frame, **options | {"missing": marker})["a"].min() > 50
    assert back(frame, **options | {"missing": "none"})["a"].min() < 50
