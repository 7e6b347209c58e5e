"""The `giof` command. It imports what a subcommand needs only when that runs."""

import argparse
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from giof.errors import GiofError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return int(arguments.command(arguments))
    except GiofError as error:
        print(f"giof: {error}", file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="giof", description="An independent reproduction of the GIOF paper.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    job = commands.add_parser("job", help="run one job of the workflow; Snakemake calls this")
    job.add_argument("order", type=Path, help="the file in work/STUDY/orders that describes the job")
    job.add_argument("log", type=Path, help="where its messages go")
    job.set_defaults(command=_job)
    return parser


def _job(arguments: argparse.Namespace) -> int:
    from giof.study.orders import read_order
    from giof.study.runner import run_job

    job = read_order(arguments.order)
    with arguments.log.open("w", encoding="utf-8") as log, redirect_stdout(log):
        try:
            summary = run_job(job, arguments.order.parent)
        except Exception as error:
            traceback.print_exc(file=log)
            cause = error if isinstance(error, GiofError) else f"{type(error).__name__}: {error} (see {arguments.log})"
            raise GiofError(f"{' '.join([job.rule, *job.key])} failed: {cause}") from error
        print(summary)
    print(summary, file=sys.stderr)
    return 0
