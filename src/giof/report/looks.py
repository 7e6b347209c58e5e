"""Each method's colour and marker, which are the same in every figure."""

from itertools import count

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from giof.protocol import REFERENCE
from giof.report import style
from giof.report.names import method_name

_LOOKS = {
    "gcn": (style.BLUE, "o"),
    "gatv2": (style.ORANGE, "s"),
    "appnp": (style.GREEN, "^"),
    "monet": (style.PURPLE, "D"),
    "ecc": (style.SKY, "v"),
    "giof": (style.RED, "X"),
    "lookup": (style.BLACK, "."),
    "trees": ("#999933", "P"),
    "anchored": ("#332288", "*"),
}
# For other methods: grey, and colours of Paul Tol's colour-blind-safe "muted" scheme.
_SPARE_COLOURS = ("#882255", style.GREY, "#117733", "#44AA99", "#DDCC77", "#CC6677", "#AA4499")
_SPARE_MARKERS = "<>phd8"


def looks(methods: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The colours and the markers."""
    spare = ((_SPARE_COLOURS[n % len(_SPARE_COLOURS)], _SPARE_MARKERS[n % len(_SPARE_MARKERS)]) for n in count())
    found = {method: _LOOKS.get(method) or next(spare) for method in methods}
    return {method: look[0] for method, look in found.items()}, {method: look[1] for method, look in found.items()}


def legend(axes: Axes, methods: list[str], panels: int) -> None:
    """Above the figure of `axes`, which is `panels` wide."""
    (colours, markers), names = looks(methods), [*map(method_name, methods)]
    handles = [
        Line2D([], [], color=colours[m], marker=markers[m], linestyle="--" if m == REFERENCE else "-", label=name)
        for m, name in zip(methods, names, strict=True)
    ]
    fits = sum(len(name) + 7 for name in names) <= 50 * max(panels, 1.6)
    axes.figure.legend(
        handles=handles, loc="outside upper center", ncols=len(names) if fits else 2 + panels, fontsize=8
    )
