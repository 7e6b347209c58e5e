"""What is made from a finished study's files as they are: its HTML page, and a comparison with another.

Both read only files that git holds, so they work in a clone that has none of the runs.
"""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from giof.data.paths import checksum, located
from giof.errors import GiofError
from giof.report.compare import ScoredStudy, compare
from giof.report.names import DatasetLabel, data_note
from giof.report.page import Artifact, page
from giof.study.config import Config
from giof.study.plan import stored_config
from giof.study.records import is_former_study, read_record, report_records

#: The title of each file that the page shows, if the study has made it.
_TITLES = {
    **{f"table{number}.md": f"Table {number}" for number in range(1, 5)},
    "benchmark.md": "Benchmark",
    "benchmark.png": "Benchmark figure",
    "networks.md": "Networks",
    "variants.md": "Variants",
    **{f"figure{number}.png": f"Figure {number}" for number in range(1, 7)},
    "tuning.md": "Tuning",
    "sweep.md": "Sweep",
    "convergence.md": "Convergence",
}


def write_page(results: Path) -> Path:
    """Write `report.html` into a study's folder, and return its path."""
    datasets = _datasets(_config(results))
    made = _artifacts(results, ["claims.csv", *_TITLES])
    shown = {title: made[name] for name, title in _TITLES.items() if name in made}
    html = page(results.resolve().name, data_note(list(datasets.values())), made.get("claims.csv"), shown)
    path = results / "report.html"
    path.write_text(html, encoding="utf-8", newline="\n")
    return path


def comparison(first: Path, second: Path) -> str:
    """Give the paired differences between the studies in two folders, as Markdown."""
    same_name = first.resolve().name == second.resolve().name
    studies = [_scored_study(folder, str(folder) if same_name else folder.resolve().name) for folder in (first, second)]
    return compare(*studies)


def _scored_study(results: Path, name: str) -> ScoredStudy:
    config = _config(results)
    made = _artifacts(results, ["scores.parquet", "days.parquet", "runs.dvc"])
    if len(made) < 3:
        raise GiofError(f"{results}/records lacks a record; restore it, or run the workflow again")
    prepared = made["runs.dvc"].record["details"]["data"]
    return ScoredStudy(
        name=name,
        scores=pd.read_parquet(made["scores.parquet"].path),
        days=pd.read_parquet(made["days.parquet"].path),
        datasets=_datasets(config),
        digests={dataset: data["digest"] for dataset, data in prepared.items()},
        window=config["window"],
    )


def _config(results: Path) -> Config:
    if is_former_study(results):
        raise GiofError(
            f"{results} was written by giof 0.2.0 or before, whose records lack what this needs; run it again"
        )
    return stored_config(results)


def _datasets(config: Config) -> dict[str, DatasetLabel]:
    return {name: DatasetLabel(**config["sources"][name]["labels"]) for name in config["datasets"]}


def _artifacts(results: Path, names: Collection[str]) -> dict[str, Artifact]:
    """Find those of the named files that the study has made, and refuse one that is not as its job wrote it."""
    artifacts = {}
    for record_path in report_records(results):
        record = read_record(record_path)
        for path, expected in located(record["outputs"], record_path.parent).items():
            if path.name not in names:
                continue
            if not path.is_file():
                raise GiofError(f"{path} is missing; restore it, or run the workflow again")
            if checksum(path) != expected:
                raise GiofError(f"{path} is not what its job wrote; restore it, or run the workflow again")
            artifacts[path.name] = Artifact(path, record)
    return artifacts
