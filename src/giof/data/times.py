"""This module reads a column, or a date and a time of day, as wall-clock times, with one format for the whole file."""

import re
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from giof.data.table import Table, as_text, is_text

_EXAMPLE_CLOCK = "08:05"
EXAMPLE = f"2024-03-31 {_EXAMPLE_CLOCK}"

# A date is three numbers, of which the first or the second may be the name of a month.
_MONTH_NAME = r"[a-z]{3,9}"
_BETWEEN = r"[-/., ]{1,2}"
_DATE = rf"(?P<date>(?:\d{{1,4}}|{_MONTH_NAME}){_BETWEEN}(?:\d{{1,2}}|{_MONTH_NAME}){_BETWEEN}\d{{1,4}})"
# The hour 24 exists only in 24:00 and 24:00:00.
_HOUR = r"(?P<hour>[01]?\d|2[0-3]|24(?=:00(?::00)?(?![:.\d])))"
_MINUTE = r"(?P<minute>[0-5]\d)"
_SECOND = r"(?P<second>[0-5]\d(?:\.\d+)?)"
_AM_PM = r"(?P<am_pm>\s*[ap]m)"
_ZONE_NAME = r"(?![ap]m)(?:z|utc|[a-z]{2,4}t)"
_OFFSET = r"(?P<offset_hours>[-+]\d{1,2})(?::?(?P<offset_minutes>\d\d))?"
_ZONE = rf"(?P<zone>\s*(?:{_ZONE_NAME})?\s*(?:{_OFFSET})?)"
_CLOCK = rf"{_HOUR}:{_MINUTE}(?::{_SECOND})?{_AM_PM}?{_ZONE}"
_TIMESTAMP = re.compile(rf"^{_DATE}(?:(?P<before_clock>t|,?\s+){_CLOCK})?$", re.IGNORECASE)
_TIME_OF_DAY = re.compile(rf"^{_CLOCK}$", re.IGNORECASE)

#: The orders of a date's three fields, in the letters of `strftime`, that cannot be mistaken for another.
_CLEAR_ORDERS = ("Ymd", "dbY", "dBY", "bdY", "BdY", "Ybd")
#: A two-digit year could also come first, so it is read only when the user states the order.
_ORDERS_BY_DAYFIRST = {None: ("dmY", "mdY"), True: ("dmY", "dmy", "dby"), False: ("mdY", "mdy", "bdy")}
_SET_DAYFIRST = "set the option dayfirst to true or false"
#: So many cells are looked at to see whether a column holds times.
_SAMPLE_CELLS = 100


@dataclass(frozen=True)
class Stamps:
    """These are the distinct timestamps of a table. A long table repeats each many times, and it is read only once."""

    #: The first row that has each timestamp.
    table: Table
    columns: tuple[int, ...]
    #: For each row of the whole table, which of the timestamps it has.
    codes: np.ndarray
    #: What the clock on the wall showed, as datetime64[us].
    wall: np.ndarray
    #: How far it was ahead of UTC, if every timestamp says so.
    offsets: np.ndarray | None = None
    zone: tzinfo | None = None
    #: Of text: each column's format for `strftime`, and what follows each timestamp, such as `+01:00`.
    formats: tuple[str, ...] = ()
    endings: np.ndarray | None = None

    @cached_property
    def instants(self) -> np.ndarray:
        """Give the times in UTC if the offsets are known, and else as the clock showed them."""
        return self.wall if self.offsets is None else self.wall - self.offsets


def looks_like_time(text: str) -> bool:
    """Tell whether this text has the shape of a date, with or without a time of day."""
    return _TIMESTAMP.match(text) is not None


def holds_times(cells: pa.ChunkedArray) -> bool:
    """Tell whether this column has a date type, or a date among its first cells."""
    return _has_date_type(cells) or _any_early_cell_matches(cells, _TIMESTAMP)


def holds_clocks(cells: pa.ChunkedArray) -> bool:
    """Tell whether this column has the type of a time of day, or such a time among its first cells."""
    return pa.types.is_time(cells.type) or _any_early_cell_matches(cells, _TIME_OF_DAY)


def read_times(table: Table, columns: tuple[int, ...], dayfirst: bool | None) -> Stamps:
    """Read the timestamps in one column, or in a column of dates and one of times of day."""
    codes, first_rows = _distinct_rows(table, columns)
    unread = Stamps(table.take(first_rows, columns), columns, codes, wall=np.empty(0))
    if len(columns) == 1 and _has_date_type(table.columns[columns[0]]):
        return _read_typed(unread)
    return _read_text(unread, dayfirst)


def _has_date_type(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)


def _any_early_cell_matches(cells: pa.ChunkedArray, pattern: re.Pattern[str]) -> bool:
    return is_text(cells) and any(pattern.match(text or "") for text in cells[:_SAMPLE_CELLS].to_pylist())


def _distinct_rows(table: Table, columns: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct contents of these columns. Return each row's number, and the first row with each."""
    combined = np.zeros(len(table), np.int64)
    for column in columns:
        cells = pd.arrays.ArrowExtensionArray(table.columns[column])
        column_codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        combined = combined * len(distinct) + column_codes
    codes, distinct = pd.factorize(combined)

    # The rows are written from the last to the first, so that the first stays. This needs no sort.
    first_rows = np.empty(len(distinct), np.int64)
    first_rows[codes[::-1]] = np.arange(len(codes))[::-1]
    return codes.astype(np.int32), first_rows


def _read_typed(stamps: Stamps) -> Stamps:
    column = stamps.columns[0]
    times = pd.DatetimeIndex(stamps.table.columns[column].to_pandas()).as_unit("us")
    stamps.table.refuse(times.isna(), column, "is not a timestamp; fill it in, or remove the row")
    wall = times.tz_localize(None).to_numpy()
    if times.tz is None:
        return replace(stamps, wall=wall)
    in_utc = times.tz_convert(None).to_numpy()
    return replace(stamps, wall=wall, offsets=wall - in_utc, zone=times.tz)


def _read_text(stamps: Stamps, dayfirst: bool | None) -> Stamps:
    table = stamps.table
    date_column = stamps.columns[0]
    clock_column = stamps.columns[-1]
    date_fields = _split_fields(table, date_column, _TIMESTAMP, f"a timestamp; write it like {EXAMPLE}")
    days, date_format = _read_dates(table, date_column, date_fields["date"], dayfirst)

    formats: tuple[str, ...]
    if clock_column == date_column:
        clock_fields = date_fields
        formats = (date_format + _clock_format(clock_fields),)
    else:
        clock_fields = _split_fields(
            table, clock_column, _TIME_OF_DAY, f"a time of day; write it like {_EXAMPLE_CLOCK}"
        )
        # A time of day in the column of dates is a filler, such as 00:00:00. It is only written back.
        first_cell = as_text(table.columns[date_column])[0].as_py()
        filler = first_cell.removeprefix(date_fields["date"].iloc[0])
        formats = (date_format + filler, _clock_format(clock_fields))

    return replace(
        stamps,
        wall=days + _read_clocks(table, clock_column, clock_fields),
        offsets=_read_offsets(clock_fields),
        formats=formats,
        endings=clock_fields["zone"].fillna("").to_numpy(object),
    )


def _split_fields(table: Table, column: int, pattern: re.Pattern[str], expected: str) -> pd.DataFrame:
    """Split each cell into the named groups of `pattern`, and refuse a cell that does not match it."""
    texts = as_text(table.columns[column]).to_pandas()
    fields = texts.str.extract(pattern)
    has_no_match = fields.iloc[:, 0].isna().to_numpy()
    table.refuse(has_no_match, column, f"is not {expected}, or remove the row")
    return fields


def _read_dates(table: Table, column: int, texts: pd.Series, dayfirst: bool | None) -> tuple[np.ndarray, str]:
    """Read the dates in the format that fits all of them, and return that too. Formats that fit must agree."""
    codes, distinct = texts.factorize()
    template = re.sub(r"\w+", "%{}", distinct[0])  # From 31.03.2024, this makes %{}.%{}.%{}
    dates_by_format = {}
    for order in _CLEAR_ORDERS + _ORDERS_BY_DAYFIRST[dayfirst]:
        date_format = template.format(*order)
        parsed = pd.to_datetime(distinct, format=date_format, errors="coerce")
        dates_by_format[date_format] = parsed.as_unit("us").to_numpy()[codes]

    fitting = [date_format for date_format, dates in dates_by_format.items() if not np.isnat(dates).any()]
    if not fitting:
        failures_by_format = [np.isnat(dates) for dates in dates_by_format.values()]
        fewest_failures = min(failures_by_format, key=np.count_nonzero)
        raise table.cell_error(int(fewest_failures.argmax()), column, _why_no_date(fewest_failures, dayfirst))

    dates = dates_by_format[fitting[0]]
    for rival in fitting[1:]:
        table.refuse(dates_by_format[rival] != dates, column, f"may have the day or the month first; {_SET_DAYFIRST}")
    return dates, fitting[0]


def _why_no_date(failures: np.ndarray, dayfirst: bool | None) -> str:
    if dayfirst is not None:
        return (
            f"is not a date in the file's format with the option dayfirst set to {str(dayfirst).lower()}; "
            "correct the date or the option"
        )
    if failures.all():
        return f"is not a date; write it like {EXAMPLE} or, for a two-digit year, {_SET_DAYFIRST}"
    return "is not a date in the format of the other rows; use one format throughout"


def _number_or_zero(field: pd.Series) -> np.ndarray:
    return field.astype(float).fillna(0).to_numpy()


def _read_clocks(table: Table, column: int, fields: pd.DataFrame) -> np.ndarray:
    """Read each time since midnight. A date with no time of day stands for midnight."""
    hour = _number_or_zero(fields["hour"])
    minute = _number_or_zero(fields["minute"])
    second = _number_or_zero(fields["second"])

    has_am_pm = fields["am_pm"].notna().to_numpy()
    if has_am_pm.any():
        has_clock = fields["hour"].notna().to_numpy()
        is_24_hour = (has_clock & ~has_am_pm) | (hour > 12)
        table.refuse(is_24_hour, column, "mixes the 12-hour and the 24-hour clock; use one throughout")
        is_pm = (fields["am_pm"].str.strip().str.lower() == "pm").to_numpy()
        hour = hour % 12 + np.where(is_pm, 12, 0)

    seconds = 3600 * hour + 60 * minute + second
    return np.rint(seconds * 1e6).astype("timedelta64[us]")


def _read_offsets(fields: pd.DataFrame) -> np.ndarray | None:
    """Read how far each time is ahead of UTC, or return None unless all of them say so."""
    is_utc = fields["zone"].str.strip().str.lower().isin(["z", "utc", "gmt"])
    has_offset = is_utc | fields["offset_hours"].notna()
    if not has_offset.all():
        return None
    hours = _number_or_zero(fields["offset_hours"])
    minutes = _number_or_zero(fields["offset_minutes"])
    total_minutes = 60 * hours + np.copysign(minutes, hours)
    return (total_minutes * 60e6).astype("timedelta64[us]")


def _clock_format(fields: pd.DataFrame) -> str:
    """Make the format for `strftime` that writes a time of day like the first one, and as finely as any."""
    clocks = fields[fields["hour"].notna()].fillna("")
    if clocks.empty:
        return ""
    first = clocks.iloc[0]

    if clocks["second"].str.contains(r"\.0*[1-9]").any():
        seconds = ":%S.%f"
    elif (clocks["second"] != "").any():
        zero_decimals = first["second"][2:]  # Such as the .000 of 08:05:00.000
        seconds = ":%S" + zero_decimals
    else:
        seconds = ""

    before_clock = first.get("before_clock", "")
    if first["am_pm"]:
        blanks = first["am_pm"][:-2]
        return f"{before_clock}%I:%M{seconds}{blanks}%p"
    return f"{before_clock}%H:%M{seconds}"
