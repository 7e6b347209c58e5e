"""How methods, patterns and data sets are called in tables and figures."""

from collections.abc import Sequence
from dataclasses import dataclass

METHODS = {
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
    "transport": "Transport",
    "adapter": "Adapter",
    "lookup": "Lookup \N{DAGGER}",
    "trees": "Trees",
    "anchored": "Anchored GIOF",
}
REFERENCE_NOTE = (
    "\N{DAGGER} Not in the paper: a sensor's own readings interpolated in time, else its usual value. "
    "Nothing in it is random, so it has one run."
)
PATTERNS = {"regional": "Regional outages", "sensor": "Independent sensors", "point": "Independent points"}


@dataclass(frozen=True)
class DatasetLabel:
    """`kind` is "full", "excerpt" or "simulated". `paper_column` is the paper's data set that it stands for."""

    name: str
    label: str
    kind: str
    unit: str
    paper_column: str | None


def method_name(method: str) -> str:
    return METHODS.get(method, method)


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def data_note(datasets: Sequence[DatasetLabel]) -> str:
    """The sentence that every artifact carries."""
    sentences = {
        "simulated": "Simulated data ({}), not real traffic.",
        "excerpt": "Excerpt data ({}), not the full benchmark.",
        "full": "Data: {}.",
    }
    labels = {kind: [dataset.label for dataset in datasets if dataset.kind == kind] for kind in sentences}
    return " ".join(sentences[kind].format(", ".join(names)) for kind, names in labels.items() if names)
