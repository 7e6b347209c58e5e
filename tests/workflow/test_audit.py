import re
import shutil

import pandas as pd
import pytest
from project import RESULTS, RUNS, trained

from giof.data.paths import checksum
from giof.study.pointers import md5

SCORES = f"{RESULTS}/scores.parquet"


def failures(project, *options):
    with project.start("giof", "audit", "tiny", *options) as process:
        screen = process.communicate()[0]
    assert process.returncode == 1, screen
    assert "Traceback" not in screen
    return "\n".join(re.findall(r"^  FAILED +(.*)$", screen, re.MULTILINE))


def forge(project, path, change, everywhere=False):
    """Changes a file, and its checksum in the pointers, or in every record too."""
    file = project.one(path)
    before = md5(file), checksum(file)
    change(file)
    after = md5(file), checksum(file)
    results = project / "results"
    for holder in [*results.rglob("*.dvc"), *(results.rglob("*.json") if everywhere else [])]:
        holder.write_text(holder.read_text().replace(before[0], after[0]).replace(before[1], after[1]))


def lower_a_score(path):
    scores = pd.read_parquet(path)
    scores.loc[scores.query("method == 'giof' and pattern == 'regional'").index[0], "mae"] *= 0.9
    scores.to_parquet(path)


def edit_a_cell(path):
    path.write_text(re.sub(r"\d\.\d{3}", "0.001", path.read_text(encoding="utf-8"), count=1), encoding="utf-8")


def test_an_untouched_study_passes_as_a_snakemake_target(project):
    screen = project.snakemake("audit")
    assert "4 of 4 checkpoints give their scores" in screen
    assert "today's readers give the same data for own" in screen
    assert " 0 fail, 1 could not be checked" in screen


def test_damage_and_tampering_are_each_named(project):
    edit_a_cell(project / f"{RESULTS}/tables/table4.md")
    forge(project, SCORES, lower_a_score)
    shutil.copy(project.one(f"{RUNS}/giof/0/*/checkpoint.pt"), project.one(f"{RUNS}/gcn/0/*/checkpoint.pt"))
    project.one(f"{RUNS}/no_spatial/0/*/checkpoint.pt").unlink()
    project.one(f"{RUNS}/lookup/0/*/scores/*/days.parquet").write_text("cut short")
    shutil.copy(project / "figures/tiny/figure3.png", project / "figures/tiny/figure4.png")
    (project / f"{RESULTS}/tables/tuning.md").write_text("planted")
    project.edit("src/giof/study/steps/data.py", "readings.to_numpy(np.float32)", "readings.to_numpy(np.float32) + 1")
    found = failures(project)
    assert "tuning.md was made by no job" in found
    assert "table4.md differs from its pointer" in found
    assert "scores.parquet and days.parquet disagree on own/0.2/giof/0" in found
    assert re.search(r"gcn/0/\w+/checkpoint.pt does not give the scores", found)
    assert re.search(r"no_spatial/0/\w+/checkpoint.pt is missing", found)
    assert re.search(r"lookup/0/.*/days.parquet is not what its job wrote", found)
    assert "figure4.png differs from its pointer" in found
    assert "today's readers give other data for own" in found


def test_a_reviewer_reruns_one_ablation_in_a_clone_with_any_settings_and_the_audit_passes(clone):
    assert clone.pending("ablation_no_spatial") == dict.fromkeys(
        ("download", "prepare", "geometry", "train", "evaluate", "ablation_no_spatial"), 1
    )
    screen = clone.snakemake("ablation_no_spatial")
    maes = clone.scores().query("pattern == 'regional' and level == 0.3").groupby("method")["mae"].mean()
    rows = dict(re.findall(r"^\| (.+?) +\| +([\d.]+) ", screen, re.MULTILINE))
    assert rows == {
        "No-spatial, ours": f"{maes['no_spatial']:.3f}",
        "No-spatial, committed": f"{maes['no_spatial']:.3f}",
        "GIOF, committed": f"{maes['giof']:.3f}",
        "No-spatial, paper (PEMS-BAY)": "3.696",
    }
    other = ("--config", "training={updates: 9}", "seeds=[5]")
    assert trained(clone.snakemake("ablation_no_spatial", *other)) == ["no_spatial"]
    assert clone.git("status", "--short") == ""

    screen = clone.run("giof", "audit")
    assert re.search(r"ok +2 of 2 checkpoints give their scores", screen)
    assert re.search(r"ok +1 runs were made again, within 0.00%", screen)
    assert re.search(rf"not checked +3 of 4 runs are not here: dvc pull {RESULTS}/runs.dvc", screen)
    assert re.search(r"ok +theory gives the stored files again", screen)


@pytest.mark.long
def test_the_audit_passes_under_the_reviewers_own_settings_only_once_their_runs_are_here(clone):
    other = ("--config", "training={updates: 9}")
    assert "made with other settings than this config has: training.updates" in clone.snakemake(
        "audit", *other, fails=True
    )
    clone.snakemake("ablation_no_spatial", *other)
    assert "some of its runs are here, but the reports are not its own" in clone.snakemake("audit", *other)


@pytest.mark.long
def test_a_clone_sees_that_a_method_has_changed_since_its_runs(clone):
    clone.edit("src/giof/methods/gcn.py", "torch.zeros", "torch.ones")
    assert re.findall(r"(\S+) was made by other code", failures(clone)) == ["own/0.2/gcn/0"]


@pytest.mark.long
def test_a_clone_redraws_its_figures_from_the_stored_scores(clone):
    shutil.rmtree(clone / "own")
    before = md5(clone / "figures/tiny/figure2.png")
    clone.edit("src/giof/report/style.py", "dpi=200", "dpi=150")
    clone.snakemake("--config", "stored=true")
    assert md5(clone / "figures/tiny/figure2.png") != before
    assert not (clone / RESULTS / "runs").exists()
    assert " 0 fail" in clone.run("giof", "audit", "tiny")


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
        (SCORES, lower_a_score, "checkpoint.pt does not give the scores in scores.parquet"),
        ("results/tiny/hops.parquet", halve_errors, "does not give the scores in hops.parquet"),
        (SCORES, other_masks, "the methods met different masks"),
        (f"{RUNS}/gcn/0/*/checkpoint.pt", lambda path: path.write_text("junk"), "checkpoint.pt cannot be scored"),
        ("figures/tiny/figure2.png", lambda path: path.write_text("junk"), "figure2.png is not what"),
    ],
)
def test_a_forgery_with_every_checksum_refreshed_is_still_caught(project, path, change, expected):
    forge(project, path, change, everywhere=True)
    assert expected in failures(project, "--all")
