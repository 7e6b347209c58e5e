import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pandas.testing import assert_frame_equal

from giof.data import table
from giof.data.readings import read_readings
from giof.errors import GiofError

ROWS = [
    ",007,NA",
    "2024-03-12 23:55:00,61.5,0",
    "2024-03-13 00:00:00,,1200.25",
    "2024-03-13 00:10:00,60,-3.5",
]
CLEAN = "\n".join(ROWS) + "\n"
EXPECTED = pd.DataFrame(
    {"007": [61.5, np.nan, np.nan, 60], "NA": [0, 1200.25, np.nan, -3.5]},
    index=pd.date_range("2024-03-12 23:55", periods=4, freq="5min", unit="us", name="timestamp"),
)
STORED = EXPECTED.dropna(how="all")


@pytest.fixture
def read(tmp_path):
    def read(content, name="r.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_readings(tmp_path / name, **options)

    return read


def at(*stamps):
    return "time;a\n" + "".join(f"{stamp};1\n" for stamp in stamps)


def holding(*cells, separator=";"):
    rows = [("time", "a"), *((f"2024-03-01 0{hour}:00", cell) for hour, cell in enumerate(cells))]
    return "\n".join(map(separator.join, rows))


SAVED_FORMS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "blanks": CLEAN.replace(",", " , "),
    "quoted": "\n".join('"' + row.replace(",", '","') + '"' for row in ROWS),
    "title": "Speeds,,\n12 March 2024\nExported,2024-04-01\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "unsorted": "\n".join([ROWS[0], *ROWS[:0:-1]]),
    "repeated rows": "\n".join(ROWS + ROWS[1:]),
    "time last": "\n".join(",".join(row.split(",")[1:] + row.split(",")[:1]) for row in ROWS),
    "thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "a row with more separators": CLEAN.replace("1200.25", "1200.25,,"),
    "quotes after a blank": CLEAN.replace(",0\n", ', "0"\n'),
    "date and time apart": CLEAN.replace(" ", ",").replace(",007", "Date,Time,007"),
    "midnight as 24:00": CLEAN.replace("13 00:00", "12 24:00"),
    "missing spelled": CLEAN.replace(",,", ",#N/A,"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_read_alike(read, form):
    assert_frame_equal(read(SAVED_FORMS[form]), EXPECTED)


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%dT%H:%M:%S.000+05:30",
        "%Y/%m/%d %H:%M PST",
        "%d.%m.%Y %H:%M",
        "%d/%m/%Y, %H:%M:%S",
        "%m/%d/%Y %I:%M %p",
        "%d-%b-%Y %H:%M",
        "%B %d, %Y %I:%M%p",
    ],
)
def test_date_spellings(read, pattern):
    assert_frame_equal(read(STORED.to_csv(date_format=pattern)), EXPECTED)


@pytest.mark.parametrize(
    ("stamps", "dayfirst", "first"),
    [
        (["01/02/2024", "01/02/2024 0:05"], True, "2024-02-01"),
        (["01/02/2024", "01/02/2024 0:05"], False, "2024-01-02"),
        (["1/2/24 0:00", "1/2/24 0:05"], False, "2024-01-02"),
        (["2024-01-02 00:00", "2024-01-02 00:05"], True, "2024-01-02"),
        (["2024-01-02 12:00 PM", "2024-01-02 1:00 PM"], None, "2024-01-02 12:00"),
    ],
)
def test_first_time(read, stamps, dayfirst, first):
    assert read(at(*stamps), dayfirst=dayfirst).index[0] == pd.Timestamp(first)


def test_clocks_going_forward_leave_a_gap(read):
    frame = read(at("2024-03-31T00:00+01:00", "2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00"))
    assert frame["a"].isna().tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("content", "decimal", "values"),
    [
        (holding("1,234", "5"), ",", [1.234, 5]),
        (holding("1,234", "5"), ".", [1234, 5]),
        (holding("1,234", "0,125"), None, [1.234, 0.125]),
        (holding("1.234", "2.345,5"), None, [1234, 2345.5]),
        (holding("1 234,5", "\u22121e2"), None, [1234.5, -100]),
        (holding("1.234", "5", separator=","), None, [1.234, 5]),
    ],
)
def test_decimal_marks(read, content, decimal, values):
    assert read(content, decimal=decimal)["a"].tolist() == values


def test_missing_value(read):
    assert_frame_equal(read(CLEAN, missing=0), EXPECTED.replace(0, np.nan))


FAULTS = [
    ("", {}, "is empty"),
    (ROWS[0], {}, "no column holds timestamps"),
    ("\n".join(ROWS[1:]), {}, "put a row of sensor ids"),
    (CLEAN.encode("utf-16"), {}, "save it as CSV in UTF-8"),
    (CLEAN.replace("NA", " 007"), {}, "column 3: the id '007' appears twice"),
    (CLEAN.replace("007", ""), {}, "column 2: it has no sensor id"),
    (CLEAN.replace(",-3.5", ""), {}, "line 4: .* has 2 fields, not 3"),
    (CLEAN.replace("61.5", "61,5"), {}, "line 2: .* has 4 fields, not 3"),
    (CLEAN.replace("61.5", '"61.5'), {}, "line 2: .*quotation marks"),
    (CLEAN.replace("-3.5", '"-3.5'), {}, "line 4: .*quotation marks"),
    ("Title\n\n" + CLEAN.replace("60", "slow"), {}, "line 6, column '007': 'slow' is not a number"),
    (CLEAN.replace("60", "-inf"), {}, "line 4, column '007': '-inf' is infinite"),
    (CLEAN + "2024-03-13 00:10:00,60,1", {}, "line 4, column 'NA': '-3.5' conflicts with line 5"),
    (CLEAN + "2024-03-13 00:10:00,60,", {}, "conflicts with line 5"),
    (CLEAN + "Total,1,2", {}, "line 5, column 1: 'Total' is not a timestamp"),
    (CLEAN + "1970-01-01 00:00:00,1,2", {}, "line 5, .*1970.* away from the other rows"),
    (CLEAN + "2025-03-13 00:00:00,1,2", {}, "line 5, .*2025.* away from the other rows"),
    (at("2024-03-01 00:03", *(f"2024-03-01 0{h}:00" for h in "123")), {}, "line 2, .*off the grid.* 1 h"),
    (at("2024-03-01 00:00"), {}, "fewer than two timestamps"),
    (at("2024-02-28", "2024-02-30"), {}, "line 3, .*is not a date"),
    (at("01/02/2024", "02/02/2024"), {}, "line 2, .*day or the month first.*dayfirst"),
    (at("24-03-13", "24-03-14"), {}, "two-digit year.*dayfirst"),
    (at("13/02/2024", "02/14/2024"), {}, "one format throughout"),
    (at("2024-02-13", "14/02/2024"), {}, "line 3, .*one format throughout"),
    (at("12/02/2024", "13/02/2024"), {"dayfirst": False}, "line 3, .*dayfirst set to false"),
    (at("2024-02-13 1:00 PM", "2024-02-13 2:00"), {}, "line 3, .*12-hour"),
    (holding("5", "1,234"), {}, "line 3, .*'1,234' may have.*option decimal"),
    (holding("5", "1.234"), {}, "line 3, .*'1.234' may have.*option decimal"),
    (holding("61.5", "61,500"), {}, "line 3, .*does not fit the decimal mark"),
    (holding("61.125", '"61,5"', separator=","), {}, "does not fit the decimal mark"),
    (CLEAN, {"decimal": ","}, "'61.5' does not fit the decimal mark ','"),
    (CLEAN, {"decimal": "comma"}, "'comma' is no decimal mark"),
    (CLEAN, {"name": "r.parquet"}, "cannot be read as Parquet"),
    (CLEAN, {"name": "r.h5"}, "cannot be read as HDF5"),
]


@pytest.mark.parametrize(("content", "options", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_faults_are_named_in_one_line(read, tmp_path, content, options, message):
    with pytest.raises(GiofError, match=message) as caught:
        read(content, **options)
    assert str(caught.value).startswith(str(tmp_path))
    assert "\n" not in str(caught.value)


def test_absent_file(tmp_path):
    with pytest.raises(GiofError, match="no such file"):
        read_readings(tmp_path / "r.csv")


def test_size_limit(read, monkeypatch):
    monkeypatch.setattr(table, "MAX_CELLS", 20)
    with pytest.raises(GiofError, match="14 steps of 2 sensors exceed the limit"):
        read(CLEAN.replace("00:10", "01:00"))
    for name, content in (("r.csv", CLEAN * 3), ("r.parquet", pd.concat([STORED] * 3).to_parquet())):
        with pytest.raises(GiofError, match="rows of 3 columns exceed the limit"):
            read(content, name)


def test_long_wide_file_keeps_its_order_and_its_lines(read):
    index = pd.date_range("2024-03-01", periods=600, freq="h", unit="us", name="timestamp")
    frame = pd.DataFrame(np.arange(600 * 500.0).reshape(600, 500), index).rename(columns=str)
    text = frame.to_csv()
    assert_frame_equal(read(text), frame)
    with pytest.raises(GiofError, match="line 601, column '499'"):
        read(text.replace("299999.0", "x"))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-04-01 00:00,1", "line 305: .* has 2 fields, not 3"),
        ("2024-04-01 00:00,1,2,3", "line 305: .* has 4 fields, not 3"),
        ("2024-04-01 00:00,1,x,", "line 305, column 'b': 'x' is not a number"),
        ("2024-04-01 00:00,1,x", "line 305, column 'b': 'x' is not a number"),
        ('2024-04-01 00:00,1,"2', "line 305: .*quotation marks"),
        ('2024-04-01 00:00,"1,2', "line 305: .*quotation marks"),
    ],
)
@pytest.mark.parametrize("end", ["\n", ",\r\n"])
def test_a_fault_far_down_is_found_on_its_line(read, row, message, end):
    rows = [f"{time},1,2" for time in pd.date_range("2024-03-01", periods=310, freq="h")]
    with pytest.raises(GiofError, match=message):
        read("Title\ntime,a,b\n" + end.join([*rows[:200], "", " ", *rows[200:300], f"{row}\n{rows[300]}", *rows[301:]]))


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_compressed_files(tmp_path, suffix):
    STORED.to_csv(path := tmp_path / f"r.csv.{suffix}")
    assert_frame_equal(read_readings(path), EXPECTED)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(GiofError, match=f"cannot be read as a .{suffix} file"):
        read_readings(path)


def test_another_encoding(read):
    assert list(read(CLEAN.replace("NA", "Cañón").encode("cp1252"), encoding="cp1252")) == ["007", "Cañón"]
    assert_frame_equal(read(CLEAN.encode("utf-16"), encoding="utf-16"), EXPECTED)


def test_workbooks(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "r.xlsx") as book:
        pd.DataFrame({"Remarks": ["none"]}).to_excel(book, sheet_name="about")
        STORED.to_excel(book, sheet_name="March", startrow=2, na_rep="n/a")
    assert_frame_equal(read_readings(path), EXPECTED)
    assert_frame_equal(read_readings(path, decimal=","), EXPECTED)
    with pd.ExcelWriter(path, mode="a") as book:
        (2 * STORED).to_excel(book, sheet_name="twice")
    with pytest.raises(GiofError, match="option sheet to one of 'March', 'twice'"):
        read_readings(path)
    assert_frame_equal(read_readings(path, sheet="twice"), 2 * EXPECTED)


PARQUET_FORMS = {
    "index": STORED,
    "unnamed index": STORED.rename_axis(None),
    "column": STORED.reset_index(),
    "shuffled": STORED.reset_index().iloc[[2, 0, 1]],
    "zone": STORED.tz_localize("America/Los_Angeles"),
    "float32": STORED.astype("float32"),
    "nullable": STORED.astype("Float64"),
    "text": STORED.reset_index().astype(str),
}


@pytest.mark.parametrize("form", PARQUET_FORMS)
def test_parquet(read, form):
    assert_frame_equal(read(PARQUET_FORMS[form].to_parquet(), "r.PARQUET"), EXPECTED)
    assert_frame_equal(read_readings(PARQUET_FORMS[form]), EXPECTED)


def test_missing_value_in_single_precision(read):
    content = STORED.fillna(-99.9).astype("float32").to_parquet()
    assert_frame_equal(read(content, "r.parquet", missing=-99.9), EXPECTED)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (STORED.assign(ok=True), "column 'ok': it holds bool"),
        (STORED.replace(60, np.inf), "row 3, column '007': 'inf' is infinite"),
        (STORED.reset_index(drop=True), "no column holds timestamps"),
        (STORED.set_axis([*STORED.index[:2], pd.NaT]), "row 3, .*is not a timestamp"),
    ],
)
def test_parquet_faults(read, frame, message):
    with pytest.raises(GiofError, match=message):
        read(frame.to_parquet(), "r.parquet")


def write_store(path, frame, blocks, unit="ns", **attributes):
    """The members of a pandas "fixed" store."""
    with h5py.File(path, "a") as file:
        group = file.create_group(f"frame{len(file)}")
        group["axis0"] = labels(frame.columns)
        group["axis1"] = frame.index.as_unit(unit).asi8
        group["axis1"].attrs.update({name: np.bytes_(value) for name, value in attributes.items()})
        for number, ids in enumerate(blocks):
            group[f"block{number}_items"] = labels(ids)
            group[f"block{number}_values"] = frame[ids].to_numpy()
    return path


def labels(ids):
    return np.array([name.encode() if isinstance(name, str) else name for name in ids])


@pytest.mark.parametrize("unit", ["s", "us"])
def test_hdf_with_a_unit_and_blocks(tmp_path, unit):
    path = write_store(tmp_path / "r.h5", STORED, [["NA"], ["007"]], unit, kind=f"datetime64[{unit}]")
    assert_frame_equal(read_readings(path), EXPECTED)


def test_old_hdf_with_numeric_ids(tmp_path):
    path = write_store(tmp_path / "r.h5", STORED.set_axis([7, 8], axis=1), [[7, 8]], kind="datetime64", tz="N.")
    assert_frame_equal(read_readings(path), EXPECTED.set_axis(["7", "8"], axis=1))


def test_hdf_zone(tmp_path):
    path = write_store(tmp_path / "r.h5", STORED.tz_localize("Asia/Tokyo"), [["007", "NA"]], tz="Asia/Tokyo")
    assert_frame_equal(read_readings(path), EXPECTED)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [({"tz": "cdatetime\ntimezone\n."}, "zone is pickled"), ({"kind": "integer"}, "not hold timestamps")],
)
def test_hdf_faults(tmp_path, attributes, message):
    with pytest.raises(GiofError, match=message):
        read_readings(write_store(tmp_path / "r.h5", STORED, [["007", "NA"]], **attributes))


def test_hdf_with_two_frames(tmp_path):
    for _ in range(2):
        write_store(tmp_path / "r.h5", STORED, [["007", "NA"]])
    with pytest.raises(GiofError, match="holds 2 frames"):
        read_readings(tmp_path / "r.h5")


@st.composite
def frames(draw):
    ids = draw(st.lists(st.text("01NAé,;-\"'", min_size=1, max_size=4), min_size=1, max_size=3, unique=True))
    start, step = draw(st.dates().filter(lambda d: 1000 < d.year < 9000)), draw(st.integers(1, 100_000))
    index = pd.date_range(start, periods=draw(st.integers(2, 6)), freq=f"{step}s", unit="us", name="timestamp")
    values = draw(arrays(float, (len(index), len(ids)), elements=st.floats(allow_infinity=False)))
    return pd.DataFrame(values, index, ids)


@given(frame=frames(), style=st.sampled_from([",.", ";,", "\t.", ",,"]), shuffle=st.integers(0, 99))
def test_csv_round_trip(tmp_path_factory, frame, style, shuffle):
    path = tmp_path_factory.mktemp("round") / "r.csv"
    frame.sample(frac=1, random_state=shuffle).to_csv(path, sep=style[0], decimal=style[1])
    assert_frame_equal(read_readings(path, decimal=style[1]), frame, check_exact=True)


def test_real_readings(excerpts):
    frame = read_readings(excerpts / "pems-bay" / "speeds-5min-94.parquet", missing=0)
    assert frame.shape == (52_116 + 12, 94)
    assert frame.loc["2017-03-12 02:00":"2017-03-12 02:55"].isna().all(axis=None)
    assert np.nanmean(frame) == pytest.approx(62.59, abs=0.005)
