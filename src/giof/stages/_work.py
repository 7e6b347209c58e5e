"""What a stage is handed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Details = dict[str, Any]


@dataclass(frozen=True)
class Work:
    """A stage's `run(work)` writes every one of `outputs`, and returns details for the job's record.

    The outputs may depend on `settings` and on the contents of `inputs`. They must not depend on `options`,
    such as addresses or the device, because a change there reruns nothing.
    """

    settings: Mapping[str, Any]
    inputs: Mapping[str, Path]
    outputs: Mapping[str, Path]
    options: Mapping[str, Any]
