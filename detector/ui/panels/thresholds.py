"""The threshold explorer, and the words behind the false alarms."""

from functools import partial

import numpy as np
import streamlit as st

from detector.analysis.evaluation import errors, metrics, thresholds
from detector.common.statistics import sigmoid
from detector.models.calibration import Calibration
from detector.reporting import formatting
from detector.reporting.palette import get_class_colour
from detector.ui import charts, controls, evaluation_charts, jobs, models, text
from detector.ui.panels.errors import get_metrics
from detector.ui.state import CaseContext


def render_threshold_explorer(context: CaseContext) -> None:
    """Show the rates of `context` at another threshold, and offer to apply it to the case."""
    batch, labels = context.batch, metrics.select_labelled(context.posts)["label"]
    log_odds = np.array(max(batch.calibration.get_threshold(batch.strictness), 0.0))
    current = round(100 * float(sigmoid(log_odds)), 6)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        percentage = st.select_slider(
            "Call a post AI above P(AI)",
            sorted({*thresholds.THRESHOLD_PERCENTAGES, current}),
            current,
            format_func=lambda value: f"{round(value, 1):g}%",
            key=controls.build_key("threshold", current),
            help="As with the model's own threshold, each post's length shifts it a little.",
        )
        proposed = batch.calibration
        if percentage != current:
            proposed = thresholds.override_threshold(proposed, batch.strictness, percentage / 100)
        before, after = (
            thresholds.flag_ai_posts(batch, each) for each in (batch.calibration, proposed)
        )
        rates = (("AI caught", "ai"), ("Humans accused", "human"))
        for column, (title, label) in zip(st.columns(2), rates, strict=True):
            rows = labels.index[labels == label]
            rate = metrics.estimate_rate(after[rows])
            column.metric(f"{title} at this threshold", formatting.format_percent(rate["value"], 1))
            column.caption(f"{formatting.format_percent(before[rows].mean(), 1)} now")
        _render_actions(context, proposed, int((before != after).sum()))
    with right:
        sweep = context.get_or_compute(
            ("threshold sweep", context.version), lambda: thresholds.sweep_thresholds(batch, labels)
        )
        figure = evaluation_charts.plot_threshold_rates(sweep, percentage / 100)
        charts.render_chart(figure, "threshold-rates")
    _render_false_positive_words(context)


def _render_actions(context: CaseContext, proposed: Calibration, changed_count: int) -> None:
    current = context.batch.calibration
    with st.container(horizontal=True):
        if st.button(
            "Apply to this case",
            key=controls.build_key("apply-threshold", proposed.thresholds),
            type="primary",
            disabled=proposed == current,
        ):
            context.case.update_settings(calibration=proposed)
            st.rerun()
        fitted = _find_fitted_calibration(context)
        if fitted and st.button("Restore the fitted threshold"):
            context.case.update_settings(calibration=fitted)
            st.rerun()
    if proposed != current:
        text.render_caption(
            f"This changes the verdict of {formatting.format_count(changed_count, 'post')}. The "
            "report will say that the threshold was set by hand."
        )
    elif thresholds.has_manual_threshold(current):
        text.render_caption(f"Calibrated on {current.basis}.")


def _find_fitted_calibration(context: CaseContext) -> Calibration | None:
    """Return the calibration from which the case's manual threshold was derived, if it has one."""
    batch = context.batch
    if not thresholds.has_manual_threshold(batch.calibration):
        return None
    candidates = [batch.model_record.calibration] if batch.model_record else []
    if detector := models.find_detector_for_batch(batch):
        candidates += [detector.directory.load_calibration(), *models.list_calibrations(detector)]
    matches = (each for each in candidates if each.intercepts == batch.calibration.intercepts)
    return next(matches, next(iter(candidates), None))


def _render_false_positive_words(context: CaseContext) -> None:
    st.subheader("The words that drive the false alarms")
    detector = models.find_detector_for_batch(context.batch)
    if not get_metrics(context)["confusion"]["human"]["ai"]:
        st.caption("No human post was called AI.")
    elif detector is None:
        st.caption("This needs the model that scored the case, which is not installed.")
    elif st.toggle(f"Explain the worst false alarms, up to {errors.MAX_EXPLAINED_POSTS}"):
        with jobs.show_progress_bar("Explaining…") as report_progress:
            words = context.get_or_compute(
                ("false positive words", context.version),
                lambda: errors.aggregate_false_positive_attributions(
                    context.posts, partial(models.get_explanation, detector), report_progress
                ),
            )
        labels = (
            words["word"].astype("str") + " (" + words["post_count"].astype("str") + ")"
        ).tolist()
        figure = charts.plot_bars(
            labels,
            words["attribution"].tolist(),
            [get_class_colour("ai")] * len(words),
            "Summed log-odds toward AI (posts in brackets)",
        )
        charts.render_chart(figure, "false-positive-words")
