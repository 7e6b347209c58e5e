import json
from pathlib import Path

import pytest
from paths import ROOT

from giof.errors import GiofError
from giof.study.config import merged, read_config, resolve_config
from giof.study.plan import Plan, freeze
from giof.study.pointers import folder_md5, read_pointer
from giof.study.records import FORMAT, read_record
from giof.study.reports import Reports
from giof.study.sources import source_files

SOURCE = {"kind": "full", "unit": "mph", "missing": 0, "readings": "r.csv", "locations": "l.csv"}


@pytest.fixture(autouse=True)
def _no_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def config(name="paper", **keys):
    return resolve_config(merged(read_config(ROOT / f"configs/{name}.yaml"), keys), ROOT)


def plan(name="paper", **keys):
    return Plan(freeze(config(name, **keys)))


@pytest.mark.parametrize("name", ["paper", "excerpt"])
def test_every_method_of_the_protocol_has_the_same_budget(name):
    study = plan(name)
    in_table1 = 2 * 2 * len(study.config["methods"]) * 3
    assert len(study.runs) == len(study.scorings) == in_table1 + 6 * 3 + 4
    assert [run.seed for run in study.runs if run.method == "lookup"] == [0] * 4
    assert len({(run.training["updates"], run.training["batch_size"]) for run in study.runs}) == 1
    assert {len(placed.job.settings["conditions"]) for placed in study.scorings.values()} == {1, 3, 25}


@pytest.mark.parametrize("keys", [{}, {"datasets": ["pems-bay", "metr-la"]}])
def test_the_benchmark_has_five_methods_and_its_ablation_on_excerpts_or_the_full_data(keys):
    study = plan("benchmark", **keys)
    assert {run.method for run in study.runs} == {"lookup", "trees", "gcn", "giof", "anchored", "no_propagation"}
    assert len({run.dataset for run in study.runs if run.method == "no_propagation"}) == 2
    assert "theory" not in Reports(study, read_config(ROOT / "configs/published.yaml")).jobs


def test_a_method_can_have_other_keys_on_one_data_set():
    own = {"training": {"updates": 2, "batch_size": 5}, "datasets": {"metr-la": {"training": {"updates": 3}}}}
    runs = [run for run in plan(per_method={"gcn": own}).runs if run.method == "gcn"]
    found = {(run.dataset, run.training["updates"], run.training["batch_size"]) for run in runs}
    assert found == {("pems-bay", 2, 5), ("metr-la", 3, 5)}


def test_an_excerpt_is_cut_from_the_published_files_unless_one_key_says_otherwise():
    assert source_files(config("excerpt"), "bay-94") == source_files(config(), "pems-bay")
    ready = source_files(config("excerpt", excerpts="copies"), "bay-94")
    assert ready["readings"].path == "copies/pems-bay/speeds-5min-94.parquet"
    assert len(plan("excerpt").config["sources"]["bay-94"]["options"]["sensors"]) == 94


def pinned(study):
    return [source["pin"] is not None for source in study.config["sources"].values()]


def test_a_pin_holds_for_the_files_and_options_that_it_was_made_from():
    assert pinned(plan("networks")) == [True] * 4
    assert pinned(plan("networks", sources={"aqi36": {"step": "2h"}})) == [True, True, False, True]
    assert pinned(plan("benchmark")) == [False] * 4


def test_the_ready_cut_excerpts_are_pinned(excerpts):
    assert pinned(plan("benchmark", excerpts=str(excerpts))) == [True] * 4


def test_data_dvc_points_at_the_published_readings():
    readings = [source_files(config(), name)["readings"] for name in ("pems-bay", "metr-la")]
    files = {Path(file.path).name: file.published.removeprefix("md5:") for file in readings}
    assert read_pointer(ROOT / "data.dvc") == {ROOT / "data": folder_md5(files)}


def test_a_variant_overrides_its_base_which_overrides_the_study():
    variant = {"name": "mine", "base": "gcn", "training": {"updates": 3}}
    study = plan(per_method={"gcn": {"training": {"updates": 2, "batch_size": 5}}}, variants=[variant])
    found = {run.method: (run.training["updates"], run.training["batch_size"]) for run in study.runs}
    assert (found["mine"], found["gcn"]) == ((3, 5), (2, 5))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"seed": [0]}, "'seed' was unexpected"),
        ({"evaluation": {"mask": 3}}, "`evaluation`.*'mask' was unexpected"),
        ({"per_method": {"gcn": {"setting": {}}}}, "`per_method.gcn`"),
        ({"per_method": {"gnc": {}}}, "no method 'gnc'"),
        ({"methods": ["gnc"]}, "no method 'gnc'; the methods are adapter"),
        ({"methods": ["lookup"]}, "list other methods"),
        ({"protocol": "benchmark"}, "`benchmark` has one of the `shares`"),
        ({"per_method": {"gcn": {"datasets": {"bay": {}}}}}, "'bay' is not one of the `sources`"),
        ({"methods": []}, "`methods`"),
        ({"seeds": [1, 1]}, "`seeds`"),
        ({"shares": [20]}, "`shares.0`"),
        ({"shares": [float("nan")]}, "not a finite number"),
        ({"window": 24.0}, "`window`"),
        ({"window": 12}, "a gap cannot be longer"),
        ({"study": "../elsewhere"}, "`study`"),
        ({"datasets": ["pems"]}, "'pems' is not one of the `sources`"),
        ({"variants": [{"name": "gcn", "base": "giof"}]}, "the name 'gcn' is taken"),
        ({"variants": [{"name": "mine", "base": "adapter"}]}, "the base 'adapter'"),
        ({"plugins": {"gcn": "json:loads"}}, "the name 'gcn' is taken"),
        ({"plugins": {"mine": "nowhere.net:build"}}, "there is no module nowhere.net"),
        ({"plugins": {"mine": "mypkg.net"}}, "`plugins.mine`"),
        ({"sweeps": [{"method": "gnc", "settings": {"a": [1]}}]}, "`sweeps`: there is no method 'gnc'"),
        ({"reuse": "paper"}, "cannot reuse itself"),
        ({"excerpts": "copies"}, "no source has `ready_cut`"),
        ({"datasets": ["a"], "sources": {"a": SOURCE | {"sensors": ["1", "2"]}}}, "`sources.a.kind`"),
        ({"datasets": ["a"], "sources": {"a": SOURCE | {"readings": "https://example.org/r.csv"}}}, "checksum"),
        ({"datasets": ["a"], "sources": {"a": {"like": "b"}}}, "`like`"),
    ],
)
def test_a_bad_config_is_named(keys, message):
    with pytest.raises(GiofError, match=message):
        plan(**keys)


def test_a_record_from_a_newer_release_is_not_mistaken_for_a_stale_one(tmp_path):
    (tmp_path / "train.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(GiofError, match="newer giof"):
        read_record(tmp_path / "train.json")


def test_numbers_from_the_command_line_are_read():
    study = plan(seeds=["0", "12"], shares=["0.5"], per_method={"gcn": {"training": {"learning_rate": "1e-3"}}})
    assert {(run.seed, run.share) for run in study.runs} == {(0, 0.5), (12, 0.5)}
    assert study.runs[0].training["learning_rate"] == 0.001


def test_other_readings_do_not_inherit_the_papers_column():
    sources = config(sources={"mine": {"like": "pems-bay", "readings": "mine.csv"}})["sources"]
    assert "paper_column" not in sources["mine"]
