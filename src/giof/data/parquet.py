"""Read the columns of a Parquet file."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from giof.data.table import Table, is_text, reading
from giof.data.times import holds_times


def read_parquet(path: Path) -> Table:
    """Every column, except the row numbers that pandas saves with a filtered or shuffled frame."""
    with reading(path, "Parquet", pa.ArrowException), pq.ParquetFile(path) as file:
        stored = file.read()
    kept = [
        (name.strip(), cells)
        for name, cells in zip(stored.column_names, map(_plain, stored.columns), strict=True)
        if not name.startswith("__index_level_") or holds_times(cells)
    ]
    return Table(path, [name for name, _ in kept], [cells for _, cells in kept])


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    return pc.utf8_trim_whitespace(cells) if is_text(cells) else cells
