"""The Plotly figures of the Errors and Model pages."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from detector.reporting.formatting import escape_html, format_class_name, format_percent
from detector.reporting.palette import MODEL_COLOURS, get_class_colour, get_tint
from detector.ui.charts import GUIDE_LINE, build_figure

_MAX_TINT_OPACITY = 0.45
_MAX_LABEL_LENGTH = 32
_CELL_HEIGHT = 46
_MAX_MATRIX_HEIGHT = 300
_BAR_HEIGHT = 24


def plot_confusion_matrix(
    counts: pd.DataFrame,
    titles: tuple[str, str],
    format_column: Callable[[str], str],
    selected: tuple[str, str] | None,
) -> go.Figure:
    """Plot `counts` with each cell shaded by its share of the row, and `selected` outlined.

    `titles` head the rows and the columns, and `format_column` names a column. A clicked point's
    `customdata` is the cell's row and column.
    """
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
    is_dense = len(counts.columns) > 5
    cells, shapes = [], []
    for y, row in enumerate(counts.index):
        for x, column in enumerate(counts.columns):
            count, share = int(counts.iat[y, x]), float(shares.iat[y, x])  # type: ignore[arg-type]
            label = f"<b>{count:,}</b>" + ("" if is_dense else f"<br>{format_percent(share)}")
            names = f"{format_class_name(row)} → {format_column(column)}"
            hover = f"{escape_html(names)}: {count:,} ({format_percent(share)} of the row)"
            cells.append((x, y, label if count else "·", hover, [row, column]))
            opacity = _MAX_TINT_OPACITY * np.sqrt(share) if count else 0.03
            shapes.append(
                {
                    "type": "rect",
                    "layer": "below",
                    **{"x0": x - 0.48, "x1": x + 0.48, "y0": y - 0.47, "y1": y + 0.47},
                    "fillcolor": get_tint(column if count else "unscored", opacity),
                    "line": {"width": 2 * ((row, column) == selected), "color": MODEL_COLOURS[1]},
                }
            )
    xs, ys, labels, hovers, keys = zip(*cells, strict=True)
    # A heatmap trace cannot be selected, so each cell is an invisible marker over a shape.
    markers = go.Scatter(
        x=xs,
        y=ys,
        mode="markers+text",
        marker={"size": 20, "color": "rgba(0,0,0,0)"},
        text=labels,
        hovertext=hovers,
        hoverinfo="text",
        customdata=keys,
    )
    x_axis = _build_category_axis(counts.columns.map(format_column), titles[1])
    y_axis = _build_category_axis(counts.index.map(format_class_name), titles[0])
    y_axis["range"].reverse()
    height = max(min(_CELL_HEIGHT * len(counts), _MAX_MATRIX_HEIGHT), 22 * len(counts))
    return build_figure(
        [markers],
        height + (100 if is_dense else 70),
        xaxis=x_axis | {"side": "top", "tickangle": -90 if is_dense else 0},
        yaxis=y_axis,
        shapes=shapes,
        hovermode="closest",
        hoverdistance=-1,
    )


def plot_threshold_rates(rates: pd.DataFrame, threshold: float) -> go.Figure:
    """Plot `rates`, a result of `sweep_thresholds`, with a line at the probability `threshold`."""
    traces = [
        go.Scatter(
            x=rates["threshold"], y=rates[column], name=name, line_color=get_class_colour(label)
        )
        for column, name, label in (
            ("recall", "AI caught", "ai"),
            ("false_positive_rate", "Humans accused", "human"),
        )
    ]
    figure = build_figure(
        traces,
        280,
        "Threshold on P(AI)",
        xaxis={"tickformat": ".0%"},
        yaxis={"tickformat": ".0%", "hoverformat": ".1%", "rangemode": "tozero"},
        hovermode="x unified",
    )
    return figure.add_vline(threshold, line=GUIDE_LINE)


def plot_recall_by_source(rates: Mapping[str, Mapping[str, Any]]) -> go.Figure:
    """Plot the caught and missed shares of each AI source in `rates`, the best first."""
    names, values = _sort_rates(rates)
    traces = [
        _build_rate_bars(values, "Caught", get_class_colour("ai")),
        _build_rate_bars(1 - values, "Missed", get_tint("unscored", 0.3)),
    ]
    figure = _build_rate_figure(traces, names, values, 0)
    return figure.update_layout(barmode="stack", legend_traceorder="normal", xaxis_range=[0, 1.12])


def plot_false_positives_by_source(
    rates: Mapping[str, Mapping[str, Any]], strictness: float
) -> go.Figure:
    """Plot the accused share of each human source in `rates`, with a line at `strictness`."""
    names, values = _sort_rates(rates)
    bars = _build_rate_bars(values, "Accused", get_class_colour("human"))
    figure = _build_rate_figure([bars], names, values, 1)
    figure.update_layout(xaxis_range=[0, 1.25 * max(values.max(), strictness)])
    return figure.add_vline(strictness, line=GUIDE_LINE)


def _build_category_axis(names: pd.Index, title: str) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 6},
        "tickvals": list(range(len(names))),
        "ticktext": [escape_html(name[:_MAX_LABEL_LENGTH]) for name in names],
        "range": [-0.5, len(names) - 0.5],
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }


def _sort_rates(rates: Mapping[str, Mapping[str, Any]]) -> tuple[pd.Index, pd.Series]:
    values = pd.Series({name: rate["value"] for name, rate in rates.items()})
    values = values.sort_values(ascending=False, kind="stable")
    return values.index.str.replace("_", " "), values


def _build_rate_bars(values: pd.Series, name: str, colour: str) -> go.Bar:
    return go.Bar(
        x=values.tolist(),
        y=list(range(len(values))),
        orientation="h",
        name=name,
        marker_color=colour,
        hovertemplate="%{x:.1%}",
    )


def _build_rate_figure(
    traces: list[go.Bar], names: pd.Index, values: pd.Series, decimals: int
) -> go.Figure:
    y_axis = _build_category_axis(names, "")
    y_axis["range"].reverse()
    annotations = [
        {"x": 1, "xref": "paper", "y": y, "text": format_percent(value, decimals)}
        | {"showarrow": False, "xanchor": "right"}
        for y, value in enumerate(values)
    ]
    figure = build_figure(
        traces,
        _BAR_HEIGHT * len(names) + 60,
        yaxis=y_axis,
        xaxis={"tickformat": f".{decimals}%", "showgrid": False},
        annotations=annotations,
        showlegend=True,
    )
    return figure.update_layout(margin_t=30)
