"""The Errors page: the metrics of labelled posts, their confusion matrices and weak slices."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from detector.analysis.evaluation import errors, metrics
from detector.analysis.evaluation.slices import find_weak_slices
from detector.reporting import formatting
from detector.ui import address, charts, controls, evaluation_charts, state, tables, text
from detector.ui.panels import intake, labelling, review
from detector.ui.state import CaseContext

_HEADLINE_RATES = {
    "AI caught": "ai_caught",
    "Humans accused": "humans_accused",
    "Inconclusive": "inconclusive",
}
_CLASS_METRIC_COLUMNS: tables.Columns = {
    "name": "Class",
    "precision": tables.make_percent_column("Precision"),
    "recall": tables.make_percent_column("Recall"),
    "f1": tables.make_percent_column("F1"),
    "posts": "Posts",
}
_SLICE_COLUMNS: tables.Columns = {
    "error": tables.Column("Error", str.capitalize),
    "attribute": "By",
    "value": "Value",
    "post_count": "Posts",
    "error_count": "Errors",
    "rate": tables.Column(
        "Error rate (95% interval)",
        lambda value, low, high: formatting.format_interval(
            {"value": value, "low": low, "high": high}
        ),
        "ft-number",
        ("low", "high"),
    ),
    "rate_elsewhere": tables.make_percent_column("Elsewhere"),
}


@dataclass(frozen=True)
class _Matrix:
    """A confusion matrix: its key in the metrics, and the posts' columns along its two axes."""

    metric_key: str
    columns: tuple[str, str]
    titles: tuple[str, str]
    format_column: Callable[[str], str]
    select_posts: Callable[[pd.DataFrame], pd.DataFrame]


_MATRICES = {
    "By verdict": _Matrix(
        "confusion",
        ("label", "verdict"),
        ("Label", "Verdict"),
        formatting.format_verdict_name,
        metrics.select_labelled,
    ),
    "By family": _Matrix(
        "family_confusion",
        ("true_class", "top_class"),
        ("True family", "Most probable class"),
        formatting.format_class_name,
        metrics.select_with_family,
    ),
}


def require_labelled_case() -> CaseContext:
    """Return the open case if it has labels. Otherwise show how to get some, and stop the page."""
    context = state.get_current_case()
    if context:
        labelling.render_undo(context)
    if context and context.posts["label"].notna().any():
        return context
    if context:
        st.info(
            "No post of this case has an authorship label. Label some here, or choose the file's "
            "label column under Columns on Detect."
        )
        labelling.render_bulk_labelling(context)
    else:
        st.info(
            "This page needs posts with authorship labels, such as human, ai or a model's name. "
            "Upload such a file on Detect, or start from one of these."
        )
    intake.render_labelled_sources()
    st.stop()


def get_metrics(context: CaseContext) -> dict[str, Any]:
    """Return the cached result of `evaluate_posts` for the filtered posts of `context`."""
    return context.get_or_compute(
        ("metrics", context.version), lambda: metrics.evaluate_posts(context.posts)
    )


def get_weak_slices(context: CaseContext) -> pd.DataFrame:
    """Return the cached result of `find_weak_slices` for the filtered posts of `context`."""
    attributes = context.batch.dataset.table.drop(columns=[context.batch.columns.text])
    return context.get_or_compute(
        ("slices", context.version), lambda: find_weak_slices(context.posts, attributes)
    )


def render_summary(context: CaseContext) -> None:
    """Show the headline metrics of `context`."""
    result = get_metrics(context)
    columns = [column.container(gap=None) for column in st.columns(5)]
    for column, (title, key) in zip(columns, _HEADLINE_RATES.items(), strict=False):
        rate = result[key]
        interval = " to ".join(formatting.format_percent(rate[end], 1) for end in ("low", "high"))
        column.metric(title, formatting.format_percent(rate["value"], 1))
        column.caption(f"{interval}, of {rate['posts']:,}" if rate["posts"] else "no such posts")
    columns[3].metric("AUC", formatting.format_decimal(result["auc"]))
    columns[3].caption("0.5 is chance, 1 is perfect")
    columns[4].metric("Calibration error", formatting.format_decimal(result["calibration_error"]))
    columns[4].caption("0 is perfect")
    if result["unlabelled"]:
        st.caption(
            f"Unlabelled, and left out: {formatting.format_count(result['unlabelled'], 'post')}."
        )


def render_misclassified(context: CaseContext) -> None:
    """Show a confusion matrix of `context`, the posts of its selected cell, and one's review."""
    left, right = st.columns([2, 3], gap="medium")
    with left:
        title, listed = _select_matrix_cell(context)
    with right:
        text.render_line(f"{title}: {formatting.format_count(len(listed), 'post')}")
        height = 330 if address.get_value("matrix") == "By family" else 230
        post = tables.select_post(
            listed, "errors", ("label", "author", "note"), height=height, compact=True
        )
    if post is not None:
        with right:
            labelling.render_label_buttons(context, listed.index, "cell")
        review.render_evidence(context, post, "errors")
    with st.container(horizontal=True, vertical_alignment="center"):
        review.render_training_download(context)
        address.render_link(
            "model", "Adapt the model to these labels", ":material/tune:", **{"tab-model": "Adapt"}
        )


def render_curves(context: CaseContext) -> None:
    """Show the ROC, precision-recall and reliability curves of `context`, and its class metrics."""
    scored = metrics.select_labelled(context.posts).dropna(subset="p_ai")
    if scored["label"].nunique() == 2:
        is_ai, name = scored["label"] == "ai", context.batch.model.name
        curve = {name: metrics.compute_roc_curve(is_ai, scored["p_ai"])}
        bins = {name: metrics.compute_reliability_curve(is_ai, scored["p_ai"])}
        figures = {
            "ROC": charts.plot_roc(curve),
            "Precision and recall": charts.plot_curves(
                curve, ("recall", "Recall"), ("precision", "Precision")
            ),
            "Reliability, labels balanced": charts.plot_curves(
                bins, ("predicted", "P(AI) given"), ("observed", "Share that is AI"), diagonal=True
            ),
        }
        for column, (title, figure) in zip(st.columns(3), figures.items(), strict=True):
            with column:
                st.subheader(title)
                charts.render_chart(figure, title)
    else:
        st.info("The curves need both human and AI posts.")
    result = get_metrics(context)
    titles = {
        "per_class": "By verdict (inconclusive is a miss)",
        "per_family": "By most probable class",
    }
    for column, key in zip(st.columns(2), [key for key in titles if key in result], strict=False):
        table = pd.DataFrame.from_dict(result[key], "index")
        with column:
            st.subheader(titles[key])
            table["name"] = table.index.map(formatting.format_class_name)
            tables.render_table(table, _CLASS_METRIC_COLUMNS, key=key)


def render_slices(context: CaseContext) -> None:
    """Show the weak slices of `context`, and the posts of the selected one, errors first."""
    with st.spinner("Testing every slice…"):
        slices = get_weak_slices(context)
    st.caption(
        "Lengths, phrases and every column were tested. A slice is listed only if its error rate "
        "is too high to be chance after allowing for all those tests."
    )
    if slices.empty:
        st.info("No slice fails more often than chance explains. With few posts, none can.")
        return
    slices = slices.assign(id=slices["error"] + ":" + slices["attribute"] + ":" + slices["value"])
    selected = tables.select_row(slices, "slice", _SLICE_COLUMNS, height=200, id_column="id")
    if selected is None:
        return
    posts = context.posts.loc[selected["post_indices"]]
    posts = posts.sort_values("p_ai", ascending=selected["error"] == "missed", kind="stable")
    labelling.render_label_buttons(context, posts.index, "slice")
    if (
        post := tables.select_post(posts, "slice-posts", ("label", "note"), height=220)
    ) is not None:
        review.render_evidence(context, post, "slice")


def _select_matrix_cell(context: CaseContext) -> tuple[str, pd.DataFrame]:
    """Show a matrix, and return the title and posts of the cell that the address names."""
    result = get_metrics(context)
    names = [name for name, matrix in _MATRICES.items() if matrix.metric_key in result]
    name = names[0]
    if len(names) > 1:
        name = controls.bind_to_address(
            st.segmented_control,
            "matrix",
            "Matrix",
            name,
            options=names,
            required=True,
            label_visibility="collapsed",
        )
    matrix = _MATRICES[name]
    counts = pd.DataFrame.from_dict(result[matrix.metric_key], "index")
    row, _, column = (address.get_value("cell") or "").partition(":")
    cell = (row, column) if row in counts.index and column in counts.columns else None
    figure = evaluation_charts.plot_confusion_matrix(
        counts, matrix.titles, matrix.format_column, cell
    )
    key = controls.build_key("matrix-chart", (name, cell))
    if clicked := charts.render_chart(figure, key, clickable=True):
        address.update(cell=None if tuple(clicked) == cell else ":".join(clicked), post=None)
        st.rerun()
    if cell is None:
        st.caption("Click a cell to list its posts.")
        return "Misclassified, the most confident first", _list_misclassified(context)
    st.caption("Click the outlined cell to list all mistakes again.")
    posts = matrix.select_posts(context.posts)
    posts = posts[(posts[matrix.columns[0]] == row) & (posts[matrix.columns[1]] == column)]
    title = f"{formatting.format_class_name(row)}, called “{matrix.format_column(column)}”"
    return title, posts.sort_values("p_ai", ascending=row != "human", kind="stable")


def _list_misclassified(context: CaseContext) -> pd.DataFrame:
    # Also by the file's own labels, so that a corrected post stays listed after a reload.
    original = context.batch.posts.loc[context.posts.index]
    rows = errors.find_misclassified(context.posts).index
    return errors.sort_by_confidence(
        context.posts.loc[rows.union(errors.find_misclassified(original).index)]
    )
