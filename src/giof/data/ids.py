"""Sensor ids are text, also in a spreadsheet."""

import re
from collections.abc import Iterable

import pandas as pd

#: What a column of ids is called, the preferred names first.
ID_NAMES = "sensor_id", "sensor", "station_id", "detector_id", "site_id", "id", "station", "detector", "site"
_FORMULA = r"(?![-+]\d+(?:\.\d+)?$)[-=+@\t\r]"


def inert(cell: object) -> object:
    """A spreadsheet would run text from a CSV file that starts like a formula, so it gets an apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell


def as_ids(texts: Iterable[str]) -> pd.Index:
    """Without the apostrophe of `inert`."""
    return pd.Index([text[1:] if re.match(f"'{_FORMULA}", text) else text for text in texts], dtype=str)
