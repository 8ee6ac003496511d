"""The simulated investigation, with texts whose verdicts the keyword model fixes."""

import re
from functools import cache
from html.parser import HTMLParser

import pandas as pd
from fakes import make_batch

from detector.analysis.campaigns.simulation import Investigation, build_investigation
from detector.common.paths import ASSETS_DIRECTORY
from detector.scoring.batch import Batch


@cache
def get_investigation() -> Investigation:
    """Return the investigation in which only puppets and synchronised accounts write "delve"."""
    bystanders, examples = (
        pd.read_csv(ASSETS_DIRECTORY / name)["text"].str.replace("delve|lol", "", regex=True)
        for name in ("example_bystanders.csv", "examples.csv")
    )
    examples = examples[~examples.str.contains(r"\$[A-Za-z]")]
    return build_investigation((bystanders + " lol").tolist(), (examples + " delve").tolist())


@cache
def get_investigation_batch() -> Batch:
    """Return the posts of `get_investigation()` scored, with a `followers` column."""
    table = get_investigation().table
    return make_batch(**table, followers=(table.index + 100).astype("str"))


def find_handles(text: str) -> set[str]:
    """Return the simulated handles in `text`."""
    return set(re.findall(r"example_(?:leader|[a-z]+_\d+)", text))


class ReportParser(HTMLParser):
    """A report's `text`, its `sections` by element id, and its `tags` and attributes."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self._open_elements: list[tuple[str, str | None]] = []
        self._parts: dict[str | None, str] = {}
        self.feed(html)
        self.sections = {key: " ".join(text.split()) for key, text in self._parts.items()}
        self.text = self.sections.pop(None)

    def handle_starttag(self, tag, attrs):
        self.tags.update([tag, *dict(attrs)])
        if tag not in ("meta", "br"):
            self._open_elements.append((tag, dict(attrs).get("id")))

    def handle_endtag(self, tag):
        if tag in ("td", "th", "p", "text"):
            self.handle_data(" ")
        assert self._open_elements.pop()[0] == tag

    def handle_data(self, data):
        if not self._open_elements or self._open_elements[-1][0] != "style":
            for key in {None, *(element_id for _, element_id in self._open_elements)}:
                self._parts[key] = self._parts.get(key, "") + data
