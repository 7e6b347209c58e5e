"""Snakemake's own options do what its manual says."""

import re
import shutil
import subprocess
import sys
import zipfile

import pytest
import torch
import yaml
from paths import ROOT
from project import RESULTS, RUNS, TINY, Project, trained


def test_a_dry_run_writes_and_touches_nothing_and_gives_snakemakes_reasons(fresh, project):
    project.configure(seeds=[0, 1], window=12)
    for each in (fresh, project):
        before = each.snapshot()
        screen = each.snakemake("--dry-run")
        assert each.snapshot() == before
        assert re.search(rf"reason: Missing output files: {RUNS}/gcn/0/\w+/", screen)
        assert "Input files updated by another job" in screen


@pytest.mark.skipif(not shutil.which("make"), reason="there is no make")
@pytest.mark.parametrize(("target", "datasets"), [("paper", "2"), ("demo", "1")])
def test_make_starts_the_study_of_that_name(fresh, target, datasets):
    """As a dry run, so that nothing is downloaded."""
    fresh.fake_program("snakemake", f'exec "{sys.executable}" -m snakemake --dry-run "$@"')
    command = ["make", "--file", ROOT / "Makefile", "--old-file", ".venv/workflow.installed", "BIN=bin", target]
    screen = subprocess.run(command, cwd=fresh.folder, check=True, capture_output=True, text=True).stdout
    assert set(re.findall(r"^prepare +(\d+)$", screen, re.MULTILINE)) == {datasets}


def test_a_printed_command_can_be_copied_and_run(project):
    checkpoint = project.one(f"{RUNS}/gcn/0/*/checkpoint.pt")
    before = checkpoint.read_bytes()
    checkpoint.unlink()
    screen = project.snakemake("--dry-run", "--printshellcmds")
    (command,) = re.findall(r"PYTHONPATH=.* step train .*", screen)
    subprocess.run(["/bin/sh", "-c", command], cwd=project.folder, env={}, check=True)
    assert checkpoint.read_bytes() == before
    assert "train" not in project.pending()


def test_touch_mends_the_file_times_but_cannot_bless_a_stale_run(project):
    shutil.rmtree(project / ".snakemake")
    project.one(f"{RUNS}/gcn/0/*/checkpoint.pt").touch()
    assert project.pending()["evaluate"] == 1
    project.snakemake("--touch")
    assert project.pending() == {}
    project.edit("src/giof/methods/gcn.py", "torch.zeros", "torch.ones")
    project.snakemake("--touch")
    assert project.pending()["train"] == 1


def test_the_report_holds_every_table_and_figure_with_its_caption(project):
    project.snakemake("--report", "report.zip")
    with zipfile.ZipFile(project / "report.zip") as report:
        held = {name.rpartition("/")[2] for name in report.namelist()}
        page = report.read("report/report.html").decode()
    made = [*(project / RESULTS / "tables").iterdir(), *(project / "figures/tiny").iterdir()]
    assert {path.name for path in made} | {"claims.md"} <= held
    for name in {path.stem for path in made}:
        caption = (ROOT / f"workflow/report/{name}.rst").read_text(encoding="utf-8")
        assert re.match(r"[\w .]+", caption)[0] in page


def test_another_workflow_imports_a_checkout_as_a_module(built, tmp_path):
    other = Project(tmp_path)
    shutil.copytree(built / "own", other / "own")
    (other / "configs").mkdir()
    (other / "configs/tiny.yaml").write_text(yaml.safe_dump(TINY))
    example = re.search(r"```snakemake\n(.*?)```", (ROOT / "docs/running.md").read_text(encoding="utf-8"), re.DOTALL)
    (other / "Snakefile").write_text(example[1].replace("../giof", str(built.folder)).replace("mine.yaml", "tiny.yaml"))
    assert other.pending("giof_all")["giof_train"] == 4
    before = built.snapshot()
    assert trained(other.snakemake("giof_ablation_no_spatial")) == ["no_spatial"]
    assert other.one(f"{RUNS}/no_spatial/0/*/checkpoint.pt").exists()
    assert built.snapshot() == before


@pytest.mark.skipif(torch.cuda.is_available(), reason="torch can use this machine's GPU")
def test_a_gpu_that_torch_cannot_use_is_said_in_one_line(fresh):
    fresh.fake_program("nvidia-smi", "true")
    fresh.configure(device="auto")
    screen = fresh.snakemake("--dry-run")
    assert len(re.findall(r"^giof: this machine has an NVIDIA driver, but .*; the CPU is used\.$", screen, re.M)) == 1
    assert "gpu=1" not in screen


def on_slurm(project, sbatch, *arguments, fails=False):
    """Run the workflow with the profile for SLURM, whose programs are all scripts that do next to nothing."""
    for name in ("sacct", "sacctmgr", "scancel", "scontrol", "sinfo", "squeue", "sshare"):
        if not (project / "bin" / name).exists():
            project.fake_program(name, "true")
    project.fake_program("sbatch", sbatch)
    options = ("--profile", "profiles/slurm", "--slurm-init-seconds-before-status-checks", "1")
    return project.snakemake(*arguments, *options, fails=fails)


@pytest.mark.parametrize(("device", "gpus"), [("cuda", ["1"]), pytest.param("cpu", [], marks=pytest.mark.long)])
def test_a_slurm_allocation_asks_for_the_gpus_that_it_uses(project, device, gpus):
    project.configure(device=device, seeds=[0, 1, 2])
    on_slurm(project, 'echo "$*" >> submitted.txt; false', "ablation_no_spatial", fails=True)
    submitted = (project / "submitted.txt").read_text().splitlines()
    assert len(submitted) == 2
    for line in submitted:
        assert re.findall(r"--gpus=(\d+)", line) == gpus
        assert sorted(re.findall(r"'(\w+):dataset=", line)) == ["evaluate", "train"]


@pytest.mark.long
def test_what_is_submitted_to_slurm_trains_and_scores_as_a_local_job_does(project):
    scores = project.one(f"{RUNS}/no_spatial/0/*/scores/*/scores.parquet")
    before = scores.read_bytes()
    shutil.rmtree(project / f"{RUNS}/no_spatial")
    project.fake_program("srun", 'while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"')
    project.fake_program("sacct", 'case "$*" in *--name*) echo "7|COMPLETED";; esac')
    sbatch = 'for word; do :; done; SLURM_JOB_ID=7 sh -c "${word#--wrap=}" > node.txt 2>&1; echo 7'
    on_slurm(project, sbatch, "ablation_no_spatial")
    assert trained((project / "node.txt").read_text()) == ["no_spatial"]
    assert scores.read_bytes() == before


def test_the_conda_environment_has_the_versions_of_the_constraints_and_no_path():
    constraints = set((ROOT / "constraints.txt").read_text().splitlines())
    constrained = {line.partition("==")[0] for line in constraints}
    environment = yaml.safe_load((ROOT / "workflow/envs/giof.yaml").read_text())
    for requirement in environment["dependencies"][-1]["pip"]:
        pin = requirement.partition(";")[0]
        assert pin in constraints or (re.fullmatch(r"\w[\w-]*", pin) and pin not in constrained)
