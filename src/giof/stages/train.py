"""Trains one method on one data set, at one share of the training days, from one seed."""

import time
from dataclasses import asdict
from importlib import import_module

from giof.experiment.checkpoint import save_model
from giof.experiment.hardware import device_name
from giof.experiment.training import Training, train
from giof.stages._models import open_task
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    task, recipe = open_task(work), [work.settings[name] for name in ("method", "settings", "seed")]
    import_module(f"giof.methods.{recipe[0]}")  # Before the clock starts.
    started = time.process_time()
    model = task.model(*recipe)
    building = time.process_time() - started  # Some methods fit their profiles here.
    outcome = train(model, task, Training(**work.settings["training"]), work.settings["seed"])
    save_model(work.outputs["checkpoint"], model, *recipe)
    return {
        "summary": f"validation MAE {outcome.validation_mae:.3f}",
        "device": device_name(task.device),
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        **asdict(outcome),
        "seconds": building + outcome.seconds,
    }
