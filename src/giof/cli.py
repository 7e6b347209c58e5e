"""The `giof` command. It imports what a subcommand needs only when that runs."""

import argparse
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import NoReturn

from giof.errors import GiofError
from giof.filling import arguments as filling


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return int(arguments.command(arguments))
    except GiofError as error:
        print(f"giof: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see {self.prog} --help\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="giof", description="Fills gaps in sensor readings, and audits a reproduction of GIOF.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    fill = commands.add_parser("fill", help="fill the gaps in a table of readings, with 90%% intervals")
    filling.add_arguments(fill)
    fill.set_defaults(command=_fill)
    example = commands.add_parser("example", help="write simulated readings and locations, to try `fill` on")
    example.add_argument("folder", type=Path, metavar="FOLDER", help="a new folder")
    example.set_defaults(command=_example)
    audit = commands.add_parser("audit", help="verify a study's artifacts; exits with 0 only if all hold")
    audit.add_argument(
        "study",
        nargs="?",
        metavar="STUDY",
        help="a name in configs/, or a config file (default: all that are finished)",
    )
    audit.add_argument("--all", action="store_true", help="score every checkpoint again, not a sample")
    audit.add_argument(
        "--project", type=Path, default=Path(), help="the Snakefile's folder, if results/ is here and it is not"
    )
    audit.set_defaults(command=_audit)
    job = commands.add_parser("job", help="run one job of the workflow; Snakemake calls this")
    job.add_argument("order", type=Path, help="the file in work/STUDY/orders that describes the job")
    job.add_argument("log", type=Path, help="where its messages go")
    job.set_defaults(command=_job)
    return parser


def _fill(arguments: argparse.Namespace) -> int:
    from giof.filling.command import run

    run(**{name: value for name, value in vars(arguments).items() if name != "command"})
    return 0


def _example(arguments: argparse.Namespace) -> int:
    from giof.filling.example import write_example

    print(write_example(arguments.folder))
    return 0


def _audit(arguments: argparse.Namespace) -> int:
    configs = arguments.project / "configs"
    if not (configs / "paper.yaml").is_file():
        raise GiofError("run this in the giof repository, where configs/ and results/ are")
    if arguments.study is None:
        studies = [
            file for file in sorted(configs.glob("*.yaml")) if Path("results", file.stem, "artifacts.dvc").exists()
        ]
    else:
        studies = [Path(arguments.study) if Path(arguments.study).suffix else configs / f"{arguments.study}.yaml"]
    if not studies:
        raise GiofError("no study of configs/ has run to its end")
    try:
        from giof.audit.run import audit
        from giof.study.config import load_config
        from giof.study.plan import Plan
    except ModuleNotFoundError as error:
        raise GiofError(f"the audit needs {error.name}: pip install '.[workflow]'") from None
    plans = [Plan(load_config(configs / "paper.yaml", study), arguments.project) for study in studies]
    return max(int(not audit(plan, arguments.all)) for plan in plans)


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
            raise GiofError(f"{job.title} failed: {cause}") from error
        print(summary)
    print(summary, file=sys.stderr)
    return 0
