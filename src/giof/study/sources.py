"""Where a study's data come from: each source's files, their checksums, and whether its pin applies."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from giof.data.paths import checksum, matching
from giof.errors import GiofError
from giof.study.config import Config
from giof.study.jobs import Settings, short_digest

#: Where each kind of published file is kept. DVC tracks the readings alone.
_DOWNLOADS = {"readings": "data", "locations": "data/graphs", "distances": "data/graphs"}
#: These keys of a source label it or find its files. The others say how it is read.
_NOT_FOR_THE_READER = {*_DOWNLOADS, "like", "label", "kind", "paper_column", "unit", "ready_cut", "pin"}


@dataclass(frozen=True)
class SourceFile:
    """A file that no job makes. One with a `url` is downloaded if it is absent, and has a published checksum."""

    path: str
    url: str | None = None
    published: str | None = None

    @property
    def place(self) -> str:
        """A digest of its path, since a record holds no path of a user's machine."""
        return short_digest(self.path)


def source_files(config: Config, dataset: str) -> dict[str, SourceFile]:
    """List a data set's files by role: `readings`, `readings.1` and so on, `locations` and `distances`."""
    source = config["sources"][dataset]
    if "simulate" in source:
        return {}
    if config["excerpts"] and "ready_cut" in source:
        return {role: SourceFile(f"{config['excerpts']}/{path}") for role, path in source["ready_cut"].items()}
    files = readings_files(source)
    for role in ("locations", "distances"):
        if source.get(role):
            files[role] = _source_file(role, source[role])
    return files


def readings_files(source: Config) -> dict[str, SourceFile]:
    """List a source's files of readings by role. A path with `*` stands for the files that match it."""
    listed = source["readings"] if isinstance(source["readings"], list) else [source["readings"]]
    files: list[Any] = []
    for file in listed:
        files += matching(file) if isinstance(file, str) else [file]
    roles = ["readings", *(f"readings.{number}" for number in range(1, len(files)))]
    return {role: _source_file("readings", file) for role, file in zip(roles, files, strict=True)}


def frozen_source(config: Config, dataset: str, remembered: Settings | None) -> Settings:
    """Describe a data set by its labels, its options and its files' checksums, with no path.

    Args:
        remembered: the same from the study as it last finished. It stands in if the files are gone, as in a clone.
    """
    source = config["sources"][dataset]
    files = source_files(config, dataset)
    options = {key: value for key, value in source.items() if key not in _NOT_FOR_THE_READER}
    if "sensors" in options:
        options["sensors"] = sorted({str(sensor) for sensor in options["sensors"]})

    checksums = {role: _checksum(file) for role, file in files.items()}
    places = {role: file.place for role, file in files.items()}
    if remembered:
        for role in files:
            if checksums[role] is None and remembered["places"].get(role) == places[role]:
                checksums[role] = remembered["checksums"][role]

    pin = source.get("pin")
    applies = pin is not None and pin["given"] == given_digest(options, checksums)
    return {
        "labels": {
            "name": dataset,
            "label": source.get("label", dataset),
            "kind": source["kind"],
            "unit": source["unit"],
            "paper_column": source.get("paper_column"),
        },
        "options": options,
        "checksums": checksums,
        "places": places,
        "pin": pin["prepared"] if applies else None,
    }


def given_digest(options: Settings, checksums: Settings) -> str:
    """Digest what the readers are given. A pin holds for this alone, so other files or options drop it."""
    return short_digest([options, checksums])


def predictions_digest(folder: Path) -> str:
    """Digest the predictions of one run of a method outside giof."""
    return short_digest({path.name: checksum(path) for path in prediction_files(folder)})


def prediction_files(folder: Path) -> list[Path]:
    """List the files in a folder of predictions."""
    return sorted([*folder.glob("[!.]*.parquet"), *folder.glob("[!.]*.csv")])


def _checksum(file: SourceFile) -> str | None:
    """Give what a file holds, or will hold once it is downloaded. None for a local file that is absent."""
    if file.published:
        return file.published
    return checksum(file.path) if Path(file.path).is_file() else None


def _source_file(role: str, file: str | dict[str, str]) -> SourceFile:
    if isinstance(file, str):
        if "://" in file:
            raise GiofError(f"config: write an address with its checksum, as {{url: {file}, checksum: sha256:HEX}}")
        return SourceFile(file)
    name = PurePosixPath(unquote(urlsplit(file["url"]).path)).name
    if name in ("", ".."):
        raise GiofError(f"config: the address {file['url']} does not end in a file name")
    return SourceFile(f"{_DOWNLOADS[role]}/{name}", file["url"], file["checksum"].lower())
