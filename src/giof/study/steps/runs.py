"""The steps that run a model: its training, its scoring, and the measurement of its cost."""

import json
import os
import time
from dataclasses import asdict
from itertools import islice

import pandas as pd
import torch

from giof.experiment import evaluation, training
from giof.experiment.checkpoint import load_model, save_model
from giof.experiment.cost import inference_seconds, training_bytes
from giof.experiment.device import choose_device, device_name
from giof.experiment.sampling import batches
from giof.experiment.task import Dataset, Task
from giof.study.steps import Details, Work
from giof.study.steps.scores import reused_rows


def train(work: Work) -> Details:
    """Train one method on one data set, at one share of the training days, from one seed."""
    task = open_task(work)
    method, settings, seed = (work.settings[key] for key in ("base", "settings", "seed"))
    started = time.process_time()
    model = task.model(method, settings, seed)
    building = time.process_time() - started  # Some methods fit their profiles here.
    outcome = training.train(model, task, training.Training(**work.settings["training"]), seed)
    save_model(work.outputs["checkpoint.pt"], model, method, settings, seed)
    print(f"validation MAE {outcome.validation_mae:.3f}")
    return {
        **asdict(outcome),
        "seconds": building + outcome.seconds,
        "device": device_name(task.device),
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
    }


def evaluate(work: Work) -> Details:
    """Score one checkpoint on the test days. The record repeats how it was trained, for the tidy tables."""
    task = open_task(work)
    conditions = [evaluation.Condition(**condition) for condition in work.settings["conditions"]]
    model = load_model(work.input("checkpoint.pt"), task)
    write_scores(evaluation.evaluate(model, task, conditions, work.settings["masks"]), work)
    trained = json.loads(work.input("train.json").read_bytes())["details"]
    return {"device": device_name(task.device), "training": trained}


def cost(work: Work) -> None:
    """Measure the inference time and the training memory of several checkpoints, side by side."""
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # Or torch's profiler announces each start and stop.
    task = open_task(work)
    batch_size = work.settings["batch_size"]
    sample = list(islice(batches(task, batch_size, seed=0), 10))
    models = [load_model(path, task) for path in work.every("checkpoint.pt")]
    trained = [json.loads(path.read_bytes())["settings"] for path in work.every("train.json")]
    measured = pd.DataFrame(trained, columns=["method", "seed"]).assign(
        dataset=task.name,
        data=work.settings["kind"],
        share=work.settings["share"],
        batch_size=batch_size,
        inference_seconds=inference_seconds(models, sample),
        training_bytes=[training_bytes(model, sample[0]) for model in models],
        device=device_name(task.device),
    )
    if work.every("reused.csv"):
        reused = reused_rows(work, "cost")
        if len(reused):
            same_setting = (reused["dataset"] == task.name) & (reused["share"] == work.settings["share"])
            measured = pd.concat([measured, reused[same_setting]], ignore_index=True)
    measured.to_parquet(work.outputs["cost.parquet"], index=False)
    print(f"{len(models)} checkpoints measured")


def open_task(work: Work) -> Task:
    """Load a job's data. Jobs run side by side with one thread each, which also makes their results repeatable."""
    torch.set_num_threads(1)
    settings = work.settings
    files = [work.input(name) for name in ("readings.parquet", "sensors.parquet", "edges.parquet")]
    dataset = Dataset.load(settings["dataset"], *files)
    return Task(dataset, settings["share"], settings["window"], choose_device(work.device), settings.get("plugins"))


def write_scores(scores: evaluation.Scores, work: Work) -> None:
    """Store one run's tidy frames."""
    scores.scores.to_parquet(work.outputs["scores.parquet"], index=False)
    scores.days.to_parquet(work.outputs["days.parquet"], index=False)
    scores.hops.to_parquet(work.outputs["hops.parquet"], index=False)
    scores.sensors.to_parquet(work.outputs["by_sensor.parquet"], index=False)
    print(f"{len(scores.scores)} masks scored")
