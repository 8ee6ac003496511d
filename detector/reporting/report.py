"""The evidence report: one HTML file that needs no network and no script."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np
import pandas as pd

from detector.analysis.campaigns import accounts, prevalence
from detector.analysis.campaigns.findings import Findings
from detector.analysis.evaluation.metrics import estimate_rate
from detector.analysis.evaluation.thresholds import has_manual_threshold
from detector.cases.annotations import Annotations
from detector.cases.filters import CaseFilter
from detector.ingest.markup import decode_entities
from detector.models.calibration import DEFAULT_STRICTNESS, LENGTH_BANDS, LENGTH_EDGES
from detector.reporting import campaign_formatting, explanations, palette
from detector.reporting.exhibits import ReportContent
from detector.reporting.reproduction import format_commands
from detector.reporting.ring_graph import build_ring_graph
from detector.reporting.templates import get_template
from detector.scoring.attribution import MAX_CHARACTERS, Explanation
from detector.scoring.batch import Batch, ModelRecord, compute_threshold_probabilities
from detector.scoring.detector import Detector

MIN_LABELLED_TEXTS = 30
"""The number of distinct texts with one label that an error rate needs."""
_BASELINE_NAME = "baseline"
_LIBRARIES = ("fintweet-detector", "onnxruntime", "torch", "transformers", "tokenizers", "captum")
type Explainer = Callable[[str], Explanation]


@dataclass(frozen=True)
class _TextCounts:
    """Distinct texts: near-duplicates and reposts of one text count once."""

    scored: int
    flagged: int


def render_report(
    title: str,
    batch: Batch,
    *,
    annotations: Annotations | None = None,
    detector: Detector | None = None,
    case_filename: str | None = None,
    added_filenames: Sequence[str] = (),
    calibration_filename: str | None = None,
    findings: Findings | None = None,
    explain: Explainer | None = None,
    baseline: Detector | None = None,
) -> str:
    """Return the HTML report on `batch`, headed `title`.

    `annotations` supply the scope, exhibits, notes and conclusion. `detector` is the model that
    scored `batch`; if it is None or another model, the report says that the model was replaced and
    uses only what was stored. `case_filename`, `added_filenames` and `calibration_filename` are
    as in `format_commands`.

    A caller with a cache may pass the `findings` of the scope, an `explain` that stands in for
    `detector.explain`, and the loaded `baseline` model.
    """
    annotations = annotations or Annotations(
        pd.DataFrame({"label": [], "note": []}, dtype="str"), {}, (), {}, CaseFilter()
    )
    findings = findings or Findings(batch, annotations.scope.select(batch.posts))
    content = ReportContent(findings, annotations)
    record = batch.model_record
    if detector and detector.info.fingerprint == batch.model.fingerprint:
        detector = replace(detector, calibration=batch.calibration)
        # A case in format 1 has no record, and its device is unknown.
        record = record or replace(ModelRecord.from_detector(detector), device="")
        batch = replace(batch, model_record=record)
        explain = explain or detector.explain
    else:
        detector = explain = None
    texts = findings.feed.posts.assign(text_id=findings.feed.text_groups.duplicate_ids)
    flagged = texts[texts["verdict"] == "ai"].drop_duplicates("text_id")
    shortest_lengths = np.array([0, *LENGTH_EDGES])
    thresholds = compute_threshold_probabilities(
        batch.calibration, shortest_lengths, batch.strictness
    )
    return get_template("report.html").render(
        title=title,
        created=datetime.now(UTC),
        batch=batch,
        annotations=annotations,
        findings=findings,
        content=content,
        text_counts=_TextCounts(texts["text_id"][texts["p_ai"].notna()].nunique(), len(flagged)),
        attributions=_explain_exhibits(content, explain),
        baseline_count=_count_baseline_flags(batch, flagged["text"], baseline),
        label_rates=_measure_label_rates(texts),
        record=record,
        valid_metrics=record.metrics if record and not batch.is_recalibrated else None,
        has_manual_threshold=has_manual_threshold(batch.calibration),
        is_replaced=detector is None,
        thresholds=zip(
            LENGTH_BANDS, thresholds["human_threshold"], thresholds["ai_threshold"], strict=True
        ),
        versions={name: version(name) for name in _LIBRARIES},
        commands=format_commands(
            batch,
            annotations,
            case_filename=case_filename,
            added_filenames=added_filenames,
            calibration_filename=calibration_filename,
        ),
        build_ring_graph=build_ring_graph,
        campaign_formatting=campaign_formatting,
        decode_entities=decode_entities,
        explanations=explanations,
        palette=palette,
        DEFAULT_STRICTNESS=DEFAULT_STRICTNESS,
        INTERVAL_LIMITS=prevalence.INTERVAL_LIMITS,
        MIN_ACCOUNT_POSTS=accounts.MIN_POSTS,
        MIN_LABELLED_TEXTS=MIN_LABELLED_TEXTS,
    )


def _explain_exhibits(content: ReportContent, explain: Explainer | None) -> dict[int, Explanation]:
    """Return the attributions of the quoted posts by index label: stored, or else by `explain`."""
    attributions = {}
    posts = pd.concat([content.pinned_posts, content.example_posts])
    for label, text, p_ai in zip(posts.index, posts["text"], posts["p_ai"], strict=True):
        stored = content.annotations.attributions.get(label)
        # A recalibration since the post was pinned changes the probabilities that are quoted.
        if stored and (explain is None or abs(stored["result"]["p_ai"] - p_ai) < 0.005):
            attributions[label] = Explanation.from_dict(stored)
        elif explain and pd.notna(p_ai) and len(text) <= MAX_CHARACTERS:
            attributions[label] = explain(text)
    return attributions


def _count_baseline_flags(batch: Batch, texts: pd.Series, baseline: Detector | None) -> int | None:
    """Return how many `texts` the `baseline` calls AI; None if a baseline scored `batch`."""
    if texts.empty or batch.model.name == _BASELINE_NAME:
        return None
    baseline = baseline or Detector.load(_BASELINE_NAME)
    if baseline.info.fingerprint == batch.model.fingerprint:
        return None
    results = baseline.score(texts, strictness=batch.strictness, on_note=lambda _: None)
    return int((results["verdict"] == "ai").sum())


def _measure_label_rates(texts: pd.DataFrame) -> dict[str, dict[str, float]]:
    """Return the share of the distinct `texts` called AI, for each label that the input gives.

    The analyst's corrections are excluded: they select the model's errors, so they bias any rate.
    """
    labelled = texts.dropna(subset="label").drop_duplicates(["text_id", "label"])
    is_flagged = labelled["verdict"] == "ai"
    return {
        str(label): estimate_rate(flags) | {"flagged": int(flags.sum())}
        for label, flags in is_flagged.groupby(labelled["label"])
    }
