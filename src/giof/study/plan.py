"""The settings and the fingerprint of each job from the data to the scores. Snakemake decides what to run."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from giof.errors import GiofError
from giof.study.config import Config
from giof.study.jobs import Job, Settings
from giof.study.records import finished_study
from giof.study.runs import Run, conditions, doubled_runs, scored_runs, sweep_runs, tuning_runs
from giof.study.sources import frozen_source, given_digest, predictions_digest

#: These keys say where and how to run, and can change no result.
_NOT_FROZEN = ("study", "device", "excerpts", "stored")


@dataclass(frozen=True)
class Placed:
    """A job, and its folder under `results/STUDY/runs/`."""

    job: Job
    folder: str


def freeze(config: Config) -> Config:
    """Give a config with checksums in place of its files. It decides every result, and a finished study stores it."""
    results = Path("results", config["study"])
    if config["stored"]:
        return stored_config(results)
    finished = finished_study(results)
    remembered = finished["settings"]["config"]["sources"] if finished else {}
    frozen = {key: value for key, value in config.items() if key not in _NOT_FROZEN}
    frozen["sources"] = {name: frozen_source(config, name, remembered.get(name)) for name in config["datasets"]}
    frozen["predictions"] = {method: {} for method in config["predictions"]}
    for run in scored_runs(config):
        if run.method in config["predictions"]:
            folder = prediction_folder(config, **run.labels)
            frozen["predictions"][run.method][run.name] = predictions_digest(folder)
    return frozen


def stored_config(results: Path) -> Config:
    """Read the frozen config of the study in the folder `results`."""
    finished = finished_study(results)
    if finished is None:
        raise GiofError(f"{results} holds no study that has run to its end")
    return finished["settings"]["config"]


def prediction_folder(config: Config, method: str, dataset: str, share: object, seed: object) -> Path:
    """Give the folder in which a method outside giof has put the predictions of one run."""
    return Path(config["predictions"][method], dataset, str(share), str(seed))


class Plan:
    """The jobs of a frozen config. A job's settings hold the fingerprints of the jobs before it."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.runs = scored_runs(config)
        self.prepared = {name: self._prepared(name) for name in config["datasets"]}
        self.geometry = {name: self._geometry(name) for name in config["datasets"]}

    @cached_property
    def scorings(self) -> dict[str, Placed]:
        """The scoring of each run, by the run's name."""
        return {run.name: self._scoring(run) for run in self.runs}

    @cached_property
    def trials(self) -> list[Run]:
        """The runs of the tuning, the sweeps and the convergence table, which never meet the test days."""
        swept = [run for _, run in sweep_runs(self.config)]
        doubled = [run for _, run in doubled_runs(self.config)]
        return [*tuning_runs(self.config), *swept, *doubled]

    @cached_property
    def by_folder(self) -> dict[str, Job]:
        """Every job that the config names, by its folder."""
        placed = [
            *self.prepared.values(),
            *self.geometry.values(),
            *(self.training(run) for run in (*self.runs, *self.trials) if self.is_trained(run)),
            *self.scorings.values(),
        ]
        return {each.folder: each.job for each in placed}

    def is_trained(self, run: Run) -> bool:
        """Tell whether giof trains the run, or is only handed its predictions."""
        return run.method not in self.config["predictions"]

    def data_fingerprints(self, dataset: str) -> list[str]:
        """List what a job that runs a model on this data set rests on."""
        return [self.prepared[dataset].job.fingerprint, self.geometry[dataset].job.fingerprint]

    def code_of(self, methods: list[str]) -> Settings:
        """Give the settings that tell a job which methods' code to import."""
        plugins = {name: builder for name, builder in self.config["plugins"].items() if name in methods}
        builders = [plugins.get(method, f"giof.methods.{method}") for method in methods]
        return {"imports": sorted({builder.partition(":")[0] for builder in builders}), "plugins": plugins}

    def training(self, run: Run) -> Placed:
        """Give the job that trains a run."""
        settings = {
            **self._task(run),
            **self.code_of([run.base]),
            "settings": run.settings,
            "training": run.training,
            "base": run.base,
            "upstream": self.data_fingerprints(run.dataset),
        }
        job = Job("train", settings)
        return Placed(job, f"{run.name}/{job.fingerprint}")

    def _scoring(self, run: Run) -> Placed:
        settings = {
            **self._task(run),
            "conditions": conditions(self.config, run.base, run.share),
            "masks": self.config["evaluation"]["masks"],
            "upstream": self.data_fingerprints(run.dataset),
        }
        if not self.is_trained(run):
            job = Job("score_predictions", settings | {"digest": self.config["predictions"][run.method][run.name]})
            return Placed(job, f"{run.name}/predictions/{job.fingerprint}")
        training = self.training(run)
        settings["upstream"].append(training.job.fingerprint)
        job = Job("evaluate", settings | self.code_of([run.base]))
        return Placed(job, f"{training.folder}/scores/{job.fingerprint}")

    def _task(self, run: Run) -> Settings:
        return {**run.labels, "window": self.config["window"]}

    def _prepared(self, dataset: str) -> Placed:
        source = self.config["sources"][dataset]
        settings = {key: source[key] for key in ("options", "checksums", "pin")}
        given = given_digest(source["options"], source["checksums"])
        job = Job("prepare", {"dataset": dataset, "given": given, **settings})
        return Placed(job, f"{dataset}/prepared/{job.fingerprint}")

    def _geometry(self, dataset: str) -> Placed:
        prepared = self.prepared[dataset]
        job = Job("geometry", {"dataset": dataset, "upstream": [prepared.job.fingerprint]})
        return Placed(job, f"{prepared.folder}/geometry/{job.fingerprint}")
