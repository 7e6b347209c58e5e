from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from giof.filling.gaps import KINDS, Gaps, cells_of, runs
from giof.filling.health import health_table, stuck_runs
from giof.filling.markers import find_suspect
from giof.network.simulate import simulate

STEP = pd.Timedelta("5min")
SPEEDS = simulate(seed=0, days=4, freeways=1, stations=2).readings.interpolate(limit_direction="both").to_numpy().T
DAYLIGHT = np.sin(np.arange(4 * 288) * 2 * np.pi / 288).clip(min=0)
RNG = np.random.default_rng(0)
REAL_ZEROS = {
    "counts": RNG.poisson(100 * DAYLIGHT, (4, len(DAYLIGHT))),
    "few counts": RNG.poisson(0.3, (4, len(DAYLIGHT))),
    "sunshine": 800 * DAYLIGHT * RNG.uniform(0.8, 1, (4, len(DAYLIGHT))),
    "rain": (RNG.exponential(1, (4, 1152)) * (RNG.random((4, 96)) < 0.1).repeat(12, axis=1)).round(1),
    "temperature": np.tile((8 * np.sin(np.arange(1152) / 46)).round(), (4, 1)),
}


@given(arrays(bool, (3, 12)))
def test_runs_are_those_of_groupby(marked):
    found = runs(marked)
    assert list(found.length) == [len(list(run)) for row in marked for mark, run in groupby(row) if mark]
    assert np.array_equal(cells_of(found), marked.nonzero())


def test_kinds_and_distances():
    values = np.ones((2, 60))
    values[0, 1:4] = values[0, 6:10] = values[1, 20:45] = values[:, 50] = np.nan
    gaps = Gaps.of(values)
    kinds = [KINDS[kind] for kind, _ in groupby(gaps.kind)]
    assert kinds == ["short", "medium", "short, all silent", "long", "short, all silent"]
    assert list(gaps.distance[:7]) == [1, 2, 1, 1, 2, 2, 1]


def test_health():
    values = SPEEDS.copy()
    values[0, 100:136], values[1, 10:22], values[1, 50], values[2] = 55.55, np.nan, np.nan, np.nan
    table = health_table(values, pd.Index(list("abcd")), STEP, stuck_runs(values, STEP))
    assert table.to_dict("list") == {
        "share_missing": [0, round(13 / 1152, 6), 1, 0],
        "longest_gap_hours": [0, 1, 96, 0],
        "stuck_runs": [1, 0, 0, 0],
        "longest_stuck_hours": [3, 0, 0, 0],
        "never_reported": [False, False, True, False],
    }


@pytest.mark.parametrize("name", REAL_ZEROS)
def test_real_zeros_are_neither_suspect_nor_stuck(name):
    values = REAL_ZEROS[name].astype(float)
    assert find_suspect(values) is None
    assert not len(stuck_runs(values, STEP).length)


@pytest.mark.parametrize(
    ("marker", "run"), [(0, slice(100, 130)), (0, slice(0, 1152)), (-9999, slice(0, 5)), (-9999, slice(7, 8))]
)
def test_a_dead_detector_is_suspect(marker, run):
    values = SPEEDS.copy()
    values[2, run] = marker
    assert find_suspect(values) == (marker, 2, run.start, run.stop - run.start)


def test_the_real_zeros_of_la_are_suspect(excerpts):
    assert find_suspect(pd.read_parquet(excerpts / "metr-la/speeds-5min-29.parquet").to_numpy(float).T)[0] == 0


def test_a_stuck_run_goes_on_across_empty_cells_and_a_week_of_no_traffic_is_one():
    values = SPEEDS.copy()
    values[1, 100:400] = 55.55
    values[1, 110:390:20] = np.nan
    assert np.array(stuck_runs(values, STEP)).T.tolist() == [[1, 100, 300]]
    counts, rain = (np.tile(days.astype(float), 3) for days in (RNG.poisson(5, (4, 1152)) + 1, REAL_ZEROS["rain"]))
    counts[2, 300:2316] = rain[2, 300:2316] = counts[3, 300:900] = 0
    assert np.array(stuck_runs(counts, STEP)).T.tolist() == [[2, 300, 2016]]
    assert not len(stuck_runs(rain, STEP).length)
