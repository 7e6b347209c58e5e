"""Checks a study's config: its keys against the schema, then what the schema cannot express."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from giof.errors import GiofError
from giof.protocol import REFERENCE, SUBJECT

Config = Mapping[str, Any]
METHODS = Path(__file__).parents[1] / "methods"

# JSON Schema counts 8.0 as an integer, which `range` does not.
_Validator = jsonschema.validators.extend(
    jsonschema.Draft202012Validator,
    type_checker=jsonschema.Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int),
)


def load_config(*files: Path) -> Config:
    """Merges each file over those before it, as Snakemake does."""
    config: dict[str, Any] = {}
    for file in files:
        try:
            loaded = (json.loads if file.suffix == ".json" else yaml.safe_load)(file.read_bytes())
        except (OSError, ValueError, yaml.YAMLError) as error:
            raise GiofError(f"cannot read the config {file}: {' '.join(str(error).split())}") from None
        if not isinstance(loaded, dict):
            raise GiofError(f"the config {file} holds no keys")
        config = _merged(config, loaded)
    return config


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new


def resolve_config(given: Config, schema: Path) -> Config:
    """`given` as plain JSON values, with each source's `like` filled in."""
    try:
        config = json.loads(json.dumps(given, default=str, allow_nan=False))
    except ValueError:
        raise GiofError("config: a value is not a finite number") from None
    if isinstance(sources := config.get("sources"), dict):
        config["sources"] = {name: _inherited(source, sources) for name, source in sources.items()}
    validator = _Validator(yaml.safe_load(schema.read_text(encoding="utf-8")))
    _read_numbers(config, validator)
    if error := jsonschema.exceptions.best_match(validator.iter_errors(config)):
        place = ".".join(map(str, error.absolute_path))
        raise GiofError(f"config{f' key `{place}`' if place else ''}: {error.message}")
    if fault := next(_faults(config), None):
        raise GiofError(f"config key {fault}")
    return config | {"methods": [method for method in config["methods"] if method != REFERENCE]}


def _read_numbers(config: Any, validator: Any) -> None:
    """Where the schema wants a number, reads text as one: `--config` passes nested values so, and YAML `1e-3`."""
    for error in list(validator.iter_errors(config)):
        if error.validator == "type" and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d\d?)?", str(error.instance)):
            *parents, key = error.absolute_path
            reduce(getitem, parents, config)[key] = json.loads(str(error.instance))


def _inherited(source: Any, sources: Config) -> Any:
    if not isinstance(source, dict) or "like" not in source:
        return source
    parent = sources.get(str(source["like"]))
    if not isinstance(parent, dict) or "like" in parent:
        raise GiofError(f"config key `like`: {source['like']!r} must be a source that has no `like` of its own")
    own = ["label"]
    if "readings" in source or "simulate" in source:  # Other readings are not the paper's.
        own += ["paper_column", "ready_cut"]
    if "step" in source:  # Errors of means over a step cannot be set against the paper's.
        own += ["paper_column"]
    if "ready_cut" in source:  # An excerpt stays real where a config simulates its parent.
        own += ["simulate"]
    return {key: value for key, value in parent.items() if key not in own} | source


def _faults(config: Config) -> Iterator[str]:
    files = sorted(path.stem for path in METHODS.glob("[!_]*.py"))
    for key in ("methods", "ablations", "per_method"):
        for method in set(config[key]) - set(files):
            yield f"`{key}`: there is no method {method!r}; the methods are {', '.join(files)}"
    if SUBJECT in config["ablations"]:
        yield f"`ablations`: {SUBJECT} is what they are compared with, so leave it out"
    if REFERENCE in config["ablations"] or config["methods"] == [REFERENCE]:
        yield f"`methods`, `ablations`: every study shows {REFERENCE} by itself, so list other methods"
    if config["protocol"] == "benchmark" and (config["ablations"] or len(config["shares"]) > 1):
        yield "`protocol`: a benchmark has one of the `shares` and no `ablations`; use `variants` for those"
    named = [name for own in (*config["per_method"].values(), *config["variants"]) for name in own.get("datasets", ())]
    for dataset in set(named) - set(config["sources"]):
        yield f"`per_method`, `variants`: {dataset!r} is not one of the `sources`"
    taken = set(files)
    for variant in config["variants"]:
        if variant["name"] in taken:
            yield f"`variants`: the name {variant['name']!r} is taken"
        if variant["base"] not in {*config["methods"], *config["ablations"]} - {REFERENCE}:
            yield f"`variants`: the base {variant['base']!r} is in neither `methods` nor `ablations`"
        taken.add(variant["name"])
    for dataset in config["datasets"]:
        if dataset not in config["sources"]:
            yield f"`datasets`: {dataset!r} is not one of the `sources`: {', '.join(config['sources'])}"
    if config["excerpts"] and not any("ready_cut" in config["sources"].get(name, ()) for name in config["datasets"]):
        yield "`excerpts`: no source has `ready_cut` files among the `datasets`; it is meant for configs/excerpt.yaml"
    if config["protocol"] == "paper" and max(config["evaluation"]["gaps"]) > config["window"]:
        yield f"`evaluation.gaps`: a gap cannot be longer than the `window` of {config['window']} steps"
