"""Writes the benchmark's table."""

from giof.report.benchmark import benchmark_table
from giof.report.tables import write_table
from giof.stages._frames import datasets, frames
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    table = benchmark_table(**frames(work), datasets=datasets(work), methods=work.settings["methods"])
    write_table(table, "benchmark", work.outputs)
    return {"summary": "written"}
