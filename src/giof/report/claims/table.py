"""All the claims as one table."""

from dataclasses import asdict

import pandas as pd

from giof.report.bootstrap import interval_note
from giof.report.claims import comparisons, values
from giof.report.claims.verdicts import Reproduction
from giof.report.names import dagger_notes, data_note
from giof.report.tables import Bold, ReportTable

#: The fields of a `Claim` that people are shown, with their headers.
HEADERS = {
    "claim": "Claim",
    "setting": "Setting",
    "paper": "Paper",
    "ours": "Ours",
    "interval": "95% interval",
    "verdict": "Verdict",
}
VERDICT_NOTE = (
    'Only the theory and the paper\'s own full data can give the verdicts "reproduced" and "not reproduced". '
    "Elsewhere a claim holds, or does not hold, on these data."
)
_GROUPS = (
    comparisons.against_baselines,
    comparisons.against_ablations,
    comparisons.against_other_methods,
    values.table2,
    values.table3,
    values.table1_maes,
    values.table4_maes,
    values.ranks,
    values.parameter_counts,
)


def claims_table(study: Reproduction) -> ReportTable:
    """Give a row to each of the paper's claims, with our result and a verdict."""
    claims = [claim for group in _GROUPS for claim in group(study)]
    rows = []
    for claim in claims:
        cells = [getattr(claim, field) for field in HEADERS]
        rows.append([Bold(cell) if claim.headline and cell else cell for cell in cells])

    notes = [
        f"{VERDICT_NOTE} A bold row holds only if all the rows that it sums up do. The rules are in docs/claims.md.",
        f"A gain is the percentage by which GIOF's MAE is lower. {interval_note(study.frames.days)} "
        "The level of a gap is its length in steps.",
        "A paper cell is empty where the available text lacks the value; it lacks all of GIOF's own rows.",
        *dagger_notes([*study.methods, *study.ablations]),
    ]
    caption = "The paper's claims beside our results. Each verdict is about our reconstruction, on these data."
    frame = pd.DataFrame([asdict(claim) for claim in claims])
    return ReportTable(caption, data_note(study.datasets), frame, list(HEADERS.values()), rows, notes)
