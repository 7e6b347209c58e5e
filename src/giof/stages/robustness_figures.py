"""Draws Figures 2, 5 and 6."""

from giof.report.robustness import Robustness
from giof.report.summary import where
from giof.stages._frames import datasets, frames
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    share, methods = work.settings["shares"][0], work.settings["methods"]
    tidy = {name: where(frame, share=share, method=methods) for name, frame in frames(work).items()}
    Robustness(tidy["scores"], tidy["hops"], datasets(work), share, methods).draw(work.outputs)
    return {"summary": "Figures 2, 5 and 6 drawn"}
