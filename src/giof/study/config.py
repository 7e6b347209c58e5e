"""Reads a study's config, and checks it: its keys against the schema, then what the schema cannot express."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from giof.errors import GiofError
from giof.protocol import REFERENCE, SUBJECT
from giof.study.modules import source_file

Config = Mapping[str, Any]
#: The methods that come with giof. Each is a file in `giof.methods`.
METHODS = sorted(path.stem for path in (Path(__file__).parents[1] / "methods").glob("[!_]*.py"))

_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d\d?)?")
# JSON Schema counts 8.0 as an integer, which `range` does not.
_Validator = jsonschema.validators.extend(
    jsonschema.Draft202012Validator,
    type_checker=jsonschema.Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int),
)


def read_config(file: Path) -> Config:
    """Read the keys of one YAML or JSON file."""
    parse = json.loads if file.suffix == ".json" else yaml.safe_load
    try:
        keys = parse(file.read_bytes())
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise GiofError(f"cannot read the config {file}: {' '.join(str(error).split())}") from None
    if not isinstance(keys, dict):
        raise GiofError(f"the config {file} holds no keys")
    return keys


def resolve_config(given: Config, root: Path) -> Config:
    """Merge `given` over the default study of the checkout `root`, fill in each source's `like`, and check it all."""
    defaults = read_config(root / "configs/paper.yaml")
    try:
        config = json.loads(json.dumps(merged(defaults, given), default=str, allow_nan=False))
    except ValueError:
        raise GiofError("config: a value is not a finite number") from None
    sources = config["sources"]
    if isinstance(sources, dict):
        config["sources"] = {name: _inherited(source, sources) for name, source in sources.items()}

    validator = _Validator(read_config(root / "workflow/schemas/config.schema.yaml"))
    _read_plain_values(config, validator)
    if error := jsonschema.exceptions.best_match(validator.iter_errors(config)):
        place = ".".join(map(str, error.absolute_path))
        raise GiofError(f"config{f' key `{place}`' if place else ''}: {error.message}")
    for faults in (_method_faults, _variant_faults, _study_faults):
        if fault := next(faults(config), None):
            raise GiofError(f"config key {fault}")
    config["methods"] = [method for method in config["methods"] if method != REFERENCE]
    return config


def merged(old: Any, new: Any) -> Any:
    """Merge as Snakemake does: mappings key by key, and everything else whole."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return {**old, **{key: merged(old.get(key), value) for key, value in new.items()}}
    return new


def _read_plain_values(config: Any, validator: Any) -> None:
    """Read text as a number or a truth value where the schema wants no text.

    `--config` passes nested values as text, and so does YAML for `1e-3`.
    """
    for error in list(validator.iter_errors(config)):
        text = str(error.instance).lower()
        if error.validator == "type" and (_NUMBER.fullmatch(text) or text in ("true", "false")):
            *parents, key = error.absolute_path
            holder = config
            for parent in parents:
                holder = holder[parent]
            holder[key] = json.loads(text)


def _inherited(source: Any, sources: Config) -> Any:
    if not isinstance(source, dict) or "like" not in source:
        return source
    parent = sources.get(str(source["like"]))
    if not isinstance(parent, dict) or "like" in parent:
        raise GiofError(f"config key `like`: {source['like']!r} must be a source that has no `like` of its own")
    withheld = ["label"]
    if "readings" in source or "simulate" in source:  # Other readings are not the paper's.
        withheld += ["paper_column", "ready_cut"]
    if "step" in source:  # Errors of means over a step cannot be set against the paper's.
        withheld += ["paper_column"]
    if "ready_cut" in source:  # An excerpt stays real where a config simulates its parent.
        withheld += ["simulate"]
    return {key: value for key, value in parent.items() if key not in withheld} | source


def _method_faults(config: Config) -> Iterator[str]:
    plugins = config["plugins"]
    for name in {*plugins, *config["predictions"]} & {*METHODS} | {*plugins} & {*config["predictions"]}:
        yield f"`plugins`, `predictions`: the name {name!r} is taken"
    for name, builder in plugins.items():
        module = builder.partition(":")[0]
        if source_file(module) is None:
            yield f"`plugins.{name}`: there is no module {module} in {Path.cwd()} or on Python's path"

    trained = [*METHODS, *plugins]
    named = {
        "methods": set(config["methods"]) - set(config["predictions"]),
        "ablations": set(config["ablations"]),
        "per_method": set(config["per_method"]),
        "sweeps": {sweep["method"] for sweep in config["sweeps"]},
    }
    for key, methods in named.items():
        for method in methods - set(trained):
            yield f"`{key}`: there is no method {method!r}; the methods are {', '.join(trained)}"
    if SUBJECT in config["ablations"]:
        yield f"`ablations`: {SUBJECT} is what they are compared with, so leave it out"
    if REFERENCE in config["ablations"] or config["methods"] == [REFERENCE]:
        yield f"`methods`, `ablations`: every study shows {REFERENCE} by itself, so list other methods"


def _variant_faults(config: Config) -> Iterator[str]:
    for entry in (*config["per_method"].values(), *config["variants"]):
        for dataset in set(entry.get("datasets", ())) - set(config["sources"]):
            yield f"`per_method`, `variants`: {dataset!r} is not one of the `sources`"
    taken = {*METHODS, *config["plugins"], *config["predictions"]}
    bases = {*config["methods"], *config["ablations"]} - {REFERENCE, *config["predictions"]}
    for variant in config["variants"]:
        if variant["name"] in taken:
            yield f"`variants`: the name {variant['name']!r} is taken"
        if variant["base"] not in bases:
            yield f"`variants`: the base {variant['base']!r} is no trained method of `methods` or `ablations`"
        taken.add(variant["name"])


def _study_faults(config: Config) -> Iterator[str]:
    protocol = config["protocol"]
    sources = config["sources"]
    for dataset in config["datasets"]:
        if dataset not in sources:
            yield f"`datasets`: {dataset!r} is not one of the `sources`: {', '.join(sources)}"
    if protocol != "paper" and (config["ablations"] or len(config["shares"]) > 1):
        yield f"`protocol`: `{protocol}` has one of the `shares` and no `ablations`; use `variants` for those"
    if protocol == "networks" and SUBJECT not in config["methods"]:
        yield f"`methods`: the protocol `networks` compares them with {SUBJECT}, so list it"
    if protocol == "paper" and max(config["evaluation"]["gaps"]) > config["window"]:
        yield f"`evaluation.gaps`: a gap cannot be longer than the `window` of {config['window']} steps"
    if config["excerpts"] and not any("ready_cut" in sources[name] for name in config["datasets"]):
        yield "`excerpts`: no source has `ready_cut` files among the `datasets`; it is meant for configs/excerpt.yaml"
    if config["reuse"] == config["study"]:
        yield "`reuse`: a study cannot reuse itself; give yours another `study` name"
