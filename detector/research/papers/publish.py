"""Write the results file, and the tables of the docs page from it."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from detector.common.files import write_atomically
from detector.common.paths import ROOT_DIRECTORY

PAGE_PATH = ROOT_DIRECTORY / "docs" / "benchmark.md"
# The page is prose up to this line, and generated after it.
MARKER = "<!-- `fintweet benchmark` writes the rest of this page from assets/benchmark.json. -->\n"


def write_results(results: dict[str, Any], path: Path) -> None:
    """Write `results` to `path` as JSON, rounded to five decimals."""
    rounded = json.loads(json.dumps(results), parse_float=lambda number: round(float(number), 5))
    with write_atomically(path) as file:
        file.write(json.dumps(rounded, indent=1).encode() + b"\n")


def write_page(tables: dict[str, pd.DataFrame], page: Path) -> None:
    """Replace the generated part of the Markdown file `page` with `tables`."""
    prose = page.read_text(encoding="utf-8").partition(MARKER)[0]
    with write_atomically(page) as file:
        file.write(f"{prose}{MARKER}\n{render_markdown(tables)}".encode())


def render_markdown(tables: dict[str, pd.DataFrame]) -> str:
    """Return `tables` as Markdown sections, each with its note."""
    sections = []
    for title, table in tables.items():
        rows = [list(table.columns), ["---"] * len(table.columns), *table.to_numpy().tolist()]
        lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        sections.append(f"## {title}\n\n{table.attrs['note']}\n\n{lines}")
    return "\n".join(sections)
