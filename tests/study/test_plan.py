import ast
import json
from pathlib import Path

import pytest
from paths import ROOT

from giof.errors import GiofError
from giof.study.code import tree_digest
from giof.study.config import load_config
from giof.study.plan import Plan
from giof.study.pointers import folder_md5, read_pointer
from giof.study.records import read_record

SOURCE = {"kind": "full", "unit": "mph", "missing": 0, "readings": "r.csv", "locations": "l.csv"}


def plan(name="paper", **keys):
    return Plan(load_config(ROOT / "configs/paper.yaml", ROOT / f"configs/{name}.yaml") | keys, ROOT)


@pytest.mark.parametrize("name", ["paper", "excerpt"])
def test_the_protocol_is_ninety_trainings_and_the_lookup(name):
    study = plan(name)
    assert len(study.runs) == len({run.key for run in study.runs}) == 90 + 4
    assert [run.seed for run in study.runs if run.method == "lookup"] == [0] * 4
    assert len({(run.training["updates"], run.training["batch_size"]) for run in study.runs}) == 1
    counts = {len(job.settings["conditions"]) for job in study.jobs if job.rule == "evaluate"}
    assert counts == {1, 3, 25}


@pytest.mark.parametrize("keys", [{}, {"datasets": ["pems-bay", "metr-la"]}])
def test_the_benchmark_has_five_methods_and_its_ablation_on_excerpts_or_the_full_data(keys):
    study = plan("benchmark", **keys)
    assert {run.method for run in study.runs} == {"lookup", "trees", "gcn", "giof", "anchored", "no_propagation"}
    assert len({run.dataset for run in study.runs if run.method == "no_propagation"}) == 2
    assert not study.job("theory")


def test_a_method_can_have_other_keys_on_one_data_set():
    own = {"training": {"updates": 2, "batch_size": 5}, "datasets": {"metr-la": {"training": {"updates": 3}}}}
    runs = [run for run in plan(per_method={"gcn": own}).runs if run.method == "gcn"]
    found = {(run.dataset, run.training["updates"], run.training["batch_size"]) for run in runs}
    assert found == {("pems-bay", 2, 5), ("metr-la", 3, 5)}


def test_an_excerpt_is_cut_from_the_published_files_unless_one_key_says_otherwise():
    cut, ready = (plan("excerpt", excerpts=folder).job("prepare", ["bay-94"]) for folder in (None, "copies"))
    assert cut.sources == plan().job("prepare", ["pems-bay"]).sources
    assert ready.sources["readings"].path == "copies/pems-bay/speeds-5min-94.parquet"
    assert len(cut.settings["sensors"]) == 94
    assert cut.fingerprint == ready.fingerprint


def test_no_output_lies_in_the_data_folder():
    study = plan()
    assert {Path(path).parts[0] for job in study.jobs + study.extras for path in job.products} == {
        "results",
        "figures",
        "work",
    }


def test_data_dvc_points_at_the_published_readings(monkeypatch):
    monkeypatch.chdir(ROOT)
    sources = [job.sources["readings"] for job in plan().jobs if job.sources]
    files = {Path(source.path).name: source.checksum.removeprefix("md5:") for source in sources}
    assert read_pointer("data.dvc") == {"data": folder_md5(files)}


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
        ({"protocol": "benchmark"}, "a benchmark has one of the `shares`"),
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
        ({"excerpts": "copies"}, "no source has `ready_cut`"),
        ({"datasets": ["a"], "sources": {"a": SOURCE | {"sensors": ["1", "2"]}}}, "`sources.a.kind`"),
        ({"datasets": ["a"], "sources": {"a": SOURCE | {"readings": "https://example.org/r.csv"}}}, "checksum"),
        ({"datasets": ["a"], "sources": {"a": {"like": "b"}}}, "`like`"),
    ],
)
def test_a_bad_config_is_named(keys, message):
    with pytest.raises(GiofError, match=message):
        plan(**{"per_method": {}} | keys)


def test_the_digest_of_code_is_pinned_and_sees_only_what_runs():
    code = 'def f(x, *, y=None):\n    """Words."""\n    return {**x, 1: f"{y!r:>{x}} é"}[1:]  # More.\n'
    digest = tree_digest(ast.parse(code))
    assert digest[:16] == "082ee3f13af8be1f"
    assert digest == tree_digest(ast.parse(code.replace("Words", "Other").replace("More", "").replace("1: ", "1:")))
    assert all(
        digest != tree_digest(ast.parse(code.replace(*edit))) for edit in [("None", "0"), ("1:]", ":1]"), ("é", "")]
    )


def test_a_record_from_a_newer_release_is_not_mistaken_for_a_stale_one(tmp_path):
    (tmp_path / "train.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(GiofError, match="newer giof"):
        read_record(tmp_path / "train.json")


def test_numbers_from_the_command_line_are_read():
    study = plan(seeds=["0", "12"], shares=["0.5"], per_method={"gcn": {"training": {"learning_rate": "1e-3"}}})
    assert {(run.seed, run.share) for run in study.runs} == {(0, 0.5), (12, 0.5)}
    assert study.runs[0].training["learning_rate"] == 0.001


def test_other_readings_do_not_inherit_the_papers_column():
    sources = plan().config["sources"] | {"mine": {"like": "pems-bay", "readings": "mine.csv"}}
    assert "paper_column" not in plan(sources=sources).config["sources"]["mine"]
