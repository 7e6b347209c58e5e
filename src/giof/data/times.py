"""Turn a column into local wall-clock times, with one date format for the whole file."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from giof.data.table import Table, is_text

EXAMPLE = "2024-03-31 08:05"
_DATE = r"(?:\d{1,4}|[a-z]{3,9})[-/., ]{1,2}(?:\d{1,2}|[a-z]{3,9})[-/., ]{1,2}\d{1,4}"
_CLOCK = r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
_ZONE = r"(?:(?![ap]m)(?:z|utc|[a-z]{2,4}t))?\s*(?:[-+]\d{1,2}(?::?\d\d)?)?"
_STAMP = re.compile(rf"^(?P<date>{_DATE})(?:(?:t|,?\s+){_CLOCK}\s*(?P<half>[ap]m)?\s*{_ZONE})?$", re.IGNORECASE)
_PLAIN_ORDERS = ("Ymd", "dbY", "dBY", "bdY", "BdY", "Ybd")
# A two-digit year could also come first, so it is read only when the user states the order.
_ORDERS = {None: ("dmY", "mdY"), True: ("dmY", "dmy", "dby"), False: ("mdY", "mdy", "bdy")}
_SET_DAYFIRST = "set the option dayfirst to true or false"


def looks_like_time(text: str) -> bool:
    return _STAMP.match(text) is not None


def holds_times(cells: pa.ChunkedArray) -> bool:
    """Whether this column has a date type, or text that starts with some dates."""
    if is_text(cells):
        return any(looks_like_time(text or "") for text in cells[:100].to_pylist())
    return pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)


def read_times(table: Table, column: int, dayfirst: bool | None) -> np.ndarray:
    """The column as datetime64[us]. A zone or an offset is dropped, which leaves the local time."""
    cells = table.columns[column]
    if is_text(cells):
        parts = cells.to_pandas().str.extract(_STAMP)
        table.refuse(
            parts["date"].isna().to_numpy(),
            column,
            f"is not a timestamp; write it like {EXAMPLE}, or remove the row",
        )
        return _read_dates(table, column, parts["date"], dayfirst) + _read_clocks(table, column, parts)
    times = pd.DatetimeIndex(cells.to_pandas()).tz_localize(None).as_unit("us")
    table.refuse(times.isna(), column, "is not a timestamp; fill it in, or remove the row")
    return times.to_numpy()


def _read_dates(table: Table, column: int, texts: pd.Series, dayfirst: bool | None) -> np.ndarray:
    codes, distinct = texts.factorize()
    template = re.sub(r"\w+", "%{}", distinct[0])
    attempts = [
        pd.to_datetime(distinct, format=template.format(*order), errors="coerce").as_unit("us").to_numpy()[codes]
        for order in _PLAIN_ORDERS + _ORDERS[dayfirst]
    ]
    complete = [dates for dates in attempts if not np.isnat(dates).any()]
    if not complete:
        best = min(attempts, key=lambda dates: np.isnat(dates).sum())
        raise table.fault(int(np.isnat(best).argmax()), column, _complaint(best, dayfirst))
    for rival in complete[1:]:
        table.refuse(rival != complete[0], column, f"may have the day or the month first; {_SET_DAYFIRST}")
    return complete[0]


def _complaint(best: np.ndarray, dayfirst: bool | None) -> str:
    if dayfirst is not None:
        return (
            f"is not a date in the file's format with dayfirst set to {str(dayfirst).lower()}; "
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
        hour = hour % 12 + 12 * (parts["half"].str.lower() == "pm").to_numpy()
    return np.rint((3600 * hour + 60 * minute + second) * 1e6).astype("timedelta64[us]")
