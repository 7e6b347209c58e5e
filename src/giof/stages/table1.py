"""Writes Table 1."""

from giof.report.table1 import table1
from giof.report.tables import write_table
from giof.stages._frames import datasets, frames
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    grid = {"datasets": datasets(work), "shares": work.settings["shares"], "methods": work.settings["methods"]}
    write_table(table1(**frames(work), **grid), "table1", work.outputs)
    return {"summary": "written"}
