"""While the analyst reads one page, a background thread computes what the others will show."""

import logging
import threading
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from importlib import import_module
from itertools import takewhile
from pathlib import Path

import streamlit as st

from detector.scoring.detector import Detector
from detector.ui import charts, models, state
from detector.ui.state import CaseContext

logger = logging.getLogger(__name__)

# Beyond this only Campaigns and Report are prepared: the rest would slow the open page for long.
MAX_PREFETCH_POSTS = 50_000
_WARM_UP_POST = "Markets opened higher today as investors welcomed strong earnings. #Investing"
_SLOW_MODULES = (
    *(f"detector.ui.panels.{name}" for name in ("rings", "report", "linguistics", "errors")),
    "wordcloud",
)
_WORKER_LOCK = threading.Lock()
_LATEST_VERSIONS: dict[Path, Hashable] = {}
"""The `CaseContext.version` that was queued last for each case. Earlier work is abandoned."""
type _Step = Callable[[], object]


def schedule_prefetch(context: CaseContext | None) -> None:
    """Queue the work for the selected model and for the view `context`, unless it is queued."""
    if not st.context.headers:  # no browser is connected
        return
    detector = models.get_selected_detector()
    state.RESULT_CACHE.get_or_compute(
        ("prefetch", detector.info.fingerprint),
        partial(_start_worker, _generate_model_steps(detector)),
    )
    if context is None or len(context.batch) == 1:
        return
    path, version = context.case.path, context.version
    if _LATEST_VERSIONS.get(path) != version:
        _LATEST_VERSIONS[path] = version
        steps = _generate_case_steps(context, models.find_detector_for_batch(context.batch))
        _start_worker(
            takewhile(lambda _: _LATEST_VERSIONS[path] == version and path.exists(), steps)
        )


def _generate_model_steps(detector: Detector) -> Iterator[_Step]:
    for stage in detector.classifier.stages:
        yield partial(stage.predict, [_WARM_UP_POST])
    yield partial(models.get_explanation, detector, _WARM_UP_POST)
    for name in _SLOW_MODULES:
        yield partial(import_module, name)
    # Plotly loads its validators on first use.
    yield lambda: charts.plot_bars(["a"], [1.0], ["black"], "").to_json()
    yield partial(models.load_detector, "baseline")


def _generate_case_steps(context: CaseContext, detector: Detector | None) -> Iterator[_Step]:
    # Too slow to import for the first page.
    from detector.ui.panels import compare, errors, linguistics, report

    yield partial(context.analyse_campaigns, context.filter)
    if not context.filter:
        yield lambda: context.case.get_overview(lambda: context.findings)
    yield partial(report.get_report_html, context, detector)
    if len(context.batch) > MAX_PREFETCH_POSTS:
        return
    is_labelled = context.posts["label"].notna().any()
    yield partial(linguistics.prefetch_word_clouds, context)
    if is_labelled:
        yield partial(errors.get_metrics, context)
    yield lambda: compare.rescore_case(context, models.load_detector("baseline")[0]).posts
    yield partial(linguistics.get_style_features, context)
    if not context.filter:
        yield partial(linguistics.get_tag_counts, context)
    # Every corrected label would start this search again.
    if is_labelled and not context.filter and not context.posts["corrected"].any():
        yield partial(errors.get_weak_slices, context)


def _start_worker(steps: Iterator[_Step]) -> None:
    def run_steps() -> None:
        with _WORKER_LOCK:
            for step in steps:
                try:
                    step()
                except Exception:  # the page that needs the result raises it again, and shows it
                    logger.debug("A prefetch step failed", exc_info=True)

    # A daemon thread, because an executor would delay the server's exit.
    threading.Thread(target=run_steps, daemon=True).start()
