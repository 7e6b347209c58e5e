"""The runs that a config asks for: what each trains with, and what it is scored on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from giof.protocol import BLOCK_LEVEL, LEVEL, REFERENCE, SUBJECT
from giof.study.config import Config

#: The patterns whose level is the share that they hide.
LEVEL_PATTERNS = ("regional", "sensor", "point")
#: The methods on which the cap on updates and the learning rate have no effect.
NOT_UPDATED = (REFERENCE, "trees")


@dataclass(frozen=True)
class Run:
    """One method on one data set, at one share of the training days, from one seed."""

    dataset: str
    share: float
    #: Its name in the scores: a method's, or a variant's.
    method: str
    seed: int
    #: The method that builds it, with these `settings`.
    base: str
    settings: dict[str, Any]
    training: dict[str, Any]

    @property
    def name(self) -> str:
        """Its place among the runs of a study."""
        return f"{self.dataset}/{self.share}/{self.method}/{self.seed}"

    @property
    def labels(self) -> dict[str, Any]:
        """Its columns in the tidy tables."""
        return {"dataset": self.dataset, "share": self.share, "method": self.method, "seed": self.seed}


def shares(config: Config) -> list[float]:
    """List the shares of the training days, the smallest first."""
    return sorted(map(float, config["shares"]))


def ablation_setting(config: Config) -> tuple[str, float]:
    """Give the data set and the share of Table 4, the tuning and the sweeps: the first, at the smallest."""
    return config["datasets"][0], shares(config)[0]


def ablated(config: Config) -> list[str]:
    """List the rows of Table 4."""
    return [*config["ablations"], SUBJECT] if config["ablations"] else []


def compared(config: Config) -> list[str]:
    """List the rows of Table 1, which are also the lines of the figures."""
    return [*config["methods"], REFERENCE]


def scored_runs(config: Config) -> list[Run]:
    """List every run that meets the test days."""
    cells = list(product(config["datasets"], shares(config), compared(config)))
    cells += [(*ablation_setting(config), method) for method in ablated(config) if method not in config["methods"]]
    runs = []
    for dataset, share, method in cells:
        variants = [variant for variant in config["variants"] if variant["base"] == method]
        seeds = config["seeds"][:1] if method == REFERENCE else config["seeds"]
        for variant in [{"name": method, "base": method}, *variants]:
            if dataset in variant.get("datasets", [dataset]):
                runs += [_run(config, dataset, share, seed, variant) for seed in seeds]
    return runs


def doubled_runs(config: Config) -> Iterator[tuple[Run, Run]]:
    """Pair each method's run at its largest share, on the first data set and seed, with one of twice the updates."""
    first = (config["datasets"][0], config["seeds"][0])
    largest = {run.method: run for run in scored_runs(config) if (run.dataset, run.seed) == first}
    for run in largest.values():
        if _is_updated(config, run.base):
            yield run, replace(run, training=run.training | {"updates": 2 * run.training["updates"]})


def tuning_runs(config: Config) -> Iterator[Run]:
    """Try the same learning rates for every method, from the first seed."""
    for method in dict.fromkeys([*config["methods"], *ablated(config)]):
        if _is_updated(config, method):
            for rate in config["tuning_rates"]:
                variant = {"name": method, "base": method, "training": {"learning_rate": rate}}
                yield _run(config, *ablation_setting(config), config["seeds"][0], variant)


def sweep_runs(config: Config) -> Iterator[tuple[dict[str, Any], Run]]:
    """Try every combination of each sweep's values under every seed. Yields the values beside the run."""
    for sweep in config["sweeps"]:
        axes = {(part, key): values for part in ("settings", "training") for key, values in sweep.get(part, {}).items()}
        for values in product(*axes.values()):
            variant = {"name": sweep["method"], "base": sweep["method"], "settings": {}, "training": {}}
            chosen = {}
            for (part, key), value in zip(axes, values, strict=True):
                variant[part][key] = value
                chosen[key] = value
            for seed in config["seeds"]:
                yield chosen, _run(config, *ablation_setting(config), seed, variant)


def conditions(config: Config, method: str, share: float) -> list[dict[str, Any]]:
    """List the patterns and levels that a method is scored under.

    Table 1 needs one, Table 4 three, and the figures all of them, at the smallest share.
    """
    at_table_level = [(pattern, LEVEL) for pattern in LEVEL_PATTERNS]
    in_table1 = method in compared(config)
    in_figures = config["protocol"] == "paper" and in_table1 and share == shares(config)[0]
    wanted = [("regional", LEVEL)]
    if config["protocol"] == "benchmark":
        wanted = [*at_table_level, ("block", BLOCK_LEVEL)]
    elif in_figures:
        by_level = product(LEVEL_PATTERNS, config["evaluation"]["levels"])
        by_gap = product(["gap"], config["evaluation"]["gaps"])
        wanted = sorted({*at_table_level, *by_level, *by_gap})
    elif not in_table1:
        wanted = sorted(at_table_level)
    return [
        {
            "pattern": pattern,
            "level": float(level),
            "by_sensor": in_figures and pattern == "regional",
            "by_hops": in_figures and (pattern, level) == ("regional", LEVEL),
        }
        for pattern, level in wanted
    ]


def _is_updated(config: Config, method: str) -> bool:
    return method not in NOT_UPDATED and method not in config["predictions"]


def _run(config: Config, dataset: str, share: float, seed: int, variant: dict[str, Any]) -> Run:
    for_method = config["per_method"].get(variant["base"], {})
    for_dataset = for_method.get("datasets", {}).get(dataset, {})
    settings: dict[str, Any] = {}
    training = dict(config["training"])
    for stronger in (for_method, for_dataset, variant):
        settings |= stronger.get("settings", {})
        training |= stronger.get("training", {})
    return Run(dataset, share, variant["name"], seed, variant["base"], settings, training)
