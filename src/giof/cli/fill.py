"""`giof fill`, and `giof example`, which writes files to try it on."""

import argparse
from pathlib import Path
from typing import Any


def add_commands(commands: Any) -> None:
    """Add both commands to the parser's subcommands."""
    fill = commands.add_parser("fill", help="fill the gaps in a table of readings, with 90%% intervals")
    _add_arguments(fill)
    fill.set_defaults(command=_fill)
    example = commands.add_parser("example", help="write simulated readings and locations, to try `fill` on")
    example.add_argument("folder", type=Path, metavar="FOLDER", help="a new folder")
    example.set_defaults(command=_example)


def _fill(arguments: argparse.Namespace) -> int:
    from giof.filling.command import run

    run(**{name: value for name, value in vars(arguments).items() if name != "command"})
    return 0


def _example(arguments: argparse.Namespace) -> int:
    from giof.filling.example import write_example

    print(write_example(arguments.folder))
    return 0


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Fills every gap with the method that does best on held-out days. Beside OUT it writes each filled cell with "
        "its 90% interval (.cells), the sensors' health (.health) and a picture (.gaps.png)."
    )
    add = parser.add_argument
    add("readings", nargs="+", metavar="READINGS", help="wide or long tables: CSV, Parquet, xlsx or .h5")
    add("--sensors", metavar="FILE", help="ids with latitude and longitude, or with x and y")
    add("--distances", metavar="FILE", help="road distances: from, to, cost")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="a .csv, .tsv, .parquet or .xlsx file")
    add("-q", "--quiet", action="store_true", help="print errors only")

    add = parser.add_argument_group("filling").add_argument
    add("--missing", action="append", metavar="VALUE", help="a value that means 'no reading', such as 0; or none")
    add("--max-gap", metavar="TIME", help="leave longer gaps empty, such as 6h or 2d")
    add("--drop-stuck", action="store_true", help="treat long runs of one value as gaps")
    add("--unlocated", choices=["fill", "leave"], help="what to do with sensors that have no location")
    add("--save-model", type=Path, metavar="FILE", help="keep the fitted model")
    add("--model", metavar="FILE", help="use a saved model; --sensors is then not needed")

    add = parser.add_argument_group("reading", "A COLUMN is a name, or a position from 1.").add_argument
    add("--time", action="append", metavar="COLUMN", help="the timestamps; or DATE,TIME")
    add("--id", metavar="COLUMN", help="the sensor ids of a long table")
    add("--value", metavar="COLUMN", help="the readings of a long table")
    add("--valid", action="append", metavar="TEST", help="readings that fail are gaps, such as 'observed>=50'")
    add("--where", action="append", metavar="TEST", help="rows that fail are left out, such as 'type=ML'")
    add("--step", metavar="TIME", help="average the readings over steps of this length, such as 15min")
    add("--duplicates", choices=["first", "last", "mean"], help="how to join readings of one sensor and time")
    add("--timezone", metavar="ZONE", help="whose clock changes the times follow, such as Europe/Madrid or UTC")
    add("--dayfirst", nargs="?", const=True, type=_truth, metavar="true|false", help="the order in 01/02/2024")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", help="of text files that are not UTF-8, such as cp1252")
    add("--sheet", help="the sheet of readings in a workbook")
    add("--sensor-id", metavar="COLUMN", help="the ids in the file of sensors")


def _truth(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"takes true or false, not {text!r}")
    return text.lower() == "true"
