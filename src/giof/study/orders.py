"""Tells Snakemake which jobs to run, through the one thing that it always trusts: modification times.

Snakemake cannot see an edit to an imported module, forgets old settings when `.snakemake/` is gone, and takes
a touched or restored file for a changed one. So each job has an order, a file that describes it and is its
first input. The order of a stale job is newer than its outputs. A current job has an old order, and outputs no
older than its inputs.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from giof.study.config import Config
from giof.study.job import Job
from giof.study.layout import Layout
from giof.study.records import objections

_LONG_AGO_NS = 10**18


def order_path(layout: Layout, job: Job) -> str:
    """Named after its contents, so that planning another config never alters the orders of a running workflow."""
    digest = hashlib.sha256(json.dumps(asdict(job), sort_keys=True).encode()).hexdigest()
    return f"{layout.work}/orders/{job.name}/{digest[:16]}.json"


def read_order(path: Path) -> Job:
    return Job.from_fields(json.loads(path.read_bytes())["job"])


def issue_orders(layout: Layout, jobs: Iterable[Job]) -> None:
    """`jobs` must list each job after those that make its inputs."""
    for job in jobs:
        order, reason = Path(order_path(layout, job)), next(objections(job), None)
        # The time makes each stale order new to Snakemake, which would skip an input with a known checksum.
        _write(order, json.dumps({"job": asdict(job), "stale": reason and [reason, time.time_ns()]}))
        products = _times(job.products)
        if not reason:
            _set_time(order, 0)
            newest = max([_LONG_AGO_NS, *_times([*job.inputs.values(), *job.after]).values()])
            for product in (path for path, written in products.items() if written < newest):
                _set_time(product, newest)
        elif products:  # Snakemake looks at the oldest output, whatever the clock said when it was written.
            _set_time([*products][-1], _LONG_AGO_NS)


def write_config(layout: Layout, config: Config) -> str:
    """Saves the config with the command line's changes, for `giof audit`. Returns its path."""
    _write(Path(path := f"{layout.work}/config.json"), json.dumps(config))
    return path


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(text)
    draft.replace(path)


def _times(paths: Iterable[str]) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in map(Path, paths) if path.exists()}


def _set_time(path: Path, nanoseconds: int) -> None:
    os.utime(path, ns=(nanoseconds, nanoseconds))
