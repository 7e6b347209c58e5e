"""What a person is told at the start of a study, and at its end."""

import csv
import shutil
import sys
from pathlib import Path

from giof.errors import GiofError

#: The file and the title of each protocol's main table.
_MAIN_TABLES = {
    "paper": ("table1", "Table 1"),
    "benchmark": ("benchmark", "Benchmark"),
    "networks": ("networks", "Networks"),
}


def gpus_for_a_job(device: str, ask_torch: bool) -> int:
    """Count the GPUs that a job uses under the config's `device`, and say so if one is here that torch cannot use.

    Args:
        ask_torch: whether the jobs have this machine and this torch. It takes seconds, so only with a driver.
    """
    if device != "auto":
        return int(device == "cuda")
    if not shutil.which("nvidia-smi"):
        return 0
    if ask_torch:
        from giof.experiment.device import check_gpu

        try:
            check_gpu()
        except GiofError as obstacle:
            print(f"giof: this machine has an NVIDIA driver, but {obstacle}; the CPU is used.", file=sys.stderr)
            return 0
    return 1


def closing_words(study: str, protocol: str) -> str:
    """Give the main table, the verdicts that sum up the rest, and where the files are."""
    results = Path("results", study)
    name, title = _MAIN_TABLES[protocol]
    table = (results / "tables" / f"{name}.md").read_text(encoding="utf-8")
    lines = ["", f"{title}. {table}"]
    if protocol == "paper":
        lines += ["Verdicts:", *_verdicts(results / "claims.csv"), "", f"Claims:   {results}/claims.md"]
    lines.append(f"Tables:   {results}/tables/")
    if protocol != "networks":
        lines.append(f"Figures:  figures/{study}/")
    lines.append(f"Scores:   {results}/scores.parquet\n")
    return "\n".join(lines)


def _verdicts(claims: Path) -> list[str]:
    with claims.open(encoding="utf-8", newline="") as file:
        headlines = [row for row in csv.DictReader(file) if row["headline"] == "True"]
    return [f"  {row['verdict']:<15} {row['claim']}: {row['ours']}" for row in headlines]
