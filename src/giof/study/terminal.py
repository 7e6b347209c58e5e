"""What a person sees while a study runs, and at its end."""

import csv
import logging
from pathlib import Path

from giof.study.layout import Layout

_CHATTER = "Select jobs to execute", "Removing temporary output", "Removing output files of failed job"


class Progress(logging.Filter):
    """Each job prints its own line, so of Snakemake's lines for each job only every 5% of progress is kept."""

    def __init__(self) -> None:
        super().__init__()
        self._twentieths = 0

    def filter(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event == "progress":
            before, self._twentieths = self._twentieths, 20 * vars(record)["done"] // vars(record)["total"]
            return self._twentieths != before
        return event not in ("job_started", "job_finished") and not str(record.msg).startswith(_CHATTER)


def closing_words(layout: Layout, protocol: str) -> str:
    """The main table, the verdicts that sum up the rest, and where the files are."""
    name, title = ("table1", "Table 1") if protocol == "paper" else ("benchmark", "Benchmark")
    table = Path(layout.tables(name)[f"{name}.md"]).read_text(encoding="utf-8")
    places = [
        f"Tables:   {layout.results}/tables/",
        f"Figures:  {layout.figures}/",
        f"Scores:   {layout.results}/scores.parquet",
    ]
    return "\n".join(["", f"{title}. {table}", *(_verdicts(layout) if protocol == "paper" else []), *places, ""])


def _verdicts(layout: Layout) -> list[str]:
    with Path(layout.results, "claims.csv").open(encoding="utf-8", newline="") as file:
        claims = [row for row in csv.DictReader(file) if row["headline"] == "True"]
    verdicts = [f"  {row['verdict']:<15} {row['claim']}: {row['ours']}" for row in claims]
    return ["Verdicts:", *verdicts, "", f"Claims:   {layout.results}/claims.md"]
