"""The steps that draw the figures."""

from giof.report import style
from giof.report.benchmark_figure import draw
from giof.report.robustness import Robustness
from giof.report.summary import where
from giof.report.theory_figures import FIGURES, KEY
from giof.study.steps import Work
from giof.study.steps.tables import datasets, frame


def theory_figures(work: Work) -> None:
    """Draw Figures 1, 3 and 4."""
    note = f"{style.literal(work.settings['note'])}\n{KEY}"
    for name, panels in FIGURES.items():
        with style.figure(name, work.outputs, 2, 2, note) as axes:
            for (frame_name, draw_panel), panel in zip(panels, axes.flat, strict=True):
                draw_panel(panel, frame(work, frame_name))
    print("Figures 1, 3 and 4 drawn")


def robustness_figures(work: Work) -> None:
    """Draw Figures 2, 5 and 6."""
    share = work.settings["shares"][0]
    methods = work.settings["methods"]
    scores = where(frame(work, "scores"), share=share, method=methods)
    by_sensor = where(frame(work, "by_sensor"), share=share, method=methods)
    Robustness(scores, by_sensor, datasets(work), share, methods).draw(work.outputs)
    print("Figures 2, 5 and 6 drawn")


def benchmark_figures(work: Work) -> None:
    """Draw the benchmark's figure."""
    draw(frame(work, "days"), datasets(work), work.settings["methods"], work.outputs)
    print("drawn")
