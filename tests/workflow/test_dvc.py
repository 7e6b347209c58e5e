import json
import re
import shutil

import pytest
import yaml
from paths import ROOT
from project import RESULTS, trained


def test_dvc_shows_the_headline_results_of_the_studies_that_dvc_yaml_lists(clone):
    """The tiny study stands in for each of them."""
    studies = ("excerpt", "benchmark", "networks")
    for study in studies:
        shutil.copytree(clone / RESULTS / "metrics", clone / f"results/{study}/metrics")
        shutil.copy(clone / RESULTS / "headline.csv", clone / f"results/{study}")
    clone.git("add", "--all")
    clone.git("commit", "--message", "Three studies")
    maes = clone.scores().query("pattern == 'regional' and level == 0.3").groupby("method")["mae"].mean()

    shown = json.loads(clone.run("dvc", "metrics", "show", "--json"))[""]["data"]
    assert shown.keys() == {f"results/{study}/metrics/own-0.2.yaml" for study in studies}
    for metrics in shown.values():
        assert metrics["data"]["giof"] == pytest.approx(maes["giof"], abs=1e-3)

    clone.edit("results/excerpt/metrics/own-0.2.yaml", "giof: ", "giof: 1")
    moved = json.loads(clone.run("dvc", "metrics", "diff", "--json"))
    assert {file: list(metrics) for file, metrics in moved.items()} == {
        "results/excerpt/metrics/own-0.2.yaml": ["giof"]
    }

    clone.run("dvc", "plots", "show")
    page = (clone / "dvc_plots/index.html").read_text(encoding="utf-8")
    assert all(f"Study {study}" in page for study in studies)
    assert f"{100 * (1 - maes['giof'] / maes['lookup']):.3f}" in page


def test_every_file_that_dvc_yaml_lists_belongs_to_a_config():
    listed = yaml.safe_load((ROOT / "dvc.yaml").read_text())
    paths = [*listed["metrics"], *(path for plot in listed["plots"] for path in plot)]
    for study in {path.split("/")[1] for path in paths}:
        assert yaml.safe_load((ROOT / f"configs/{study}.yaml").read_text())["study"] == study


@pytest.mark.long
def test_the_recipe_in_the_docs_works_on_a_study_that_git_ignores_as_it_does_the_demo(project):
    project.edit(".gitignore", "/results/demo/*\n!/results/demo/*.dvc", "/results/tiny/*\n!/results/tiny/*.dvc")
    project.git("init")
    before = {path: path.read_bytes() for path in (project / RESULTS / "runs").rglob("checkpoint.pt")}
    page = (ROOT / "docs/audit.md").read_text(encoding="utf-8")
    recipe = re.search(r"```sh\n(dvc remote add.*?)```", page, re.DOTALL)[1].replace("demo", "tiny")
    for program, *arguments in map(str.split, recipe.splitlines()):
        if program == "rm":
            for folder in arguments[1:]:
                shutil.rmtree(project / folder)
        else:
            project.run(program, *arguments)
    assert all(path.read_bytes() == stored for path, stored in before.items())
    assert project.pending() == {}
    assert "giof" in project.run("dvc", "metrics", "show", f"{RESULTS}/metrics")


@pytest.mark.long
def test_a_clone_pulls_the_runs_and_needs_no_source_file(project, tmp_path):
    project.git("init")
    project.run("dvc", "remote", "add", "--default", "store", str(tmp_path / "store"))
    project.run("dvc", "push", f"{RESULTS}/runs.dvc")
    shutil.rmtree(project / "own")
    shutil.rmtree(project / ".git")
    clone = project.clone(tmp_path / "clone")
    clone.run("dvc", "status", "--quiet", f"{RESULTS}/artifacts.dvc")
    clone.run("dvc", "pull", f"{RESULTS}/runs.dvc")
    assert not clone.pending().keys() & {"download", "prepare", "geometry", "train"}
    clone.snakemake("--touch")
    assert clone.pending() == {}
    assert "4 of 4 checkpoints give their scores" in clone.run("giof", "audit", "tiny", "--all")
    clone.configure(per_method={"no_spatial": {"training": {"updates": 7}}})
    assert trained(clone.snakemake()) == ["no_spatial"]
    clone.edit(f"{RESULTS}/tables/table1.md", "GCN", "Best")
    clone.run("dvc", "status", "--quiet", f"{RESULTS}/artifacts.dvc", fails=True)
