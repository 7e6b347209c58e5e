"""Writes the table of the variants beside their bases."""

from giof.report.tables import write_table
from giof.report.variants import variants_table
from giof.stages._frames import datasets, frames
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    table = variants_table(frames(work)["days"], datasets(work), work.settings["bases"], work.settings["gains"])
    write_table(table, "variants", work.outputs)
    return {"summary": "written"}
