"""The jobs that lead from a data set's files to the scores of each run."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from giof.data.paths import matching
from giof.errors import GiofError
from giof.study.config import Config
from giof.study.job import Job, Source
from giof.study.layout import Layout
from giof.study.runs import Run, conditions

#: Where each kind of published file is kept. DVC tracks the readings alone.
DOWNLOADS = {"readings": "data", "locations": "data/graphs", "distances": "data/graphs"}
#: The other keys of a source say how it is read.
_NOT_FOR_THE_READER = {*DOWNLOADS, "like", "label", "kind", "paper_column", "unit", "ready_cut"}


@dataclass(frozen=True)
class RunFiles:
    """The products of each rule, by role. Given wildcards, these are the outputs that the rules declare."""

    layout: Layout

    def download(self, dataset: str) -> dict[str, str]:
        return {"stamp": f"{self.layout.work}/downloaded/{dataset}"}

    def prepare(self, dataset: str) -> dict[str, str]:
        return self._files([dataset], "prepare", "readings", "locations", "distances")

    def geometry(self, dataset: str) -> dict[str, str]:
        return self._files([dataset], "geometry", "sensors", "edges")

    def train(self, *key: str, trial: bool = False) -> dict[str, str]:
        """A `trial` of the tuning is no result, so it lies apart."""
        folder = "/".join([f"{self.layout.work}/trials" if trial else self.layout.runs, *key])
        return {"checkpoint": f"{folder}/checkpoint.pt", "record": f"{folder}/train.json"}

    def evaluate(self, *key: str) -> dict[str, str]:
        return self._files([*key], "evaluate", "scores", "days", "hops")

    def dataset(self, dataset: str) -> dict[str, str]:
        """The inputs of a job that runs a model."""
        return {"readings": self.prepare(dataset)["readings"], **_without_record(self.geometry(dataset))}

    def _files(self, key: list[str], rule: str, *frames: str) -> dict[str, str]:
        folder = "/".join([self.layout.runs, *key])
        return {**self.layout.frames(folder, *frames), "record": f"{folder}/{rule}.json"}


def data_jobs(config: Config, files: RunFiles, dataset: str) -> list[Job]:
    source, key = config["sources"][dataset], (dataset,)
    named = _named_files(config, source)
    sources = {role: named_source(role, file) for role, file in named.items()}
    remote = [{**file, "path": sources[role].path} for role, file in named.items() if sources[role].checksum]
    local = [file.path for file in sources.values() if not file.checksum]
    wanted = {"remote": remote, "local": local}
    downloads = [Job("download", key, wanted, files.download(dataset), record=None)] if sources else []
    reader = {name: value for name, value in source.items() if name not in _NOT_FOR_THE_READER}
    if "sensors" in reader:
        reader["sensors"] = sorted(set(map(str, reader["sensors"])))
    stamps = tuple(job.outputs["stamp"] for job in downloads)
    return [
        *downloads,
        _job("prepare", key, reader, files.prepare(dataset), sources=sources, after=stamps),
        _job("geometry", key, {}, files.geometry(dataset), inputs=_without_record(files.prepare(dataset))),
    ]


def train_job(config: Config, files: RunFiles, run: Run, trial: bool = False) -> Job:
    recipe = {"method": run.base, "settings": run.settings, "seed": run.seed, "training": run.training}
    return _model_job("train", config, run, recipe, files.train(*run.key, trial=trial), files.dataset(run.dataset))


def evaluate_job(config: Config, files: RunFiles, run: Run) -> Job:
    scoring = {"conditions": conditions(config, run), "masks": config["evaluation"]["masks"]}
    inputs = {**files.dataset(run.dataset), "checkpoint": files.train(*run.key)["checkpoint"]}
    return _model_job("evaluate", config, run, scoring, files.evaluate(*run.key), inputs)


def _model_job(
    rule: str, config: Config, run: Run, settings: dict[str, Any], products: dict[str, str], inputs: dict[str, str]
) -> Job:
    settings = {"dataset": run.dataset, "share": run.share, "window": config["window"], **settings}
    options = {"device": config["device"]}
    return _job(rule, run.key, settings, products, inputs=inputs, methods=(run.base,), options=options)


def _job(rule: str, key: tuple[str, ...], settings: dict[str, Any], products: dict[str, str], **more: Any) -> Job:
    return Job(rule, key, settings, _without_record(products), products["record"], **more)


def _without_record(products: dict[str, str]) -> dict[str, str]:
    return {role: path for role, path in products.items() if role != "record"}


def _named_files(config: Config, source: Config) -> dict[str, Any]:
    if "simulate" in source:
        return {}
    if config["excerpts"] and "ready_cut" in source:
        return {role: f"{config['excerpts']}/{path}" for role, path in source["ready_cut"].items()}
    return readings_files(source) | {role: source[role] for role in ("locations", "distances") if source.get(role)}


def readings_files(source: Config) -> dict[str, Any]:
    """By role: `readings`, and then `readings.1` and so on. A path with `*` stands for the files that match it."""
    files: list[Any] = []
    for file in source["readings"] if isinstance(source["readings"], list) else [source["readings"]]:
        files += matching(file) if isinstance(file, str) else [file]
    return {f"readings.{number}".removesuffix(".0"): file for number, file in enumerate(files)}


def named_source(role: str, file: str | dict[str, str]) -> Source:
    if isinstance(file, str):
        if "://" in file:
            raise GiofError(f"config: write an address with its checksum, as {{url: {file}, checksum: sha256:HEX}}")
        return Source(file)
    name = PurePosixPath(unquote(urlsplit(file["url"]).path)).name
    if name in ("", ".."):
        raise GiofError(f"config: the address {file['url']} does not end in a file name")
    return Source(f"{DOWNLOADS[role.partition('.')[0]]}/{name}", file["checksum"].lower())
