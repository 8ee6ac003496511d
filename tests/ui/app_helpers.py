"""Runs the app's pages without a browser, and reads what they show."""

import json
import re
from html import unescape
from html.parser import HTMLParser
from unittest import mock

import pandas as pd
import streamlit as st
from fakes import make_batch
from streamlit.testing.v1 import AppTest

from detector.cases.store import Case, CaseStore
from detector.common.paths import ROOT_DIRECTORY
from detector.ui import jobs


def create_case(detector=None, name="Case", **columns) -> Case:
    """Save a case of `columns`, scored by `detector` or else the fake model."""
    return CaseStore().create_case(name, make_batch(detector, **columns))


def visit_page(page="detect", case=None, tab=None, **address) -> AppTest:
    """Open `page` in a new session, with `case`, `tab` and `address` as query parameters."""
    parameters = {"case": case and case.id, f"tab-{page}": tab} | address
    app = AppTest.from_file(ROOT_DIRECTORY / "app.py", default_timeout=120)
    if page != "detect":
        # AppTest learns the pages from a first run, which need not render one.
        with mock.patch("detector.ui.access.require_owner", st.stop):
            app.run()
        app.switch_page(f"pages/{page}.py")
    app.query_params = {
        name: value if isinstance(value, list) else str(value)
        for name, value in parameters.items()
        if value is not None
    }
    return run_page(app)


def run_page(app_or_widget) -> AppTest:
    """Run the page, and again after each scoring job, as a browser's polling would."""
    app = app_or_widget.run()
    while not app.exception and any(_is_polling(bar) for bar in app.get("progress")):
        for job in list(jobs._JOBS.values()):
            job.wait()
        app.run()
    assert not app.exception
    return app


def _is_polling(progress_bar) -> bool:
    return "you can close this tab" in progress_bar.proto.text


def find_widget(widgets, label: str):
    """Return the first of `widgets`, such as `app.selectbox`, whose label starts with `label`."""
    matches = [widget for widget in widgets if widget.label.startswith(label)]
    assert matches, f"no {label!r} among {[widget.label for widget in widgets]}"
    return matches[0]


def click_button(app: AppTest, label: str) -> AppTest:
    return run_page(find_widget(app.button, label).click())


def get_download(app: AppTest, label: str) -> bytes:
    """Click the download button `label`, and return the file's content."""
    with mock.patch("streamlit.download_button") as download_button:
        click_button(app, label)
    content = download_button.call_args.args[1]
    return content.encode() if isinstance(content, str) else content


def get_component_data(app: AppTest, name: str) -> list[dict]:
    """Return the data of each mounted `table` or `notes` component."""
    protos = [element.proto for element in app.get("bidi_component")]
    return [json.loads(proto.json) for proto in protos if proto.component_name == name]


def get_note_fields(app: AppTest) -> dict[tuple[str, str], str]:
    """Return the text of each note field by kind and target."""
    fields = [data for data in get_component_data(app, "notes") if data["role"] == "field"]
    return {(data["subject"]["kind"], data["subject"]["target"]): data["text"] for data in fields}


def get_rendered_html(app: AppTest) -> str:
    """Return the HTML of the page's captions, cards and tables."""
    tables = [data["html"] for data in get_component_data(app, "table")]
    bodies = [element.proto.body for element in app.get("html")]
    return " ".join([body for body in bodies if not body.startswith("<style>")] + tables)


def get_page_text(app: AppTest) -> str:
    """Return `get_rendered_html` as plain text, in which a shaded post is one string again."""
    return unescape(re.sub("<[^>]+>", "", get_rendered_html(app)))


def get_tables(app: AppTest) -> list[pd.DataFrame]:
    """Return each table's cell texts by title and row id; `attrs["selected"]` is the marked id."""
    return [_TableParser(data["html"]).build_frame() for data in get_component_data(app, "table")]


class _TableParser(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.rows, self.ids, self.selected = [], [], None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        if tag == "tr":
            self.ids.append(attributes.get("data-id", len(self.rows) - 1))
            self.rows.append([])
            if attributes.get("aria-selected") == "true":
                self.selected = self.ids[-1]
        elif tag in ("td", "th"):
            self.rows[-1].append("")
        elif tag == "div":
            self.rows[-1][-1] += "\n"

    def handle_data(self, data):
        self.rows[-1][-1] += data

    def build_frame(self) -> pd.DataFrame:
        cells = [[cell.strip() for cell in row] for row in self.rows]
        frame = pd.DataFrame(cells[1:], index=self.ids[1:], columns=cells[0])
        frame.attrs["selected"] = self.selected
        return frame
