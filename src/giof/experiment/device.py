"""Chooses the device that a job runs on, and names it."""

import platform
import re
import warnings
from pathlib import Path

import torch

from giof.errors import GiofError


def choose_device(wanted: str) -> str:
    """Turn the config's `auto`, `cpu` or `cuda` into a device that works."""
    if wanted == "cpu":
        return "cpu"
    try:
        check_gpu()
    except GiofError as obstacle:
        if wanted == "cuda":
            raise GiofError(f"`device` is cuda, but {obstacle}; set it to auto or cpu") from None
        return "cpu"
    torch.use_deterministic_algorithms(True, warn_only=True)
    return "cuda"


def check_gpu() -> None:
    """Raise an error that says why, unless torch can compute on a GPU."""
    if not torch.backends.cuda.is_built():
        raise GiofError(f"torch {torch.__version__} is built without CUDA")
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device="cuda").add_(1).item()  # A card that is too old fails only when it is used.
    except RuntimeError as error:
        raise GiofError(f"torch cannot use the GPU ({str(error).splitlines()[0]})") from None


def device_name(device: torch.device) -> str:
    """Name the processor or the card, for the tables of cost."""
    if device.type == "cuda":
        return f"GPU: {torch.cuda.get_device_name(device)}"
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*:\s*(.+)", info.read_text()) if info.exists() else None
    return f"CPU: {model[1] if model else platform.processor() or platform.machine()}"
