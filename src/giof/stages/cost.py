"""Measures the inference time and the training memory of several checkpoints, side by side."""

import os
from itertools import islice

import pandas as pd

from giof.experiment.checkpoint import load_model
from giof.experiment.cost import inference_seconds, training_bytes
from giof.experiment.hardware import device_name
from giof.experiment.sampling import batches
from giof.stages._models import open_task
from giof.stages._work import Details, Work

BATCHES = 10


def run(work: Work) -> Details:
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # Or torch's profiler announces each start and stop.
    task, runs = open_task(work), pd.DataFrame(work.settings["runs"])
    models = [load_model(work.inputs[key], task) for key in runs.pop("key")]
    sample = list(islice(batches(task, work.settings["batch_size"], seed=0), BATCHES))
    runs.assign(
        dataset=task.name,
        data=work.settings["kind"],
        share=work.settings["share"],
        batch_size=work.settings["batch_size"],
        inference_seconds=inference_seconds(models, sample),
        training_bytes=[training_bytes(model, sample[0]) for model in models],
        device=device_name(task.device),
    ).to_parquet(work.outputs["cost"], index=False)
    return {"summary": f"{len(models)} checkpoints measured"}
