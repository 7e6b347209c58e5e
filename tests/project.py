"""A copy of the repository with a tiny study, for tests that run the real workflow."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml
from paths import ROOT

from giof.network.simulate import simulate

COPIED = "Snakefile", "workflow", "profiles", "configs", "src", "data.dvc", ".dvcignore", ".gitignore"
RESULTS = "results/tiny"
RUNS = "results/tiny/runs/own/0.2"
TINY = {
    "study": "tiny",
    "datasets": ["own"],
    "shares": [0.2],
    "methods": ["gcn", "giof"],
    "ablations": ["no_spatial"],
    "seeds": [0],
    "device": "cpu",
    "training": {"updates": 6, "batch_size": 4, "validations": 1},
    "evaluation": {"masks": 2, "levels": [0.3, 0.6], "gaps": [4]},
    "theory_seeds": 2,
    "sources": {
        "own": {
            "kind": "simulated",
            "unit": "mph",
            "missing": 0,
            "readings": "own/readings.csv",
            "locations": "own/locations.csv",
            "distances": "own/distances.csv",
        }
    },
}


@dataclass(frozen=True)
class Project:
    folder: Path

    @classmethod
    def create(cls, folder):
        for name in (*COPIED, ".dvc/config", ".dvc/.gitignore"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy2)(ROOT / name, folder / name)
        network = simulate(seed=0, days=5, freeways=1, stations=4)
        (folder / "own").mkdir()
        network.readings.fillna(0).rename_axis(None).to_csv(folder / "own/readings.csv")
        network.locations.to_csv(folder / "own/locations.csv")
        network.distances.to_csv(folder / "own/distances.csv", index=False)
        (folder / "configs/tiny.yaml").write_text(yaml.safe_dump(TINY))
        return cls(folder)

    def __truediv__(self, path):
        return self.folder / path

    def one(self, pattern):
        """The only file or folder that fits a pattern, in which `*` stands for a fingerprint."""
        (path,) = self.folder.glob(pattern)
        return path

    def copy(self, folder):
        return Project(shutil.copytree(self.folder, folder))

    def clone(self, folder):
        """What git would give a stranger: the code, the config and the reports, but no runs."""
        repository = ("--git-dir", f"{folder}.git")
        self.git(*repository, "--work-tree", ".", "init")
        self.git(*repository, "add", "--all")
        self.git(*repository, "commit", "--message", "A study")
        self.git("clone", f"{folder}.git", str(folder))
        # Its own source is the same, and comes with the kernels that are compiled already.
        shutil.copytree(self / "src", folder / "src", dirs_exist_ok=True)
        return Project(folder)

    def configure(self, **keys):
        path = self / "configs/tiny.yaml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | keys))

    def pin(self):
        """Pin the data as the docs say: prepare them, and copy the line from the log into the source."""
        self.snakemake("--until", "prepare")
        line = self.one("work/tiny/logs/prepare/own/*.log").read_text().splitlines()[0]
        self.configure(sources={"own": TINY["sources"]["own"] | yaml.safe_load(line)})

    def edit(self, path, old, new):
        text = (self / path).read_text()
        assert old in text
        (self / path).write_text(text.replace(old, new, 1))

    def fake_program(self, name, script):
        """Put a shell script first on the path of every command that is run here."""
        path = self / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def start(self, *command, **options):
        """Run a module of this environment, on the copy's own source."""
        environment = os.environ | {
            "PYTHONPATH": str(self / "src"),
            "PATH": os.pathsep.join([str(self / "bin"), os.environ["PATH"]]),
            "DVC_NO_ANALYTICS": "1",
            "DVC_SITE_CACHE_DIR": str(self.folder.parent / "dvc-site"),
        }
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options
        return subprocess.Popen(
            [sys.executable, "-m", *command], cwd=self.folder, env=environment, text=True, **streams
        )

    def run(self, *command, fails=False):
        with self.start(*command) as process:
            output = process.communicate()[0]
        assert (process.returncode != 0) == fails, output
        return output

    def command(self, *arguments):
        short_wait_at_the_end = ("--max-jobs-per-timespan", "100/1s")
        return "snakemake", *arguments, *short_wait_at_the_end, "--cores", "2", "--configfile", "configs/tiny.yaml"

    def snakemake(self, *arguments, fails=False):
        return self.run(*self.command(*arguments), fails=fails)

    def pending(self, *arguments):
        """How many jobs of each rule Snakemake would run."""
        output = self.snakemake(*arguments, "--dry-run")
        jobs = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)}
        assert bool(jobs) != ("Nothing to be done" in output), output
        return {rule: count for rule, count in jobs.items() if rule not in ("all", "total")}

    def git(self, *arguments):
        identity = "-c", "user.name=test", "-c", "user.email=test@example.org"
        command = ["git", *identity, *arguments]
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout

    def snapshot(self, *folders):
        """The time and the size of every file, but for Python's and Snakemake's own."""
        paths = [path for folder in folders or ["."] for path in (self / folder).rglob("*")]
        ours = [path for path in paths if not {"__pycache__", ".snakemake"} & set(path.parts)]
        return {path: path.is_dir() or (path.stat().st_mtime_ns, path.stat().st_size) for path in ours}

    def scores(self, study="tiny"):
        return pd.read_parquet(self / f"results/{study}/scores.parquet")


def trained(screen):
    """The methods that a run of the workflow has trained, from what it printed."""
    return sorted(re.findall(r"^train \S+ \S+ (\w+) \d+:", screen, re.MULTILINE))
