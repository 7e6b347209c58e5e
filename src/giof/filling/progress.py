"""What a fill says while it works."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    shown: bool
    reword: Callable[[str], str] = str

    def say(self, text: str) -> None:
        if self.shown:
            print(self.reword(text), flush=True)

    def over(self, items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
        """A bar on a terminal, and else one line."""
        if self.shown and not sys.stderr.isatty():
            print(f"{label} ...", file=sys.stderr, flush=True)
        layout = "{desc:<24} {percentage:3.0f}% |{bar:30}| {remaining} left"
        return tqdm(items, label, total, leave=False, bar_format=layout, disable=None if self.shown else True)
