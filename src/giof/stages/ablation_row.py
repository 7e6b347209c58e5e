"""Writes one row of Table 4 beside the paper's, from that variant's runs alone."""

from giof.report.gather import gather
from giof.report.table4 import beside_the_paper, table4
from giof.report.tables import write_table
from giof.stages._frames import datasets
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    tidy = gather(work.settings["runs"], work.inputs)
    row = table4(tidy["scores"], tidy["runs"], datasets(work)[0], work.settings["share"], [work.settings["method"]])
    write_table(beside_the_paper(row, work.settings["published"]), "row", work.outputs)
    return {"summary": "written"}
