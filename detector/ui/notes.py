"""Notes and pins on posts, accounts and rings, from any page.

A field keeps each edit in the browser as a draft that names its case and target. Every page run
first saves the drafts and acknowledges them, so text survives a restart or a page switch, and
cannot be filed under another target.
"""

import logging
from typing import TYPE_CHECKING, Any, cast

import streamlit as st

from detector.cases.annotations import TargetKind
from detector.cases.store import Case, CaseStore
from detector.common.exceptions import CaseError
from detector.scoring.attribution import MAX_CHARACTERS
from detector.ui import components, controls, models, state, text
from detector.ui.state import CaseContext

if TYPE_CHECKING:
    from detector.analysis.campaigns.rings import Ring

logger = logging.getLogger(__name__)


def save_drafts() -> None:
    """Save and acknowledge the browser's drafts. Call it before anything reads the case."""
    store = state.get_case_store()
    handled_ids: set[str] = st.session_state.setdefault("handled_draft_ids", set())
    data = {"prefix": _get_draft_prefix(store)}
    container = components.create_hidden_container("drafts")
    with container:
        outbox = components.mount_component("notes", "sender", data | {"role": "sender"}, "outbox")
    drafts = outbox["drafts"] if outbox else []
    with st.container():
        for draft in drafts:
            if draft["id"] not in handled_ids and _save_draft(store, draft):
                handled_ids.add(draft["id"])
    saved_ids = [draft["id"] for draft in drafts if draft["id"] in handled_ids]
    with container:
        acknowledgement = data | {"role": "acknowledger", "saved_ids": saved_ids}
        components.mount_component("notes", "acknowledger", acknowledgement)


def render_note(
    context: CaseContext,
    kind: TargetKind,
    target: int | str | Ring,
    label: str = "Note",
    line_count: int = 1,
) -> None:
    """Show the note on `target`, of `kind`, in a field with `label` and `line_count` lines."""
    notes = context.annotations.notes
    annotated = [name for note_kind, name in notes if note_kind == kind]
    for name in _resolve_targets(target, annotated):
        stored = notes.get((kind, name), "")
        render_text_field(context.case, kind, name, stored, label, line_count)


def render_text_field(
    case: Case, kind: TargetKind, target: str, stored: str, label: str, line_count: int = 1
) -> None:
    """Show `stored`, the text on `target` of `kind` in `case`, with `label` and `line_count`."""
    data = {
        "role": "field",
        "prefix": _get_draft_prefix(state.get_case_store()),
        "subject": {"case": case.id, "kind": kind, "target": target},
        "text": stored,
        "label": label,
        "placeholder": "Saved with the case as you type",
        "lines": line_count,
    }
    components.mount_component("notes", f"note-{case.id}-{kind}-{target.encode().hex()}", data)


def render_pin(context: CaseContext, kind: TargetKind, target: int | str | Ring) -> None:
    """Show a switch that makes `target`, of `kind`, an exhibit of the report of `context`."""
    pins = context.annotations.get_pins(kind)
    names = _resolve_targets(target, pins)

    def save_pin(pinned: bool) -> None:
        for name in names:
            context.case.set_pin(kind, name, pinned)

    is_pinned = names[0] in pins
    controls.bind_value(st.toggle, f"pin-{kind}-{names[0]}", is_pinned, save_pin, "Pin to report")


def store_missing_attributions(context: CaseContext) -> None:
    """Store the explanation of each pinned post of `context`, while its model is installed."""
    annotations = context.annotations
    rows = {int(row) for row in annotations.get_pins("post")} - annotations.attributions.keys()
    if not rows or not (detector := models.find_detector_for_batch(context.batch)):
        return
    for row in rows:
        post = context.batch.posts.iloc[row]
        if post["verdict"] != "unscored" and len(post["text"]) <= MAX_CHARACTERS:
            explanation = models.get_explanation(detector, post["text"])
            context.case.set_attribution(row, explanation.to_dict())


def _resolve_targets(target: int | str | Ring, existing: list[str]) -> list[str]:
    """Return the stored names of `target`. A ring has several once annotated rings have merged."""
    if not hasattr(target, "accounts"):
        return [str(target)]
    ring = cast("Ring", target)
    return [name for name in existing if name in ring.accounts] or [ring.first_poster]


def _get_draft_prefix(store: CaseStore) -> str:
    return f"fintweet-draft:{store.directory.name}:"


def _save_draft(store: CaseStore, draft: dict[str, Any]) -> bool:
    """Save `draft` in `store`, and return whether the browser may discard it."""
    case = store.get_case(draft["case"])
    try:
        if draft["kind"] != "case":
            case.set_note(draft["kind"], draft["target"], draft["text"], draft["known_versions"])
        elif draft["text"].strip():
            case.rename(draft["text"])
    except CaseError as error:
        logger.warning("A note on case %s was not saved: %s", case.id, error)
        text.render_error(f"{error} This text is not saved: {draft['text']}")
        return not case.path.exists()
    return True
