"""Recipes read published networks from the very files that their makers released. docs/recipes.md credits them.

A recipe gets its files in a fixed order. It returns readings as `read_readings` does and locations as `read_locations`
does, for the same sensors, sorted by id. Studies pin the result by a digest, so a recipe only parses and rearranges: it
computes nothing that another processor could round differently.
"""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from giof.data.files import Source, name_of
from giof.data.ids import some_ids
from giof.data.readings import read_readings
from giof.data.sensors import read_locations
from giof.data.table import reporting_errors
from giof.errors import GiofError

_FIX = "this recipe needs the published file, unchanged"


def melbourne_scats(files: Sequence[Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read Melbourne's vehicle counts from one CSV file, which has a row for each detector and day."""
    _expect_files(files, "Scats Data October 2006.csv")
    count_columns = [f"V{quarter:02}" for quarter in range(96)]
    with reporting_errors(files[0], "Melbourne's SCATS counts", LookupError, ValueError, fix=_FIX):
        rows = pd.read_csv(files[0], dtype=str)  # As text, so that our readers parse the numbers.
        rows = rows[rows["NB_LATITUDE"] != "0"]  # One detector lies at 0, 0.
        ids = rows["SCATS Number"] + "_" + rows["HF VicRoads Internal"] + "_" + rows["VR Internal Loc"]
        days = pd.to_datetime(rows["Date"], format="%d/%m/%y")
        counts = _one_row_per_reading(ids, days, rows[count_columns])
        places = pd.DataFrame({"sensor": ids, "latitude": rows["NB_LATITUDE"], "longitude": rows["NB_LONGITUDE"]})
    return _read_both(counts, places.set_index("sensor"))


def copenhagen_vehicles(files: Sequence[Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read Copenhagen's vehicle counts from a workbook for each year, which has a row for each counter and day.

    The locations are `x` and `y` in metres, in UTM zone 32. The two directions of a site share theirs.
    """
    _expect_files(files, "faste-trafiktaellinger-2012.xlsx", "faste-trafiktaellinger-2013.xlsx")
    count_columns = [f"kl.{hour:02}-{hour + 1:02}" for hour in range(24)]
    yearly_counts = []
    yearly_places = []
    for path in files:
        with reporting_errors(path, "Copenhagen's vehicle counts", Exception, fix=_FIX):
            with warnings.catch_warnings(action="ignore"):  # They are about the workbook's styles.
                rows = pd.read_excel(path, skiprows=10, engine="openpyxl")
            rows = rows[rows["Vej-Id"].str.endswith(("+", "-"))]  # The others are totals and single lanes.
            ids = rows["Vej-Id"].map(_copenhagen_id)
            days = pd.to_datetime(rows["Dato"], format="%d.%m.%Y")
            yearly_counts.append(_one_row_per_reading(ids, days, rows[count_columns]))
            # Both coordinates have the heading (UTM32), and pandas numbers the second.
            yearly_places.append(pd.DataFrame({"sensor": ids, "x": rows["(UTM32)"], "y": rows["(UTM32).1"]}))
    return _read_both(pd.concat(yearly_counts, ignore_index=True), pd.concat(yearly_places).set_index("sensor"))


def aqi36(files: Sequence[Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read Beijing's hourly PM2.5 from a table of readings and one of locations."""
    _expect_files(files, "pm25_ground.txt", "pm25_latlng.txt")
    return _read_both(files[0], files[1])


def trentino_highs(files: Sequence[Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read Trentino's daily highest temperatures from an R data file, without the stations that have none."""
    _expect_files(files, "trentino.rda")
    try:
        import rdata
    except ModuleNotFoundError:
        raise GiofError(f"{files[0]}: reading an R file needs the package rdata; pip install rdata") from None

    with reporting_errors(files[0], "Trentino's weather", Exception, fix=_FIX):
        with warnings.catch_warnings(action="ignore"):  # They say that the file names no encoding.
            objects = rdata.read_rda(files[0])
        date_columns = ["year", "month", "day"]
        table = objects["TEMPERATURE_MAX"].rename(columns=str)
        days = pd.to_datetime(table[date_columns].astype(int))
        highs = table.drop(columns=date_columns).set_index(days).dropna(axis="columns", how="all")
        coordinates = objects["STATION_LATLON"]  # Despite this name, the longitude comes first.
        places = pd.DataFrame(
            {"sensor": objects["STATION_NAMES"], "latitude": coordinates[:, 1], "longitude": coordinates[:, 0]}
        )
    return _read_both(highs, places)


RECIPES: dict[str, Callable[[Sequence[Path]], tuple[pd.DataFrame, pd.DataFrame]]] = {
    "melbourne_scats": melbourne_scats,
    "copenhagen_vehicles": copenhagen_vehicles,
    "aqi36": aqi36,
    "trentino_highs": trentino_highs,
}


def _expect_files(files: Sequence[Path], *published_names: str) -> None:
    """Refuse another number of files than were published. They may have been saved under other names."""
    if len(files) != len(published_names):
        raise GiofError(f"this recipe takes {' and then '.join(published_names)}, but got {len(files)} file(s)")


def _copenhagen_id(published: str) -> str:
    """Shorten an id such as "101 1011492-0 1/ 124 -" to its road, its metres and its direction: 1011492_124_minus."""
    _authority, road, _kilometre, metres, sign = published.split()
    direction = "plus" if sign == "+" else "minus"
    return f"{road.removesuffix('-0')}_{metres}_{direction}"


def _one_row_per_reading(ids: pd.Series, days: pd.Series, counts: pd.DataFrame) -> pd.DataFrame:
    """Make a long table from one with a row for each sensor and day, whose columns divide the day evenly."""
    steps_per_day = len(counts.columns)
    step = pd.Timedelta(days=1) // steps_per_day
    pieces = []
    for position, column in enumerate(counts.columns):
        pieces.append(pd.DataFrame({"time": days + position * step, "sensor": ids, "count": counts[column]}))
    return pd.concat(pieces, ignore_index=True)


def _read_both(readings: Source, places: Source) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Pass both tables through the readers, and keep the locations of the sensors with readings, all sorted by id."""
    table = read_readings(readings, timezone="UTC")  # The times are taken as published, with no clock changes.
    table = table.sort_index(axis="columns")
    locations = read_locations(places, only=table.columns).sort_index()
    unlocated = table.columns.difference(locations.index)
    if len(unlocated):
        raise GiofError(f"{name_of(places, 'sensors')}: it has no location for {some_ids(unlocated)}; {_FIX}")
    return table, locations
