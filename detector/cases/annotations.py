"""Everything that the analyst adds to a case: corrections, notes, pins and the report's scope."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from detector.cases.filters import CaseFilter

type TargetKind = Literal["post", "account", "ring", "report", "case"]
"""What a note or pin is on. Its target is a post's index label, an account's handle, the handle
of one of a ring's members, `conclusion` or `reference` for the report, or the case's `name`."""


@dataclass(frozen=True)
class Annotations:
    """A snapshot of the analyst's work on one case."""

    reviews: pd.DataFrame
    """The corrected `label` (missing where unchanged) and the `note`, indexed by post."""
    notes: dict[tuple[str, str], str]
    """Every non-empty note by kind and target, those of `reviews` included."""
    pins: tuple[tuple[str, str], ...]
    """The kind and target of each exhibit, in the order of pinning."""
    attributions: dict[int, dict[str, Any]]
    """`Explanation.to_dict()` of pinned posts, by index label."""
    scope: CaseFilter
    """The posts that the report covers."""

    @property
    def conclusion(self) -> str:
        return self.notes.get(("report", "conclusion"), "")

    @property
    def reference(self) -> str:
        return self.notes.get(("report", "reference"), "")

    def get_pins(self, kind: TargetKind) -> list[str]:
        """Return the pinned targets of `kind`."""
        return [target for pin_kind, target in self.pins if pin_kind == kind]


def merge_note(stored: str, text: str, known_versions: Collection[str]) -> str:
    """Return the note that results from saving `text` over `stored`.

    `known_versions` are the texts that the editor has shown. If `stored` is not among them,
    another tab wrote it, and both texts are kept.
    """
    if stored in known_versions or stored in text:
        return text
    return stored if text in stored else f"{stored}\n{text}"
