"""The Report page: the analyst's choices beside a preview of the file."""

import textwrap
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any, cast

import streamlit as st

from detector.cases.annotations import Annotations, TargetKind
from detector.cases.filters import CaseFilter
from detector.cases.store import CASE_SUFFIX
from detector.reporting import formatting
from detector.reporting.report import render_report
from detector.scoring.detector import Detector
from detector.ui import controls, downloads, filters, models, notes, text
from detector.ui.state import CaseContext

_MAX_PIN_LABEL_LENGTH = 70


def get_scope(context: CaseContext) -> CaseFilter:
    """Return the report's scope: the filter of `context` if any, or else the stored scope."""
    return context.filter or context.annotations.scope


def get_report_html(context: CaseContext, detector: Detector | None) -> str:
    """Return the cached report on `context`. `detector` scored it, and is None once replaced."""
    annotations = replace(context.annotations, scope=get_scope(context))

    def render_html() -> str:
        return render_report(
            context.name,
            context.batch,
            annotations=annotations,
            detector=detector,
            case_filename=context.get_filename(CASE_SUFFIX),
            findings=context.analyse_campaigns(annotations.scope),
            explain=partial(models.get_explanation, detector) if detector else None,
            baseline=models.load_detector("baseline")[0],
        )

    key = (context.version, context.name, detector is None, *_get_cache_key(annotations))
    return context.get_or_compute(("report", *key), render_html)


def render_report_panel(context: CaseContext) -> None:
    """Show the report's controls and downloads, and its preview, for `context`."""
    detector = models.find_detector_for_batch(context.batch)
    scope = get_scope(context)
    is_empty = context.get_findings(scope).posts.empty

    def build_download(is_report: bool) -> str | bytes:
        # The exported case must reproduce the report, so it needs the same scope.
        if scope != context.annotations.scope:
            context.case.set_scope(scope)
        return get_report_html(context, detector) if is_report else context.case.export_bytes()

    left, right = st.columns([3, 8], gap="medium")
    with left:
        with st.container(horizontal=True, gap="xsmall"):
            downloads.render_download(
                "Download report",
                partial(build_download, is_report=True),
                context.get_filename(".html", "report"),
                type="primary",
                disabled=is_empty,
                help="One HTML file that needs no network. Print it from a browser for a PDF.",
            )
            downloads.render_download(
                "Export case",
                partial(build_download, is_report=False),
                context.get_filename(CASE_SUFFIX),
                help="The file that reproduces the report. It holds every post of the case.",
            )
        notes.render_note(context, "report", "reference", label="Reference")
        notes.render_note(context, "report", "conclusion", label="Conclusion", line_count=4)
        _render_scope_controls(context, scope)
        _render_pins(context)
    with right:
        if is_empty:
            text.render_warning(f"No post is in the scope ({scope.describe()}). Widen it.")
            return
        with st.spinner("Writing the report…"):
            html = get_report_html(context, detector)
        st.iframe(html, height=900)


def _get_cache_key(annotations: Annotations) -> tuple[object, ...]:
    notes_key, attributions_key = tuple(annotations.notes.items()), tuple(annotations.attributions)
    return annotations.scope, annotations.pins, notes_key, attributions_key


def _render_scope_controls(context: CaseContext, scope: CaseFilter) -> None:
    def bind_field(widget: controls.Widget, field: str, label: str, **options: Any) -> None:
        def save_scope(value: Any) -> None:
            context.case.set_scope(replace(scope, **{field: value}))
            filters.clear_filter()

        stored = getattr(scope, field)
        stored = list(stored) if isinstance(stored, tuple) else stored
        controls.bind_value(widget, f"scope-{field}", stored, save_scope, label, **options)

    summary = formatting.escape_markdown(scope.describe())
    with st.expander(f"Scope: {summary}", key="report-scope"):
        if context.filter:
            st.caption("The case's filter sets the scope. A download saves it as the report's.")
        if context.all_posts["time"].notna().any():
            limits = {"min_value": date.min, "max_value": date.max, "format": "YYYY-MM-DD"}
            bind_field(st.date_input, "start", "From (UTC)", **limits)
            bind_field(st.date_input, "end", "To (UTC)", **limits)
        cashtags, authors = filters.list_suggestions(context)
        for field, suggestions in (("cashtags", cashtags), ("accounts", authors)):
            if options := list(dict.fromkeys([*getattr(scope, field), *suggestions])):
                bind_field(
                    st.multiselect,
                    field,
                    field.capitalize(),
                    options=options,
                    format_func=formatting.replace_bidi_controls,
                    accept_new_options=True,
                    placeholder="All",
                )
        if scope and st.button("Cover the whole case"):
            context.case.set_scope(CaseFilter())
            filters.clear_filter()
            st.rerun()


def _render_pins(context: CaseContext) -> None:
    pins = context.annotations.pins
    st.markdown(f"**Exhibits: {len(pins):,}**")
    if not pins:
        st.caption("Choose “Pin to report” on a post, an account or a ring to add it.")
    for kind, target in pins:
        subject = context.all_posts["text"][int(target)] if kind == "post" else target
        label = textwrap.shorten(
            f"{'Ring of' if kind == 'ring' else f'{kind.capitalize()}:'} {subject}",
            _MAX_PIN_LABEL_LENGTH,
            placeholder=" …",
        )
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            text.render_caption(label)
            if st.button("Unpin", key=controls.build_key("unpin", (kind, target)), type="tertiary"):
                context.case.set_pin(cast(TargetKind, kind), target, pinned=False)
                st.rerun()
