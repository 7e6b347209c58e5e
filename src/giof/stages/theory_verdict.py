"""Fails if a check of the theory did. It is a job of its own, so that Table 3 is still written."""

from giof.errors import GiofError
from giof.stages._frames import frames
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    residuals = frames(work)["residuals"]
    if failed := [f"{row.check} ({row.residual:.3g})" for row in residuals.itertuples() if not row.passed]:
        raise GiofError(f"residuals over their tolerance in Table 3: {'; '.join(failed)}")
    return {"summary": f"all {len(residuals)} checks pass"}
