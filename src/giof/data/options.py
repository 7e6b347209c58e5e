"""What a user can say about a table of readings. docs/files.md explains each option."""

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
DUPLICATES = "first", "last", "mean"
_SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600, "d": 86400, "day": 86400}
_SECONDS |= {"w": 7 * 86400, "week": 7 * 86400}


@dataclass(frozen=True, kw_only=True)
class Options:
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
            "a".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise GiofError(f"the option encoding takes a name such as cp1252, not {self.encoding!r}") from None


def listed(option: Any) -> list[Any]:
    """An option that takes nothing, one value or several."""
    return [] if option is None else list(option) if pd.api.types.is_list_like(option) else [option]


def duration(option: str, given: str | timedelta | None) -> pd.Timedelta | None:
    """pandas would take a bare number for nanoseconds."""
    if given is None:
        return None
    found = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([a-z]+?)s?", str(given).strip().lower())
    if found and found[2] in _SECONDS:
        given = timedelta(seconds=float(found[1]) * _SECONDS[found[2]])
    if not isinstance(given, timedelta) or not timedelta(0) < given < timedelta(days=36_500):
        raise GiofError(f"the option {option} takes a length of time such as 30s, 15min, 2h or 7d, not {given!r}")
    return pd.Timedelta(given).as_unit("us")


def spell(length: Any) -> str:
    """A length of time, for people."""
    seconds, parts = pd.Timedelta(length).total_seconds(), {}
    for unit in ("d", "h", "min"):
        parts[unit], seconds = divmod(seconds, _SECONDS[unit])
    return " ".join(f"{count:g} {unit}" for unit, count in (parts | {"s": seconds}).items() if count)
