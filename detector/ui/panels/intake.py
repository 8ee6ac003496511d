"""Getting posts in: paste, upload, examples, and what a page without posts offers."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from detector.common.exceptions import InputError
from detector.common.paths import resolve_corpus_path
from detector.ingest import ReadOptions
from detector.ingest.dataset import InputDataset, load_files, load_pasted_text
from detector.ingest.formats.plain_text import PasteSplit
from detector.ui import jobs, models, state, text

MAX_POSTS = 500_000
_PASTE_SPLITS: dict[str, PasteSplit] = {
    "Split automatically": "auto",
    "One post a line": "lines",
    "All one post": "none",
}
_MAX_NAME_LENGTH = 60


def check_post_count(post_count: int) -> None:
    """Raise InputError if a case cannot hold `post_count` posts."""
    if post_count > MAX_POSTS:
        raise InputError(
            f"A case holds {MAX_POSTS:,} posts, not {post_count:,}. `fintweet score` takes more."
        )


def start_case(name: str, dataset: InputDataset, **parameters: str) -> None:
    """Start scoring `dataset` as a new case called `name`. The caller then reruns the page.

    The case opens with `parameters` in the address.
    """
    check_post_count(len(dataset.table))
    detector, strictness = models.get_user_detector(), state.get_strictness()
    columns = dataset.get_columns()
    jobs.start_case_job(name, detector, dataset, columns, strictness, None, None, **parameters)


def render_intake() -> None:
    """Show the paste form and the upload box, each of which starts a case."""
    _render_paste_form()
    with text.display_errors():
        if (dataset := read_upload("Or upload files", "new")) is not None:
            start_case(", ".join(dataset.inputs)[:_MAX_NAME_LENGTH], dataset)
            clear_uploads()
            st.rerun()


def read_upload(label: str, key: str) -> InputDataset | None:
    """Show the upload box `key`, with `label`; return its posts once the text column is known."""
    key = f"upload-{key}-{st.session_state.get('upload_count', 0)}"
    files = st.file_uploader(
        label,
        accept_multiple_files=True,
        key=key,
        help="CSV, Excel, Parquet, JSON or text, and exports from X and other platforms and tools.",
    )
    with st.expander("Reading options", type="compact"), st.container(horizontal=True):
        encoding, delimiter, sheet = (
            st.text_input(name, key=f"{key}-{name}", placeholder="Automatic") or None
            for name in ("Encoding", "Delimiter", "Sheet")
        )
    if not files:
        return None
    options = ReadOptions(encoding=encoding, delimiter=delimiter, sheet=sheet)
    contents = [(file.name, file.getvalue()) for file in files]
    with st.spinner("Reading…"):
        dataset = load_files(contents, options)
    try:
        dataset.get_columns()
    except InputError as error:
        text.render_error(error)
        column = st.selectbox("Text column", list(dataset.table), None, key=f"{key}-text")
        return load_files(contents, replace(options, text_column=str(column))) if column else None
    return dataset


def clear_uploads() -> None:
    """Empty the upload boxes on the next run, by changing their keys."""
    st.session_state["upload_count"] = st.session_state.get("upload_count", 0) + 1


def render_examples_button() -> None:
    """Show a button that opens the tour's simulated posts as a new case."""

    def start_tour() -> None:
        from detector.cases.tour import TOUR_NAME, load_tour_dataset

        start_case(TOUR_NAME, load_tour_dataset(), tour="1", order="Likeliest AI")

    _render_start_button("Load examples and take the tour", start_tour, icon=":material/tour:")


def render_labelled_sources() -> None:
    """Show buttons that open labelled human and AI posts as a new case."""
    with st.container(horizontal=True):
        _render_start_button(
            "Fetch the labelled sample",
            _load_sample,
            help="Downloads 150 kB from GitHub: FiQA's human sentences and GPT-4o's, from the "
            "CFA Institute Research and Policy Center (MIT).",
        )
        for split in ("wild", "shift", "test") if os.environ.get("FINTWEET_CORPUS") else ():
            _render_start_button(f"Load the corpus's {split} split", partial(_load_split, split))


def require_open_case() -> state.CaseContext:
    """Return the open case. Without one, say so and stop the page."""
    if context := state.get_current_case():
        return context
    st.info("This page needs posts. Paste or upload them on Detect, or try the examples.")
    render_examples_button()
    st.stop()


def _render_start_button(label: str, start: Callable[[], None], **button_options: Any) -> None:
    if st.button(label, **button_options):
        with text.display_errors():
            start()
            st.rerun()


def _render_paste_form() -> None:
    with st.form("paste", border=False):
        pasted = st.text_area("Paste posts", key="pasted", height=140, placeholder="One, or many")
        with st.container(horizontal=True, vertical_alignment="center"):
            submitted = st.form_submit_button("Check posts", type="primary")
            split = st.selectbox(
                "Split", list(_PASTE_SPLITS), label_visibility="collapsed", width=190
            )
    if submitted:
        with text.display_errors():
            dataset = load_pasted_text(pasted, _PASTE_SPLITS[split])
            first_words = " ".join(dataset.table["text"][0].split()[:6])
            start_case(first_words[:_MAX_NAME_LENGTH], dataset)
            st.rerun()


def _load_sample() -> None:
    from detector.ingest.sample import fetch_sample

    path = fetch_sample()
    start_case("FiQA (human) and GPT-4o, from the CFA Institute", load_files([(path.name, path)]))


def _load_split(split: str) -> None:
    dataset = load_files([(resolve_corpus_path().name, resolve_corpus_path())])
    if "split" not in dataset.table or not (rows := dataset.table["split"] == split).any():
        raise InputError(f"The corpus has no {split} split.")
    table = dataset.table[rows].reset_index(drop=True)
    # In the corpus, a group is one author where the author is known.
    columns = replace(dataset.get_columns(), author="group" if "group" in table else None)
    # Without `readings`, no command claims to reproduce this subset from the file.
    start_case(f"Corpus: {split}", replace(dataset, table=table, columns=columns, readings={}))
