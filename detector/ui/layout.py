"""What surrounds every page: styles, the sidebar, running jobs, banners and error messages."""

from collections.abc import Callable, Mapping

import streamlit as st

from detector.common.paths import ASSETS_DIRECTORY
from detector.ui import (
    access,
    address,
    controls,
    filters,
    jobs,
    models,
    navigation,
    notes,
    prefetch,
    sidebar,
    state,
    text,
    tour,
)
from detector.ui.panels import progress
from detector.ui.state import CaseContext

_SIDEBAR_WIDTH = 240


def render_app() -> None:
    """Run the page that the address names, inside the layout."""
    page, entry = navigation.select_page()
    icon = str(ASSETS_DIRECTORY / "icon.svg")
    st.set_page_config(f"{page.title} · fintweet", icon, "wide", _SIDEBAR_WIDTH)
    st.logo(str(ASSETS_DIRECTORY / "logo.svg"), icon_image=icon, size="large")
    st.html(ASSETS_DIRECTORY / "app.css")
    access.require_owner()

    # One container, so that a message does not move the page's elements and remount them.
    banners, context, job = st.container(key="banners"), None, None
    with banners, text.display_errors():
        notes.save_drafts()
        job = progress.find_job_or_report()
    is_new_case = job is not None and not job.plan.previous_post_count
    with banners, text.display_errors():
        progress.render_failed_jobs()
        context = None if is_new_case else _load_whole_case()
    with st.sidebar, text.display_errors():
        navigation.render_links()
        if job and is_new_case:
            sidebar.render_job_settings(job)
        else:
            sidebar.render_sidebar(context)
    if job and entry.name != "cases":
        if is_new_case or entry.name == "detect":
            with text.display_errors():
                progress.render_partial_results(job, page.title)
            return
        with banners:
            progress.render_addition_banner(job)
    if context:
        with banners, text.display_errors():
            tour.render_tour_banner(entry.name)
            _render_replaced_model_banner(context)
            if entry.uses_filter:
                filters.render_filter_banner(context)
        if entry.uses_filter and context.posts.empty:
            return
    with text.display_errors():
        page.run()
        if context:
            notes.store_missing_attributions(context)
        prefetch.schedule_prefetch(context)


def render_tabs[*Arguments](
    page: str, panels: Mapping[str, Callable[[*Arguments], None]], *arguments: *Arguments
) -> None:
    """Show a tab for each of `panels`, and call the open one's panel with `arguments`.

    The address parameter `tab-<page>` names the open tab.
    """
    titles, parameter = list(panels), f"tab-{page}"
    requested = address.get_value(parameter)
    current = requested if requested in titles else titles[0]
    key = controls.build_key(parameter, current)
    tabs = st.tabs(titles, default=current, key=key, on_change="rerun")
    for tab, title in zip(tabs, titles, strict=True):
        if tab.open and title != current:
            address.update(**{parameter: title})
            st.rerun()
    with tabs[titles.index(current)]:
        panels[current](*arguments)


def _load_whole_case() -> CaseContext | None:
    """Return the open case, having checked its annotations so that no panel finds them damaged."""
    if context := state.load_current_case():
        _ = context.annotations
    return context


def _render_replaced_model_banner(context: CaseContext) -> None:
    if models.find_detector_for_batch(context.batch):
        return
    model_name = models.get_selected_model_name()
    current = models.load_detector(model_name)[0].info
    scored_by = context.batch.model
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        text.render_warning(
            f"The model that scored this case, {scored_by.name} {scored_by.fingerprint[:8]}, was "
            "replaced or removed. The case keeps its verdicts and notes. Rescoring with the "
            f"installed {current.name} makes a new case with the same notes."
        )
        if st.button("Rescore", type="primary", key="rescore-replaced"):
            jobs.start_rescore_job(context, model_name)
            st.rerun()
