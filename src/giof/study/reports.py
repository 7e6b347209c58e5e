"""The settings and the fingerprint of each job that a study has once: its tidy scores, tables, figures and claims."""

from collections.abc import Iterable
from pathlib import Path

from giof.protocol import REFERENCE
from giof.study.config import Config
from giof.study.jobs import Job, Settings
from giof.study.plan import Plan
from giof.study.reuse import reuse_settings
from giof.study.runs import (
    Run,
    ablated,
    ablation_setting,
    compared,
    conditions,
    doubled_runs,
    shares,
    sweep_runs,
    tuning_runs,
)


class Reports:
    """The jobs after the runs, by step.

    Attributes:
        jobs: those of the target `all`, each after the jobs that it reads. `track` is the last.
        extras: those of the other targets.
    """

    def __init__(self, plan: Plan, published: Config) -> None:
        self._plan = plan
        config = plan.config
        self._config = config
        self._published = published
        self._datasets = [config["sources"][name]["labels"] for name in config["datasets"]]
        self.jobs: dict[str, Job] = {}

        if config["reuse"]:
            settings = reuse_settings(plan, Path("results", config["reuse"]))
            self.jobs["reuse"] = Job("reuse", settings)
        self._add("collect", self._collecting(plan.runs), after=["reuse"])
        if config["protocol"] == "paper":
            self._add_paper()
        elif config["protocol"] == "benchmark":
            self._add_benchmark()
        else:
            self._add("networks_table", self._grid() | {"baselines": published["baselines"]}, after=["collect"])
        self._add_variants()
        self._add("headline", self._grid(), after=["collect"])
        self._add_track()
        self.extras = {job.step: job for job in (self._tuning(), self._sweep(), self._convergence(), self._export())}

    @property
    def cost_runs(self) -> list[Run]:
        """The runs behind Table 1's cost columns: those of the first data set, at the largest share."""
        setting = (self._config["datasets"][0], shares(self._config)[-1])
        shown = [run for run in self._plan.runs if run.method in compared(self._config)]
        return [run for run in shown if (run.dataset, run.share) == setting and self._plan.is_trained(run)]

    @property
    def variants(self) -> list[Config]:
        """The config's variants that run on one of the study's data sets."""
        names = {run.method for run in self._plan.runs}
        return [variant for variant in self._config["variants"] if variant["name"] in names]

    def ablation_runs(self, method: str) -> list[Run]:
        """List the runs of one row of Table 4."""
        setting = (*ablation_setting(self._config), method)
        return [run for run in self._plan.runs if (run.dataset, run.share, run.method) == setting]

    def ablation_row(self, method: str) -> Settings:
        """Give the settings of the target that prints one row of Table 4."""
        published = self._published["table4"].get(method)
        collecting = self._collecting(self.ablation_runs(method))
        return collecting | self._table4() | {"method": method, "published": published}

    def variant_runs(self, variant: Config) -> list[Run]:
        """List the runs of a variant and of its base."""
        return [run for run in self._plan.runs if run.method in (variant["name"], variant["base"])]

    def variant_row(self, variant: Config) -> Settings:
        """Give the settings of the target that prints a variant beside its base."""
        return self._collecting(self.variant_runs(variant)) | {"bases": {variant["name"]: variant["base"]}}

    def _add(self, step: str, settings: Settings, after: Iterable[str] = ()) -> None:
        before = [self.jobs[name].fingerprint for name in after if name in self.jobs]
        self.jobs[step] = Job(step, settings | {"upstream": [*settings.get("upstream", ()), *before]})

    def _add_paper(self) -> None:
        config = self._config
        study = "Excerpt study. " if any(dataset["kind"] == "excerpt" for dataset in self._datasets) else ""
        note = {"note": f"{study}Simulated operators and probes; no sensor data."}
        self._add("theory", {"seeds": config["theory_seeds"]})
        self._add("theory_tables", note, after=["theory"])
        self._add("theory_figures", note, after=["theory"])
        self._add("theory_verdict", {}, after=["theory"])
        self._add("cost", self._cost(), after=["reuse"])
        self._add("table1", self._grid(), after=["collect", "cost"])
        self._add("robustness_figures", self._grid(), after=["collect"])
        if config["ablations"]:
            self._add("table4", self._table4() | {"methods": [*ablated(config), REFERENCE]}, after=["collect"])
        claims = {"ablations": config["ablations"], "published": self._published}
        self._add("claims", self._grid() | claims, after=["collect", "theory"])

    def _add_benchmark(self) -> None:
        settings = {"datasets": self._datasets, "methods": self._config["methods"]}
        self._add("benchmark_table", settings, after=["collect"])
        self._add("benchmark_figures", settings, after=["collect"])

    def _add_variants(self) -> None:
        bases = {run.method: run.base for run in self._plan.runs if run.method != run.base}
        if bases:
            settings = {"datasets": self._datasets, "bases": bases, "gains": self._config["protocol"] == "benchmark"}
            self._add("variants", settings, after=["collect"])

    def _add_track(self) -> None:
        scorings = [placed.job for placed in self._plan.scorings.values()]
        before_them = {fingerprint for job in scorings for fingerprint in job.settings["upstream"]}
        upstream = sorted(before_them | {job.fingerprint for job in scorings})
        self._add("track_runs", {"upstream": upstream}, after=["reuse"])
        self._add("track", {"config": self._config}, after=list(self.jobs))

    def _grid(self) -> Settings:
        return {"datasets": self._datasets, "shares": shares(self._config), "methods": compared(self._config)}

    def _table4(self) -> Settings:
        _, share = ablation_setting(self._config)
        return {"datasets": self._datasets[:1], "share": share}

    def _collecting(self, runs: list[Run]) -> Settings:
        upstream = [self._plan.scorings[run.name].job.fingerprint for run in runs]
        return {"datasets": self._datasets, "runs": [run.name for run in runs], "upstream": upstream}

    def _trainings(self, runs: Iterable[Run]) -> list[str]:
        return [self._plan.training(run).job.fingerprint for run in runs]

    def _cost(self) -> Settings:
        config = self._config
        dataset = self._datasets[0]
        return {
            "dataset": dataset["name"],
            "kind": dataset["kind"],
            "share": shares(config)[-1],
            "window": config["window"],
            "batch_size": config["training"]["batch_size"],
            **self._plan.code_of([run.base for run in self.cost_runs]),
            "upstream": [*self._plan.data_fingerprints(dataset["name"]), *self._trainings(self.cost_runs)],
        }

    def _tuning(self) -> Job:
        return Job("tuning", self._table4() | {"upstream": self._trainings(tuning_runs(self._config))})

    def _sweep(self) -> Job:
        trials = list(sweep_runs(self._config))
        settings = {"values": [values for values, _ in trials], "upstream": self._trainings(run for _, run in trials)}
        return Job("sweep", self._table4() | settings)

    def _convergence(self) -> Job:
        runs = [run for pair in doubled_runs(self._config) for run in pair]
        return Job("convergence", {"datasets": self._datasets[:1], "upstream": self._trainings(runs)})

    def _export(self) -> Job:
        config = self._config
        settings = {
            **{key: config[key] for key in ("datasets", "seeds", "window")},
            "masks": config["evaluation"]["masks"],
            "conditions": {str(share): conditions(config, REFERENCE, share) for share in shares(config)},
            "upstream": [each for name in config["datasets"] for each in self._plan.data_fingerprints(name)],
        }
        return Job("export", settings)
