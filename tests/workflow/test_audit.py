import re
import shutil

import pandas as pd
import pytest
from project import Project

from giof.study.pointers import md5
from giof.study.records import checksum

RUNS = "results/tiny/runs/own/0.2"
SCORES = "results/tiny/scores.parquet"


def failures(project, *options):
    with project.start("giof", "audit", "tiny", *options) as process:
        screen = process.communicate()[0]
    assert process.returncode == 1, screen
    assert "Traceback" not in screen
    return "\n".join(re.findall(r"^  FAILED +(.*)$", screen, re.MULTILINE))


def forge(project, path, change, everywhere=False):
    """Changes a file, and its checksum in the pointers, or in every record too."""

    before = md5(project / path), checksum(project / path)
    change(project / path)
    after = md5(project / path), checksum(project / path)
    results = project / "results"
    for file in [*results.rglob("*.dvc"), *(results.rglob("*.json") if everywhere else [])]:
        file.write_text(file.read_text().replace(before[0], after[0]).replace(before[1], after[1]))


def lower_a_score(path):
    scores = pd.read_parquet(path)
    scores.loc[scores.query("method == 'giof' and pattern == 'regional'").index[0], "mae"] *= 0.9
    scores.to_parquet(path)


def edit_a_cell(path):
    path.write_text(re.sub(r"\d\.\d{3}", "0.001", path.read_text(encoding="utf-8"), count=1), encoding="utf-8")


def test_an_untouched_study_passes_as_a_snakemake_target(project):
    screen = project.snakemake("audit")
    assert "4 of 4 checkpoints give their scores" in screen
    assert " 0 fail" in screen


def test_five_kinds_of_tampering_are_each_named(project):
    edit_a_cell(project / "results/tiny/tables/table4.md")
    forge(project, SCORES, lower_a_score)
    first, second = (project / f"{RUNS}/{method}/0/checkpoint.pt" for method in ("gcn", "giof"))
    swapped = second.read_bytes(), first.read_bytes()
    first.write_bytes(swapped[0])
    second.write_bytes(swapped[1])
    shutil.rmtree(project / f"{RUNS}/no_spatial")
    shutil.copy(project / "figures/tiny/figure3.png", project / "figures/tiny/figure4.png")
    (project / "results/tiny/tables/tuning.md").write_text("planted")
    found = failures(project)
    assert "tuning.md was made by no job" in found
    assert "table4.md differs from its pointer" in found
    assert "scores.parquet and days.parquet disagree on own/0.2/giof/0" in found
    assert all(f"{method}/0/checkpoint.pt does not give the scores" in found for method in ("gcn", "giof"))
    assert "no_spatial/0/checkpoint.pt is missing" in found
    assert "figure4.png differs from its pointer" in found


def halve_errors(path):
    pd.read_parquet(path).eval("absolute = absolute / 2").to_parquet(path)


def other_masks(path):
    scores = pd.read_parquet(path)
    scores.assign(mask_digest=scores["mask_digest"].mask(scores["method"] == "gcn", "other")).to_parquet(path)


@pytest.mark.long
@pytest.mark.parametrize(
    ("path", "change", "expected"),
    [
        ("results/tiny/tables/table1.md", edit_a_cell, "table1.md is not what table1 gives"),
        (SCORES, lower_a_score, "giof/0/checkpoint.pt does not give the scores"),
        ("results/tiny/hops.parquet", halve_errors, "does not give the scores in hops.parquet"),
        (SCORES, other_masks, "the methods met different masks"),
        (f"{RUNS}/gcn/0/checkpoint.pt", lambda path: path.write_text("junk"), "checkpoint.pt cannot be scored"),
        ("figures/tiny/figure2.png", lambda path: path.write_text("junk"), "figure2.png is not what"),
    ],
)
def test_a_forgery_with_every_checksum_refreshed_is_still_caught(project, path, change, expected):
    forge(project, path, change, everywhere=True)
    assert expected in failures(project, "--all")


@pytest.mark.long
def test_push_clone_audit_pull_and_edit(project, tmp_path):
    project.git("init")
    project.run("dvc", "remote", "add", "--default", "store", str(tmp_path / "store"))
    project.run("dvc", "push", "results/tiny/runs.dvc")
    shutil.rmtree(project / "own")
    project.git("add", "--all")
    project.git("commit", "--message", "A study")
    project.git("clone", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    assert not (clone / "results/tiny/runs").exists()
    clone.run("dvc", "status", "--quiet", "results/tiny/artifacts.dvc")
    screen = clone.run("giof", "audit")
    assert re.search(r"not checked +\d+ files of the runs are not here: dvc pull results/tiny/runs.dvc", screen)
    assert re.search(r"ok +theory gives the stored files again", screen)
    (clone / "figures/tiny/figure2.png").unlink()
    clone.snakemake("robustness_figures", "--allowed-rules", "robustness_figures", "--force")
    assert md5(clone / "figures/tiny/figure2.png") == md5(project / "figures/tiny/figure2.png")
    clone.edit("src/giof/methods/gcn.py", "torch.zeros", "torch.ones")
    assert "train/own/0.2/gcn/0 was never run, or was run with other settings or code" in failures(clone)
    clone.git("checkout", ".")
    clone.run("dvc", "pull", "results/tiny/runs.dvc")
    assert clone.pending() == {}
    assert "4 of 4 checkpoints give their scores" in clone.run("giof", "audit", "tiny", "--all")
    clone.configure(per_method={"no_spatial": {"training": {"updates": 7}}})
    assert re.findall(r"^(?:train|evaluate) own 0.2 (\w+)", clone.snakemake(), re.MULTILINE) == ["no_spatial"] * 2
    edit_a_cell(clone / "results/tiny/tables/table1.md")
    clone.run("dvc", "status", "--quiet", "results/tiny/artifacts.dvc", fails=True)
