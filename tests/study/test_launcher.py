import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="there is a launcher on Linux alone")
WORKFLOW = "import os; from giof.study import launcher; launcher.start(); print(os.environ['GIOF_LAUNCHER']); input()"


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_job_has_its_relays_folder_streams_and_fate_and_nothing_outlives_the_workflow(tmp_path):
    def relay(*arguments):
        command, environment = [sys.executable, "-m", "giof", *arguments], os.environ | {"GIOF_LAUNCHER": address}
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True)

    def waiting_job():
        process = relay("job", "order", "log")
        return process, until(lambda: [child for child in launcher.children() if child.num_threads() > 1])[0]

    os.mkfifo(tmp_path / "order")  # A job that reads it waits.
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-u", "-c", WORKFLOW], **streams) as workflow:
        address = workflow.stdout.readline().strip()
        (launcher,) = psutil.Process(workflow.pid).children()
        assert Path(address).parent.stat().st_mode & 0o077 == 0
        process, job = waiting_job()
        with process:
            process.kill()
        until(lambda: gone(job))
        process, job = waiting_job()
        job.kill()
        assert "died" in process.communicate()[1]
        assert process.returncode == 1
        process = relay("audit")
        assert "run this in the giof repository" in process.communicate()[1]
        assert process.returncode == 1
        workflow.kill()
    until(lambda: gone(launcher))
    assert not Path(address).parent.exists()
    assert "run this in the giof repository" in relay("audit").communicate()[1]
