"""The first screen: what the app does, the ways to start, and a worked result."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from detector.common.paths import ASSETS_DIRECTORY
from detector.ingest.dataset import load_files
from detector.ingest.schema.columns import Columns
from detector.scoring.batch import Batch
from detector.ui import models, state, text
from detector.ui.panels import cases, explanation, intake

_CANDIDATE_COUNT = 24
_CAPABILITIES = {
    "Check posts": "A verdict and a probability for each post, the words that decided it, and an "
    "estimate of how much of a feed is model-written.",
    "Find campaigns": "Accounts that post together, share a link or repeat a message beyond "
    "chance, and bursts of activity on each cashtag.",
    "Write the report": "One HTML file with the findings, your notes, the model's measured error "
    "rates and the command that reproduces it.",
    "Correct the model": "With labelled posts, see where it is wrong, adapt it to a bot that it "
    "misses, or fit its thresholds to your own feed.",
}


def render_welcome() -> None:
    """Show the Detect page for a user with no open case."""
    st.title("Was it written by a person or a model?", anchor=False)
    text.render_line(
        "fintweet finds model-written finance and crypto posts, shows the words that decided, "
        "links the accounts that act together, and writes the evidence report."
    )
    left, right = st.columns(2, gap="large")
    with left:
        intake.render_intake()
        text.render_caption("Posts are scored where this app runs, and saved there as a case.")
        cases.render_recent_cases()
    _render_capabilities()
    with right, st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            intake.render_examples_button()
            text.render_caption("Five pages on a simulated pump, from one post to the report.")
        st.subheader("A worked example", anchor=False)
        # Last on the page, because the first explanation takes seconds.
        text.render_caption("A model-written sample post, scored by the model in the sidebar.")
        explanation.render_explained_post(_score_example(), models.get_selected_detector())


def _render_capabilities() -> None:
    columns = st.columns(len(_CAPABILITIES), border=True)
    for column, (title, description) in zip(columns, _CAPABILITIES.items(), strict=True):
        with column, st.container(gap=None):
            st.subheader(title, anchor=False)
            text.render_caption(description)


def _score_example() -> pd.Series:
    """Return the highest-scoring of the first example posts, under the current settings."""
    detector, strictness = models.get_selected_detector(), state.get_strictness()

    def score_candidates() -> pd.Series:
        dataset = load_files([("examples.csv", ASSETS_DIRECTORY / "examples.csv")])
        dataset = replace(dataset, table=dataset.table[["text"]].head(_CANDIDATE_COUNT))
        posts = Batch.score(detector, dataset, Columns("text"), strictness).posts
        return posts.iloc[posts["p_ai"].argmax()]

    key = ("example", detector.calibration.to_json(), strictness)
    return state.RESULT_CACHE.get_or_compute(key, score_candidates)
