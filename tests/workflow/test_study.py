import json
import re
import socket
from itertools import product

import pandas as pd
import pytest
import torch
from project import RUNS, trained


def test_every_artifact_is_made_and_says_that_it_is_simulated(built):
    texts = [f"tables/table{number}.{kind}" for number, kind in product(range(1, 5), ("csv", "md", "tex"))]
    for name in (*texts, "claims.md", "claims.csv"):
        assert "Simulated" in (built / f"results/tiny/{name}").read_text(encoding="utf-8")
    figures = {path.name for path in (built / "figures/tiny").iterdir()}
    assert figures == {f"figure{number}.{kind}" for number, kind in product(range(1, 7), ("pdf", "png"))}
    for name in ("scores", "days", "hops", "by_sensor", "runs", "cost"):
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
    screen = (built / "screen.txt").read_text(encoding="utf-8")
    assert re.search(r"^train own 0.2 giof 0: validation MAE [\d.]+ \(\d+ s\)$", screen, re.MULTILINE)
    assert re.search(r"^7 of \d+ steps \(\d+%\) done$", screen, re.MULTILINE)
    assert "wildcards" not in screen
    assert re.search(r"Table 1\..*\| GIOF .*Verdicts:.*results/tiny/claims.md", screen, re.DOTALL)


def test_a_run_records_how_it_was_made_and_names_no_place(built):
    record = json.loads(built.one(f"{RUNS}/giof/0/*/train.json").read_text())
    assert record["settings"]["training"]["updates"] == 6
    assert [point["update"] for point in record["details"]["curve"]] == [6]
    assert list(record["outputs"]) == ["checkpoint.pt"]
    assert record["packages"]["torch"] == torch.__version__
    assert torch.load(built.one(f"{RUNS}/giof/0/*/checkpoint.pt"), weights_only=True)["format"] == 2
    assert record["format"] == 2
    assert record["peak_bytes"] > 2**25
    for path in (path for folder in ("results", "figures") for path in (built / folder).rglob("*.*") if path.is_file()):
        assert str(built.folder.parent).encode() not in path.read_bytes()
        assert f'"{socket.gethostname()}"'.encode() not in path.read_bytes()


def test_forcing_the_training_scores_it_again(built):
    jobs = built.pending("ablation_no_spatial", "--forcerun", "train")
    assert jobs == dict.fromkeys(("train", "evaluate", "ablation_no_spatial"), 1)


@pytest.mark.long
def test_a_variant_is_added_without_touching_other_runs(project):
    project.configure(variants=[{"name": "near", "base": "giof", "settings": {"max_scale": 0.1}}])
    before = project.scores()
    assert trained(project.snakemake()) == ["near"]
    after = project.scores()
    pd.testing.assert_frame_equal(after[after["method"] != "near"].reset_index(drop=True), before)
    row = pd.read_csv(project / "results/tiny/tables/variants.csv").set_index("pattern").loc["regional"]
    means = after.query("pattern == 'regional' and level == 0.3").groupby("method")["mae"].mean()
    assert 0 != row["difference"] == pytest.approx(means["near"] - means["giof"], abs=0.01)


@pytest.mark.long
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


@pytest.mark.long
def test_the_networks_protocol_runs_and_passes_its_audit(fresh):
    fresh.configure(protocol="networks", methods=["gcn", "giof", "shuffled"], ablations=[])
    assert re.search(r"Networks\..*Simulated.*GIOF", fresh.snakemake(), re.DOTALL)
    assert set(fresh.scores()["pattern"]) == {"regional"}
    assert " 0 fail" in fresh.run("giof", "audit", "tiny")


def test_a_clone_builds_the_html_report_with_no_training(clone):
    assert trained(clone.snakemake("html_report")) == []
    page = (clone / "results/tiny/report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/png') == 6
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_a_mistyped_key_is_one_line(fresh):
    fresh.configure(training={"update": 5})
    screen = fresh.snakemake(fails=True)
    assert "config key `training`" in screen
    assert "'update' was unexpected" in screen
    assert "Traceback" not in screen


def gcn_runs(project):
    return [json.loads(path.read_text()) for path in project.folder.glob(f"{RUNS}/gcn/0/*/train.json")]


@pytest.mark.long
def test_tuning_trains_each_rate_and_never_scores_the_test_days(project):
    project.configure(methods=["gcn"], ablations=[], tuning_rates=[1e-4, 1e-2])
    assert project.pending("tuning") == {"train": 1, "tuning": 1}  # The study has trained the second rate.
    project.snakemake("tuning")
    shown = pd.read_csv(project / "results/tiny/tables/tuning.csv")["validation_mae"]
    maes = {run["settings"]["training"]["learning_rate"]: run["details"]["validation_mae"] for run in gcn_runs(project)}
    assert list(shown) == pytest.approx([maes[1e-4], maes[1e-2]], abs=1e-4)
    assert shown.is_unique


@pytest.mark.long
def test_convergence_trains_each_run_twice_as_long(project):
    assert project.pending("convergence") == {"train": 3, "convergence": 1}
    project.snakemake("convergence")
    trial = max(gcn_runs(project), key=lambda run: run["settings"]["training"]["updates"])["details"]
    row = pd.read_csv(project / "results/tiny/tables/convergence.csv", index_col="method").loc["gcn"]
    assert trial["curve"][-1]["update"] == 2 * row["updates"] == 12
    assert row["gain_percent"] == pytest.approx(100 * (1 - trial["validation_mae"] / row["usual_mae"]), abs=1e-2)
    assert re.search(r"ok +convergence gives the stored files again", project.run("giof", "audit", "tiny"))


@pytest.mark.long
def test_a_broken_operator_fails_the_run_and_shows_in_table3(project):
    project.edit("src/giof/operators/family.py", "self.mix(weights * scale", "self.mix(1.001 * weights * scale")
    screen = project.snakemake("theory_verdict", "theory_tables", fails=True)
    assert "residuals over their tolerance" in screen
    assert "Fail" in (project / "results/tiny/tables/table3.md").read_text(encoding="utf-8")
