"""Draws the benchmark's figure."""

from giof.report.benchmark_figure import draw
from giof.stages._frames import datasets, frames
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    draw(frames(work)["days"], datasets(work), work.settings["methods"], work.outputs)
    return {"summary": "drawn"}
