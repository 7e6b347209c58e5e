"""One HTML file with every table, figure and claim of a study, and how each was made. It loads nothing else."""

import base64
import json
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
nav a { margin-right: .8rem; white-space: nowrap }
section { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; border-bottom: 1px solid #e4e4e4; text-align: left; vertical-align: top }
td[style*="right"] { white-space: nowrap }
img { max-width: min(100%, 52rem) }
details { color: #555; font-size: 13px; margin-top: .6rem }
pre { white-space: pre-wrap; overflow-wrap: anywhere }
"""


def page(study: str, note: str, sections: Mapping[str, tuple[Path, Path]]) -> str:
    """`sections` maps each title to its file, Markdown or PNG, and to the record of the job that made it."""
    links = " ".join(f'<a href="#{_anchor(title)}">{escape(title)}</a>' for title in sections)
    body = "\n".join(
        f'<section id="{_anchor(title)}"><h2>{escape(title)}</h2>{_content(title, file)}{_provenance(record)}</section>'
        for title, (file, record) in sections.items()
    )
    heading = escape(f"GIOF reproduction: the {study} study")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width"><title>{heading}</title><style>{_STYLE}</style></head>\n'
        f"<body><h1>{heading}</h1><p>An independent reconstruction from the paper's abstract and captions. "
        f"<strong>{escape(note)}</strong></p><nav>{links}</nav>\n{body}\n</body></html>\n"
    )


def _anchor(title: str) -> str:
    return title.lower().replace(" ", "-")


def _content(title: str, file: Path) -> str:
    if file.suffix == ".png":
        return f'<img alt="{escape(title)}" src="data:image/png;base64,{base64.b64encode(file.read_bytes()).decode()}">'
    return MarkdownIt("commonmark", {"html": False}).enable("table").render(file.read_text(encoding="utf-8"))


def _provenance(path: Path) -> str:
    record: dict[str, Any] = json.loads(path.read_bytes())
    commit = (record["commit"] or "unknown")[:10] + (", edited" if record["uncommitted_changes"] else "")
    line = f"Provenance: rule {record['rule']}, code {record['code'][:10]}, commit {commit}"
    return f"<details><summary>{escape(line)}</summary><pre>{escape(json.dumps(record, indent=1))}</pre></details>"
