"""The `giof` command. Each subcommand is a module, which imports what it needs only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from giof.cli import fill, step, studies
from giof.errors import GiofError


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    parser = _Parser(prog="giof", description="Fills gaps in sensor readings, and audits a reproduction of GIOF.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (fill, studies, step):
        module.add_commands(commands)
    arguments = parser.parse_args(argv)
    try:
        return int(arguments.command(arguments))
    except GiofError as error:
        print(f"giof: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader has had enough, as `head` does. Python would fail again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see {self.prog} --help\n")
