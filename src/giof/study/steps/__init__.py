"""The entry point of each rule: a function that is handed its `Work`, and writes every one of the outputs.

What a step prints goes to its log, and its last line to the terminal too. What it returns goes into its record.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Details = dict[str, Any]


@dataclass(frozen=True)
class Work:
    """What a step is handed. Its results may depend only on its settings and on the contents of what it reads."""

    settings: Mapping[str, Any]
    #: The files of other jobs, and their records.
    inputs: Sequence[Path]
    #: Where to write each file, by its name.
    outputs: Mapping[str, Path]
    #: Where the files lie that no job made, by role. Their checksums are among the settings.
    sources: Mapping[str, str] = field(default_factory=dict)
    device: str = "cpu"

    def every(self, name: str) -> list[Path]:
        """List the inputs that have this file name."""
        return [path for path in self.inputs if path.name == name]

    def input(self, name: str) -> Path:
        """Give the one input that has this file name."""
        (path,) = self.every(name)
        return path
