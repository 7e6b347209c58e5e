import json
import re
import socket
from itertools import product

import pandas as pd
import pytest
import torch
from paths import ROOT

RUN = "results/tiny/runs/own/0.2/giof/0"


def test_every_artifact_is_made_and_says_that_it_is_simulated(built):
    texts = [f"tables/table{number}.{kind}" for number, kind in product(range(1, 5), ("csv", "md", "tex"))]
    for name in (*texts, "claims.md", "claims.csv"):
        assert "Simulated" in (built / f"results/tiny/{name}").read_text(encoding="utf-8")
    figures = {path.name for path in (built / "figures/tiny").iterdir()}
    assert figures == {f"figure{number}.{kind}" for number, kind in product(range(1, 7), ("pdf", "png"))}
    for name in ("scores", "days", "hops", "runs", "cost"):
        assert set(pd.read_parquet(built / f"results/tiny/{name}.parquet")["data"]) == {"simulated"}


def test_table1_holds_the_scores_and_the_costs(built):
    scores = built.scores()
    assert scores.attrs == {"format": 1}
    assert scores.groupby("method").size().to_dict() == {"gcn": 14, "giof": 14, "lookup": 14, "no_spatial": 6}
    table = pd.read_csv(built / "results/tiny/tables/table1.csv", index_col="method")
    means = scores.query("pattern == 'regional' and level == 0.3").groupby("method")["mae"].mean()
    assert table["own_0.2_mae"].to_dict() == pytest.approx(means[["gcn", "giof", "lookup"]].to_dict(), rel=1e-5)
    assert (table.drop("lookup")[["parameters_k", "train_minutes", "memory_mib", "inference_ms"]] > 0).all(axis=None)
    assert table["train_device"].str.startswith("CPU: ").all()


def test_the_terminal_shows_a_line_for_each_job_and_then_the_results(built):
    screen = (built.folder.parent / "screen.txt").read_text()
    assert re.search(r"^train own 0.2 giof 0: validation MAE [\d.]+ \(\d+ s\)$", screen, re.MULTILINE)
    assert "jobid" not in screen
    assert re.search(r"Table 1\..*\| GIOF .*Verdicts:.*results/tiny/claims.md", screen, re.DOTALL)


def test_a_run_records_how_it_was_made_and_names_no_place(built):
    record = json.loads((built / f"{RUN}/train.json").read_text())
    assert record["settings"]["training"]["updates"] == 6
    assert [point["update"] for point in record["details"]["curve"]] == [6]
    assert set(record["inputs"]) == {"readings", "sensors", "edges"}
    assert record["packages"]["torch"] == torch.__version__
    assert torch.load(built / f"{RUN}/checkpoint.pt", weights_only=True)["format"] == 2
    assert record["format"] == 1
    assert record["peak_bytes"] > 2**25
    for path in (path for folder in ("results", "figures") for path in (built / folder).rglob("*.*") if path.is_file()):
        assert str(built.folder.parent).encode() not in path.read_bytes()
        assert f'"{socket.gethostname()}"'.encode() not in path.read_bytes()


def test_one_ablation_builds_its_own_runs_alone_and_prints_the_papers_row(fresh, project):
    assert fresh.pending("ablation_no_spatial") == dict.fromkeys(
        ("download", "prepare", "geometry", "train", "evaluate", "row_of_no_spatial", "ablation_no_spatial"), 1
    )
    ours = project.scores().query("method == 'no_spatial' and pattern == 'regional'")["mae"].mean()
    screen = project.snakemake("ablation_no_spatial")
    assert re.search(rf"No-spatial, ours +\| +{ours:.3f} .*\n.*paper \(PEMS-BAY\) \| 3\.696 ± 0\.002", screen)
    assert project.pending("ablation_no_spatial", "--forcerun", "train") == dict.fromkeys(
        ("train", "evaluate", "row_of_no_spatial", "ablation_no_spatial"), 1
    )


def test_the_docs_example_adds_a_method_and_a_variant_without_touching_other_runs(project):
    page = (ROOT / "docs/studies.md").read_text(encoding="utf-8")
    (project / "src/giof/methods/network_mean.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    variant = {"name": "near", "base": "giof", "settings": {"max_scale": 0.1}}
    project.configure(methods=["gcn", "giof", "network_mean"], variants=[variant])
    before, screen = project.scores(), project.snakemake()
    assert sorted(re.findall(r"^train own 0.2 (\w+)", screen, re.MULTILINE)) == ["near", "network_mean"]
    after = project.scores()
    pd.testing.assert_frame_equal(after[after["method"].isin(before["method"])].reset_index(drop=True), before)
    assert "network_mean" in set(pd.read_csv(project / "results/tiny/tables/table1.csv")["method"])
    row = pd.read_csv(project / "results/tiny/tables/variants.csv").set_index("pattern").loc["regional"]
    means = after.query("pattern == 'regional' and level == 0.3").groupby("method")["mae"].mean()
    assert 0 != row["difference"] == pytest.approx(means["near"] - means["giof"], abs=0.01)


def test_the_benchmark_protocol_runs_and_passes_its_audit(fresh):
    fresh.configure(
        protocol="benchmark",
        methods=["trees", "anchored"],
        ablations=[],
        variants=[{"name": "plain", "base": "anchored", "settings": {"heads": 0}}],
        per_method={"trees": {"settings": {"rounds": 3}}, "anchored": {"training": {"updates": 3}}},
    )
    assert re.search(r"Benchmark\..*Simulated.*gain over Trees", fresh.snakemake(), re.DOTALL)
    methods, patterns = ("lookup", "trees", "anchored", "plain"), ("regional", "sensor", "point", "block")
    assert fresh.scores().groupby(["method", "pattern"]).size().to_dict() == dict.fromkeys(
        product(methods, patterns), 2
    )
    assert len(pd.read_csv(fresh / "results/tiny/tables/variants.csv")) == 4
    assert " 0 fail" in fresh.run("giof", "audit", "tiny")


def test_the_html_report_stands_alone(project):
    project.snakemake("html_report")
    page = (project / "results/tiny/report.html").read_text(encoding="utf-8")
    assert (page.count("<table>"), page.count('src="data:image/png'), page.count("<details>")) == (5, 6, 11)
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_a_mistyped_key_is_one_line(fresh):
    fresh.configure(training={"update": 5})
    screen = fresh.snakemake(fails=True)
    assert "config key `training`" in screen
    assert "'update' was unexpected" in screen
    assert "Traceback" not in screen


@pytest.mark.long
def test_tuning_trains_each_rate_and_never_scores_the_test_days(project):
    project.configure(methods=["gcn"], ablations=[], tuning_rates=[1e-4, 1e-2])
    assert project.pending("tuning") == {"trial": 2, "tuning": 1}
    project.snakemake("tuning")
    shown = pd.read_csv(project / "results/tiny/tables/tuning.csv")["validation_mae"]
    records = [json.loads(path.read_text()) for path in (project / "work/tiny/trials").rglob("train.json")]
    trained = {own["settings"]["training"]["learning_rate"]: own["details"]["validation_mae"] for own in records}
    assert list(shown) == pytest.approx([trained[1e-4], trained[1e-2]], abs=1e-4)
    assert shown.is_unique


@pytest.mark.long
def test_convergence_trains_each_run_twice_as_long(project):
    assert project.pending("convergence") == {"trial": 3, "convergence": 1}
    project.snakemake("convergence")
    trial = json.loads((project / "work/tiny/trials/own/0.2/gcn@doubled/0/train.json").read_text())["details"]
    row = pd.read_csv(project / "results/tiny/tables/convergence.csv", index_col="method").loc["gcn"]
    assert trial["curve"][-1]["update"] == 2 * row["updates"] == 12
    assert row["gain_percent"] == pytest.approx(100 * (1 - trial["validation_mae"] / row["usual_mae"]), abs=1e-2)


@pytest.mark.long
def test_a_broken_operator_fails_the_run_and_shows_in_table3(project):
    project.edit("src/giof/operators/family.py", "weights * scale[:, None]", "1.001 * weights * scale[:, None]")
    screen = project.snakemake("theory_verdict", "theory_tables", fails=True)
    assert "residuals over their tolerance" in screen
    assert "Fail" in (project / "results/tiny/tables/table3.md").read_text(encoding="utf-8")
