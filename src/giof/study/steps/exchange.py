"""The steps for a method outside giof: its tasks are written as plain files, and its predictions are scored."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from giof.errors import GiofError
from giof.experiment.evaluation import Condition, score, shared_mask
from giof.experiment.scoring import Predictor, Scorer
from giof.experiment.task import Dataset, Task
from giof.study.exchange import file_predictor, mask_name, masked_table
from giof.study.sources import prediction_files, predictions_digest
from giof.study.steps import Work
from giof.study.steps.runs import open_task, write_scores


def export(work: Work) -> None:
    """Write each data set's splits, geometry and masked test days, and `tasks.csv`, which lists what to predict."""
    folder = work.outputs["export"]
    files = [work.every(name) for name in ("readings.parquet", "sensors.parquet", "edges.parquet")]
    tasks: list[dict[str, Any]] = []
    for name, *paths in zip(work.settings["datasets"], *files, strict=True):
        tasks += _export_dataset(Dataset.load(name, *paths), folder, work)
    pd.DataFrame(tasks).to_csv(folder / "tasks.csv", index=False)
    print(f"{len(tasks):,} predictions to make; tasks.csv lists them")


def score_predictions(work: Work) -> None:
    """Score the files of one run of a method outside giof."""
    task = open_task(work)
    folder = Path(work.sources["predictions"])
    conditions = [Condition(**condition) for condition in work.settings["conditions"]]
    masks = work.settings["masks"]
    files = prediction_files(folder)

    def predictor_of(condition: Condition, mask: int) -> Predictor:
        name = mask_name(condition, mask)
        found = [path for path in files if path.stem == name]
        if len(found) != 1:
            raise GiofError(
                f"{folder} must hold either {name}.parquet or {name}.csv; the target `export` lists the files"
            )
        return file_predictor(found[0], task)

    scores = score(predictor_of, Scorer(task.test, task.test.tiles), task, conditions, masks)
    if predictions_digest(folder) != work.settings["digest"]:
        raise GiofError(f"{folder} has changed since the workflow started; run it again")
    write_scores(scores, work)


def _export_dataset(dataset: Dataset, folder: Path, work: Work) -> Iterator[dict[str, Any]]:
    settings = work.settings
    name = dataset.name
    (folder / name / "test").mkdir(parents=True)
    dataset.geometry.sensors.rename_axis("sensor").reset_index().to_parquet(folder / name / "sensors.parquet")
    dataset.geometry.edges.to_parquet(folder / name / "edges.parquet")
    for share, listed in settings["conditions"].items():
        task = Task(dataset, float(share), settings["window"])
        splits = {"train": f"{name}/train-{share}.parquet", "validation": f"{name}/validation.parquet"}
        task.split.train.to_parquet(folder / splits["train"])
        task.split.validation.to_parquet(folder / splits["validation"])
        for keys, mask in product(listed, range(settings["masks"])):
            condition = Condition(**keys)
            file = f"{mask_name(condition, mask)}.parquet"
            test = f"{name}/test/{file}"
            if not (folder / test).exists():
                masked_table(task, shared_mask(task, condition, mask)).to_parquet(folder / test, compression="zstd")
            for seed in settings["seeds"]:
                run = {"dataset": name, "share": share, "seed": seed, "window": settings["window"]}
                yield run | splits | {"test": test, "prediction": f"{name}/{share}/{seed}/{file}"}
