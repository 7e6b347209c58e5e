"""The runs that a config asks for: what each trains with, and what it is scored on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from giof.protocol import BLOCK_LEVEL, LEVEL, REFERENCE, SUBJECT
from giof.study.config import Config

LEVEL_PATTERNS = ("regional", "sensor", "point")
#: The methods on which the cap on updates and the learning rate have no effect.
NOT_UPDATED = (REFERENCE, "trees")


@dataclass(frozen=True)
class Run:
    """`method` is the name in the scores: a method's, or a variant's. `base` is the file that builds it."""

    dataset: str
    share: float
    method: str
    seed: int
    base: str
    settings: dict[str, Any]
    training: dict[str, Any]

    @property
    def key(self) -> tuple[str, ...]:
        return self.dataset, str(self.share), self.method, str(self.seed)

    @property
    def labels(self) -> dict[str, Any]:
        """Its columns in the tidy tables."""
        return {"dataset": self.dataset, "share": self.share, "method": self.method, "seed": self.seed}


def shares(config: Config) -> list[float]:
    return sorted(map(float, config["shares"]))


def ablation_setting(config: Config) -> tuple[str, float]:
    """Table 4 and the tuning use the first data set, at the smallest share."""
    return config["datasets"][0], shares(config)[0]


def ablated(config: Config) -> list[str]:
    """The rows of Table 4."""
    return [*config["ablations"], SUBJECT] if config["ablations"] else []


def compared(config: Config) -> list[str]:
    """The rows of Table 1, and the lines of the figures."""
    return [*config["methods"], REFERENCE]


def scored_runs(config: Config) -> list[Run]:
    cells = [*product(config["datasets"], shares(config), compared(config))]
    cells += [(*ablation_setting(config), method) for method in ablated(config) if method not in config["methods"]]
    return [
        _run(config, dataset, share, seed, variant)
        for dataset, share, method in cells
        for variant in [{"name": method, "base": method}, *(v for v in config["variants"] if v["base"] == method)]
        if dataset in variant.get("datasets", [dataset])
        for seed in config["seeds"][: 1 if method == REFERENCE else None]
    ]


def doubled_runs(config: Config) -> Iterator[tuple[Run, Run]]:
    """Each method's run at its largest share, on the first data set and seed, and a trial with twice the updates."""
    first = config["datasets"][0], config["seeds"][0]
    for method, run in {run.method: run for run in scored_runs(config) if (run.dataset, run.seed) == first}.items():
        if run.base not in NOT_UPDATED:
            training = run.training | {"updates": 2 * run.training["updates"]}
            yield run, replace(run, method=f"{method}@doubled", training=training)


def tuning_runs(config: Config) -> Iterator[Run]:
    """The same learning rates for every method, from the first seed. These runs never meet the test days."""
    methods = [method for method in dict.fromkeys([*config["methods"], *ablated(config)]) if method not in NOT_UPDATED]
    for method, rate in product(methods, config["tuning_rates"]):
        trial = {"name": f"{method}@{rate}", "base": method, "training": {"learning_rate": rate}}
        yield _run(config, *ablation_setting(config), config["seeds"][0], trial)


def conditions(config: Config, run: Run) -> list[dict[str, Any]]:
    """Table 1 needs one condition, Table 4 three, and the figures all, at the smallest share."""
    if config["protocol"] == "benchmark":
        levels = dict.fromkeys(LEVEL_PATTERNS, LEVEL) | {"block": BLOCK_LEVEL}
        return [{"pattern": name, "level": level, "by_day": True, "by_hops": False} for name, level in levels.items()]
    evaluation, in_table1 = config["evaluation"], run.base in compared(config)
    in_figures = in_table1 and run.share == shares(config)[0]
    wanted = [("regional", LEVEL)]
    if in_figures or not in_table1:
        wanted += product(LEVEL_PATTERNS, [LEVEL])
    if in_figures:
        wanted += [*product(LEVEL_PATTERNS, evaluation["levels"]), *product(["gap"], evaluation["gaps"])]
    return [
        {
            "pattern": pattern,
            "level": float(amount),
            "by_day": pattern == "regional" or (pattern != "gap" and amount == LEVEL),
            "by_hops": in_figures and (pattern, amount) == ("regional", LEVEL),
        }
        for pattern, amount in sorted(set(wanted))
    ]


def _run(config: Config, dataset: str, share: float, seed: int, variant: dict[str, Any]) -> Run:
    own = config["per_method"].get(variant["base"], {})
    layers = [{"training": config["training"]}, own, own.get("datasets", {}).get(dataset, {}), variant]
    settings, training = (
        {key: value for layer in layers for key, value in layer.get(part, {}).items()}
        for part in ("settings", "training")
    )
    return Run(dataset, share, variant["name"], seed, variant["base"], settings, training)
