"""Messages name an option as Python and the configs do. The command has flags."""

import re

_OPTION = re.compile(r"the option ([a-z_]+)(?: to (\S+) if (that means 'no reading', or else) to none)?")


def as_flags(message: str) -> str:
    return _OPTION.sub(_flag, message)


def _flag(found: re.Match[str]) -> str:
    flag = f"--{found[1].replace('_', '-')}"
    return f"{flag} {found[2]} if {found[3]} {flag} none" if found[2] else flag
