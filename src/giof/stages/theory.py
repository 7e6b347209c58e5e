"""Runs the checks of the theory. A failed check is recorded and not raised, so that Table 3 can show it."""

import torch

from giof.stages._work import Details, Work
from giof.theory.suite import all_frames


def run(work: Work) -> Details:
    torch.set_num_threads(1)
    frames = all_frames(work.settings["seeds"])
    for role, frame in frames.items():
        frame.to_parquet(work.outputs[role], index=False)
    passed = frames["residuals"]["passed"]
    return {"summary": f"{passed.sum()} of {len(passed)} checks pass"}
