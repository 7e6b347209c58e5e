"""The commands that look at finished studies: `giof audit`, `giof compare` and `giof report`."""

import argparse
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from giof.errors import GiofError


def add_commands(commands: Any) -> None:
    """Add the three commands to the parser's subcommands."""
    audit = commands.add_parser("audit", help="verify a study's artifacts; exits with 0 only if all hold")
    add = audit.add_argument
    add(
        "study",
        nargs="?",
        metavar="STUDY",
        help="a name in configs/, or a config file (default: all that are finished)",
    )
    add("--all", action="store_true", help="score every checkpoint again, not a sample")
    add("--project", type=Path, default=Path(), help="the Snakefile's folder, if results/ is here and it is not")
    add("--config", type=json.loads, metavar="JSON", help="keys to merge over the study's config file")
    audit.set_defaults(command=_audit)

    compare = commands.add_parser(
        "compare",
        help="give the paired differences between two studies' scores",
        description="Give the second study's test MAE minus the first's, with 95% intervals, wherever both hid the "
        "same readings. Where they did not, say why.",
    )
    compare.add_argument("studies", nargs=2, metavar="STUDY", help="a name in results/, or a study's folder")
    compare.set_defaults(command=_compare)

    report = commands.add_parser("report", help="write a study's tables, figures and verdicts as one HTML file")
    report.add_argument("study", metavar="STUDY", help="a name in results/, or a study's folder")
    report.set_defaults(command=_report)


def _audit(arguments: argparse.Namespace) -> int:
    configs = arguments.project / "configs"
    if not (configs / "paper.yaml").is_file():
        raise GiofError("run this in the giof repository, where configs/ and results/ are")
    if arguments.study is None and arguments.config is not None:
        files = [configs / "paper.yaml"]
    elif arguments.study is None:
        files = [
            file for file in sorted(configs.glob("*.yaml")) if Path("results", file.stem, "artifacts.dvc").exists()
        ]
    elif Path(arguments.study).suffix:
        files = [Path(arguments.study)]
    else:
        files = [configs / f"{arguments.study}.yaml"]
    if not files:
        raise GiofError("no study of configs/ has run to its end")
    with _workflow_extra():
        from giof.study.audit.run import audit
    passed = [audit(file, arguments.config or {}, arguments.project, arguments.all) for file in files]
    return 0 if all(passed) else 1


def _compare(arguments: argparse.Namespace) -> int:
    with _workflow_extra():
        from giof.study.finished import comparison
    print(comparison(*map(_folder, arguments.studies)))
    return 0


def _report(arguments: argparse.Namespace) -> int:
    with _workflow_extra():
        from giof.study.finished import write_page
    print(write_page(_folder(arguments.study)))
    return 0


def _folder(study: str) -> Path:
    for folder in (Path("results", study), Path(study)):
        if (folder / "scores.parquet").is_file():
            return folder
    raise GiofError(f"neither results/{study} nor {study} holds the scores of a study")


@contextmanager
def _workflow_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise GiofError(f"this command needs {error.name}: pip install '.[workflow]'") from None
