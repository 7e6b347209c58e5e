import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from giof.data.options import Options
from giof.data.sensors import read_distances, read_locations, read_network
from giof.errors import GiofError

PLACES = "007,10.5,-120.25\nNA,11,121\n"
LOCATIONS = pd.DataFrame(
    {"latitude": [10.5, 11], "longitude": [-120.25, 121]}, index=pd.Index(["007", "NA"], name="sensor")
)
PAIRS = "007,007,0\n007,NA,1200.5\nNA,007,30\n"
DISTANCES = pd.DataFrame({"from": ["007", "007", "NA"], "to": ["007", "NA", "007"], "cost": [0, 1200.5, 30]})
IDS = st.text("01NAé.-", min_size=1, max_size=4)


@pytest.fixture
def save(tmp_path):
    def save(text):
        (tmp_path / "s.csv").write_bytes(text.encode())
        return tmp_path / "s.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        PLACES,
        PLACES * 2,
        "Detectors,,\n\n" + PLACES,
        "\ufeffSensor ID, LAT, Lng\r\n" + PLACES.replace("\n", "\r\n"),
        "Year;2024\nid;Latitude (deg);Longitude (deg)\n" + PLACES.replace(",", ";").replace(".", ","),
        "index,lon,road,id,sensor_id,lat\n0,-120.25,A 1,1,007,10.5\n1,121,,2, NA ,11\n",
        ",sensor,latitude,longitude\n0,007,10.5,-120.25\n1,NA,11,121\n",
    ],
)
def test_locations(save, text):
    assert_frame_equal(read_locations(save(text)), LOCATIONS)


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        PAIRS + "007,NA,1200.50\n",
        "from,to,cost\n" + PAIRS,
        "Source\tTarget\tDistance [m]\n" + PAIRS.replace(",", "\t"),
        PAIRS.replace(",", ";").replace("1200.5", "1.200,5"),
        "cost,to,from\n0,007,007\n1200.5,NA,007\n30,007,NA\n",
    ],
)
def test_distances(save, text):
    assert_frame_equal(read_distances(save(text)), DISTANCES)


def test_locations_on_a_plane(save):
    assert read_locations(save("Y,ID,X\n4475767.9,a,441615.3\n")).loc["a"].to_dict() == {"x": 441615.3, "y": 4475767.9}
    assert list(read_locations(save("x,y,id,lon,lat\n500,600,a,1,2\n"))) == ["latitude", "longitude"]


def test_rows_that_are_not_needed_cannot_fail(save):
    assert_frame_equal(read_locations(save(PLACES + "b,,\n")), LOCATIONS)
    assert_frame_equal(read_locations(save(PLACES + "Total,x,500\n"), only=["NA", "007"]), LOCATIONS)


def test_locations_in_frames_and_other_formats(tmp_path):
    LOCATIONS.to_parquet(tmp_path / "s.parquet")
    LOCATIONS.to_excel(tmp_path / "s.xlsx")
    for source in (LOCATIONS, LOCATIONS.rename_axis(None), LOCATIONS.reset_index(), *tmp_path.iterdir()):
        assert_frame_equal(read_locations(source), LOCATIONS)
    renamed = LOCATIONS.rename_axis("code").reset_index()
    assert_frame_equal(read_locations(renamed, sensor_id="Code"), LOCATIONS)


def test_decimal_settles_an_ambiguous_number(save):
    path = save("a;b;1,234\n")
    with pytest.raises(GiofError, match=r"line 1, column 'cost': '1,234'.*option decimal"):
        read_distances(path)
    assert read_distances(path, decimal=",")["cost"].tolist() == [1.234]
    assert read_distances(path, decimal=".")["cost"].tolist() == [1234]


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_locations, "a,-120.25,10.5", "line 1, column 'latitude': '-120.25' is not a latitude"),
        (read_locations, "a,10,181", "'181' is not a longitude"),
        (read_locations, PLACES + "007,10.5,0", "line 3: '007' has other values on line 1"),
        (read_locations, PLACES + "b,,1", "line 3, column 'latitude': '' leaves out"),
        (read_locations, PLACES + ",1,1", "line 3, column 'sensor': '' leaves out"),
        (read_locations, "b,1\n" + PLACES, "line 1: .* has 2 fields, not 3"),
        (read_locations, "id,n,e\n" + PLACES, "no column is called 'latitude' in 'id, n, e'"),
        (read_locations, "lat,lon\n1,2\n", "no column is called 'sensor'"),
        (read_locations, "0,007,10.5,20.5\n", "only these columns"),
        (read_locations, "id,lat,lon,LAT\na,1,2,3\n", "two columns are called 'lat'"),
        (read_locations, "id,lat,lon\n", "no rows below the header"),
        (read_distances, PAIRS + "a,b,-1", "line 4, column 'cost': '-1' is a negative distance"),
        (read_distances, PAIRS + "a,b,inf", "'inf' is infinite"),
        (read_distances, "1,2,far\n" + PAIRS, "line 1, column 'cost': 'far' is not a number"),
        (read_distances, PAIRS + "NA,007,31", "line 4: 'NA' to '007' has other values on line 3"),
    ],
)
def test_faults(save, reader, text, message):
    with pytest.raises(GiofError, match=rf"s\.csv.*{message}"):
        reader(save(text))


@given(
    places=st.dictionaries(IDS, st.tuples(st.floats(-90, 90), st.floats(-180, 180)), min_size=1),
    header=st.booleans(),
    style=st.sampled_from([",.", ";,", "\t."]),
)
def test_locations_round_trip(tmp_path_factory, places, header, style):
    path = tmp_path_factory.mktemp("round") / "s.csv"
    frame = pd.DataFrame(places.values(), pd.Index(list(places), name="sensor"), ["latitude", "longitude"])
    frame.to_csv(path, header=header, sep=style[0], decimal=style[1])
    assert_frame_equal(read_locations(path, decimal=style[1]), frame, check_exact=True)


@given(costs=st.dictionaries(st.tuples(IDS, IDS), st.floats(0, 1e20), min_size=1), header=st.booleans())
def test_distances_round_trip(tmp_path_factory, costs, header):
    path = tmp_path_factory.mktemp("round") / "s.csv"
    frame = pd.DataFrame([(*pair, cost) for pair, cost in costs.items()], columns=["from", "to", "cost"])
    frame.to_csv(path, header=header, index=False)
    assert_frame_equal(read_distances(path), frame, check_exact=True)


@pytest.mark.parametrize(
    ("places", "pairs", "sizes"),
    [
        ("pems-bay/graph_sensor_locations_bay.csv", "pems-bay/distances_bay_2017.csv", (325, 8358)),
        ("metr-la/graph_sensor_locations.csv", "metr-la/distances-207.csv", (207, 11_753)),
    ],
)
def test_real_graphs(excerpts, places, pairs, sizes):
    locations, distances = read_locations(excerpts / places), read_distances(excerpts / pairs)
    assert (len(locations), len(distances)) == sizes
    assert set(distances["from"]) == set(distances["to"]) == set(locations.index)
    assert locations["latitude"].between(33, 38).all()
    assert locations["longitude"].between(-123, -118).all()


def test_ids_in_another_letter_case_are_matched_unless_they_have_a_rival():
    sensors = pd.DataFrame({"id": ["North", "a", "A", "bb", "BB"], "x": [0, 1, 2, 3, 4], "y": 0})
    roads = pd.DataFrame({"from": ["north", "a"], "to": ["A", "north"], "cost": [1, 2]})
    for listed in (None, roads):
        locations, distances = read_network(sensors, listed, ["NORTH", "A", "a", "Bb"], Options())
        assert locations["x"].to_dict() == {"NORTH": 0, "a": 1, "A": 2, "bb": 3, "BB": 4}
    assert distances.to_numpy().tolist() == [["NORTH", "A", 1], ["a", "NORTH", 2]]


def test_the_decimal_mark_of_the_readings_does_not_change_a_clear_file(save):
    assert read_locations(save("id,x,y\na,1.250,2.500\n"), decimal=",").to_numpy().tolist() == [[1.25, 2.5]]
