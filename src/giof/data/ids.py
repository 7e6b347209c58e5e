"""Sensor ids are text, also in a spreadsheet. These functions keep them so, match them and list them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

#: What a column of ids is called, the preferred names first.
ID_NAMES = ("sensor_id", "sensor", "station_id", "detector_id", "site_id", "id", "station", "detector", "site")
#: The start of text that a spreadsheet takes for a formula. A number with a sign is none.
_FORMULA = r"(?![-+]\d+(?:\.\d+)?$)[-=+@\t\r]"
_MOST_IDS_SHOWN = 5


def inert(cell: object) -> object:
    """Put an apostrophe before text that starts like a formula, which a spreadsheet would run from a CSV file."""
    if isinstance(cell, str) and re.match(_FORMULA, cell):
        return f"'{cell}"
    return cell


def as_ids(texts: Iterable[str]) -> pd.Index:
    """Make an index of ids, without the apostrophe of `inert` and the NULs with which fixed-width exports pad text."""
    ids = []
    for text in texts:
        sensor = text.rstrip("\0 ")
        ids.append(sensor[1:] if re.match(f"'{_FORMULA}", sensor) else sensor)
    return pd.Index(ids, dtype=str)


def some_ids(ids: Sequence[str] | pd.Index) -> str:
    """List the first few ids for a message, in quotes, with "..." if there are more."""
    shown = [repr(sensor) for sensor in ids[:_MOST_IDS_SHOWN]]
    if len(ids) > _MOST_IDS_SHOWN:
        shown.append("...")
    return ", ".join(shown)


def folded(sensor: str) -> str:
    """Strip an id of its letter case and of the way in which its accents are encoded, for comparing."""
    return unicodedata.normalize("NFC", sensor).casefold()


def respellings(found: Iterable[str], wanted: Iterable[str]) -> dict[str, str]:
    """Map ids that were found to wanted ones that differ from them in letter case alone.

    An id that both sides have stays as it is, and so do ids of one side that could be taken for each other.
    """
    found_ids = set(found)
    wanted_ids = set(wanted)
    spare = _by_folded_id(found_ids - wanted_ids)
    lacking = _by_folded_id(wanted_ids - found_ids)
    return {spare[key]: lacking[key] for key in spare if key in lacking}


def _by_folded_id(ids: set[str]) -> dict[str, str]:
    """Map each folded id to its spelling, if it has only one."""
    spellings = Counter(folded(sensor) for sensor in ids)
    return {folded(sensor): sensor for sensor in ids if spellings[folded(sensor)] == 1}
