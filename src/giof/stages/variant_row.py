"""Writes one variant beside its base, from their runs alone."""

from giof.report.gather import gather
from giof.report.tables import write_table
from giof.report.variants import variants_table
from giof.stages._frames import datasets
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    days = gather(work.settings["runs"], work.inputs)["days"]
    write_table(variants_table(days, datasets(work), work.settings["bases"]), "row", work.outputs)
    return {"summary": "written"}
