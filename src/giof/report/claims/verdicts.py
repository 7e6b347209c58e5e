"""A claim, the study that it is judged on, and the rules that give its verdict."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from giof.report.bootstrap import Estimate
from giof.report.names import DatasetLabel
from giof.report.summary import TidyFrames

#: For the paper's claims, on its own full data and in the theory.
REPRODUCED = "reproduced"
NOT_REPRODUCED = "not reproduced"
#: On any other data, and for a statement that the paper does not make.
HOLDS = "holds"
DOES_NOT_HOLD = "does not hold"
INCONCLUSIVE = "inconclusive"
NOT_COMPARABLE = "not comparable"
BY_CONSTRUCTION = "matched by construction"

#: Whether the results bear a statement out. None where they cannot tell.
Support = bool | None


@dataclass(frozen=True)
class Claim:
    """One row of the table of claims."""

    claim: str
    setting: str = ""
    #: Empty where the available text lacks the value.
    paper: str = ""
    ours: str = ""
    interval: str = ""
    verdict: str = ""
    #: Whether it sums up the rows under it.
    headline: bool = False
    #: The claim of the row that sums it up, or for single numbers the paper's table.
    group: str = ""
    #: The method that it is about. In a comparison, that is GIOF's rival.
    method: str = ""
    #: In a comparison, GIOF's gain in percent and its interval.
    gain: float = math.nan
    gain_low: float = math.nan
    gain_high: float = math.nan


@dataclass(frozen=True)
class Reproduction:
    """What a study of the paper's protocol ran and found, and the published numbers that it is judged against."""

    frames: TidyFrames
    #: The theory's frames behind Tables 2 and 3.
    identifiability: pd.DataFrame
    residuals: pd.DataFrame
    datasets: list[DatasetLabel]
    shares: list[float]
    methods: list[str]
    ablations: list[str]
    #: The contents of configs/published.yaml.
    published: Mapping[str, Any]


def verdict(support: Support, reproduces: bool) -> str:
    """Put a finding into words. Only one that `reproduces` the paper's own experiment may speak of reproduction."""
    if support is None:
        return INCONCLUSIVE
    if reproduces:
        return REPRODUCED if support else NOT_REPRODUCED
    return HOLDS if support else DOES_NOT_HOLD


def above_zero(found: Estimate) -> Support:
    """Judge the statement that a quantity is positive."""
    if found.low > 0:
        return True
    return False if found.high < 0 else None


def within(found: Estimate, low: float, high: float) -> Support:
    """Judge the statement that a positive quantity lies between `low` and `high`."""
    if found.high < low or found.low > high:
        return False
    return True if found.low > 0 and low <= found.value <= high else None


def all_of(verdicts: Iterable[str]) -> str:
    """Judge the statement that several claims are all true."""
    found = set(verdicts)
    for against in (NOT_REPRODUCED, DOES_NOT_HOLD):
        if against in found:
            return against
    if not found or INCONCLUSIVE in found:
        return INCONCLUSIVE
    return HOLDS if HOLDS in found else REPRODUCED


def with_headline(claims: list[Claim], claim: str, ours: str, paper: str = "") -> list[Claim]:
    """Put `claims` under one row that holds only if they all do."""
    headline = Claim(
        claim,
        setting=f"all {len(claims)} below" if claims else "",
        paper=paper,
        ours=ours if claims else "not run",
        verdict=all_of(row.verdict for row in claims),
        headline=True,
    )
    return [replace(row, group=claim) for row in (headline, *claims)]
