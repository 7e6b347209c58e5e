"""Geometry-induced operator families, and filling the gaps in a table of sensor readings.

The public names load on first use, so that commands which need no torch start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from giof.errors import GiofError
    from giof.filling.api import fill
    from giof.operators.adapter import ResidualAdapter
    from giof.operators.family import OperatorFamily
    from giof.operators.propagation import GIOFConv, PropagationLayer
    from giof.operators.transport import BalancedTransportLayer

__all__ = [
    "BalancedTransportLayer",
    "GIOFConv",
    "GiofError",
    "OperatorFamily",
    "PropagationLayer",
    "ResidualAdapter",
    "fill",
]

#: The module of each public name.
HOMES = {
    "BalancedTransportLayer": "giof.operators.transport",
    "GIOFConv": "giof.operators.propagation",
    "GiofError": "giof.errors",
    "OperatorFamily": "giof.operators.family",
    "PropagationLayer": "giof.operators.propagation",
    "ResidualAdapter": "giof.operators.adapter",
    "fill": "giof.filling.api",
}


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'giof' has no attribute {name!r}")
    return getattr(import_module(HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
