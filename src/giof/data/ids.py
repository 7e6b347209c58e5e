"""Sensor ids are text, also in a spreadsheet."""

import re
import unicodedata
from collections import Counter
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


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def respellings(own: Iterable[str], wanted: Iterable[str]) -> dict[str, str]:
    """Pairs the ids that only one side has, where they differ in letter case alone and have no rival."""
    ours, theirs = set(own), set(wanted)
    spare, lacking = _by_folded(ours - theirs), _by_folded(theirs - ours)
    return {spare[name]: lacking[name] for name in spare.keys() & lacking.keys()}


def _by_folded(ids: set[str]) -> dict[str, str]:
    counts = Counter(map(folded, ids))
    return {folded(name): name for name in ids if counts[folded(name)] == 1}
