"""Two models: the case's model beside another, in total and post by post."""

from dataclasses import dataclass, replace
from typing import cast

import pandas as pd
import streamlit as st

from detector.analysis.evaluation import comparison, metrics
from detector.reporting import explanations, formatting
from detector.scoring.attribution import Explanation
from detector.scoring.batch import Batch
from detector.scoring.detector import Detector, ProgressCallback
from detector.ui import charts, controls, explanation_charts, jobs, models, tables, text
from detector.ui.panels import intake
from detector.ui.panels.explanation import render_explained_post
from detector.ui.state import CaseContext

_BASELINE = "baseline"
_MAX_AUTO_SCORED_POSTS = 250  # a network scores these in about a second
_CHART_WORD_COUNT = 6


@dataclass(frozen=True)
class _Side:
    """One model's part of the comparison. `detector` is None once the model has been replaced."""

    name: str
    detector: Detector | None
    batch: Batch
    posts: pd.DataFrame


def rescore_case(
    context: CaseContext, detector: Detector, on_progress: ProgressCallback | None = None
) -> Batch:
    """Return the posts of `context` scored by `detector`, at the case's strictness.

    `on_progress` receives the number of posts scored and the total.
    """
    fingerprint, strictness = detector.info.fingerprint, context.batch.strictness
    scored = context.get_or_compute(
        ("scores", fingerprint),
        lambda: context.batch.rescore(detector, on_progress),
        filtered=False,
    )
    return context.get_or_compute(
        ("verdicts", detector.calibration.to_json(), strictness),
        lambda: replace(scored, strictness=strictness, calibration=detector.calibration),
        filtered=False,
    )


def render_model_comparison() -> None:
    """Compare the open case's model with one that the user selects."""
    context = intake.require_open_case()
    detector = models.find_detector_for_batch(context.batch)
    name = _format_model_name(context.batch.model.name) + ("" if detector else " (replaced)")
    first = _Side(name, detector, context.batch, context.posts)
    selector, summary = st.columns([1, 3], gap="medium")
    with selector:
        model_name = _select_model(first)
    if model_name is None:
        st.info(f"Choose a model. It will then score all {len(context.batch):,} posts.")
        return
    second = _score_second_side(context, model_name)
    if first.posts["p_ai"].isna().all():
        st.info("No post could be scored, so there is nothing to compare.")
        return
    with summary, st.container(gap="xsmall"):
        agreement = comparison.compute_agreement(first.posts, second.posts)
        text.render_line(
            f"{first.name} and {second.name} give the same verdict on "
            f"{formatting.format_percent(agreement)} of the scored posts."
        )
        tables.render_table(pd.DataFrame(map(_summarise_side, (first, second))), key="models")
    if first.posts["p_ai"].count() > 1:
        with st.expander("Verdicts and scores against each other"):
            _render_overview(first, second)
    _render_post_comparison(context, first, second)


def _format_model_name(name: str) -> str:
    return "RF-Word2Vec" if name == _BASELINE else name


def _select_model(first: _Side) -> str | None:
    """Return the model to compare `first` with. A slow one has to be chosen explicitly."""
    scored_by = first.batch.model.name if first.detector else None
    names = [name for name in models.list_model_names() if name != scored_by]
    is_small = len(first.batch) <= _MAX_AUTO_SCORED_POSTS
    name: str | None = controls.bind_to_address(
        st.selectbox,
        "against",
        f"Compare {formatting.escape_markdown(first.name)} with",
        _BASELINE if _BASELINE in names else "fast" if is_small else None,
        options=names,
        format_func=lambda name: _format_model_name(name) + " (baseline)" * (name == _BASELINE),
    )
    return name


def _score_second_side(context: CaseContext, model_name: str) -> _Side:
    with jobs.show_progress_bar("Fetching the model's base, once…") as on_progress:
        _, notes = models.load_detector(model_name, on_progress)
    for note in notes:
        text.render_warning(note)
    detector = models.get_user_detector(model_name)
    with jobs.show_progress_bar("Scoring…") as on_progress:
        batch = rescore_case(context, detector, on_progress)
    # Labels come from the case, which holds the analyst's corrections.
    posts = batch.posts.loc[context.posts.index].assign(label=context.posts["label"])
    return _Side(_format_model_name(detector.info.name), detector, batch, posts)


def _summarise_side(side: _Side) -> dict[str, str]:
    row = {"Model": side.name, "Called AI": f"{(side.posts['verdict'] == 'ai').sum():,}"}
    if side.posts["label"].notna().any():
        measured = metrics.evaluate_posts(side.posts[["label", "verdict", "p_ai"]])
        row["AI caught (95% interval)"] = formatting.format_interval(measured["ai_caught"])
        row["Humans accused"] = formatting.format_interval(measured["humans_accused"])
        row["AUC"] = formatting.format_decimal(measured["auc"])
    return row | {"Scoring time": f"{side.batch.seconds:.2f} s"}


def _render_overview(first: _Side, second: _Side) -> None:
    labelled = metrics.select_labelled(first.posts).dropna(subset="p_ai")
    has_both_labels = labelled["label"].nunique() == 2
    columns = st.columns(3 if has_both_labels else 2, gap="medium")
    with columns[0]:
        text.render_caption(f"Posts by verdict: {first.name} down, {second.name} across")
        counts = comparison.cross_tabulate_verdicts(first.posts, second.posts).rename(
            index=formatting.format_verdict_name, columns=formatting.format_verdict_name
        )
        tables.render_table(counts.reset_index(names=""), key="verdicts")
    with columns[1]:
        joined = comparison.join_results(first.posts, second.posts)
        scatter = explanation_charts.plot_score_scatter(joined, (first.name, second.name))
        charts.render_chart(scatter, "compare-scatter")
    if has_both_labels:
        curves = {
            side.name: metrics.compute_roc_curve(
                labelled["label"] == "ai", side.posts["p_ai"][labelled.index]
            )
            for side in (first, second)
        }
        with columns[2]:
            charts.render_chart(charts.plot_roc(curves), "compare-roc")


def _render_post_comparison(context: CaseContext, first: _Side, second: _Side) -> None:
    joined = comparison.join_results(first.posts, second.posts)
    differing = joined[joined["verdict"] != joined["other_verdict"]]
    label = f"Only the {formatting.format_count(len(differing), 'post')} they disagree on"
    if len(differing) and controls.bind_to_address(st.toggle, "differing", label, True):
        joined = differing
    columns = {
        "other_verdict": tables.make_verdict_column(second.name),
        "other_p_ai": tables.make_probability_column("P(AI)"),
    }
    if (selected := tables.select_post(joined, "compare", ("label",), columns, 190)) is None:
        return

    index = cast(int, selected.name)
    sentence_slot, panels = st.container(), st.columns(2, gap="medium")
    stored_attributions = (context.annotations.attributions.get(index), None)
    results: list[Explanation | None] = []
    for panel, side, stored in zip(panels, (first, second), stored_attributions, strict=True):
        with panel:
            st.subheader(formatting.escape_markdown(side.name), anchor=False)
            post = side.posts.loc[[index]].iloc[0]
            results.append(render_explained_post(post, side.detector, stored))
    if not (results[0] and results[1]):
        return
    pair = (results[0], results[1])
    with sentence_slot:
        text.render_line(explanations.describe_strengths((first.name, second.name), pair))
        if _BASELINE in (first.batch.model.name, second.batch.model.name):
            text.render_caption(explanations.BASELINE_NOTE)
    limit = max(explanation.words["attribution"].abs().max() for explanation in pair)
    for number, (panel, explanation) in enumerate(
        zip(st.columns(2, gap="medium"), pair, strict=True)
    ):
        if explanation.words["attribution"].any():
            with panel:
                figure = explanation_charts.plot_top_words(explanation, _CHART_WORD_COUNT, limit)
                charts.render_chart(figure, f"compare-words-{number}")
