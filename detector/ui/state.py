"""The open case, which the address names, as every page sees it."""

import re
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from detector.cases.annotations import Annotations
from detector.cases.filters import CaseFilter
from detector.cases.reviews import apply_reviews
from detector.cases.store import Case, CaseStore, CaseSummary
from detector.common.cache import Cache
from detector.common.exceptions import CaseError
from detector.models.calibration import DEFAULT_STRICTNESS, STRICTNESS_LEVELS
from detector.scoring.batch import Batch
from detector.ui import access, address

if TYPE_CHECKING:
    from detector.analysis.campaigns.findings import Findings

_BATCH_CACHE = Cache(36)  # three entries for each open case
_REVIEWED_CACHE = Cache(8)
RESULT_CACHE = Cache(512)
"""Everything else that derives from posts, so that deleting a case can remove it from memory."""
_MAX_FILENAME_STEM_LENGTH = 60


@dataclass(frozen=True)
class CaseContext:
    """One page run's view of a case: its whole `batch`, and the `filter` in the address."""

    case: Case
    name: str
    revision: str
    batch: Batch
    filter: CaseFilter

    @cached_property
    def annotations(self) -> Annotations:
        return self.case.read_annotations()

    @property
    def reviews(self) -> pd.DataFrame:
        return self.annotations.reviews

    @cached_property
    def all_posts(self) -> pd.DataFrame:
        """Every post of the batch, with the analyst's corrections and notes."""
        key = (self.case.path, self.revision, int(pd.util.hash_pandas_object(self.reviews).sum()))
        return _REVIEWED_CACHE.get_or_compute(
            key, lambda: apply_reviews(self.batch.posts, self.reviews)
        )

    @cached_property
    def posts(self) -> pd.DataFrame:
        """The rows of `all_posts` that the filter selects."""
        selection = self._select(self.filter)
        return self.all_posts if selection is None else self.all_posts.loc[selection]

    @property
    def findings(self) -> Findings:
        """The campaign analyses of the filtered posts."""
        return self.get_findings(self.filter)

    @cached_property
    def version(self) -> Hashable:
        """Part of the cache key of a result that also depends on verdicts or labels."""
        labels = pd.util.hash_pandas_object(self.reviews["label"].dropna())
        return self.revision, self.filter, int(labels.sum())

    def get_findings(self, case_filter: CaseFilter) -> Findings:
        """Return the campaign analyses of the posts that `case_filter` selects."""
        # The first page must not wait for SciPy to import.
        from detector.analysis.campaigns.findings import Findings

        return _BATCH_CACHE.get_or_compute(
            ("findings", self.case.path, self.revision, case_filter),
            lambda: Findings(self.batch, self._select(case_filter)),
        )

    def analyse_campaigns(self, case_filter: CaseFilter) -> Findings:
        """Return `get_findings(case_filter)` with its slow analyses done, by one thread only."""
        findings = self.get_findings(case_filter)
        # Keyed by the object, which the other cache may evict and build again.
        RESULT_CACHE.get_or_compute(
            ("analysed", weakref.ref(findings)),
            lambda: len(findings.accounts) + len(findings.bursts) + len(findings.clusters),
        )
        return findings

    def get_or_compute[T](
        self, key: Hashable, compute: Callable[[], T], filtered: bool = True
    ) -> T:
        """Cache the result of `compute`, which depends on `key` and the case's texts.

        If `filtered`, it also depends on which posts the filter selects.
        """
        scope = (self.filter, self.revision) if filtered and self.filter else None
        return RESULT_CACHE.get_or_compute((self.case.path, len(self.batch), scope, key), compute)

    def get_filename(self, suffix: str, purpose: str = "") -> str:
        """Return a download's name: the case's name, then `purpose`, then `suffix`."""
        return build_filename(self.name, suffix, purpose)

    def _select(self, case_filter: CaseFilter) -> pd.Index | None:
        return self.get_or_compute(
            ("selection", self.batch.columns, self.batch.day_first, case_filter),
            lambda: case_filter.select(self.batch.posts),
            filtered=False,
        )


def build_filename(case_name: str, suffix: str, purpose: str = "") -> str:
    """Return a portable file name from `case_name`, `purpose` and the extension `suffix`."""
    stem = "-".join(re.findall(r"\w+", case_name))[:_MAX_FILENAME_STEM_LENGTH].strip("-")
    return "-".join(filter(None, [stem or "case", purpose])) + suffix


def get_case_store() -> CaseStore:
    """Return the store of the current user."""
    return CaseStore(access.require_owner())


def load_current_case() -> CaseContext | None:
    """Return the case that the address names, if any. Raises CaseError if it cannot be read."""
    if not (case_id := address.get_value("case")):
        return None
    return load_case(get_case_store().get_case(case_id), _parse_filter())


def load_case(case: Case, case_filter: CaseFilter) -> CaseContext:
    """Return `case` under `case_filter`, from memory if possible. Raises CaseError."""
    summary = case.read_summary()
    batch = _load_batch(case, summary)
    return CaseContext(case, summary.name, summary.revision, batch, case_filter)


def get_current_case() -> CaseContext | None:
    """Return the open case, or None. The layout reports a case that cannot be read."""
    try:
        return load_current_case()
    except CaseError:
        return None


def get_selected_post(context: CaseContext) -> pd.Series | None:
    """Return the post of `context` that the address names, whether or not the filter selects it."""
    row = address.get_value("post") or ""
    is_valid = re.fullmatch("[0-9]{1,9}", row) and int(row) < len(context.batch)
    return context.all_posts.iloc[int(row)] if is_valid else None


def get_strictness() -> float:
    """Return the open case's strictness, or without a case the one in the address."""
    if context := get_current_case():
        return context.batch.strictness
    levels = {str(level): level for level in STRICTNESS_LEVELS}
    return levels.get(address.get_value("strictness") or "", DEFAULT_STRICTNESS)


def cache_batch(case: Case, batch: Batch) -> None:
    """Keep `batch`, which was just written to `case`, so that it need not be read back."""
    _BATCH_CACHE.get_or_compute(("posts", case.path, len(batch)), lambda: batch)


def delete_case(case: Case) -> None:
    """Delete `case`, remove its posts from memory, and close it if it is open."""
    case.delete()
    _BATCH_CACHE.clear()
    _REVIEWED_CACHE.clear()
    RESULT_CACHE.clear()
    if address.get_value("case") == case.id:
        address.update(case=None)


def _load_batch(case: Case, summary: CaseSummary) -> Batch:
    def load_posts() -> Batch:
        with st.spinner("Opening the case…"):
            return case.load_batch()

    # Posts are only ever appended, so their count identifies them.
    batch = _BATCH_CACHE.get_or_compute(("posts", case.path, summary.post_count), load_posts)
    return _BATCH_CACHE.get_or_compute(
        ("batch", case.path, summary.revision), lambda: case.refresh_batch(batch)
    )


def _parse_filter() -> CaseFilter:
    fields = {"cashtags": address.get_values("cashtag"), "accounts": address.get_values("author")}
    dates = {"start": address.get_value("from"), "end": address.get_value("to")}
    try:
        return CaseFilter.from_dict(fields | dates)
    except ValueError:  # an edited address; the page shows which filter applies
        return CaseFilter.from_dict(fields)
