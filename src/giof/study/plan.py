"""Every job of a study, from its config."""

from collections.abc import Iterable
from pathlib import Path

import yaml

from giof.study.config import Config, resolve_config
from giof.study.job import Job
from giof.study.layout import Layout
from giof.study.report_jobs import Reports
from giof.study.run_jobs import RunFiles, data_jobs, evaluate_job, train_job
from giof.study.runs import doubled_runs, scored_runs, tuning_runs


class Plan:
    """`root` is the folder of the Snakefile. Each list has a job after those that make its inputs.

    `jobs` are what `all` builds. `extras` serve the other targets: the trials, single rows, the HTML report.
    """

    def __init__(self, config: Config, root: Path) -> None:
        config = resolve_config(config, root / "workflow/schemas/config.schema.yaml")
        published = yaml.safe_load((root / "configs/published.yaml").read_text(encoding="utf-8"))
        self.config, self.layout = config, Layout(config["study"])
        self.files = files = RunFiles(self.layout)
        self.runs, trials = scored_runs(config), list(tuning_runs(config))
        doubled = list(doubled_runs(config))
        reports = Reports(config, published, files, self.runs)
        self.jobs = [
            *(job for dataset in config["datasets"] for job in data_jobs(config, files, dataset)),
            *(train_job(config, files, run) for run in self.runs),
            *(evaluate_job(config, files, run) for run in self.runs),
            *(reports.benchmark() if config["protocol"] == "benchmark" else reports.paper()),
        ]
        self.jobs += reports.track(self.products())
        self.extras = [
            *(train_job(config, files, run, trial=True) for run in (*trials, *(run for _, run in doubled))),
            *reports.tuning(trials),
            *reports.convergence(doubled),
            *reports.rows(),
            *reports.page(self.jobs),
        ]
        self._by_key = {(job.rule, *job.key): job for job in (*self.jobs, *self.extras)}

    def job(self, rule: str, key: Iterable[str] = ()) -> Job | None:
        return self._by_key.get((rule, *key))

    def products(self, *rules: str) -> list[str]:
        """The files that `all` keeps: those of the given rules, or of every rule."""
        return [path for job in self.jobs if job.record and (job.rule in rules or not rules) for path in job.products]
