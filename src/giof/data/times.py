"""Turn a column, or a date and a time of day, into local wall-clock times, with one format for the whole file."""

import re
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from giof.data.table import Table, as_text, is_text

EXAMPLE = "2024-03-31 08:05"
_DATE = r"(?P<date>(?:\d{1,4}|[a-z]{3,9})[-/., ]{1,2}(?:\d{1,2}|[a-z]{3,9})[-/., ]{1,2}\d{1,4})"
_ZONE = r"\s*(?:(?![ap]m)(?:z|utc|[a-z]{2,4}t))?\s*(?:(?P<hours>[-+]\d{1,2})(?::?(?P<minutes>\d\d))?)?"
_CLOCK = (
    r"(?P<hour>[01]?\d|2[0-3]|24(?=:00(?::00)?(?![:.\d]))):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    rf"(?P<half>\s*[ap]m)?(?P<zone>{_ZONE})"
)
_STAMP = re.compile(rf"^{_DATE}(?:(?P<joint>t|,?\s+){_CLOCK})?$", re.IGNORECASE)
_TIME_OF_DAY = re.compile(rf"^{_CLOCK}$", re.IGNORECASE)
_PLAIN_ORDERS = ("Ymd", "dbY", "dBY", "bdY", "BdY", "Ybd")
# A two-digit year could also come first, so it is read only when the user states the order.
_ORDERS = {None: ("dmY", "mdY"), True: ("dmY", "dmy", "dby"), False: ("mdY", "mdy", "bdy")}
_SET_DAYFIRST = "set the option dayfirst to true or false"


@dataclass(frozen=True)
class Stamps:
    """The distinct timestamps of a table. `table` has the first row of each, and `codes` has each row's."""

    table: Table
    columns: tuple[int, ...]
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
        """In UTC, if the offsets are known."""
        return self.wall if self.offsets is None else self.wall - self.offsets


def looks_like_time(text: str) -> bool:
    return _STAMP.match(text) is not None


def holds_times(cells: pa.ChunkedArray) -> bool:
    """Whether this column has a date type, or text that starts with some dates."""
    return _starts_with(cells, _STAMP) or _has_date_type(cells)


def holds_clocks(cells: pa.ChunkedArray) -> bool:
    return _starts_with(cells, _TIME_OF_DAY) or pa.types.is_time(cells.type)


def read_times(table: Table, columns: tuple[int, ...], dayfirst: bool | None) -> Stamps:
    codes = np.zeros(len(table), np.int64)
    for column in columns:
        own, distinct = pd.factorize(pd.arrays.ArrowExtensionArray(table.columns[column]), use_na_sentinel=False)
        codes = codes * len(distinct) + own
    codes, distinct = pd.factorize(codes)
    firsts = np.empty(len(distinct), np.int64)
    firsts[codes[::-1]] = np.arange(len(codes))[::-1]
    stamps = Stamps(table.take(firsts, columns), columns, codes.astype(np.int32), np.empty(0))
    typed = len(columns) == 1 and _has_date_type(table.columns[columns[0]])
    return _read_typed(stamps) if typed else _read_text(stamps, dayfirst)


def _has_date_type(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)


def _starts_with(cells: pa.ChunkedArray, pattern: re.Pattern[str]) -> bool:
    return is_text(cells) and any(pattern.match(text or "") for text in cells[:100].to_pylist())


def _read_typed(stamps: Stamps) -> Stamps:
    times = pd.DatetimeIndex(stamps.table.columns[stamps.columns[0]].to_pandas()).as_unit("us")
    stamps.table.refuse(times.isna(), stamps.columns[0], "is not a timestamp; fill it in, or remove the row")
    wall = times.tz_localize(None).to_numpy()
    return replace(stamps, wall=wall, offsets=times.tz and wall - times.tz_convert(None).to_numpy(), zone=times.tz)


def _read_text(stamps: Stamps, dayfirst: bool | None) -> Stamps:
    table, first, last = stamps.table, stamps.columns[0], stamps.columns[-1]
    dates = clocks = _parts(table, first, _STAMP, f"a timestamp; write it like {EXAMPLE}")
    days, date_format = _read_dates(table, first, dates["date"], dayfirst)
    formats: tuple[str, ...] = (date_format + _clock_format(dates),)
    if first != last:  # A time of day beside the date is a filler, such as 00:00:00.
        clocks = _parts(table, last, _TIME_OF_DAY, f"a time of day; write it like {EXAMPLE[11:]}")
        filler = as_text(table.columns[first])[0].as_py().removeprefix(dates["date"].iloc[0])
        formats = date_format + filler, _clock_format(clocks)
    wall, endings = days + _read_clocks(table, last, clocks), clocks["zone"].fillna("").to_numpy(object)
    return replace(stamps, wall=wall, offsets=_read_offsets(clocks), formats=formats, endings=endings)


def _parts(table: Table, column: int, pattern: re.Pattern[str], wanted: str) -> pd.DataFrame:
    parts = as_text(table.columns[column]).to_pandas().str.extract(pattern)
    table.refuse(parts.iloc[:, 0].isna().to_numpy(), column, f"is not {wanted}, or remove the row")
    return parts


def _read_dates(table: Table, column: int, texts: pd.Series, dayfirst: bool | None) -> tuple[np.ndarray, str]:
    codes, distinct = texts.factorize()
    template = re.sub(r"\w+", "%{}", distinct[0])
    attempts = {
        spelling: pd.to_datetime(distinct, format=spelling, errors="coerce").as_unit("us").to_numpy()[codes]
        for spelling in (template.format(*order) for order in _PLAIN_ORDERS + _ORDERS[dayfirst])
    }
    complete = [spelling for spelling, dates in attempts.items() if not np.isnat(dates).any()]
    if not complete:
        best = min(attempts.values(), key=lambda dates: np.isnat(dates).sum())
        raise table.fault(int(np.isnat(best).argmax()), column, _complaint(best, dayfirst))
    dates = attempts[complete[0]]
    for rival in complete[1:]:
        table.refuse(attempts[rival] != dates, column, f"may have the day or the month first; {_SET_DAYFIRST}")
    return dates, complete[0]


def _complaint(best: np.ndarray, dayfirst: bool | None) -> str:
    if dayfirst is not None:
        return (
            f"is not a date in the file's format with the option dayfirst set to {str(dayfirst).lower()}; "
            "correct the date or the option"
        )
    if np.isnat(best).all():
        return f"is not a date; write it like {EXAMPLE} or, for a two-digit year, {_SET_DAYFIRST}"
    return "is not a date in the format of the other rows; use one format throughout"


def _read_clocks(table: Table, column: int, parts: pd.DataFrame) -> np.ndarray:
    hour, minute, second = parts[["hour", "minute", "second"]].astype(float).fillna(0).to_numpy().T
    twelve_hour = parts["half"].notna().to_numpy()
    if twelve_hour.any():
        unclear = np.where(twelve_hour, hour > 12, parts["hour"].notna())
        table.refuse(unclear, column, "mixes the 12-hour and the 24-hour clock; use one throughout")
        hour = hour % 12 + 12 * (parts["half"].str.strip().str.lower() == "pm").to_numpy()
    return np.rint((3600 * hour + 60 * minute + second) * 1e6).astype("timedelta64[us]")


def _read_offsets(parts: pd.DataFrame) -> np.ndarray | None:
    universal = parts["zone"].str.strip().str.lower().isin(["z", "utc", "gmt"])
    if not (universal | parts["hours"].notna()).all():
        return None
    hours, minutes = parts[["hours", "minutes"]].astype(float).fillna(0).to_numpy().T
    return ((60 * hours + np.copysign(minutes, hours)) * 60e6).astype("timedelta64[us]")


def _clock_format(parts: pd.DataFrame) -> str:
    timed = parts[parts["hour"].notna()].fillna("")
    if timed.empty:
        return ""
    first = timed.iloc[0]
    seconds = ":%S" + first["second"][2:] if (timed["second"] != "").any() else ""
    seconds = ":%S.%f" if timed["second"].str.contains(r"\.0*[1-9]").any() else seconds
    clock = f"%I:%M{seconds}{first['half'][:-2]}%p" if first["half"] else f"%H:%M{seconds}"
    return first.get("joint", "") + clock
