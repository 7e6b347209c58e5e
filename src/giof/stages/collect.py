"""Joins the scores of all runs into the study's tidy Parquet files."""

from giof.report.gather import gather
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    tidy = gather(work.settings["runs"], work.inputs)
    for name, frame in tidy.items():
        frame.to_parquet(work.outputs[name], index=False, compression="zstd")
    return {"summary": f"{len(tidy['scores']):,} scores of {len(tidy['runs'])} runs"}
