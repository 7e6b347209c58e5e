import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from giof.data.readings import read_readings
from giof.errors import GiofError

LONG = """when,Station,speed,% Observed,flag
2024-03-01 08:00,007,61.5,100,N
2024-03-01 08:00,b,50,40,N
2024-03-01 08:05,007,60,50,E
2024-03-01 08:15,b,52,,N
"""
TIMES = pd.date_range("2024-03-01 08:00", periods=4, freq="5min", unit="us", name="timestamp")
EXPECTED = pd.DataFrame({"007": [61.5, 60, np.nan, np.nan], "b": [50, np.nan, np.nan, 52]}, TIMES)


@pytest.fixture
def read(tmp_path):
    def read(*texts, **options):
        paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return read_readings(paths, **options)

    return read


def test_columns_by_name_by_position_and_unasked(read):
    assert_frame_equal(read(LONG, value="SPEED"), EXPECTED)
    assert_frame_equal(read(LONG.partition("\n")[2], time=1, id=2, value="3"), EXPECTED)
    assert_frame_equal(read("\n".join(line.rsplit(",", 2)[0] for line in LONG.splitlines())), EXPECTED)


@pytest.mark.parametrize(
    ("valid", "kept"),
    [
        ("observed>=50", [61.5, 60]),
        ("4 < 50", [50]),
        ("flag='n'", [61.5, 50, 52]),
        (["flag != E", "speed>50"], [61.5, 52]),
    ],
)
def test_flagged_readings_are_gaps(read, valid, kept):
    assert_frame_equal(read(LONG, value="speed", valid=valid), EXPECTED.where(EXPECTED.isin(kept)))


def test_a_flagged_cell_and_a_word_for_missing_need_not_be_numbers(read):
    for options in ({"valid": "flag=N"}, {"missing": ["err", -1]}):
        found = read(LONG.replace(",60,", ",ERR,"), value="speed", **options)
        assert_frame_equal(found, EXPECTED.replace(60, np.nan))


def test_an_id_that_is_padded_with_nuls_is_the_same_sensor(read):
    assert_frame_equal(read(LONG.replace(",b,50", ",b\0\0,50"), value="speed"), EXPECTED)


def test_rows_are_chosen(read):
    assert list(read(LONG, value="speed", where="station=b")) == ["b"]


def test_many_files_may_overlap_and_differ_in_their_sensors(read):
    header, *rows = LONG.splitlines(keepends=True)
    assert_frame_equal(read(header + "".join(rows[2:]), header + "".join(rows[:3]), value="speed"), EXPECTED)
    assert_frame_equal(read(EXPECTED[["007"]].to_csv(), EXPECTED[:2].to_csv(), EXPECTED[:1:-1].to_csv()), EXPECTED)


@pytest.mark.parametrize(("rule", "value"), [("first", 52), ("last", 56), ("mean", 54)])
def test_duplicates_are_joined_on_request(read, rule, value):
    more = "2024-03-01 08:15,b,56,,N\n2024-03-01 08:15,b,,,N\n"
    for texts in ([LONG + more], [LONG, LONG.partition("\n")[0] + "\n" + more]):
        assert_frame_equal(read(*texts, value="speed", duplicates=rule), EXPECTED.replace(52, value))


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([LONG], {"value": None}, "set the option value .* 'speed', '% Observed', 'flag'"),
        ([LONG], {"value": "flow"}, "no column 'flow' for the option value; its columns are"),
        ([LONG], {"value": 2}, "each need a column of their own"),
        ([LONG], {"valid": "__import__('os').getcwd()"}, "option valid takes a column, a sign"),
        ([LONG], {"valid": "observed>=50 and speed>0"}, "repeat it for several"),
        ([LONG], {"where": "flag=X"}, "no rows that meet the option where"),
        ([LONG], {"step": 5}, "option step takes a length of time"),
        ([LONG], {"timezone": "Mars/Base"}, "option timezone takes a name"),
        ([LONG.replace(",b,52", ",,52")], {}, "line 5, column 'Station': '' is no sensor id"),
        ([LONG, LONG.replace("52", "53")], {}, r"0.csv, line 5, .*'52' conflicts with .*1.csv, line 5.*duplicates"),
        ([LONG.replace("08:05", "08:04:31")], {}, "off the grid.*option step"),
        ([LONG.partition("\n")[2]], {}, "option id and the option value as positions"),
    ],
)
def test_faults(read, texts, options, message):
    with pytest.raises(GiofError, match=message):
        read(*texts, **{"value": "speed"} | options)


@given(seed=st.integers(0, 999), minutes=st.sampled_from([5, 15, 60]))
def test_irregular_times_are_binned_as_pandas_does(seed, minutes):
    rng = np.random.default_rng(seed)
    times = pd.Timestamp("2024-03-01") + pd.to_timedelta(rng.integers(36_000, size=400), "s")
    long = pd.DataFrame({"time": times, "id": rng.choice(["a", "b"], 400), "value": rng.normal(size=400)})
    long = long.drop_duplicates(["time", "id"])
    expected = long.pivot_table("value", pd.Grouper(key="time", freq=f"{minutes}min"), "id").asfreq(f"{minutes}min")
    found = read_readings(long, step=f"{minutes}min")[["a", "b"]]
    assert_frame_equal(found, expected, check_names=False, check_index_type=False)


@pytest.mark.parametrize(("duplicates", "mean"), [("first", 15), ("last", 25), ("mean", 20), (None, 20)])
def test_duplicates_are_joined_before_a_step_is_averaged(read, duplicates, mean):
    rows = [f"2024-03-01 {row}" for row in ("08:00,10", "08:05,20", "08:00,30", "08:10,7", "08:40,8")]
    found = read("\n".join(["t,a", *rows]), step="10min", duplicates=duplicates)
    assert found["a"].fillna(-1).tolist() == [mean, 7, -1, -1, 8]


@pytest.mark.parametrize(
    ("flags", "valid"),
    [
        (np.float32([0.7, 0.6, 0.8]), "flag>=0.7"),
        (["0", "E", "0.0"], "flag=0"),
        ([True, False, True], "flag=1"),
        ([True, None, True], "flag=true"),
    ],
)
def test_flags_of_any_type(flags, valid):
    frame = pd.DataFrame({"id": 12345678901.0, "v": [1, 2, 3], "flag": flags}, TIMES[:3])
    assert read_readings(frame, valid=valid)["12345678901"].fillna(0).tolist() == [1, 0, 3]


def test_a_unit_tells_columns_apart_and_a_title_may_hold_separators(read):
    text = "Report, from, the, city, of, x\nt,id,Speed (mph),Speed (km/h)\n2024-03-01,a,1,2\n2024-03-02,a,3,4\n"
    assert read(text, value="speed (KM/H)")["a"].tolist() == [2, 4]
    for options, message in [({"value": "speed (m/s)"}, "no column"), ({"value": 3, "valid": "4>1,000"}, "two ways")]:
        with pytest.raises(GiofError, match=message):
            read(text, **options)
    with pytest.raises(GiofError, match="two ways"):
        read(text, value=3, valid="4>+1,000")
    with pytest.raises(GiofError, match="between the years"):
        read(text.replace("2024", "9999"), value=3)
