import numpy as np
import pytest
from scipy import stats
from studies import PUBLISHED, label, tidy

from giof.report.bootstrap import estimate
from giof.report.claims.table import claims_table
from giof.report.claims.verdicts import Evidence
from giof.report.summary import where

BASELINES = {"gcn": 3.25, "gatv2": 4.5, "appnp": 3.3, "monet": 3.3, "ecc": 3.2}
LOWEST, GAIN = "GIOF has the lowest regional MAE", "Gain over the strongest baseline"


def claims(maes, kind="excerpt", ablations=(), frames=None, **options):
    methods = [method for method in maes if method not in ablations]
    evidence = Evidence(frames or tidy(maes, **options), [label(kind=kind)], [0.2], methods, list(ablations), PUBLISHED)
    return claims_table(evidence).values.drop_duplicates("claim").set_index("claim")


def test_the_interval_is_scipys_when_only_the_days_vary():
    days = where(tidy({"gcn": 3.0}, seeds=1, days=40, noise=0.1)["days"], pattern="point", level=0.3)
    theirs = stats.bootstrap([days["absolute"] / 100], np.mean, method="percentile", rng=1).confidence_interval
    ours = estimate(days, lambda mae: mae["gcn"])
    assert (ours.value, ours.low, ours.high) == pytest.approx((days["absolute"].mean() / 100, *theirs), abs=0.015)


def test_days_are_paired_and_seeds_are_resampled():
    days = where(tidy({"gcn": 3.0, "giof": 2.97})["days"], pattern="point", level=0.3)
    ratio = estimate(days, lambda mae: mae["giof"] / mae["gcn"])
    assert (ratio.low, ratio.high) == pytest.approx((0.99, 0.99))
    lucky = days.assign(
        absolute=days["absolute"].mask((days["method"] == "giof") & (days["seed"] == 0), days["absolute"] / 2)
    )
    ratio = estimate(lucky, lambda mae: mae["giof"] / mae["gcn"])
    assert (ratio.low, ratio.value, ratio.high) == pytest.approx((0.495, 0.825, 0.99))


@pytest.mark.parametrize(
    ("giof", "options", "lowest", "gain"),
    [
        (3.04, {}, "reproduced", "reproduced"),
        (3.17, {}, "reproduced", "not reproduced"),
        (2.50, {}, "reproduced", "not reproduced"),
        (3.22, {}, "not reproduced", "not reproduced"),
        (3.17, {"noise": 0.25}, "inconclusive", "inconclusive"),
        (3.04, {"seeds": 1}, "inconclusive", "inconclusive"),
        (3.04, {"days": 4}, "inconclusive", "inconclusive"),
    ],
)
def test_verdicts_on_the_comparisons(giof, options, lowest, gain):
    found = claims(BASELINES | {"giof": giof}, **options)["verdict"]
    assert (found[LOWEST], found[GAIN]) == (lowest, gain)


def test_the_gain_is_over_the_strongest_baseline():
    assert claims(BASELINES | {"giof": 3.04}).loc[GAIN, "ours"] == "gain +5.0% to +5.0%"


def test_a_win_over_some_of_the_rivals_proves_nothing():
    assert claims({"gcn": 3.2, "giof": 3.04}).loc[LOWEST, "verdict"] == "inconclusive"
    assert claims({"gcn": 3.2, "giof": 3.5}).loc[LOWEST, "verdict"] == "not reproduced"
    assert claims({"gcn": 3.5, "giof": 3.0}).loc[GAIN, "verdict"] == "inconclusive"
    assert claims({"gcn": 3.5, "giof": 3.49}).loc[GAIN, "verdict"] == "not reproduced"
    partial = claims({"giof": 3.0, "static": 3.1}, ablations=["static"])
    assert partial.loc["Each ablation is worse than GIOF", "verdict"] == "inconclusive"
    assert claims({"gcn": 3.2}).loc[LOWEST, "ours"] == "not run"


def test_one_better_ablation_fails_the_claim():
    found = claims({"giof": 3.0, "static": 3.1, "geo_mlp": 2.9}, ablations=["static", "geo_mlp"])["verdict"]
    names = "Static", "GeoMLP", "Each ablation"
    assert [found[f"{name} is worse than GIOF"] for name in names] == ["reproduced", "not reproduced", "not reproduced"]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("full", ["reproduced", "not reproduced"]),
        ("excerpt", ["not comparable"] * 2),
        ("simulated", ["not comparable"] * 2),
    ],
)
def test_an_absolute_mae_is_judged_on_the_full_data_alone(kind, expected):
    found = claims(BASELINES | {"giof": 3.0}, kind)
    assert [found.loc[f"Table 1: regional MAE of {name}", "verdict"] for name in ("GCN", "GATv2")] == expected
    assert found.loc["Table 1: regional MAE of GIOF", ["paper", "verdict"]].tolist() == ["", ""]
    assert set(found.loc[["Parameters (K)", "Table 2: rank"], "verdict"]) == {"matched by construction"}


def test_the_theory_can_fail():
    frames, names = tidy(BASELINES), ["Table 2: recovery errors", "Table 3: residuals within the tolerance"]
    assert set(claims(BASELINES, frames=frames).loc[names, "verdict"]) == {"reproduced"}
    frames["identifiability"]["error"] = 1e-6, 0.5
    frames["residuals"].loc[2, "passed"] = False
    assert set(claims(BASELINES, frames=frames).loc[names, "verdict"]) == {"not reproduced"}


@pytest.mark.parametrize(("giof", "verdict"), [(2.9, "holds"), (3.1, "fails")])
def test_the_lookups_one_run_meets_every_seed_and_is_no_baseline_of_the_paper(giof, verdict):
    maes = BASELINES | {"giof": giof, "lookup": 3.0}
    frames = tidy(maes)
    frames["days"] = frames["days"].query("method != 'lookup' or seed == 0")
    found = claims(maes, frames=frames)["verdict"]
    assert (found["GIOF beats the lookup (not claimed by the paper)"], found[LOWEST]) == (verdict, "reproduced")
