"""Builds a data set's edges and channels."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from giof.network.channels import build_geometry
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    ids = pq.read_schema(work.inputs["readings"]).empty_table().to_pandas().columns
    locations, distances = (pd.read_parquet(work.inputs[name]) for name in ("locations", "distances"))
    geometry = build_geometry(ids, locations, None if distances.empty else distances)
    geometry.sensors.to_parquet(work.outputs["sensors"])
    geometry.edges.to_parquet(work.outputs["edges"], index=False)
    roads = 0 if distances.empty else int(np.count_nonzero(geometry.channels[:, :3]))
    rank = int(np.linalg.matrix_rank(geometry.channels))
    return {"summary": f"{len(geometry.edges):,} edges from {roads:,} road edges, channels of rank {rank}"}
