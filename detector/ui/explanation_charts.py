"""The charts of the Explain and Compare pages."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from detector.reporting import explanations, formatting
from detector.reporting.formatting import escape_html
from detector.reporting.palette import get_class_colour
from detector.scoring.attribution import Explanation
from detector.ui import charts

_MAX_SCATTER_POINTS = 600


def plot_top_words(
    explanation: Explanation, count: int = 10, limit: float | None = None
) -> go.Figure:
    """Plot the `count` largest attributions of `explanation`, on an axis of ±`limit` if given."""
    words, toward = explanation.get_top_words(count), explanation.toward
    words = words[words["attribution"] != 0].sort_values("attribution", ascending=False)
    opposite = "ai" if toward == "human" else "human"
    colours = [
        get_class_colour(toward if value > 0 else opposite) for value in words["attribution"]
    ]
    left, right = (escape_html(explanations.name_side(toward, side)) for side in (False, True))
    figure = charts.plot_bars(
        words["word"].tolist(), words["attribution"].tolist(), colours, f"← {left} · {right} →"
    )
    limit = 1.05 * (limit or words["attribution"].abs().max())
    figure.update_traces(hovertemplate="%{x:+.2f} log-odds<extra></extra>")
    return figure.update_xaxes(range=[-limit, limit])


def plot_authorship(post: pd.Series) -> go.Figure:
    """Plot the probabilities that a person and that any model wrote `post`."""
    return _plot_probabilities(
        ["Human", "AI, any family"], [1 - post["p_ai"], post["p_ai"]], ["human", "ai"]
    )


def plot_class_probabilities(post: pd.Series, classes: Sequence[str]) -> go.Figure:
    """Plot the probability of each of `classes`. A family is grey unless `post` names it."""
    coloured = classes if len(classes) == 2 else ("human", post["family"])
    return _plot_probabilities(
        [formatting.format_class_name(name) for name in classes],
        [post[f"p_{name}"] for name in classes],
        [name if name in coloured else "unscored" for name in classes],
    )


def plot_score_scatter(posts: pd.DataFrame, model_names: Sequence[str]) -> go.Figure:
    """Plot `p_ai` against `other_p_ai` for a sample of `posts`; `model_names` title the axes."""
    scored = posts.dropna(subset="p_ai")
    sample = scored.sample(min(len(scored), _MAX_SCATTER_POINTS), random_state=0)
    traces = [
        go.Scatter(
            x=group["p_ai"],
            y=group["other_p_ai"],
            mode="markers",
            name=formatting.format_verdict_name(str(verdict)),
            marker={"color": get_class_colour(str(verdict)), "size": 5, "opacity": 0.65},
        )
        for verdict, group in sample.groupby("verdict")
    ]
    x_title, y_title = (f"P(AI), {escape_html(name)}" for name in model_names)
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    return charts.build_figure(traces, 290, x_title, y_title, xaxis=axis, yaxis=axis)


def _plot_probabilities(
    labels: Sequence[str], probabilities: Sequence[float], colour_names: Sequence[str]
) -> go.Figure:
    figure = charts.plot_bars(labels, probabilities, list(map(get_class_colour, colour_names)), "")
    figure.update_traces(
        text=list(map(formatting.format_probability, probabilities)),
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure.update_layout(height=24 * len(labels) + 16)
    return figure.update_xaxes(range=[0, 1.2], visible=False)
