"""The charts of Campaigns and Account. A point's `customdata` is a one-element list of its id."""

import html
from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from detector.analysis.campaigns.bursts import Burst
from detector.analysis.campaigns.rings import Edge, Ring
from detector.reporting import campaign_formatting, formatting
from detector.reporting.palette import MODEL_COLOURS, get_class_colour
from detector.reporting.ring_graph import build_ring_graph
from detector.ui.charts import build_figure

type TimeRange = tuple[pd.Timestamp, pd.Timestamp]
_NEUTRAL_COLOUR = get_class_colour("unscored")
_SELECTION_COLOUR = "rgba(63,143,196,0.25)"
_TRANSPARENT = "rgba(0,0,0,0)"
_MAX_PRICE_POINTS = 1000
# Off centre, because the midpoints of all diameters coincide.
_EDGE_MARKER_POSITION = 0.36
_NO_DIMMING = {"unselected": {"marker": {"opacity": 1}}}


def get_edge_id(edge: Edge) -> str:
    """Return an id of `edge` that does not change when posts are added."""
    return f"{edge.source} {edge.target}"


def plot_ring(ring: Ring, selected_edge: Edge | None = None) -> go.Figure:
    """Plot `ring` with `selected_edge` emphasised. Ids are `account:…` and `edge:…`."""
    graph = build_ring_graph(ring)
    colour = get_class_colour(ring.verdict)
    lines, markers = [], []
    for edge, width in graph.edges:
        source, target = graph.nodes[edge.source], graph.nodes[edge.target]
        is_selected = edge == selected_edge
        style = {
            "color": colour if is_selected else "rgba(138,144,153,0.45)",
            "width": 4 if is_selected else width * 0.7,
        }
        ends = {"x0": source.x, "y0": source.y, "x1": target.x, "y1": target.y}
        lines.append({"type": "line", "layer": "below", "line": style, **ends})
        summary = (
            f"{source.label} and {target.label}: "
            f"{formatting.format_count(edge.event_count, 'event')} "
            f"({campaign_formatting.format_evidence(edge.evidence).lower()})"
        )
        markers.append(
            (
                source.x + (target.x - source.x) * _EDGE_MARKER_POSITION,
                source.y + (target.y - source.y) * _EDGE_MARKER_POSITION,
                _escape_label(summary),
                [f"edge:{get_edge_id(edge)}"],
            )
        )
    x, y, summaries, ids = zip(*markers, strict=True) if markers else ((), (), (), ())
    nodes = list(graph.nodes.values())
    traces = [
        go.Scatter(
            x=x,
            y=y,
            customdata=list(ids),
            hovertext=summaries,
            hoverinfo="text",
            mode="markers",
            marker={"color": _NEUTRAL_COLOUR, "size": 4},
        ),
        go.Scatter(
            x=[node.x for node in nodes],
            y=[node.y for node in nodes],
            customdata=[[f"account:{node.author}"] for node in nodes],
            text=[_escape_label(node.label) for node in nodes],
            textposition=[_get_label_position(node.x, node.y) for node in nodes],
            textfont_size=11,
            hoverinfo="text",
            mode="markers+text",
            marker={"color": colour, "size": [17] + [11] * (len(nodes) - 1), "opacity": 1},
            cliponaxis=False,
        ),
    ]
    return build_figure(
        traces,
        220 if len(nodes) <= 12 else 340,
        shapes=lines,
        showlegend=False,
        margin={"l": 115, "r": 115, "t": 20, "b": 20},
        xaxis={"visible": False, "range": [-1.1, 1.1]},
        yaxis={"visible": False, "range": [-1.1, 1.1]},
    )


def plot_timeline(
    periods: pd.DataFrame,
    time_range: TimeRange,
    *,
    bursts: Sequence[Burst] = (),
    prices: pd.Series[float] | None = None,
    selected_start: pd.Timestamp | None = None,
    height: int = 260,
) -> go.Figure:
    """Plot `periods`, from `Findings.build_timeline`, over `time_range` in `height` pixels.

    `bursts` are marked above the bars, `prices` use a second axis, and the period that begins at
    `selected_start` is shaded. A bar's id is the index of its period.
    """
    durations = periods["end"] - periods["start"]
    position = {
        "x": periods["start"] + durations / 2,
        "width": durations.dt.total_seconds() * 1000,
        "customdata": [[index] for index in periods.index],
    }
    other_counts = periods["post_count"] - periods["ai_count"]
    traces: list[Any] = [
        go.Bar(y=counts, name=name, marker_color=colour, hoverinfo="skip", **position)
        for counts, name, colour in (
            (periods["ai_count"], "Distinct posts called AI", get_class_colour("ai")),
            (other_counts, "Other posts", _NEUTRAL_COLOUR),
        )
    ]
    # Full-height columns, so that a short bar is as easy to click as a tall one.
    traces.append(
        go.Bar(
            y=[1] * len(periods),
            yaxis="y3",
            marker_color=[
                _SELECTION_COLOUR if start == selected_start else _TRANSPARENT
                for start in periods["start"]
            ],
            hovertext=[_describe_period(period) for _, period in periods.iterrows()],
            hoverinfo="text",
            showlegend=False,
            **position,
            **_NO_DIMMING,
        )
    )
    if bursts:
        traces.append(
            go.Scatter(
                x=[burst.start + (burst.end - burst.start) / 2 for burst in bursts],
                y=[0.97] * len(bursts),
                yaxis="y3",
                name="Burst",
                mode="markers",
                marker={"symbol": "triangle-down", "size": 9, "color": MODEL_COLOURS[1]},
                hoverinfo="skip",
            )
        )
    if prices is not None:
        visible = select_visible_prices(prices, time_range)
        traces.append(
            go.Scatter(
                x=visible.index,
                y=visible,
                yaxis="y2",
                name="Price",
                mode="lines" if len(visible) > 1 else "markers",
                line={"color": MODEL_COLOURS[0], "width": 2},
                hoverinfo="skip",
            )
        )
    max_count = int(periods["post_count"].to_numpy().max(initial=1))
    count_axis = {"range": [0, max_count * 1.12], "dtick": 1 if max_count < 6 else None}
    price_axis = {"title": "Price", "side": "right", "showgrid": False, "automargin": True}
    return build_figure(
        traces,
        height,
        y="Posts",
        barmode="stack",
        hovermode="x",
        xaxis={"range": list(time_range), "type": "date"},
        yaxis=count_axis,
        yaxis2=price_axis | {"overlaying": "y", "zeroline": False},
        yaxis3={"overlaying": "y", "visible": False, "range": [0, 1]},
        legend_traceorder="normal",
    )


def select_visible_prices(prices: pd.Series[float], time_range: TimeRange) -> pd.Series[float]:
    """Return the `prices` in `time_range` and one on either side, thinned to their extremes."""
    first, last = prices.index.searchsorted(list(time_range))
    visible = prices.iloc[max(first - 1, 0) : last + 1]
    if len(visible) <= _MAX_PRICE_POINTS:
        return visible
    values = visible.reset_index(drop=True)
    buckets = values.groupby(values.index * (_MAX_PRICE_POINTS // 2) // len(values))
    return visible.iloc[sorted({*buckets.idxmin(), *buckets.idxmax()})]


def plot_hourly_counts(counts: Sequence[int], height: int) -> go.Figure:
    """Plot the `counts` of posts in each hour of the day, in `height` pixels."""
    bars = go.Bar(
        x=list(range(len(counts))),
        y=list(counts),
        marker_color=_NEUTRAL_COLOUR,
        hovertemplate="%{x}:00 UTC: %{y}<extra></extra>",
    )
    return build_figure(
        [bars],
        height,
        "Hour of the day (UTC)",
        margin_t=30,
        xaxis_dtick=6,
        yaxis_dtick=1 if max(counts) < 6 else None,
    )


def _describe_period(period: pd.Series) -> str:
    return (
        f"{formatting.format_time_range(period['start'], period['end'])}<br>"
        f"{formatting.format_count(period['post_count'], 'post')}, "
        f"{formatting.format_count(period['repost_count'], 'repost')} among them<br>"
        f"{period['ai_count']:,} distinct and called AI<br>"
        f"{formatting.format_count(period['new_account_count'], 'new account')}"
    )


def _escape_label(label: str) -> str:
    # Plotly reads labels as HTML, but does not decode the entities of quotation marks.
    return html.escape(label, quote=False)


def _get_label_position(x: float, y: float) -> str:
    if abs(x) < 0.01:
        return "top center" if y > 0 else "bottom center"
    return "middle right" if x > 0 else "middle left"
