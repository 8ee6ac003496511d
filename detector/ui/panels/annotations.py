"""One list of a case's notes, corrections and pins."""

from functools import partial

import streamlit as st

from detector.cases.reviews import build_annotation_table
from detector.reporting import formatting
from detector.reporting.tables import encode_table
from detector.ui import downloads, notes, tables, text
from detector.ui.panels import review
from detector.ui.state import CaseContext


def render_annotations(context: CaseContext) -> None:
    """List the analyst's work on the filtered posts of `context`, and edit the selected entry."""
    table = build_annotation_table(context.posts, context.annotations)
    if table.empty:
        st.info("No notes, corrections or pins yet. Add them to a post, an account or a ring.")
        return
    columns: tables.Columns = {
        "kind": tables.Column("On", str.capitalize),
        "author": tables.make_account_column(),
        "time": tables.make_time_column("Time (UTC)"),
        "text": tables.make_post_column(),
        "label": tables.Column("Corrected to", formatting.format_class_name),
        "pinned": "Pinned",
        "note": tables.Column("Note", formatting.escape_html, "ft-note-cell"),
    }
    entry = tables.select_row(table, "entry", columns, 340)
    downloads.render_download(
        "Download CSV", partial(encode_table, table, ".csv"), context.get_filename(".csv", "notes")
    )
    if entry is None:
        return
    kind, _, target = str(entry.name).partition(":")
    left, right = st.columns(2, gap="medium")
    if kind == "post":
        post = context.all_posts.iloc[int(target)]
        with left:
            text.render_post_card(post)
        with right:
            review.render_correction_form(context, post, "notes")
    else:
        with left:
            label = f"Note on the ring of {target}" if kind == "ring" else f"Note on {target}"
            notes.render_note(
                context, entry["kind"], target, formatting.replace_bidi_controls(label)
            )
            notes.render_pin(context, entry["kind"], target)
