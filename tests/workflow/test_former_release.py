"""A study that release 0.2.0 wrote. `release-0.2.0/` has part of its tiny study, and a pointer cut to that part."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from project import RESULTS, RUNS

from giof.experiment.checkpoint import load_model
from giof.experiment.evaluation import Condition, evaluate
from giof.experiment.task import Dataset, Task
from giof.study.records import read_record

FORMER = Path(__file__).with_name("release-0.2.0")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def upgraded(fresh):
    shutil.copytree(FORMER, fresh.folder, dirs_exist_ok=True)
    return fresh


def test_its_records_and_scores_load_and_its_checkpoint_gives_those_scores():
    run = FORMER / RUNS / "giof/0"
    settings = read_record(run / "train.json")["settings"]
    files = [FORMER / RESULTS / f"runs/own/{name}.parquet" for name in ("readings", "sensors", "edges")]
    task = Task(Dataset.load("own", *files), settings["share"], settings["window"])
    again = evaluate(load_model(run / "checkpoint.pt", task), task, [Condition("regional", 0.3)], masks=2).scores
    scores = pd.read_parquet(FORMER / RESULTS / "scores.parquet")
    stored = scores.query("method == 'giof' and pattern == 'regional' and level == 0.3")
    assert list(again["mask_digest"]) == list(stored["mask_digest"])
    assert list(again["mae"]) == pytest.approx(list(stored["mae"]), rel=1e-4)


def test_it_is_kept_whole_before_a_report_is_replaced(upgraded):
    assert "2 hold, 0 fail" in upgraded.run("giof", "audit", "tiny")
    assert "kept whole as results/tiny-0-2-0" in upgraded.snakemake("theory")
    upgraded.snakemake("prune")
    pointer = {Path("artifacts.dvc"): None}
    assert contents(upgraded / "results/tiny-0-2-0") | pointer == contents(FORMER / RESULTS) | pointer
    assert contents(upgraded / "figures/tiny-0-2-0") == contents(FORMER / "figures/tiny")
    assert contents(upgraded / RESULTS / "runs") == contents(FORMER / RESULTS / "runs")
    shutil.rmtree(upgraded / "figures/tiny")
    assert "2 hold, 0 fail" in upgraded.run("giof", "audit", "tiny", "--config", '{"study": "tiny-0-2-0"}')


@pytest.mark.long
def test_the_study_that_replaces_it_passes_its_audit(upgraded):
    upgraded.snakemake()
    assert " 0 fail" in upgraded.run("giof", "audit", "tiny")
    assert upgraded.pending() == {}
