"""A trained model on disk: tensors and plain values only, so that loading it runs no code."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

from giof.errors import GiofError
from giof.experiment.task import Task

FORMAT = 2


def save_model(path: Path, model: nn.Module, method: str, settings: Mapping[str, Any], seed: int) -> None:
    """Store a model's state, with what `Task.model` needs to build it again."""
    state = {name: tensor.cpu() for name, tensor in model.state_dict().items()}
    stored = {"format": FORMAT, "method": method, "settings": dict(settings), "seed": seed, "state": state}
    with path.open("wb") as file:  # Given a path, torch would write the file's name into it.
        torch.save(stored, file)


def load_model(path: Path, task: Task) -> nn.Module:
    """Build the model of a checkpoint of this or an earlier release."""
    stored = torch.load(path, weights_only=True)
    if stored["format"] > FORMAT:
        raise GiofError(f"{path} has format {stored['format']}, from a newer giof; upgrade to read it")
    model = task.model(stored["method"], stored["settings"], stored["seed"])
    state = stored["state"]
    if stored["format"] == 1:  # Its backbone made no first guess, which is a smoothing of zeros.
        for name, fresh in model.state_dict().items():
            if name.endswith("smoothing"):
                state.setdefault(name, torch.zeros_like(fresh))
    model.load_state_dict(state)
    return model
