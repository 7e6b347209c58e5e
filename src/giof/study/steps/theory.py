"""The step that runs the checks of the theory."""

import torch

from giof.study.steps import Work
from giof.theory.suite import all_frames


def theory(work: Work) -> None:
    """Store the frames of every check. A failed check is recorded and not raised, so that Table 3 can show it."""
    torch.set_num_threads(1)
    frames = all_frames(work.settings["seeds"])
    for name, frame in frames.items():
        frame.to_parquet(work.outputs[f"{name}.parquet"], index=False)
    passed = frames["residuals"]["passed"]
    print(f"{passed.sum()} of {len(passed)} checks pass")
