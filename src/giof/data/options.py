"""The options are what a user can say about a table of readings. docs/files.md explains each of them."""

import codecs
import re
import zoneinfo
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import pandas as pd

from giof.errors import GiofError

#: A column's name, or its position from 1.
Column = str | int
DUPLICATES = ("first", "last", "mean")
_SECONDS_IN = {
    "s": 1,
    "sec": 1,
    "second": 1,
    "min": 60,
    "minute": 60,
    "h": 3600,
    "hour": 3600,
    "d": 86400,
    "day": 86400,
    "w": 7 * 86400,
    "week": 7 * 86400,
}
_DURATION = re.compile(r"(?P<count>\d{1,5}(?:\.\d+)?) ?(?P<unit>[a-z]+?)s?")
_LONGEST_DURATION = timedelta(days=36_500)


@dataclass(frozen=True, kw_only=True)
class Options:
    """These settings say how files are to be read. Those that can be judged without a file are checked at once."""

    time: Column | Sequence[Column] | None = None
    id: Column | None = None
    value: Column | None = None
    valid: str | Sequence[str] | None = None
    where: str | Sequence[str] | None = None
    missing: float | str | Sequence[float | str] | None = None
    step: str | timedelta | None = None
    duplicates: str | None = None
    timezone: str | None = None
    dayfirst: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    sensor_id: Column | None = None

    def __post_init__(self) -> None:
        duration("step", self.step)
        if self.duplicates not in (None, *DUPLICATES):
            raise GiofError(f"the option duplicates takes {', '.join(DUPLICATES)}, not {self.duplicates!r}")
        if self.dayfirst not in (None, True, False):
            raise GiofError(f"the option dayfirst takes true or false, not {self.dayfirst!r}")
        if self.timezone is not None and self.timezone not in zoneinfo.available_timezones():
            raise GiofError(f"the option timezone takes a name such as Europe/Madrid or UTC, not {self.timezone!r}")
        try:
            codec = codecs.lookup(self.encoding or "utf-8")
            "a".encode(codec.name)  # This fails for codecs that are not for text, such as base64.
        except LookupError:
            raise GiofError(f"the option encoding takes a name such as cp1252, not {self.encoding!r}") from None


def listed(option: Any) -> list[Any]:
    """Make a list of an option that takes nothing, one value or several."""
    if option is None:
        return []
    if pd.api.types.is_list_like(option):
        return list(option)
    return [option]


def duration(option: str, given: str | timedelta | None) -> pd.Timedelta | None:
    """Read an option's length of time, such as "15min". It needs a unit, or pandas would take it for nanoseconds."""
    if given is None:
        return None
    match = _DURATION.fullmatch(str(given).strip().lower())
    if match and match["unit"] in _SECONDS_IN:
        given = timedelta(seconds=float(match["count"]) * _SECONDS_IN[match["unit"]])
    if not isinstance(given, timedelta) or not timedelta(0) < given < _LONGEST_DURATION:
        raise GiofError(f"the option {option} takes a length of time such as 30s, 15min, 2h or 7d, not {given!r}")
    return pd.Timedelta(given).as_unit("us")


def spell(length: Any) -> str:
    """Write a length of time for people, such as "1 h 30 min"."""
    seconds = pd.Timedelta(length).total_seconds()
    words = []
    for unit in ("d", "h", "min"):
        count, seconds = divmod(seconds, _SECONDS_IN[unit])
        if count:
            words.append(f"{count:g} {unit}")
    if seconds:
        words.append(f"{seconds:g} s")
    return " ".join(words)
