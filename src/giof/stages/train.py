"""Trains one method on one data set, at one share of the training days, from one seed."""

from dataclasses import asdict

from giof.experiment.checkpoint import save_model
from giof.experiment.hardware import device_name
from giof.experiment.training import Training, train
from giof.stages._models import open_task
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    task, recipe = open_task(work), [work.settings[name] for name in ("method", "settings", "seed")]
    model = task.model(*recipe)
    outcome = train(model, task, Training(**work.settings["training"]), work.settings["seed"])
    save_model(work.outputs["checkpoint"], model, *recipe)
    return {
        "summary": f"validation MAE {outcome.validation_mae:.3f}",
        "device": device_name(task.device),
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        **asdict(outcome),
    }
