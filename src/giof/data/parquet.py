"""Read the columns of a Parquet file."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from giof.data.frames import plain
from giof.data.table import Table, reading, refuse_size


def read_parquet(path: Path, content: pa.Buffer) -> Table:
    """An index that pandas saved comes first, as it does in a frame."""
    with reading(path, "Parquet", pa.ArrowException), pq.ParquetFile(pa.BufferReader(content)) as file:
        refuse_size(path, file.metadata.num_rows, file.metadata.num_columns)
        stored = file.read()
    index, names = (stored.schema.pandas_metadata or {}).get("index_columns", []), stored.column_names
    order = sorted(range(len(names)), key=lambda column: names[column] not in index)
    labels = [None if names[column].startswith("__index_level_") else names[column] for column in order]
    return Table(
        path,
        [(label or "").strip() for label in labels],
        [plain(stored.column(column)) for column in order],
        labels=labels,
        levels=sum(name in index for name in names),
    )
