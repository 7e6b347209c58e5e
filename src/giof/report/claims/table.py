"""All the claims as one table."""

from dataclasses import asdict

import pandas as pd

from giof.report.bootstrap import MIN_DAYS
from giof.report.claims import comparisons, values
from giof.report.claims.verdicts import Evidence
from giof.report.names import REFERENCE_NOTE, data_note
from giof.report.summary import text_frame
from giof.report.tables import Bold, Table

_HEADERS = {
    "claim": "Claim",
    "setting": "Setting",
    "paper": "Paper",
    "ours": "Ours",
    "interval": "95% interval",
    "verdict": "Verdict",
}
_NOTES = (
    "A bold row holds only if all the rows that it sums up do. A gain is the percentage by which GIOF's MAE is lower. "
    f"Intervals come from a paired bootstrap over test days and seeds, and need {MIN_DAYS} test days.",
    "A paper cell is empty where the available text lacks the value; it lacks all of GIOF's own rows. "
    "The rules for the verdicts are in docs/claims.md.",
    REFERENCE_NOTE,
)


def claims_table(evidence: Evidence) -> Table:
    groups = (
        comparisons.against_baselines,
        comparisons.against_ablations,
        comparisons.against_the_reference,
        values.table2,
        values.table3,
        values.maes,
        values.design_targets,
    )
    rows = [asdict(claim) for group in groups for claim in group(evidence)]
    shown = [
        (header, [Bold(row[name]) if row["headline"] and row[name] else row[name] for row in rows])
        for name, header in _HEADERS.items()
    ]
    caption = "The paper's claims beside our results. Each verdict is about our reconstruction, on these data."
    return Table(caption, data_note(evidence.datasets), pd.DataFrame(rows), text_frame(shown), _NOTES)
