"""What the reporting stages share."""

import pandas as pd

from giof.report.names import DatasetLabel
from giof.stages._work import Work


def frames(work: Work) -> dict[str, pd.DataFrame]:
    return {role: pd.read_parquet(path) for role, path in work.inputs.items()}


def datasets(work: Work) -> list[DatasetLabel]:
    return [DatasetLabel(**dataset) for dataset in work.settings["datasets"]]
