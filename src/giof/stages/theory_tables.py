"""Writes Tables 2 and 3."""

import pandas as pd

from giof.report.tables import write_table
from giof.report.theory_tables import table2, table3
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    for name, build, role in (("table2", table2, "identifiability"), ("table3", table3, "residuals")):
        write_table(build(pd.read_parquet(work.inputs[role]), work.settings["note"]), name, work.outputs)
    return {"summary": "Tables 2 and 3"}
