"""The recipes, against the tables that lie beside their published files."""

import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from giof.data.readings import read_readings
from giof.data.recipes import RECIPES
from giof.data.sensors import read_locations
from giof.errors import GiofError

#: Each recipe's folder, its table of readings there, and its original files.
NETWORKS = {
    "melbourne_scats": ("melbourne-scats", "readings.parquet", ["Scats Data October 2006.csv"]),
    "copenhagen_vehicles": (
        "copenhagen-vehicles",
        "readings.parquet",
        ["faste-trafiktaellinger-2012.xlsx", "faste-trafiktaellinger-2013.xlsx"],
    ),
    "aqi36": ("aqi36", "readings.parquet", ["pm25_ground.txt", "pm25_latlng.txt"]),
    "trentino_highs": ("trentino-weather", "readings-tmax.parquet", ["trentino.rda"]),
}
METRES_PER_DEGREE = 111_195


def distances(x, y):
    return np.hypot(np.subtract.outer(x, x), np.subtract.outer(y, y))


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_gives_the_known_tables(excerpts, name):
    folder_name, readings_name, originals = NETWORKS[name]
    folder = excerpts / "field" / folder_name
    if not folder.is_dir():
        pytest.skip(f"there is no field/{folder_name} among the excerpts")
    readings, locations = RECIPES[name]([folder / "original" / original for original in originals])

    assert_frame_equal(read_readings(readings), readings, check_exact=True)
    assert_frame_equal(read_locations(locations), locations, check_exact=True)
    assert list(readings.columns) == list(locations.index) == sorted(readings.columns)

    known = pd.read_parquet(folder / readings_name).sort_index(axis="columns")
    known.index = known.index.as_unit("us")
    assert_frame_equal(readings.astype("float32"), known, check_exact=True, check_freq=False, check_names=False)

    sensors = pd.read_csv(folder / "sensors.csv", dtype=str)
    degrees = sensors.set_index("sensor_id").loc[locations.index, ["latitude", "longitude"]].astype(float)
    if name == "copenhagen_vehicles":
        north = METRES_PER_DEGREE * degrees["latitude"].to_numpy()
        east = METRES_PER_DEGREE * degrees["longitude"].to_numpy() * np.cos(np.radians(degrees["latitude"].mean()))
        found = distances(locations["x"].to_numpy(), locations["y"].to_numpy())
        # The earth is no sphere, which makes up to 0.4% here.
        np.testing.assert_allclose(found, distances(east, north), rtol=0.005)
    else:
        assert_frame_equal(locations, degrees, check_exact=True, check_names=False)


@pytest.mark.parametrize("name", RECIPES)
def test_another_file_is_refused_by_its_name(tmp_path, name):
    files = [tmp_path / original for original in NETWORKS[name][2]]
    with pytest.raises(GiofError, match=files[0].name):
        RECIPES[name](files)
    for content in (b"", b"a,b\n1,2\n", b"\xff\x00\x01"):
        for path in files:
            path.write_bytes(content)
        with pytest.raises(GiofError, match=files[0].name):
            RECIPES[name](files)


@pytest.mark.parametrize("name", RECIPES)
def test_another_number_of_files_is_refused(tmp_path, name):
    with pytest.raises(GiofError, match=f"takes {NETWORKS[name][2][0]}.* but got 3"):
        RECIPES[name]([tmp_path] * 3)


def test_a_sensor_needs_a_location(tmp_path):
    (tmp_path / "readings.txt").write_text("datetime,01,02\n2014/05/01 01:00:00,1,2\n2014/05/01 02:00:00,3,4\n")
    (tmp_path / "places.txt").write_text("sensor_id,latitude,longitude\n01,40,116\n")
    with pytest.raises(GiofError, match=r"places\.txt: it has no location for '02'"):
        RECIPES["aqi36"]([tmp_path / "readings.txt", tmp_path / "places.txt"])


def test_an_r_file_asks_for_its_package(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(GiofError, match="pip install rdata"):
        RECIPES["trentino_highs"]([tmp_path / "trentino.rda"])
