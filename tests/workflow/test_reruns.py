"""What each change reruns, by counting the jobs that Snakemake plans. Each case runs with and without its memory."""

import shutil

import pytest
from project import TINY

REPORTS = dict.fromkeys(("collect", "table1", "table4", "robustness_figures", "claims", "track"), 1)
COST = {"cost": 1}
THEORY = dict.fromkeys(("theory", "theory_tables", "theory_figures", "theory_verdict"), 1)
DATA = dict.fromkeys(("download", "prepare", "geometry"), 1)


def runs(count):
    return {"train": count, "evaluate": count}


def touch_everything(project):
    """In reverse order of making, so that inputs end up newer than outputs."""
    files = [path for path in project.folder.rglob("*") if path.is_file() and ".snakemake" not in path.parts]
    for path in sorted(files, key=lambda path: -path.stat().st_mtime_ns):
        path.touch()


def edit_words(project):
    project.edit("src/giof/methods/_backbone.py", '"""The model that', '# A remark.\n"""Now the model that')
    project.edit("src/giof/operators/kernel.py", "and its adjoint", "with its adjoint")
    project.edit("configs/tiny.yaml", "study:", "# A remark.\nstudy:")


def edit_a_reading(project):
    project.edit("own/readings.csv", "00:00:00,6", "00:00:00,5")


def configure(**keys):
    return lambda project: project.configure(**keys)


def edit(path, old, new):
    return lambda project: project.edit(f"src/giof/{path}", old, new)


CHANGES = {
    "touch every file": (touch_everything, {}),
    "comments and docstrings": (edit_words, {}),
    "the source files are gone": (lambda project: shutil.rmtree(project / "own"), {}),
    "the device": (configure(device="auto"), {}),
    "one method's config": (configure(per_method={"gcn": {"training": {"updates": 7}}}), runs(1) | COST | REPORTS),
    "one method's code": (edit("methods/gcn.py", "torch.zeros", "torch.ones"), runs(1) | COST | REPORTS),
    "add a seed": (configure(seeds=[0, 1]), runs(3) | COST | REPORTS),
    "add a method": (configure(methods=["gcn", "appnp", "giof"]), runs(1) | COST | REPORTS),
    "add a data set": (
        configure(datasets=["own", "second"], sources=TINY["sources"] | {"second": {"like": "own"}}),
        DATA | runs(3) | REPORTS,
    ),
    "an evaluation level": (
        configure(evaluation=TINY["evaluation"] | {"levels": [0.2, 0.3]}),
        {"evaluate": 3} | REPORTS,
    ),
    "plot code": (
        edit("report/style.py", "dpi=200", "dpi=150"),
        {"theory_figures": 1, "robustness_figures": 1, "track": 1},
    ),
    "the bytes of a local file": (edit_a_reading, DATA | runs(4) | COST | REPORTS),
    "the kernel": (edit("operators/native.py", '["contract"]', "[]"), runs(2) | COST | THEORY | REPORTS),
    "remove a method": (configure(methods=["giof"]), COST | REPORTS),
    "delete a checkpoint": (
        lambda project: (project / "results/tiny/runs/own/0.2/no_spatial/0/checkpoint.pt").unlink(),
        runs(1) | REPORTS,
    ),
    "edit a table": (
        lambda project: project.edit("results/tiny/tables/table1.md", "GCN", "Best"),
        {"table1": 1, "track": 1},
    ),
}


@pytest.mark.parametrize("memory", [pytest.param(True, marks=pytest.mark.long), False])
@pytest.mark.parametrize("name", CHANGES)
def test_a_change_reruns_exactly_what_it_touches(project, name, memory):
    change, expected = CHANGES[name]
    if not memory:
        shutil.rmtree(project / ".snakemake")
        shutil.rmtree(project / "work")
    change(project)
    assert project.pending() == expected


def test_planning_another_config_leaves_nothing_to_do(project):
    assert project.pending("--config", "window=12")["train"] == 4
    assert project.pending() == {}


@pytest.mark.long
def test_a_seed_and_a_variant_that_are_removed_leave_the_reports(project):
    before, table = project.scores(), project / "results/tiny/tables/variants.md"
    project.configure(seeds=[0, 1], variants=[{"name": "twin", "base": "no_spatial"}])
    assert "| twin " in project.snakemake("variant_twin", "all")
    assert table.exists()
    project.configure(seeds=[0], variants=[])
    assert project.pending() == COST | REPORTS
    project.snakemake()
    assert project.scores().equals(before)
    assert not table.exists()
    assert project.pending() == {}


@pytest.mark.long
def test_data_that_are_prepared_again_and_come_out_the_same_repeat_no_training(project):
    project.edit("own/readings.csv", "\n", "\n\n")
    project.snakemake("--until", "geometry")
    assert project.pending() == {"track": 1}
    edit_a_reading(project)
    assert "Table 1" not in project.snakemake("--until", "geometry")
    assert project.pending() == runs(4) | COST | REPORTS
