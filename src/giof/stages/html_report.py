"""Writes the study as one self-contained HTML file."""

from giof.report.names import data_note
from giof.report.page import page
from giof.stages._frames import datasets
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    sections = {title: (work.inputs[title], work.inputs[f"{title} record"]) for title in work.settings["titles"]}
    work.outputs["page"].write_text(page(work.settings["study"], data_note(datasets(work)), sections), encoding="utf-8")
    return {"summary": f"results/{work.settings['study']}/report.html"}
