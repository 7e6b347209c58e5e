"""The claims that GIOF beats other methods. These can be tested on any data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import pandas as pd

from giof.protocol import LEVEL, REFERENCE, SUBJECT
from giof.report.bootstrap import Estimate, estimate
from giof.report.claims.verdicts import INCONCLUSIVE, UNCLAIMED, Claim, Evidence, above_zero, with_headline, within
from giof.report.names import PATTERNS, method_name, percent
from giof.report.summary import where


@dataclass(frozen=True)
class _Contest:
    """GIOF's gain in percent over the best of its rivals in one setting."""

    setting: str
    level: float
    rival: str
    gain: Estimate
    seeds: int

    def claim(self, claim: str, paper: str, verdict: str, decisive: bool = True) -> Claim:
        """One seed shows nothing of how trainings vary, so it decides nothing."""
        ours = f"gain {self.gain.value:+.1f}% over {method_name(self.rival)}"
        verdict = verdict if decisive and self.seeds > 1 else INCONCLUSIVE
        return Claim(claim, self.setting, paper, ours, self.gain.interval("+.1f"), verdict)


def against_baselines(evidence: Evidence) -> list[Claim]:
    theirs, (low, high) = evidence.published["baselines"], evidence.published["gain_percent"]
    baselines = [method for method in theirs if method in evidence.methods]
    lowest, gain, span = "GIOF has the lowest regional MAE", "Gain over the strongest baseline", f"{low}% to {high}%"
    if SUBJECT not in evidence.methods or not baselines:
        return [*with_headline([], lowest, "lowest", "not run"), *with_headline([], gain, span, "not run")]

    contests, whole = list(_regional_contests(evidence, baselines)), baselines == theirs
    wins = f"lowest in {sum(contest.gain.value > 0 for contest in contests)} of {len(contests)}"
    ranks = [
        contest.claim(lowest, "lowest", above_zero(contest.gain), whole or contest.gain.high < 0)
        for contest in contests
    ]
    contests = [contest for contest in contests if contest.level == LEVEL]
    # A baseline that the study left out could only lower the gain.
    gains = [
        contest.claim(gain, span, within(contest.gain, low, high), whole or contest.gain.high < low)
        for contest in contests
    ]
    found = [contest.gain.value for contest in contests]
    return [
        *with_headline(ranks, lowest, "lowest", wins),
        *with_headline(gains, gain, span, f"gain {min(found):+.1f}% to {max(found):+.1f}%"),
    ]


def against_ablations(evidence: Evidence) -> list[Claim]:
    each = "Each ablation is worse than GIOF"
    if not evidence.ablations:
        return with_headline([], each, "", "not run")
    dataset, share = evidence.datasets[0], evidence.shares[0]
    days = where(evidence.frames["days"], dataset=dataset.name, share=share, pattern="regional", level=LEVEL)
    contests = [_contest(days, _setting(dataset.label, share, LEVEL), LEVEL, [rival]) for rival in evidence.ablations]
    claims = [
        contest.claim(f"{method_name(contest.rival)} is worse than GIOF", "", above_zero(contest.gain))
        for contest in contests
    ]
    worse = f"{sum(contest.gain.low > 0 for contest in contests)} of {len(contests)} are clearly worse"
    absent = [method_name(method) for method in evidence.published["table4"] if method not in evidence.ablations]
    claims += [Claim(f"{name} is worse than GIOF", "", "", "not run", "", INCONCLUSIVE) for name in absent]
    return with_headline(claims, each, "", worse)


def against_the_reference(evidence: Evidence) -> list[Claim]:
    """The paper makes no such claim, but a reader would assume it."""
    claim, claims, wins = "GIOF beats the lookup (not claimed by the paper)", [], 0
    days = where(evidence.frames["days"], method=[SUBJECT, REFERENCE], level=LEVEL)
    for dataset, share, pattern in product(evidence.datasets, evidence.shares, PATTERNS):
        pair = where(days, dataset=dataset.name, share=share, pattern=pattern)
        if pair["method"].nunique() == 2:
            contest = _contest(pair, f"{_setting(dataset.label, share, LEVEL)}, {pattern}", LEVEL, [REFERENCE])
            claims.append(contest.claim("GIOF beats the lookup", "", above_zero(contest.gain)))
            wins += contest.gain.value > 0
    rows = with_headline(claims, claim, "", f"lower in {wins} of {len(claims)}" if claims else "not run")
    return [replace(row, verdict=UNCLAIMED.get(row.verdict, row.verdict)) for row in rows]


def _regional_contests(evidence: Evidence, baselines: list[str]) -> Iterator[_Contest]:
    for dataset, share in product(evidence.datasets, evidence.shares):
        days = where(evidence.frames["days"], dataset=dataset.name, share=share, pattern="regional")
        for level, at_level in days.groupby("level"):
            yield _contest(at_level, _setting(dataset.label, share, level), level, baselines)


def _contest(days: pd.DataFrame, setting: str, level: float, rivals: list[str]) -> _Contest:
    """The best rival is chosen anew in each replicate, so the interval allows for that choice."""
    days = where(days, method=[SUBJECT, *rivals])
    gain = estimate(days, lambda mae: 100 * (1 - mae[SUBJECT] / mae[rivals].min(axis=1)))
    best = where(days, method=rivals).groupby("method")["absolute"].sum().idxmin()
    return _Contest(setting, level, best, gain, days["seed"].nunique())


def _setting(label: str, share: float, level: float) -> str:
    return f"{label}, {percent(share)} of days, {percent(level)} out"
