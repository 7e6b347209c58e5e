"""Writes Table 4."""

from giof.report.table4 import table4
from giof.report.tables import write_table
from giof.stages._frames import datasets, frames
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    tidy = frames(work)
    table = table4(tidy["scores"], tidy["runs"], datasets(work)[0], work.settings["share"], work.settings["methods"])
    write_table(table, "table4", work.outputs)
    return {"summary": "written"}
