"""One HTML file with a study's verdicts, tables and figures, and how each was made. It loads nothing else."""

import base64
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt

from giof.data.ids import inert
from giof.report.claims import verdicts
from giof.report.claims.table import HEADERS, VERDICT_NOTE
from giof.report.names import method_name

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
nav a { margin-right: .8rem; white-space: nowrap }
section { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; border-bottom: 1px solid #e4e4e4; text-align: left; vertical-align: top }
td[style*="right"], .beside td { white-space: nowrap }
.beside td:nth-child(2n) { border-left: 1px solid #e4e4e4 }
img { max-width: min(100%, 52rem) }
summary { cursor: pointer }
.claim { padding: .35rem 0; border-bottom: 1px solid #e4e4e4 }
.claim table { margin: .6rem 0 .6rem 1rem }
.verdict { display: inline-block; min-width: 7rem; padding: 0 .4rem; border-radius: .25rem; text-align: center;
  background: #eee; white-space: nowrap }
.for { background: #d3e8f5 }
.against { background: #fadcc4 }
.provenance { color: #555; font-size: 13px; margin-top: .6rem }
pre { white-space: pre-wrap; overflow-wrap: anywhere }
"""
_VERDICT_CLASSES = {
    verdicts.REPRODUCED: "verdict for",
    verdicts.HOLDS: "verdict for",
    verdicts.NOT_REPRODUCED: "verdict against",
    verdicts.DOES_NOT_HOLD: "verdict against",
}
#: The groups of claims that have a row for each method and setting, and are shown as the paper's tables are.
_MAE_GROUPS = ("Table 1: MAE", "Table 4: MAE")


@dataclass(frozen=True)
class Artifact:
    """A file that the page shows, and the record of the job that made it."""

    path: Path
    record: Mapping[str, Any]


def page(study: str, note: str, claims: Artifact | None, artifacts: Mapping[str, Artifact]) -> str:
    """Give the whole page. It opens with the verdicts, in a study that has any.

    Args:
        note: what the data were.
        claims: the CSV file of the claims.
        artifacts: the Markdown and PNG files, by title.
    """
    sections = {}
    if claims is not None:
        rows = _read_claims(claims.path)
        sections["Verdicts"] = _verdicts(rows) + _provenance(claims.record)
        sections["Beside the paper"] = _beside_the_paper(rows)
    for title, artifact in artifacts.items():
        sections[title] = _content(title, artifact.path) + _provenance(artifact.record)

    heading = escape(f"GIOF reproduction: the {study} study")
    links = " ".join(f'<a href="#{_anchor(title)}">{escape(title)}</a>' for title in sections)
    lines = [
        "<!doctype html>",
        '<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>{heading}</title><style>{_STYLE}</style></head>",
        f"<body><h1>{heading}</h1>",
        f"<p>An independent reconstruction from the paper's abstract and captions. <strong>{escape(note)}</strong></p>",
        f"<nav>{links}</nav>",
        *(
            f'<section id="{_anchor(title)}"><h2>{escape(title)}</h2>{html}</section>'
            for title, html in sections.items()
        ),
        "</body></html>",
    ]
    return "\n".join(lines) + "\n"


def _read_claims(path: Path) -> pd.DataFrame:
    """Read every cell as the text that it was, without the apostrophe that guards a spreadsheet."""
    cells = pd.read_csv(path, dtype=str, keep_default_na=False)
    return cells.map(lambda cell: cell[1:] if inert(cell[1:]) == cell else cell)


def _verdicts(claims: pd.DataFrame) -> str:
    """Give a line to each claim that sums up others, which opens to show those."""
    parts = [f"<p>{escape(VERDICT_NOTE)} Open a line for its evidence: it holds only if all of that does.</p>"]
    is_headline = claims["headline"] == "True"
    for headline in claims[is_headline].itertuples():
        evidence = claims[~is_headline & (claims["group"] == headline.group)]
        paper = f" Paper: {headline.paper}." if headline.paper else ""
        line = f"<strong>{escape(headline.claim)}.</strong>{escape(f'{paper} Ours: {headline.ours}.')}"
        parts.append(
            f'<details class="claim"><summary>{_badge(headline.verdict)} {line}</summary>'
            f"{_claims_table(evidence, list(HEADERS))}</details>"
        )
    parts.append(
        "<p>A gain is the percentage by which GIOF's MAE is lower. \N{DAGGER} marks what is not in the paper. "
        "The rules are in docs/claims.md.</p>"
    )
    return "\n".join(parts)


def _beside_the_paper(claims: pd.DataFrame) -> str:
    """Set each published number beside ours, table by table."""
    parts = [
        "<p>A paper cell is empty where the available text lacks the value; it lacks all of GIOF's own rows. The "
        "paper's MAEs are on the full PEMS-BAY and METR-LA, so ours can be held to them only there.</p>"
    ]
    numbers = claims[(claims["headline"] != "True") & (claims["gain"] == "") & (claims["ours"] != "not run")]
    groups = dict(list(numbers.groupby("group")))
    for name in sorted(groups, key=lambda name: (not name.startswith("Table"), name)):
        rows = groups[name]
        if name not in _MAE_GROUPS:
            parts.append(f"<h3>{escape(name)}</h3>{_claims_table(rows, ['setting', 'paper', 'ours', 'verdict'])}")
        elif (rows["paper"] == "").all():
            parts.append(f"<h3>{escape(name)}</h3><p>The paper has no numbers for these data.</p>")
        else:
            parts.append(f"<h3>{escape(name)}</h3>{_side_by_side(rows)}")
    return "\n".join(parts)


def _side_by_side(claims: pd.DataFrame) -> str:
    """Give a row to each method, and to each setting two columns: the paper's MAE, and ours."""
    settings = claims["setting"].unique()
    rows = []
    for method, by_setting in claims.groupby("method", sort=False):
        cells = [escape(method_name(method))]
        for claim in by_setting.itertuples():
            is_judged = claim.verdict not in ("", verdicts.NOT_COMPARABLE)
            ours = f"{escape(claim.ours)}<br>{_badge(claim.verdict)}" if is_judged else escape(claim.ours)
            cells += [escape(claim.paper), ours]
        rows.append(_row("td", cells))
    above = "".join(f'<th colspan="2">{escape(setting)}</th>' for setting in settings)
    header = _row("th", ["Method", *["Paper", "Ours"] * len(settings)])
    return f'<table class="beside"><tr><th></th>{above}</tr>{header}{"".join(rows)}</table>'


def _claims_table(claims: pd.DataFrame, columns: Sequence[str]) -> str:
    columns = [column for column in columns if (claims[column] != "").any()]
    rows = [_row("th", [escape(HEADERS[column]) for column in columns])]
    for _, claim in claims.iterrows():
        cells = [_badge(claim[column]) if column == "verdict" else escape(claim[column]) for column in columns]
        rows.append(_row("td", cells))
    return f"<table>{''.join(rows)}</table>"


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>\n"


def _badge(verdict: str) -> str:
    return f'<span class="{_VERDICT_CLASSES.get(verdict, "verdict")}">{escape(verdict)}</span>'


def _anchor(title: str) -> str:
    return title.lower().replace(" ", "-")


def _content(title: str, file: Path) -> str:
    if file.suffix == ".png":
        encoded = base64.b64encode(file.read_bytes()).decode()
        return f'<img alt="{escape(title)}" src="data:image/png;base64,{encoded}">'
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    return markdown.render(file.read_text(encoding="utf-8"))


def _provenance(record: Mapping[str, Any]) -> str:
    commit = (record["commit"] or "unknown")[:10]
    edited = ", edited" if record["uncommitted_changes"] else ""
    line = f"Provenance: rule {record['rule']}, code {record['code'][:10]}, commit {commit}{edited}"
    whole = json.dumps(record, indent=1)
    return f'<details class="provenance"><summary>{escape(line)}</summary><pre>{escape(whole)}</pre></details>'
