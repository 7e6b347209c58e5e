import pandas as pd
import pytest

from giof.data.paths import checksum
from giof.errors import GiofError
from giof.network.simulate import simulate
from giof.study.steps import Work
from giof.study.steps.data import prepare

NETWORK = simulate(seed=0, days=3, freeways=1, stations=3)


def prepared(folder, readings=NETWORK.readings, locations=NETWORK.locations, suffix="csv", pin=None, **options):
    folder.mkdir(exist_ok=True)
    inputs = {"readings": folder / f"in.{suffix}", "locations": folder / "at.csv", "distances": folder / "far.csv"}
    getattr(readings.fillna(0), f"to_{suffix}")(inputs["readings"])
    locations.to_csv(inputs["locations"])
    NETWORK.distances.to_csv(inputs["distances"], index=False)
    outputs = {f"{role}.parquet": folder / f"{role}.parquet" for role in inputs}
    checksums = {role: checksum(path) for role, path in inputs.items()}
    settings = {"options": {"missing": 0, **options}, "checksums": checksums, "given": "", "pin": pin}
    prepare(Work(settings, [], outputs, inputs))
    return outputs["readings.parquet"]


def test_cutting_the_published_form_gives_the_bytes_of_a_ready_cut_copy(tmp_path):
    ids = ["B1-00", "A1-02", "A1-00"]
    cut = prepared(tmp_path / "cut", sensors=ids)
    ready = prepared(tmp_path / "ready", NETWORK.readings[ids].astype("float32"), NETWORK.locations[::-1], "parquet")
    assert cut.read_bytes() == ready.read_bytes()
    pd.testing.assert_frame_equal(
        pd.read_parquet(cut), NETWORK.readings[sorted(ids)], check_dtype=False, check_index_type=False,
        check_names=False, check_freq=False,
    )  # fmt: skip


def test_a_period_and_a_step_give_means_of_what_was_measured(tmp_path):
    readings = NETWORK.readings.copy()
    readings.iloc[24:30, 0] = None
    found = pd.read_parquet(prepared(tmp_path, readings, period=["2024-01-01 02:00", "2024-01-02"], step="1h"))
    assert [*map(str, found.index[[0, -1]])] == ["2024-01-01 02:00:00", "2024-01-02 23:00:00"]
    assert found.iloc[0, 0] == pytest.approx(readings.iloc[30:36, 0].mean())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sensors": ["A1-00", "nowhere"]}, "are not in the readings: 'nowhere'"),
        ({"locations": NETWORK.locations[1:]}, "have no location: 'A1-00'"),
        ({"locations": NETWORK.locations.rename("x{}".format)}, "no pair joins two sensors"),
        ({"period": ["2030-01-01", "2030-02-01"]}, "there are no readings from"),
        ({"period": ["2024-01-01", "2024-13-01"]}, "not both times that exist"),
        ({"pin": "sha256:00"}, "but the config pins sha256:00"),
        ({"step": "1min"}, "shorter than the step"),
        ({"sensors": ["A1-00"]}, "2 to 5,000 sensors, not 1"),
        ({"readings": NETWORK.readings * 1e30}, "set the option missing"),
    ],
)
def test_files_that_do_not_fit_together_are_named(tmp_path, change, message):
    with pytest.raises(GiofError, match=message):
        prepared(tmp_path, **change)
