"""The claims that GIOF beats other methods. These can be tested on any data."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from giof.protocol import LEVEL, REFERENCE, SUBJECT
from giof.report.bootstrap import Estimate, gain, resampled_maes
from giof.report.claims.verdicts import (
    INCONCLUSIVE,
    Claim,
    Reproduction,
    Support,
    above_zero,
    verdict,
    with_headline,
    within,
)
from giof.report.names import PAPER_METHODS, PATTERN_NAMES, DatasetLabel, condition_name, method_name, percent
from giof.report.summary import where

LOWEST = "GIOF has the lowest regional MAE"
GAIN = "Gain over the strongest baseline"
#: The patterns of Table 4.
ABLATION_PATTERNS = ("regional", "sensor", "point")


@dataclass(frozen=True)
class _Contest:
    """GIOF's gain in percent over the best of its rivals, in one setting."""

    dataset: DatasetLabel
    share: float
    pattern: str
    level: float
    rival: str
    gain: Estimate
    seeds: int

    def claim(self, claim: str, support: Support, paper: str = "") -> Claim:
        """Give the contest's row. One seed shows nothing of how trainings vary, so it decides nothing."""
        reproduces = self.dataset.is_the_papers and self.rival in PAPER_METHODS
        return Claim(
            claim,
            setting=f"{self.dataset.label}, {percent(self.share)} of days, {condition_name(self.pattern, self.level)}",
            paper=paper,
            ours=f"gain {self.gain.value:+.1f}% over {method_name(self.rival)}",
            interval=self.gain.interval("+.1f"),
            verdict=verdict(support if self.seeds > 1 else None, reproduces),
            method=self.rival,
            gain=self.gain.value,
            gain_low=self.gain.low,
            gain_high=self.gain.high,
        )


def against_baselines(study: Reproduction) -> list[Claim]:
    """Judge the paper's main claims: that GIOF is best under regional outages, and by how much."""
    baselines = [method for method in study.published["baselines"] if method in study.methods]
    has_all = baselines == study.published["baselines"]
    low, high = study.published["gain_percent"]
    claimed_gain = f"{low}% to {high}%"

    ranks = []
    gains = []
    # A baseline that the study left out could only lower the gain. So without it, only a shortfall is certain.
    for contest in _contests(study, baselines, pattern="regional"):
        decides = has_all or contest.gain.high < 0
        ranks.append(contest.claim(LOWEST, above_zero(contest.gain) if decides else None, "lowest"))
        if contest.level == LEVEL:
            decides = has_all or contest.gain.high < low
            gains.append(contest.claim(GAIN, within(contest.gain, low, high) if decides else None, claimed_gain))

    found = [row.gain for row in gains]
    our_gain = f"gain {min(found):+.1f}% to {max(found):+.1f}%" if found else ""
    return [
        *with_headline(ranks, LOWEST, f"lowest in {_wins(ranks)}", "lowest"),
        *with_headline(gains, GAIN, our_gain, claimed_gain),
    ]


def against_ablations(study: Reproduction) -> Iterator[Claim]:
    """Judge, for each pattern of Table 4, the claim that each of the paper's ablations is worse than GIOF."""
    if not set(study.ablations) & set(study.published["table4"]):
        yield from with_headline([], "Each ablation is worse than GIOF", "")
        return
    setting = {"dataset": study.datasets[0].name, "share": study.shares[0], "level": LEVEL}
    for pattern in ABLATION_PATTERNS:
        claims = []
        for ablation in study.published["table4"]:
            claim = f"{method_name(ablation)} is worse than GIOF"
            contests = _contests(study, [ablation], pattern=pattern, **setting)
            rows = [contest.claim(claim, above_zero(contest.gain)) for contest in contests]
            claims += rows or [Claim(claim, ours="not run", verdict=INCONCLUSIVE, method=ablation)]
        worse = sum(row.gain_low > 0 for row in claims)
        better = sum(row.gain_high < 0 for row in claims)
        absent = sum(row.ours == "not run" for row in claims)
        ours = f"{worse} of {len(claims) - absent} are clearly worse, {better} clearly better"
        if absent:
            ours += f"; {absent} not run"
        yield from with_headline(claims, f"Each ablation is worse than GIOF on {PATTERN_NAMES[pattern]}", ours)


def against_other_methods(study: Reproduction) -> Iterator[Claim]:
    """Set GIOF against each method that the paper does not have, in every setting that both were scored in."""
    for method in dict.fromkeys([*study.methods, *study.ablations]):
        if method in PAPER_METHODS:
            continue
        claim = f"GIOF beats {'the lookup' if method == REFERENCE else method_name(method)}"
        by_pattern: dict[str, list[Claim]] = {pattern: [] for pattern in PATTERN_NAMES}
        for contest in _contests(study, [method]):
            by_pattern[contest.pattern].append(contest.claim(claim, above_zero(contest.gain)))
        claims = [row for rows in by_pattern.values() for row in rows]
        counts = ", ".join(f"{pattern} {_wins(rows)}" for pattern, rows in by_pattern.items() if rows)
        yield from with_headline(claims, f"{claim} (not claimed by the paper)", f"lower in {_wins(claims)}: {counts}")


def _contests(study: Reproduction, rivals: list[str], **selection: Any) -> Iterator[_Contest]:
    """Hold a contest in each of the selected settings in which GIOF and a rival were scored."""
    days = where(study.frames.days, method=[SUBJECT, *rivals], **selection)
    for dataset, share in product(study.datasets, study.shares):
        by_condition = where(days, dataset=dataset.name, share=share).groupby(["pattern", "level"])
        for (pattern, level), sums in by_condition:
            if not rivals or set(sums["method"]) != {SUBJECT, *rivals}:
                continue
            maes = resampled_maes(sums)
            best = maes[rivals].iloc[0].idxmin()
            yield _Contest(dataset, share, pattern, level, best, gain(maes, SUBJECT, rivals), sums["seed"].nunique())


def _wins(claims: list[Claim]) -> str:
    return f"{sum(row.gain > 0 for row in claims)} of {len(claims)}"
