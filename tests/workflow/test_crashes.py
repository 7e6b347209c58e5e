import contextlib
import json
import re
import time

import psutil
import pytest
from project import TINY

pytestmark = pytest.mark.long
RUNS = "results/tiny/runs/own/0.2"


def wait_for(project, pattern, process):
    deadline = time.monotonic() + 600
    while not any(project.folder.glob(pattern)):
        assert process.is_running()
        assert process.status() != psutil.STATUS_ZOMBIE
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def running(project, moment):
    """Yields the workflow and the jobs that it has started, once a file like `moment` exists. Then kills them all."""
    with (project / "screen.txt").open("w") as screen, project.start(*project.command(), stdout=screen) as started:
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


def recover(project):
    project.snakemake("--unlock")
    return project.snakemake()


def finished(project):
    return {path: path.read_bytes() for path in (project / RUNS).rglob("*.json")}


@pytest.mark.parametrize(
    "moment",
    [
        "work/tiny/orders/prepare/own/draft-*",
        "work/tiny/orders/train/own/0.2/*/0/draft-*",
        f"{RUNS}/*/0/checkpoint.pt",
        f"{RUNS}/*/0/evaluate.json",
        "results/tiny/scores.parquet",
    ],
)
def test_after_a_kill_the_scores_are_those_of_a_clean_run(fresh, built, moment):
    with running(fresh, moment):
        pass
    before = finished(fresh)
    recover(fresh)
    assert fresh.scores().equals(built.scores())
    assert before.items() <= finished(fresh).items()  # A record holds its job's duration, so a repeat would show.
    assert fresh.pending() == {}


def test_a_job_that_outlives_the_workflow_cannot_replace_a_newer_result(project, built):
    project.configure(per_method={"gcn": {"training": {"updates": 500}}})
    with running(project, "work/tiny/orders/train/own/0.2/gcn/0/draft-*") as (workflow, *orphans):
        for orphan in orphans:
            orphan.suspend()
        workflow.kill()
        project.configure(per_method={})
        recover(project)
        for orphan in orphans:
            orphan.resume()
        wait = time.monotonic() + 300
        while "newer attempt has taken over" not in (project / "screen.txt").read_text():
            assert time.monotonic() < wait
            time.sleep(0.2)
    record = json.loads((project / f"{RUNS}/gcn/0/train.json").read_text())
    assert record["settings"]["training"]["updates"] == TINY["training"]["updates"]
    assert project.scores().equals(built.scores())
    assert project.pending() == {}


def test_one_failing_job_stops_no_other_and_its_cause_is_on_the_screen(project):
    project.configure(seeds=[0, 1], per_method={"gcn": {"training": {"learning_rate": 1e30}}})
    screen = project.snakemake(fails=True)
    assert len(re.findall(r"train own 0.2 gcn \d failed: training diverged", screen)) == 2
    assert all((project / f"{RUNS}/{method}/1/evaluate.json").exists() for method in ("giof", "no_spatial"))
