"""Read the columns of a pandas frame."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from giof.data.table import Table, is_text
from giof.errors import GiofError


def read_frame(what: str, frame: pd.DataFrame) -> Table:
    """The index comes first, as columns, unless it is 0, 1, 2 and so on with no name."""
    if frame.empty or frame.columns.nlevels > 1 or any(isinstance(label, tuple) for label in frame.columns):
        raise GiofError(f"{what}: the frame {'is empty' if frame.empty else 'has several levels of column labels'}")
    numbered = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None and frame.index[0] == 0
    levels = [] if numbered else [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    labels = [*(level.name for level in levels), *frame.columns]
    columns = [_cells(what, series) for series in (*map(pd.Series, levels), *(own for _, own in frame.items()))]
    return Table(
        what,
        [*map(_name, labels)],
        columns,
        separator=",",
        labels=labels,
        levels=len(levels),
        heading=frame.columns.name,
    )


def plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    return pc.utf8_trim_whitespace(cells) if is_text(cells) else cells


def _name(label: object) -> str:
    return (
        "" if label is None else str(int(label) if isinstance(label, float) and label.is_integer() else label).strip()
    )


def _cells(what: str, series: pd.Series) -> pa.ChunkedArray:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if series.dtype == object and pd.api.types.infer_dtype(series) not in ("date", "time", "boolean"):
        series = series.astype(str)
    try:
        return plain(pa.chunked_array([pa.array(series)]))
    except (pa.ArrowException, TypeError):
        raise GiofError(f"{what}, column {series.name!r}: {series.dtype} is not read; convert it") from None
