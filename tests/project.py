"""A copy of the repository with a tiny study, for tests that run the real workflow."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml
from paths import ROOT

from giof.network.simulate import simulate

COPIED = "Snakefile", "workflow", "profiles", "configs", "src", "env.yml", "data.dvc", ".dvcignore", ".gitignore"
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

    def copy(self, folder):
        return Project(shutil.copytree(self.folder, folder))

    def configure(self, **keys):
        path = self / "configs/tiny.yaml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | keys))

    def edit(self, path, old, new):
        text = (self / path).read_text()
        assert old in text
        (self / path).write_text(text.replace(old, new, 1))

    def start(self, *command, **options):
        """Runs a module of this environment, on the copy's own source."""
        environment = os.environ | {"PYTHONPATH": str(self / "src"), "DVC_NO_ANALYTICS": "1"}
        environment["DVC_SITE_CACHE_DIR"] = str(self.folder.parent / "dvc-site")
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
        return "snakemake", *arguments, "--cores", "2", "--configfile", "configs/tiny.yaml"

    def snakemake(self, *arguments, fails=False):
        return self.run(*self.command(*arguments), fails=fails)

    def pending(self, *arguments):
        """How many jobs of each rule Snakemake would run."""
        output = self.snakemake(*arguments, "--dry-run")
        jobs = Counter({rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)})
        assert bool(jobs) != ("Nothing to be done" in output), output
        return {rule: count for rule, count in jobs.items() if rule not in ("all", "total")}

    def git(self, *arguments):
        identity = "-c", "user.name=test", "-c", "user.email=test@example.org"
        subprocess.run(["git", *identity, *arguments], cwd=self.folder, check=True, capture_output=True)

    def scores(self):
        return pd.read_parquet(self / "results/tiny/scores.parquet")
