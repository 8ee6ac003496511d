"""Plotly figures. Plotly reads labels as HTML, so users' words are escaped."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from detector.reporting.formatting import replace_bidi_controls
from detector.reporting.palette import MODEL_COLOURS

GUIDE_LINE = {"color": "#8a9099", "width": 1, "dash": "dot"}
_MAX_POINTS = 600


def render_chart(figure: go.Figure, key: str, clickable: bool = False) -> Any:
    """Returns the `customdata` of the clicked point, if any."""
    event: Any = st.plotly_chart(
        figure,
        key=key,
        config={"displayModeBar": False},
        on_select="rerun" if clickable else "ignore",
        selection_mode="points",
    )
    points = event["selection"]["points"] if clickable else []
    return points[0].get("customdata") if points else None


def build_figure(
    traces: Sequence[Any], height: int, x: str = "", y: str = "", **layout: Any
) -> go.Figure:
    """Return a figure of `traces`, `height` pixels high, with the axis titles `x` and `y`.

    `layout` overrides the app's defaults.
    """
    figure = go.Figure(traces, {"template": "none"})
    legend = {"orientation": "h", "y": 1.0, "yanchor": "bottom", "x": 0}
    figure.update_layout(
        height=height,
        margin={"l": 0, "r": 10, "t": 30 if len(traces) > 1 else 8, "b": 0},
        legend=legend,
        dragmode=False,
        xaxis={"title": x or None, "automargin": True},
        yaxis={"title": y or None, "automargin": True},
    )
    return figure.update_layout(**layout) if layout else figure


def plot_bars(
    labels: Sequence[str], values: Sequence[float], colours: Sequence[str], x: str
) -> go.Figure:
    """Horizontal bars, the first on top. Labels may repeat."""
    places = list(range(len(labels)))
    bar = go.Bar(
        x=list(values),
        y=places,
        orientation="h",
        marker_color=list(colours),
        hoverinfo="x",
        customdata=list(labels),
    )
    names = [escape(replace_bidi_controls(label[:30]), quote=False) for label in labels]
    axis = {"tickvals": places, "ticktext": names, "autorange": "reversed", "showgrid": False}
    return build_figure([bar], 22 * len(labels) + 60, x, yaxis=axis | {"zeroline": False})


def plot_curves(
    named: dict[str, pd.DataFrame], x: tuple[str, str], y: tuple[str, str], diagonal: bool = False
) -> go.Figure:
    """One line a model; `x` and `y` are a column and its title."""
    traces = []
    for (name, table), tint in zip(named.items(), MODEL_COLOURS, strict=False):
        points = table.iloc[np.unique(np.linspace(0, len(table) - 1, _MAX_POINTS).astype(int))]
        mode = "lines+markers" if len(points) <= 12 else "lines"
        traces.append(
            go.Scatter(
                x=points[x[0]], y=points[y[0]], name=escape(name), mode=mode, line_color=tint
            )
        )
    share = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    figure = build_figure(traces, 290, x[1], y[1], xaxis=share, yaxis=share)
    return (
        figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=GUIDE_LINE)
        if diagonal
        else figure
    )


def plot_roc(named: dict[str, pd.DataFrame]) -> go.Figure:
    """Plot the ROC curve of each table in `named`, under its key."""
    origin = pd.DataFrame({"false_positive_rate": [0.0], "recall": [0.0]})
    from_zero = {name: pd.concat([origin, table]) for name, table in named.items()}
    return plot_curves(
        from_zero, ("false_positive_rate", "Humans accused"), ("recall", "AI caught"), diagonal=True
    )
