"""The verdicts, on studies whose truth is known."""

import numpy as np
import pytest
from studies import BASELINES, PROBES, PUBLISHED, RESIDUALS, judged, label

from giof.report.claims.comparisons import GAIN, LOWEST
from giof.report.names import PAPER_METHODS

FULL = label(kind="full")
ABLATIONS = dict.fromkeys(PUBLISHED["table4"], 3.1)
TABLE2 = "Table 2: recovery errors"
TABLE3 = "Table 3: residuals within the tolerance"


def first_rows(maes, **options):
    """Give the first row of each claim, which is its headline where it has one."""
    return judged(maes, **options).values.drop_duplicates("claim").set_index("claim")


def test_the_papers_methods_are_those_of_its_tables():
    assert set(PAPER_METHODS) == {*PUBLISHED["table1"], *PUBLISHED["table4"], "giof"}


@pytest.mark.parametrize(
    ("giof", "options", "lowest", "gain"),
    [
        (3.04, {}, "holds", "holds"),
        (3.17, {}, "holds", "does not hold"),
        (2.50, {}, "holds", "does not hold"),
        (3.22, {}, "does not hold", "does not hold"),
        (3.17, {"noise": 0.25}, "inconclusive", "inconclusive"),
        (3.04, {"seeds": 1}, "inconclusive", "inconclusive"),
        (3.04, {"days": 4}, "inconclusive", "inconclusive"),
    ],
)
def test_verdicts_on_the_comparisons(giof, options, lowest, gain):
    verdicts = first_rows(BASELINES | {"giof": giof}, **options)["verdict"]
    assert verdicts[[LOWEST, GAIN]].tolist() == [lowest, gain]


@pytest.mark.parametrize(
    ("datasets", "if_better", "if_worse"),
    [
        ([FULL], "reproduced", "not reproduced"),
        ([label()], "holds", "does not hold"),
        ([label(kind="simulated")], "holds", "does not hold"),
        ([label(kind="full", paper_column=None)], "holds", "does not hold"),
        ([FULL, label("b")], "holds", "not reproduced"),
    ],
)
def test_only_the_papers_full_data_can_reproduce_a_claim(datasets, if_better, if_worse):
    for giof, expected in ((3.04, if_better), (3.5, if_worse)):
        assert first_rows(BASELINES | {"giof": giof}, datasets=datasets).loc[LOWEST, "verdict"] == expected


def test_the_gain_is_over_the_strongest_baseline_of_the_paper():
    rows = first_rows(BASELINES | {"giof": 3.04, "appnp_context": 2.0, "my_net": 2.5}, datasets=[FULL])
    assert rows.loc[GAIN, ["ours", "verdict"]].tolist() == ["gain +5.0% to +5.0%", "reproduced"]
    assert rows.loc["GIOF beats APPNP + context †", "gain"] == pytest.approx(-52)
    assert rows.loc["GIOF beats my_net †", ["interval", "verdict"]].tolist() == ["[-21.6, -21.6]", "does not hold"]


@pytest.mark.parametrize(
    ("maes", "claim", "verdict"),
    [
        ({"gcn": 3.2, "giof": 3.04}, LOWEST, "inconclusive"),
        ({"gcn": 3.2, "giof": 3.5}, LOWEST, "does not hold"),
        ({"gcn": 3.5, "giof": 3.0}, GAIN, "inconclusive"),
        ({"gcn": 3.5, "giof": 3.49}, GAIN, "does not hold"),
        ({"gcn": 3.2, "lookup": 3.0}, LOWEST, "inconclusive"),
        ({"giof": 3.2}, GAIN, "inconclusive"),
    ],
)
def test_a_win_over_some_of_the_baselines_proves_nothing(maes, claim, verdict):
    assert first_rows(maes).loc[claim, "verdict"] == verdict


def test_the_ablations_are_judged_under_each_pattern():
    maes = ABLATIONS | {"giof": 3.0, ("shuffled", "regional"): 3.0, ("geo_mlp", "point"): 2.9, "my_net": 1.0}
    rows = judged(maes, ablations=[*ABLATIONS, "my_net"], noise=0.01).values
    headlines = rows[rows["claim"].str.startswith("Each ablation")]
    assert headlines["verdict"].tolist() == ["inconclusive", "holds", "does not hold"]
    assert headlines["ours"].iloc[2] == "5 of 6 are clearly worse, 1 clearly better"


def test_a_missing_ablation_leaves_the_claim_open():
    rows = first_rows({"giof": 3.0, "static": 3.1}, ablations=["static"])
    assert rows.loc["Static is worse than GIOF", "verdict"] == "holds"
    assert rows.loc["Each ablation is worse than GIOF on regional outages", "verdict"] == "inconclusive"


def test_the_claim_against_the_lookup_counts_every_setting():
    rows = first_rows(BASELINES | {"giof": 2.9, "lookup": 3.0, ("lookup", "gap"): 2.0}, datasets=[FULL])
    headline = rows.loc["GIOF beats the lookup (not claimed by the paper)"]
    assert headline["ours"] == "lower in 6 of 8: regional 2 of 2, sensor 2 of 2, point 2 of 2, gap 0 of 2"
    assert headline["verdict"] == "does not hold"
    assert rows.loc[["GIOF beats the lookup", LOWEST], "verdict"].tolist() == ["holds", "reproduced"]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("full", ["reproduced", "not reproduced"]),
        ("excerpt", ["not comparable"] * 2),
        ("simulated", ["not comparable"] * 2),
    ],
)
def test_an_absolute_mae_is_judged_on_the_full_data_alone(kind, expected):
    rows = first_rows(BASELINES | {"giof": 3.0}, datasets=[label(kind=kind)])
    assert rows.loc[["Table 1: MAE of GCN", "Table 1: MAE of GATv2"], "verdict"].tolist() == expected
    assert rows.loc["Table 1: MAE of GIOF", ["paper", "verdict"]].tolist() == ["", ""]
    assert set(rows.loc[["Parameters (K)", "Table 2: rank"], "verdict"]) == {"matched by construction"}


@pytest.mark.parametrize(
    ("errors", "verdict"),
    [
        ([1e-29, 1e-29, 0.5, 0.5], "reproduced"),
        ([1e-29, 1e-6, 0.5, 0.5], "not reproduced"),
        ([1e-29, 1e-29, 0.5, 0.7], "inconclusive"),
        ([1e-29, 1e-29, 0.9, 0.5], "not reproduced"),
        ([1e-29, 1e-29, 0.5, np.nan], "not reproduced"),
    ],
)
def test_table2_has_one_row_for_the_singular_probes(errors, verdict):
    rows = judged({"gcn": 3.0}, probes=PROBES.assign(error=errors)).values.query("group == @TABLE2")
    assert rows["setting"].tolist()[1:] == ["2 isotropic probes", "4 isotropic probes", "any number of singular probes"]
    assert rows["verdict"].iloc[0] == verdict


def test_one_residual_fails_table3():
    assert first_rows({"gcn": 3.0}).loc[TABLE3, "verdict"] == "reproduced"
    failed = RESIDUALS.assign(passed=RESIDUALS.index != 2)
    assert first_rows({"gcn": 3.0}, residuals=failed).loc[TABLE3, "verdict"] == "not reproduced"
