"""What the stages that run models share."""

import torch

from giof.errors import GiofError
from giof.experiment.task import Dataset, Task
from giof.stages._work import Work


def open_task(work: Work) -> Task:
    """Jobs run side by side with one thread each, which also makes their results repeatable."""
    torch.set_num_threads(1)
    dataset = Dataset.load(work.settings["dataset"], *(work.inputs[name] for name in ("readings", "sensors", "edges")))
    return Task(dataset, work.settings["share"], work.settings["window"], _device(work.options["device"]))


def _device(wanted: str) -> str:
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return "cpu"
    if not torch.cuda.is_available():
        raise GiofError("`device` is cuda, but torch finds no CUDA device; set it to auto or cpu")
    torch.use_deterministic_algorithms(True, warn_only=True)
    return "cuda"
