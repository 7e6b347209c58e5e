"""Scores one checkpoint on the test days."""

from giof.experiment.checkpoint import load_model
from giof.experiment.evaluation import Condition, evaluate
from giof.experiment.hardware import device_name
from giof.stages._models import open_task
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    task, conditions = open_task(work), [Condition(**condition) for condition in work.settings["conditions"]]
    found = evaluate(load_model(work.inputs["checkpoint"], task), task, conditions, work.settings["masks"])
    for name, path in work.outputs.items():
        getattr(found, name).to_parquet(path, index=False)
    return {"summary": f"{len(found.scores)} masks scored", "device": device_name(task.device)}
