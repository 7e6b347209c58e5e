"""What methods, patterns and data sets are called in tables and figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from giof.protocol import REFERENCE

#: The methods of the paper's Tables 1 and 4. No other method counts for its claims.
PAPER_METHODS = {
    "gcn": "GCN",
    "gatv2": "GATv2",
    "appnp": "APPNP",
    "monet": "MoNet",
    "ecc": "ECC",
    "giof": "GIOF",
    "no_spatial": "No-spatial",
    "static": "Static",
    "shuffled": "Shuffled",
    "one_step": "One-step",
    "geo_mlp": "GeoMLP",
    "free_edge": "FreeEdge",
}
_OTHER_METHODS = {
    "appnp_context": "APPNP + context",
    "transport": "Transport",
    "adapter": "Adapter",
    "lookup": "Lookup",
    "trees": "Trees",
    "anchored": "Anchored GIOF",
}
_EXPLANATIONS = {
    "appnp_context": "APPNP + context is APPNP with the global context that otherwise only GIOF gets.",
    REFERENCE: "The lookup interpolates a sensor's own readings in time, else takes its usual value. It has one run, "
    "since nothing in it is random.",
}
NOT_IN_THE_PAPER = "\N{DAGGER} Not in the paper's experiments."
PATTERN_NAMES = {
    "regional": "regional outages",
    "sensor": "independent sensors",
    "point": "independent points",
    "gap": "contiguous gaps",
}
_DATA_SENTENCES = {
    "simulated": "Simulated data ({}), not real traffic.",
    "excerpt": "Excerpt data ({}), not the full benchmark.",
    "full": "Data: {}.",
}


@dataclass(frozen=True)
class DatasetLabel:
    """What the reports say about a data set."""

    name: str
    label: str
    #: "full", "excerpt" or "simulated".
    kind: str
    unit: str
    #: The paper's data set that it stands for, if any.
    paper_column: str | None

    @property
    def is_the_papers(self) -> bool:
        """Whether it is one of the paper's own data sets, whole."""
        return self.kind == "full" and self.paper_column is not None

    @property
    def with_unit(self) -> str:
        """Its label, followed by the unit of its errors."""
        return f"{self.label} ({self.unit})"


def method_name(method: str) -> str:
    """Give the name that is shown for a method, with a dagger if the paper does not have it."""
    if method in PAPER_METHODS:
        return PAPER_METHODS[method]
    return f"{_OTHER_METHODS.get(method, method)} \N{DAGGER}"


def dagger_notes(methods: Iterable[str]) -> list[str]:
    """Give the note that explains the dagger, if one of the methods has it."""
    marked = [method for method in dict.fromkeys(methods) if method not in PAPER_METHODS]
    if not marked:
        return []
    explanations = [_EXPLANATIONS[method] for method in marked if method in _EXPLANATIONS]
    return [" ".join([NOT_IN_THE_PAPER, *explanations])]


def percent(share: float) -> str:
    """Write a share as a percentage, with no needless digit."""
    return f"{100 * share:g}%"


def condition_name(pattern: str, level: float) -> str:
    """Name a pattern at its level, as in "regional 30%" or "gap 8"."""
    return f"gap {level:g}" if pattern == "gap" else f"{pattern} {percent(level)}"


def data_note(datasets: Sequence[DatasetLabel]) -> str:
    """Say whether the data are simulated, excerpts or whole. Every table and figure carries this note."""
    sentences = []
    for kind, sentence in _DATA_SENTENCES.items():
        labels = [dataset.label for dataset in datasets if dataset.kind == kind]
        if labels:
            sentences.append(sentence.format(", ".join(labels)))
    return " ".join(sentences)
