"""Draws Figures 1, 3 and 4."""

import pandas as pd

from giof.report import style
from giof.report.theory_figures import FIGURES, KEY
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    note = f"{style.literal(work.settings['note'])}\n{KEY}"
    for name, panels in FIGURES.items():
        with style.figure(name, work.outputs, 2, 2, note) as axes:
            for (role, draw), panel in zip(panels, axes.flat, strict=True):
                draw(panel, pd.read_parquet(work.inputs[role]))
    return {"summary": "Figures 1, 3 and 4"}
