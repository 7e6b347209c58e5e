"""The README's tables and figures are those of the committed studies."""

import re

import pandas as pd
import pytest
from paths import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")
PROSE = " ".join(README.replace("**", "").split())


def result(path):
    return pd.read_csv(ROOT / "results" / path)


def with_interval(value, low, high):
    return f"{value:.1f}% [{low:.1f}, {high:.1f}]"


def span(values, decimals=1):
    return f"{min(values):.{decimals}f}% to {max(values):.{decimals}f}%"


@pytest.mark.parametrize("table", ["excerpt/tables/table1.md", "networks/tables/networks.md"])
def test_the_tables(table):
    rows = re.findall(r"^\|.*", (ROOT / "results" / table).read_text(encoding="utf-8"), re.MULTILINE)
    assert len(rows) > 8
    assert "\n".join(rows) in README


def test_the_lead_over_the_papers_baselines():
    claims = result("excerpt/claims.csv").query("claim == 'Gain over the strongest baseline' and not headline")
    on_bay = claims[claims["setting"].str.startswith("BAY-94")]
    on_la = claims[claims["setting"].str.startswith("LA-29")]
    assert f"leads the paper's baselines by {span(on_bay['gain'])} on BAY-94" in PROSE
    assert set(on_la["method"]) == {"ecc"}
    assert f"trails ECC by {span(-on_la['gain'])} on LA-29" in PROSE


def test_the_lead_with_twice_the_training():
    trials = result("excerpt/tables/convergence.csv")
    baselines = trials[trials["method"].isin(["gcn", "gatv2", "appnp", "monet", "ecc"])]
    assert f"lowers each method's validation error by {span(trials['gain_percent'])}" in PROSE
    usual, doubled = baselines[["usual_lead_percent", "doubled_lead_percent"]].min()
    assert f"is {usual:.1f}% before and {doubled:.1f}% after" in PROSE


def test_the_baseline_with_a_context_and_the_lookup():
    claims = result("excerpt/claims.csv")
    gains = claims.query("method == 'appnp_context'").dropna(subset="gain").set_index("setting")["gain"]
    at_table_level = gains.filter(regex="BAY-94.*regional 30%")
    assert f"beats GIOF by {span(-at_table_level)} on BAY-94" in PROSE
    against_lookup = claims.query("method == 'lookup' and not headline")["gain"].dropna()
    assert f"beats the lookup in {(against_lookup > 0).sum()} of {len(against_lookup)} settings" in PROSE


def test_the_ablations():
    claims = result("excerpt/claims.csv").dropna(subset="gain")
    for method, pattern, words in [
        ("shuffled", "regional", "costs {} under regional outages"),
        ("shuffled", "sensor", "and {} on independent sensors"),
        ("free_edge", "regional", "GIOF's gain over free rates for each edge is {}"),
    ]:
        (row,) = claims[(claims["method"] == method) & claims["setting"].str.contains(pattern)].itertuples()
        assert words.format(with_interval(row.gain, row.gain_low, row.gain_high)) in PROSE


def test_the_benchmark():
    values = result("benchmark/tables/benchmark.csv")
    for method in ("lookup", "giof", "trees", "anchored"):
        maes = values.loc[(values["dataset"] == "bay-94") & (values["method"] == method), "mae"]
        assert " | ".join(f"{mae:.3f}" for mae in maes) in PROSE
    trees = values[values["method"] == "trees"]
    assert (trees["giof_gain"] < 0).all()
    assert f"gain over the trees runs from {span(trees['gain_over_it'])}" in PROSE
    variants = result("benchmark/tables/variants.csv")
    lost = f"loses {span(variants['lost'], 0)} of its gain over the lookup"
    assert f"{lost}, with intervals that reach {variants['lost_high'].max():.0f}%" in PROSE
