"""The walk-through of docs/your-method.md, in a clone of the tiny study."""

import json
import re

import pandas as pd
import pytest
from paths import ROOT
from project import TINY, trained

PAGE = (ROOT / "docs/your-method.md").read_text(encoding="utf-8")
PLUGIN, SCRIPT = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
MINE = {"study": "mine", "reuse": "tiny", "plugins": {"my_net": "mypkg.net:build"}}


def add_plugin(project):
    """The plugin imports another module of the user's."""
    (project / "mypkg").mkdir()
    (project / "mypkg/net.py").write_text(PLUGIN + "\nfrom . import parts\n")
    (project / "mypkg/parts.py").write_text("SIZE = 1\n")
    project.configure(**MINE, methods=["gcn", "giof", "my_net"])


@pytest.fixture(scope="session")
def mine(built, once):
    """A clone's own study, with a plugin and with predictions. It has the same data, from a file of other bytes."""

    def make(folder):
        clone = built.clone(folder)
        clone.edit("own/readings.csv", "\n", "\n\n")
        add_plugin(clone)
        clone.snakemake("export")
        (clone / "predict.py").write_text(SCRIPT)
        clone.run("predict", "results/mine/export", "predictions/means")
        clone.configure(predictions={"means": "predictions/means"}, methods=["gcn", "giof", "my_net", "means"])
        return clone.snakemake()

    return once("a study of one's own", make)


@pytest.fixture
def copy(mine, tmp_path):
    return mine.copy(tmp_path / "copy")


def test_a_clone_trains_only_the_new_method_and_gets_every_report(mine, built):
    screen = (mine / "screen.txt").read_text(encoding="utf-8")
    assert trained(screen) == ["my_net"]
    assert "4 of 6 runs are taken from the study tiny" in screen
    scores = mine.scores("mine")
    reused = scores[~scores["method"].isin(["my_net", "means"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(reused, built.scores())
    for folder in ("figures/{}", "results/{}/tables"):
        names = [{path.name for path in (mine / folder.format(study)).iterdir()} for study in ("mine", "tiny")]
        assert names[0] == names[1]
    assert mine.git("status", "--short", "results/tiny", "figures/tiny") == ""


def test_table1_has_the_new_rows_and_says_which_were_reused(mine):
    table = pd.read_csv(mine / "results/mine/tables/table1.csv", index_col="method")
    assert table["own_0.2_mae"].notna().to_dict() == dict.fromkeys(["gcn", "giof", "my_net", "means", "lookup"], True)
    assert list(table.index[table["inference_ms"].isna()]) == ["means"]
    assert re.search(r"[Rr]eused.*tiny", (mine / "results/mine/tables/table1.md").read_text(encoding="utf-8"))


def test_the_script_needs_no_giof_and_its_predictions_are_scored_on_the_hidden_cells(mine):
    assert "giof" not in SCRIPT
    truth = pd.read_parquet(mine.one("results/mine/runs/own/prepared/*/readings.parquet"))
    for row in mine.scores("mine").query("method == 'means'").itertuples():
        name = f"{row.pattern}-{row.level:g}-{row.mask}.parquet"
        given = pd.read_parquet(mine / "results/mine/export/own/test" / name)
        predicted = pd.read_parquet(mine / "predictions/means/own/0.2/0" / name)
        errors = (predicted - truth).abs().loc[given.index].where(given.isna()).stack().dropna()
        assert (len(errors), errors.mean()) == (row.cells, pytest.approx(row.mae, rel=1e-5))


def test_the_exported_splits_hold_no_test_day(mine):
    export = mine / "results/mine/export"
    task = pd.read_csv(export / "tasks.csv").iloc[0]
    train, validation, test = (pd.read_parquet(export / task[part]).index for part in ("train", "validation", "test"))
    assert train.max() < validation.min() < validation.max() < test.min()
    others = {path.name for path in export.glob("own/*.*")}
    assert others == {"train-0.2.parquet", "validation.parquet", "sensors.parquet", "edges.parquet"}


def test_the_study_passes_its_audit_and_can_be_compared_with_the_one_that_it_reuses(mine):
    assert " 0 fail" in mine.run("giof", "audit", "tiny")
    assert re.search(r"\| GIOF .* \+?0\.000", mine.run("giof", "compare", "tiny", "mine"))


def test_an_edit_to_the_users_code_or_predictions_reruns_that_method(copy):
    copy.edit("mypkg/parts.py", "SIZE = 1", "SIZE = 1  # A remark.")
    assert copy.pending() == {}
    copy.edit("mypkg/parts.py", "SIZE = 1", "SIZE = 20")
    path = copy / "predictions/means/own/0.2/0/gap-4-0.parquet"
    pd.read_parquet(path).add(1).to_parquet(path)
    copy.snakemake("reuse")
    jobs = copy.pending()
    assert (jobs["train"], jobs["evaluate"], jobs["score_predictions"]) == (1, 1, 1)


def test_a_run_that_does_not_match_is_trained_with_the_reason(copy):
    def reasons():
        screen = copy.snakemake("reuse")
        table = pd.read_csv(copy / "results/mine/reused.csv").dropna()
        assert all(reason in screen for reason in table["reason"])
        return dict(zip(table["run"].str.split("/").str[2], table["reason"], strict=True))

    copy.configure(per_method={"no_spatial": {"training": {"updates": 7}}})
    copy.edit("src/giof/methods/gcn.py", "torch.zeros", "torch.ones")
    found = reasons()
    assert found.keys() == {"gcn", "no_spatial", "my_net", "means"}
    assert found["no_spatial"] == "its settings differ: training.updates"
    assert found["gcn"].startswith("its code has changed")
    assert copy.pending()["train"] == 2
    copy.edit("own/readings.csv", "00:00:00,6", "00:00:00,5")
    assert reasons()["giof"] == "its prepared data differ"


def test_a_sweep_is_scored_on_validation_days_alone(copy):
    copy.configure(sweeps=[{"method": "my_net", "settings": {"gain": [0.5, 20]}}])
    assert copy.pending("sweep") == {"train": 2, "sweep": 1}
    copy.snakemake("sweep")
    records = [json.loads(path.read_text()) for path in copy.folder.glob("results/mine/runs/**/train.json")]
    maes = {record["settings"]["settings"].get("gain"): record["details"]["validation_mae"] for record in records}
    shown = pd.read_csv(copy / "results/mine/tables/sweep.csv")["validation_mae"]
    assert list(shown) == pytest.approx([maes[0.5], maes[20]], abs=1e-4)
    assert shown.is_unique
    copy.configure(per_method={"my_net": {"settings": {"gain": 0.5}}})
    copy.snakemake("reuse")
    assert copy.pending().keys() & {"train", "evaluate"} == {"evaluate"}


@pytest.mark.long
def test_a_module_that_no_import_statement_names_is_refused(copy):
    copy.edit("mypkg/net.py", "from . import parts", "__import__('mypkg.parts')")
    assert "add `import mypkg.parts` to mypkg.net" in copy.snakemake(fails=True)


@pytest.mark.long
def test_a_study_that_reuses_every_run_trains_nothing(clone):
    clone.configure(study="mine", reuse="tiny")
    assert trained(clone.snakemake()) == []
    assert clone.scores("mine").equals(clone.scores())


@pytest.mark.long
def test_runs_are_reused_from_a_study_that_measured_its_cost_on_another_data_set(fresh):
    sources = TINY["sources"] | {"second": {"like": "own"}}
    fresh.configure(datasets=["own", "second"], sources=sources, methods=["giof"], ablations=[])
    fresh.snakemake()
    fresh.configure(study="mine", reuse="tiny", datasets=["second"])
    assert trained(fresh.snakemake()) == []
    assert pd.read_csv(fresh / "results/mine/tables/table1.csv")["inference_ms"].isna().all()
