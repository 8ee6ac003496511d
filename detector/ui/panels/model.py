"""The Model page: the selected model's measured performance, its card and the benchmark."""

from typing import Any

import streamlit as st

from detector.models.calibration import DEFAULT_STRICTNESS
from detector.models.manifest import CARD_FILENAME
from detector.reporting import formatting
from detector.reporting.benchmark_tables import load_benchmark
from detector.scoring.detector import Detector
from detector.ui import charts, evaluation_charts, tables, text
from detector.ui.panels.rate_changes import render_rate_changes


def render_performance(detector: Detector) -> None:
    """Show what `detector` catches and misses on its headline split, overall and by source."""
    if (metrics := detector.directory.load_metrics()) is None:
        _render_unmeasured(detector)
        return
    split = metrics["headline_split"]
    headline = metrics["splits"][split]
    values = {
        "AI caught": formatting.format_percent(headline["ai_caught"]["value"], 1),
        "Humans accused": formatting.format_percent(headline["humans_accused"]["value"], 2),
        "Inconclusive": formatting.format_percent(headline["inconclusive"]["value"], 1),
        "AUC": formatting.format_decimal(headline["auc"]["value"]),
        "Calibration error": formatting.format_decimal(headline["calibration_error"]["value"]),
    }
    for column, (title, value) in zip(st.columns(len(values)), values.items(), strict=True):
        column.metric(title, value)
    is_recalibrated = detector.calibration != detector.directory.load_calibration()
    st.caption(
        f"Measured on {headline['posts']:,} posts: {formatting.describe_split(split)}, with "
        f"{formatting.format_rate(DEFAULT_STRICTNESS)} false alarms allowed."
        + " Your own thresholds are in use, so your rates will differ."
        * is_recalibrated
    )
    left, right = st.columns(2, gap="large")
    if rates := _select_source_rates(headline, "ai_caught"):
        with left:
            st.subheader("AI posts caught and missed, by source")
            charts.render_chart(evaluation_charts.plot_recall_by_source(rates), "recall")
    if rates := _select_source_rates(headline, "humans_accused"):
        with right:
            st.subheader("Human posts accused, by source")
            figure = evaluation_charts.plot_false_positives_by_source(rates, DEFAULT_STRICTNESS)
            charts.render_chart(figure, "false-positives")


def render_card(detector: Detector) -> None:
    """Show the model card of `detector`, without its title."""
    path = detector.directory.path / CARD_FILENAME
    card = path.read_text(encoding="utf-8").partition("\n")[2] if path.exists() else "No card."
    st.markdown(card)


def render_benchmark(detector: Detector) -> None:
    """Show the tables of the papers' benchmark, which are the same for any `detector`."""
    for title, table in load_benchmark().items():
        st.subheader(title)
        st.caption(table.attrs["note"])
        tables.render_table(table, key=title)


def _render_unmeasured(detector: Detector) -> None:
    from detector.training.adaptation.storage import read_adaptation_record

    if record := read_adaptation_record(detector.directory):
        text.render_line(record.describe())
        render_rate_changes(record.changes)
    else:
        st.info("This model has not been measured. `fintweet benchmark accuracy` measures it.")


def _select_source_rates(metrics: dict[str, Any], key: str) -> dict[str, dict[str, Any]]:
    rates = {source: values[key] for source, values in metrics["by_source"].items()}
    return {source: rate for source, rate in rates.items() if rate and rate["value"] is not None}
