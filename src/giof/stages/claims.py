"""Writes the verdict on each claim."""

from giof.report.claims.table import claims_table
from giof.report.claims.verdicts import Evidence
from giof.report.tables import write_table
from giof.stages._frames import datasets, frames
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    study = (work.settings[name] for name in ("shares", "methods", "ablations", "published"))
    table = claims_table(Evidence(frames(work), datasets(work), *study))
    write_table(table, "claims", work.outputs)
    return {"summary": f"{len(table.values)} rows"}
