"""The charts of the Linguistics page."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from detector.reporting.formatting import escape_html, format_class_name
from detector.reporting.palette import MODEL_COLOURS, get_class_colour
from detector.ui import charts

type NameFormatter = Callable[[str], str]
_LENGTH_EDGES = np.arange(0, 75, 5)


def plot_tag_profile(
    profile: pd.DataFrame,
    format_name: NameFormatter = format_class_name,
    post_shares: pd.Series | None = None,
) -> go.Figure:
    """Plot `profile` with its 95% margins, naming each group with `format_name`.

    `post_shares` adds one post's share of each tag as markers.
    """
    error_style = {"thickness": 1, "width": 2, "color": get_class_colour("unscored")}
    traces: list[Any] = [
        go.Bar(
            x=group["tag"],
            y=group["share"],
            customdata=group["tag"],
            name=escape_html(format_name(str(name))),
            marker_color=get_class_colour(str(name)),
            error_y={"array": group["margin"], **error_style},
        )
        for name, group in profile.groupby("group")
    ]
    if post_shares is not None:
        marker = {"symbol": "diamond", "size": 10, "color": MODEL_COLOURS[0]}
        traces.append(
            go.Scatter(
                x=post_shares.index, y=post_shares, mode="markers", name="This post", marker=marker
            )
        )
    axis = {"tickformat": ".0%", "rangemode": "nonnegative"}
    return charts.build_figure(traces, 290, "", "Share of tokens", yaxis=axis, showlegend=True)


def plot_lengths(
    word_counts: pd.Series, classes: pd.Series, format_name: NameFormatter
) -> go.Figure:
    """Plot a histogram of `word_counts` for each of `classes`, named with `format_name`."""
    last_edge = int(_LENGTH_EDGES[-2])
    labels = [f"{edge}–{edge + 4}" for edge in _LENGTH_EDGES[:-2]] + [f"{last_edge}+"]
    traces = [
        go.Bar(
            x=labels,
            y=np.histogram(group.clip(upper=last_edge), _LENGTH_EDGES)[0] / len(group),
            name=escape_html(format_name(str(name))),
            marker_color=get_class_colour(str(name)),
        )
        for name, group in word_counts.groupby(classes)
    ]
    return charts.build_figure(
        traces, 380, "Words", "Share of posts", yaxis={"tickformat": ".0%"}, showlegend=True
    )
