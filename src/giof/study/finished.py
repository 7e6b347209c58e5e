"""What is made from a finished study's files as they are: its HTML page, and a comparison with another."""

from pathlib import Path

from giof.data.paths import located
from giof.errors import GiofError
from giof.report.names import DatasetLabel, data_note
from giof.report.page import page
from giof.study.plan import stored_config
from giof.study.records import damaged_outputs, read_record, report_records

_SECTIONS = {
    "claims.md": "Claims",
    **{f"table{number}.md": f"Table {number}" for number in range(1, 5)},
    "benchmark.md": "Benchmark",
    "benchmark.png": "Benchmark figure",
    "networks.md": "Networks",
    "variants.md": "Variants",
    **{f"figure{number}.png": f"Figure {number}" for number in range(1, 7)},
}


def write_page(results: Path) -> Path:
    """Write `report.html` into a study's folder, and return its path."""
    config = stored_config(results)
    made = {}
    for record_path in report_records(results):
        for fault in damaged_outputs(record_path):
            raise GiofError(f"{fault}; restore it, or run the workflow again")
        for path in located(read_record(record_path)["outputs"], record_path.parent):
            made[path.name] = (path, record_path)
    sections = {title: made[name] for name, title in _SECTIONS.items() if name in made}
    datasets = [DatasetLabel(**source["labels"]) for source in config["sources"].values()]
    path = results / "report.html"
    path.write_text(page(results.name, data_note(datasets), sections), encoding="utf-8")
    return path


def comparison(first: Path, second: Path) -> str:
    """Give the paired differences between two studies, as Markdown."""
    raise NotImplementedError
