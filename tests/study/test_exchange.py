"""The exported test days, and the predictions that come back."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from giof.errors import GiofError
from giof.experiment.evaluation import Condition, shared_mask
from giof.experiment.scoring import Scorer
from giof.experiment.task import Dataset, Task
from giof.network.channels import build_geometry
from giof.network.simulate import simulate
from giof.study.exchange import file_predictor, masked_table

NETWORK = simulate(seed=0, days=5, freeways=1, stations=4)
READINGS = NETWORK.readings.astype("float32").rename_axis("timestamp")
DATASET = Dataset("own", READINGS, build_geometry(READINGS.columns, NETWORK.locations, NETWORK.distances))
#: The window does not divide the test day, so the last one is padded.
TASK = Task(DATASET, share=1.0, steps=25)
HIDDEN = shared_mask(TASK, Condition("point", 0.3), mask=0)
GIVEN = masked_table(TASK, HIDDEN)
ROW, COLUMN = np.argwhere(GIVEN.isna().to_numpy())[0]
FIRST = f"{GIVEN.columns[COLUMN]!r} at {GIVEN.index[ROW]}"


def errors(predicted, path):
    getattr(predicted, f"to_{path.suffix[1:]}")(path)
    absolute, _, cells = Scorer(TASK.test, TASK.test.tiles).errors(HIDDEN, file_predictor(path, TASK)).total()
    return absolute, cells


def test_the_export_is_the_same_whatever_the_hidden_values_are():
    hidden = (GIVEN.isna() & TASK.split.test.notna()).reindex(READINGS.index, fill_value=False)
    assert hidden.to_numpy().sum() > 100
    other = Task(replace(DATASET, readings=READINGS.mask(hidden, -7)), share=1.0, steps=25)
    assert masked_table(other, HIDDEN).to_parquet() == GIVEN.to_parquet()


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_each_prediction_meets_its_own_cell_in_any_order_of_rows_and_columns(tmp_path, suffix):
    predicted = (TASK.split.test.fillna(0) + 2).where(GIVEN.isna(), 1000)
    absolute, cells = errors(predicted.iloc[::-1, ::-1], tmp_path / f"predicted.{suffix}")
    assert cells == (GIVEN.isna() & TASK.split.test.notna()).to_numpy().sum()
    assert absolute == pytest.approx(2 * cells, rel=1e-5)


def test_zero_is_a_prediction(tmp_path):
    absolute, _ = errors(GIVEN.fillna(0), tmp_path / "predicted.csv")
    assert absolute == pytest.approx(np.nansum(TASK.split.test.where(GIVEN.isna())), rel=1e-5)


def one_row_more(table, after):
    return pd.concat([table, table[-1:].shift(freq=after)])


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (GIVEN, f"no finite number for the sensor {FIRST}"),
        (GIVEN.fillna(np.inf), r"\d, column 'A1-0\d': 'inf' is infinite"),
        (GIVEN.astype(float).fillna(1e300), f"no finite number for the sensor {FIRST}"),
        (GIVEN.fillna(50).drop(columns=GIVEN.columns[COLUMN]), f"no finite number for the sensor {FIRST}"),
        (GIVEN.fillna(50).drop(index=GIVEN.index[ROW]), f"no finite number for the sensor {FIRST}"),
        (GIVEN.fillna(50).assign(other=1.0), "the column 'other' is no sensor"),
        (one_row_more(GIVEN.fillna(50), "5min"), "2024-01-06 00:00:00 is no time of the test days"),
        (one_row_more(GIVEN.fillna(50), "1h"), "2024-01-06 00:55:00 is no time of the test days"),
        (pd.concat([GIVEN.fillna(50), GIVEN.fillna(60)[ROW : ROW + 1]]), str(GIVEN.index[ROW].date())),
    ],
)
def test_a_missing_extra_or_infinite_cell_is_named(tmp_path, suffix, predicted, message):
    with pytest.raises(GiofError, match=f"predicted.{suffix}.*{message}"):
        errors(predicted, tmp_path / f"predicted.{suffix}")
