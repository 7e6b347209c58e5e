"""What each change reruns, by counting the jobs that Snakemake plans. Each case runs with and without its memory."""

import shutil

import pytest
from project import RESULTS, RUNS, TINY, trained

FROM_SCORES = dict.fromkeys(("collect", "table1", "table4", "robustness_figures", "claims", "headline", "track"), 1)
REPORTS = FROM_SCORES | {"track_runs": 1}
COST = {"cost": 1}
THEORY = dict.fromkeys(("theory", "theory_tables", "theory_figures", "theory_verdict"), 1)
DATA = dict.fromkeys(("download", "prepare", "geometry"), 1)


def runs(count):
    return {"train": count, "evaluate": count}


def touch(*folders):
    def change(project):
        """In reverse order of making, so that inputs end up newer than outputs."""
        files = [path for folder in folders for path in (project / folder).rglob("*") if path.is_file()]
        for path in sorted(files, key=lambda path: -path.stat().st_mtime_ns):
            path.touch()

    return change


def edit_words(project):
    project.edit("src/giof/methods/_backbone.py", '"""The model that', '# A remark.\n"""Now the model that')
    project.edit("src/giof/experiment/training.py", "training diverged", "the training has diverged")
    project.edit("configs/tiny.yaml", "study:", "# A remark.\nstudy:")


def edit_a_reader_and_the_fill(project):
    for path in ("data/readings.py", "filling/api.py"):
        with (project / "src/giof" / path).open("a") as file:
            file.write("ADDED = 1\n")


def edit_a_reading(project):
    project.edit("own/readings.csv", "00:00:00,6", "00:00:00,5")


def add_a_data_set(project):
    project.configure(datasets=["own", "second"])
    project.edit("configs/tiny.yaml", "sources:\n", "sources:\n  second: {like: own}\n")


def configure(**keys):
    return lambda project: project.configure(**keys)


def edit(path, old, new):
    return lambda project: project.edit(f"src/giof/{path}", old, new)


def delete(pattern):
    return lambda project: project.one(pattern).unlink()


CHANGES = {
    "touch the code, the configs and the data": (touch("src", "workflow", "configs", "own"), {}),
    "comments, docstrings and messages": (edit_words, {}),
    "a reader, and giof fill": (edit_a_reader_and_the_fill, {}),
    "the source files are gone": (lambda project: shutil.rmtree(project / "own"), {}),
    "the device": (configure(device="auto"), {}),
    "one method's config": (configure(per_method={"gcn": {"training": {"updates": 7}}}), runs(1) | COST | REPORTS),
    "one method's code": (edit("methods/gcn.py", "torch.zeros", "torch.ones"), runs(1) | COST | REPORTS),
    "add a seed": (configure(seeds=[0, 1]), runs(3) | COST | REPORTS),
    "add a method": (configure(methods=["gcn", "appnp", "giof"]), runs(1) | COST | REPORTS),
    "remove a method": (configure(methods=["giof"]), COST | REPORTS),
    "add a data set": (add_a_data_set, DATA | runs(3) | REPORTS),
    "an evaluation level": (
        configure(evaluation=TINY["evaluation"] | {"levels": [0.2, 0.3]}),
        {"evaluate": 3} | REPORTS,
    ),
    "plot code": (
        edit("report/style.py", "dpi=200", "dpi=150"),
        {"theory_figures": 1, "robustness_figures": 1, "track": 1},
    ),
    "the bytes of a local file": (edit_a_reading, DATA | runs(4) | COST | REPORTS),
    "the kernel": (edit("operators/kernel.py", "\n\n\n", "\n\nADDED = 1\n\n"), runs(1) | COST | THEORY | REPORTS),
    "delete a checkpoint": (delete(f"{RUNS}/no_spatial/0/*/checkpoint.pt"), runs(1) | REPORTS),
    "delete a table": (delete(f"{RESULTS}/tables/table1.md"), {"table1": 1, "track": 1}),
}


def forget(project):
    shutil.rmtree(project / ".snakemake")
    shutil.rmtree(project / "work")


@pytest.mark.parametrize("memory", [pytest.param(True, marks=pytest.mark.long), False])
@pytest.mark.parametrize("name", CHANGES)
def test_a_change_reruns_exactly_what_it_touches(project, name, memory):
    change, expected = CHANGES[name]
    if not memory:
        forget(project)
    change(project)
    assert project.pending() == expected


def test_touched_runs_may_be_scored_again_but_are_never_trained_again(project):
    forget(project)
    touch("results", "figures")(project)
    assert not project.pending().keys() & {*DATA, "train"}


def test_other_settings_overwrite_no_run_and_going_back_trains_nothing(project):
    before = project.snapshot(f"{RESULTS}/runs")
    assert trained(project.snakemake("ablation_no_spatial", "--config", "training={updates: 7}")) == ["no_spatial"]
    assert before.items() < project.snapshot(f"{RESULTS}/runs").items()
    assert project.pending() == {}


@pytest.mark.long
def test_a_seed_and_a_variant_that_are_removed_leave_the_reports_and_then_are_pruned(project):
    before = project.scores()
    table = project / f"{RESULTS}/tables/variants.md"
    project.configure(seeds=[0, 1], variants=[{"name": "twin", "base": "no_spatial"}])
    assert "| twin " in project.snakemake("variant_twin", "all")
    assert table.exists()
    project.configure(seeds=[0], variants=[])
    assert project.pending() == COST | REPORTS
    project.snakemake()
    assert project.scores().equals(before)
    assert not table.exists()
    project.snakemake("prune")
    assert len(list((project / RUNS).rglob("checkpoint.pt"))) == 4
    assert project.pending() == {}
    assert " 0 fail" in project.run("giof", "audit", "tiny")


def test_prune_keeps_what_the_config_or_the_finished_study_names(project):
    named = project.one(f"{RUNS}/gcn/0/*")
    unnamed = named.with_name("0123456789abcdef")
    shutil.copytree(named, unnamed)
    mine = named.with_name("notes")
    mine.mkdir()
    project.snakemake("prune", "--config", "methods=[giof]")
    assert (named.exists(), unnamed.exists(), mine.exists()) == (True, False, True)
    assert project.pending() == {}


def test_a_reader_that_gives_other_data_than_the_pin_fails(project):
    project.edit("src/giof/study/steps/data.py", "readings.to_numpy(np.float32)", "readings.to_numpy(np.float32) + 1")
    assert "a reader has changed" in project.snakemake("--until", "prepare", "--forcerun", "prepare", fails=True)
