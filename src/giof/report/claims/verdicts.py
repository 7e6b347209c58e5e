"""A claim, the evidence that it is judged on, and the rules that give its verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from giof.report.bootstrap import Estimate
from giof.report.names import DatasetLabel

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE = "reproduced", "not reproduced", "inconclusive"
NOT_COMPARABLE, BY_CONSTRUCTION = "not comparable", "matched by construction"
#: The verdicts on a statement that the paper does not make.
UNCLAIMED = {REPRODUCED: "holds", NOT_REPRODUCED: "fails"}


@dataclass(frozen=True)
class Claim:
    """`paper` is empty where the available text lacks the value. `headline` rows sum up the rows under them."""

    claim: str
    setting: str
    paper: str
    ours: str
    interval: str
    verdict: str
    headline: bool = False


@dataclass(frozen=True)
class Evidence:
    """The tidy frames of a study, what it ran, and the contents of configs/published.yaml."""

    frames: Mapping[str, pd.DataFrame]
    datasets: list[DatasetLabel]
    shares: list[float]
    methods: list[str]
    ablations: list[str]
    published: Mapping[str, Any]


def above_zero(found: Estimate) -> str:
    return REPRODUCED if found.low > 0 else NOT_REPRODUCED if found.high < 0 else INCONCLUSIVE


def within(found: Estimate, low: float, high: float) -> str:
    """Of a positive quantity that is claimed to lie between `low` and `high`."""
    if found.high < low or found.low > high:
        return NOT_REPRODUCED
    return REPRODUCED if found.low > 0 and low <= found.value <= high else INCONCLUSIVE


def all_of(verdicts: Iterable[str]) -> str:
    found = set(verdicts)
    return NOT_REPRODUCED if NOT_REPRODUCED in found else REPRODUCED if found == {REPRODUCED} else INCONCLUSIVE


def with_headline(claims: list[Claim], claim: str, paper: str, ours: str) -> list[Claim]:
    """`claims`, under one row that holds only if they all do."""
    verdict = all_of(row.verdict for row in claims)
    return [
        Claim(claim, f"all {len(claims)} below" if claims else "", paper, ours, "", verdict, headline=True),
        *claims,
    ]
