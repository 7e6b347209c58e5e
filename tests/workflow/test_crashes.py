import contextlib
import re
import time

import psutil
import pytest
from project import RESULTS, RUNS

TRAINING = "work/tiny/logs/train/own/0.2/{}/0-*.drafts/draft-*"


def wait_for(project, pattern, process):
    deadline = time.monotonic() + 600
    while not any(project.folder.glob(pattern)):
        assert process.is_running()
        assert process.status() != psutil.STATUS_ZOMBIE
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def running(project, moment, *targets):
    """Yields the workflow and the jobs that it has started, once a file like `moment` exists. Then kills them all."""
    command = project.command(*targets)
    with (project / "screen.txt").open("w") as screen, project.start(*command, stdout=screen) as started:
        processes = [psutil.Process(started.pid)]
        try:
            wait_for(project, moment, processes[0])
            processes[0].suspend()
            processes += processes[0].children(recursive=True)
            yield processes
        finally:
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()


def recover(project, *targets):
    project.snakemake("--unlock")
    return project.snakemake(*targets)


def finished(project):
    """A record holds its job's duration, so a repeat would show."""
    return {path: path.read_bytes() for path in (project / RESULTS / "runs").rglob("*.json")}


def test_a_killed_training_starts_again_and_gives_the_scores_of_a_clean_run(fresh, built):
    with running(fresh, TRAINING.format("no_spatial"), "ablation_no_spatial"):
        pass
    before = finished(fresh)
    assert {path.stem for path in before} == {"prepare", "geometry"}
    recover(fresh, "ablation_no_spatial")
    scores = f"{RUNS}/no_spatial/0/*/scores/*/scores.parquet"
    assert fresh.one(scores).read_bytes() == built.one(scores).read_bytes()
    assert before.items() <= finished(fresh).items()


@pytest.mark.long
@pytest.mark.parametrize(
    "moment",
    [
        "work/tiny/logs/prepare/own/*.drafts/draft-*",
        f"{RUNS}/*/0/*/checkpoint.pt",
        f"{RUNS}/*/0/*/scores/*/evaluate.json",
        f"{RESULTS}/scores.parquet",
    ],
)
def test_after_a_kill_the_study_ends_as_a_clean_one_does(fresh, built, moment):
    with running(fresh, moment):
        pass
    before = finished(fresh)
    recover(fresh)
    assert fresh.scores().equals(built.scores())
    assert before.items() <= finished(fresh).items()
    assert fresh.pending() == {}


@pytest.mark.long
def test_a_job_that_outlives_the_workflow_writes_only_the_run_that_it_was_asked_for(project):
    before = project.snapshot("results")
    project.configure(per_method={"no_spatial": {"training": {"updates": 500}}})
    with running(project, TRAINING.format("no_spatial"), "ablation_no_spatial") as (workflow, *orphans):
        workflow.kill()
        deadline = time.monotonic() + 600
        while len(list(project.folder.glob(f"{RUNS}/no_spatial/0/*/train.json"))) < 2:
            assert orphans
            assert time.monotonic() < deadline
            time.sleep(0.1)
    project.snakemake("--unlock")
    assert before.items() < project.snapshot("results").items()
    assert "train" not in project.pending()
    project.configure(per_method={})
    assert project.pending() == {}


@pytest.mark.long
def test_one_failing_job_stops_no_other_and_its_cause_is_on_the_screen(project):
    project.configure(seeds=[0, 1], per_method={"gcn": {"training": {"learning_rate": 1e30}}})
    screen = project.snakemake(fails=True)
    assert len(re.findall(r"train own 0.2 gcn \d failed: training diverged", screen)) == 2
    assert all(project.one(f"{RUNS}/{method}/1/*/scores/*/evaluate.json") for method in ("giof", "no_spatial"))


def test_a_damaged_output_is_named_by_the_job_that_reads_it(project):
    damaged = project.one(f"{RUNS}/gcn/0/*/scores/*/days.parquet")
    damaged.write_text("junk")
    screen = project.snakemake("collect", "--force", fails=True)
    assert f"{damaged.relative_to(project.folder)} is damaged; delete it" in screen
    damaged.unlink()
    assert project.pending()["evaluate"] == 1
