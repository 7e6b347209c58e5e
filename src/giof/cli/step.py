"""`giof step`: runs one job of the workflow. `snakemake --printshellcmds` shows these commands."""

import argparse
import json
import sys
import time
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from giof.errors import GiofError

#: The steps whose whole log is meant for the terminal. Of the others it gets the last line.
_SHOWN_WHOLE = ("ablation_row", "variant_row", "reuse")


def add_commands(commands: Any) -> None:
    """Add the command to the parser's subcommands."""
    parser = commands.add_parser("step", help="run one job of the workflow; Snakemake calls this")
    add = parser.add_argument
    add("step", metavar="STEP", help="a function in giof.study.steps, named as its rule is")
    add("--settings", type=json.loads, required=True, metavar="JSON", help="all that decides the result")
    add("--input", type=Path, nargs="*", default=[], metavar="FILE", help="other jobs' files, and their records")
    add("--output", type=Path, nargs="*", default=[], metavar="FILE", help="what to write; a .json is the record")
    add("--sources", type=json.loads, default={}, metavar="JSON", help="the paths of files that no job made, by role")
    add("--device", choices=["auto", "cpu", "cuda"], default="cpu")
    add("--log", type=Path, required=True, metavar="FILE")
    parser.set_defaults(command=_run)


def _run(arguments: argparse.Namespace) -> int:
    from giof.study.jobs import ENTRY_POINTS, Job
    from giof.study.runner import run_job
    from giof.study.steps import Work

    if arguments.step not in ENTRY_POINTS:
        raise GiofError(f"there is no step {arguments.step!r}; the steps are {', '.join(ENTRY_POINTS)}")
    job = Job(arguments.step, arguments.settings)
    record = next((path for path in arguments.output if path.suffix == ".json"), None)
    outputs = {path.name: path for path in arguments.output if path != record}
    work = Work(job.settings, arguments.input, outputs, arguments.sources, arguments.device)
    labels = [str(job.settings[key]) for key in ("dataset", "share", "method", "seed") if key in job.settings]
    title = " ".join([job.step, *labels]) if "seed" in job.settings or "share" not in job.settings else job.step

    started = time.perf_counter()
    arguments.log.parent.mkdir(parents=True, exist_ok=True)
    with arguments.log.open("w", encoding="utf-8") as log, redirect_stdout(log):
        try:
            run_job(job, work, record, arguments.log.with_suffix(".drafts"))
        except Exception as error:
            traceback.print_exc(file=log)
            cause = error if isinstance(error, GiofError) else f"{type(error).__name__}: {error} (see {arguments.log})"
            raise GiofError(f"{title} failed: {cause}") from error

    printed = arguments.log.read_text(encoding="utf-8")
    if job.step in _SHOWN_WHOLE:
        print(printed, end="")
    else:
        summary = printed.splitlines()[-1] if printed else "written"
        print(f"{title}: {summary} ({time.perf_counter() - started:.0f} s)", file=sys.stderr)
    return 0
