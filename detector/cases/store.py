"""Saved work: one SQLite file a case, written as the work happens. See docs/cases.md."""

import hashlib
import json
import logging
import re
import uuid
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from detector.cases import batch_tables
from detector.cases.annotations import Annotations, TargetKind, merge_note
from detector.cases.batch_tables import read_settings, write_settings
from detector.cases.database import (
    Transaction,
    create_in_memory,
    encode_json,
    open_transaction,
    write_file,
)
from detector.cases.filters import CaseFilter
from detector.cases.overview import CaseOverview
from detector.cases.pending import PENDING_SUFFIX, PendingFile
from detector.common.exceptions import CaseError, FintweetError
from detector.common.paths import get_data_directory
from detector.models.calibration import Calibration
from detector.scoring.batch import Batch

if TYPE_CHECKING:
    from detector.analysis.campaigns.findings import Findings

logger = logging.getLogger(__name__)

CASE_SUFFIX = ".fintweet"


@dataclass(frozen=True)
class CaseSummary:
    """What can be read of a case without loading its posts."""

    name: str
    created: str
    post_count: int
    model: str
    revision: str
    """Changes whenever the batch does; annotations and the name do not change it."""
    previous_post_count: int
    """The number of posts before the last addition, or 0 if none were added."""


@dataclass(frozen=True)
class AccountAppearance:
    """An account's number of posts and pooled verdict in `case`, which is called `name`."""

    case: Case
    name: str
    post_count: int
    verdict: str


@dataclass(frozen=True)
class Case:
    """The case file at `path`. Each method is one transaction and raises CaseError on failure."""

    path: Path

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def pending(self) -> PendingFile:
        """The file that holds posts for this case while they are being scored."""
        return PendingFile(self.path.with_suffix(PENDING_SUFFIX))

    def read_summary(self) -> CaseSummary:
        """Return the case's name, size and revision."""
        with open_transaction(self.path) as transaction:
            settings = read_settings(transaction)
            return CaseSummary(
                settings["name"],
                settings["created"],
                settings["posts"],
                settings["model"]["name"],
                settings["revision"],
                settings.get("previous_post_count", 0),
            )

    def read_calibration(self) -> Calibration:
        """Return the case's calibration without loading its posts."""
        with open_transaction(self.path) as transaction:
            settings = batch_tables.parse_mutable_settings(read_settings(transaction))
            calibration: Calibration = settings["calibration"]
            return calibration

    def load_batch(self) -> Batch:
        """Return the posts and scores, under the case's current settings."""
        with open_transaction(self.path) as transaction:
            return batch_tables.read_batch(transaction)

    def refresh_batch(self, batch: Batch) -> Batch:
        """Return `batch`, which was loaded from this case, under the case's current settings."""
        with open_transaction(self.path) as transaction:
            return replace(batch, **batch_tables.parse_mutable_settings(read_settings(transaction)))

    def update_settings(self, **changes: Any) -> None:
        """Apply `changes` to the batch's `strictness`, `calibration`, `columns` or `day_first`.

        Stored scores never change: rescoring makes a new case.
        """
        with open_transaction(self.path, write=True) as transaction:
            write_settings(transaction, changes | {"revision": uuid.uuid4().hex})

    def append_posts(self, batch: Batch, previous_post_count: int) -> None:
        """Save `batch`, which `Batch.extend` made from this case's `previous_post_count` posts."""
        with open_transaction(self.path, write=True) as transaction:
            if read_settings(transaction)["posts"] != previous_post_count:
                raise CaseError("Other posts were added to this case meanwhile. Add these again.")
            batch_tables.write_posts(transaction, batch)
            changes = {"columns": batch.columns, "previous_post_count": previous_post_count}
            write_settings(transaction, changes | {"revision": uuid.uuid4().hex})

    def get_overview(self, get_findings: Callable[[], Findings] | None = None) -> CaseOverview:
        """Return the stored overview, after computing and storing it if the batch has changed.

        `get_findings` returns those of the case's current batch, which spares loading it again.
        """
        with open_transaction(self.path) as transaction:
            settings = read_settings(transaction)
            stored = dict(transaction.read("overview")).get(settings["revision"])
            if stored:
                return CaseOverview(**json.loads(stored))
            batch_settings = batch_tables.parse_mutable_settings(settings)
        findings = get_findings() if get_findings else None
        if findings is None or not _is_same_batch(
            findings.batch, settings["posts"], batch_settings
        ):
            from detector.analysis.campaigns.findings import Findings

            findings = Findings(self.load_batch())
        overview = CaseOverview.from_findings(findings)
        try:
            with open_transaction(self.path, write=True) as transaction:
                transaction.write("overview", "DELETE FROM overview", [()])
                row = (settings["revision"], encode_json(vars(overview)))
                transaction.write("overview", "INSERT INTO overview VALUES (?, ?)", [row])
        except CaseError as error:  # it can be computed again
            logger.warning("The overview of case %s was not stored: %s", self.id, error)
        return overview

    def rename(self, name: str) -> None:
        """Set the case's `name`, which must not be blank."""
        if not name.strip():
            raise CaseError("A case needs a name.")
        with open_transaction(self.path, write=True) as transaction:
            write_settings(transaction, {"name": " ".join(name.split())})

    def read_annotations(self) -> Annotations:
        """Return the analyst's corrections, notes and pins."""
        with open_transaction(self.path) as transaction:
            reviews = pd.DataFrame(transaction.read("reviews"), columns=["row", "label", "note"])
            return Annotations(
                reviews.astype({"row": int, "label": "str", "note": "str"}).set_index("row"),
                _read_notes(transaction),
                tuple(transaction.read("pins")),
                {row: json.loads(value) for row, value in transaction.read("attributions")},
                CaseFilter.from_dict(read_settings(transaction).get("report_scope", {})),
            )

    def set_labels(self, rows: Iterable[int], label: str | None) -> None:
        """Label the posts `rows` as `human` or `ai`; a `label` of None restores the file's."""
        if label not in ("human", "ai", None):
            raise CaseError(f"A label must be 'human' or 'ai', not {label!r}.")
        with open_transaction(self.path, write=True) as transaction:
            _write_reviews(transaction, "label", rows, label)

    def set_note(
        self,
        kind: TargetKind,
        target: int | str,
        text: str,
        known_versions: Collection[str] | None = None,
    ) -> None:
        """Save `text` as the note on `target`, of `kind`.

        With `known_versions`, a stored note that is not among them is kept above `text`.
        """
        with open_transaction(self.path, write=True) as transaction:
            if known_versions is not None:
                stored = _read_notes(transaction).get((kind, str(target)), "")
                text = merge_note(stored, text, known_versions)
            if kind == "post":
                _write_reviews(transaction, "note", [int(target)], text)
            else:
                statement = "REPLACE INTO notes VALUES (?, ?, ?)"
                transaction.write("notes", statement, [(kind, target, text)])

    def set_pin(self, kind: TargetKind, target: int | str, pinned: bool) -> None:
        """Add `target`, of `kind`, to the report's exhibits if `pinned`, or else remove it."""
        statement = (
            "INSERT OR IGNORE INTO pins VALUES (?, ?)"
            if pinned
            else "DELETE FROM pins WHERE kind = ? AND target = ?"
        )
        with open_transaction(self.path, write=True) as transaction:
            transaction.write("pins", statement, [(kind, str(target))])

    def set_attribution(self, row: int, explanation: dict[str, Any]) -> None:
        """Store the JSON-ready `explanation` of the post `row`, for use without the model."""
        with open_transaction(self.path, write=True) as transaction:
            statement = "REPLACE INTO attributions VALUES (?, ?)"
            transaction.write("attributions", statement, [(int(row), encode_json(explanation))])

    def set_scope(self, scope: CaseFilter) -> None:
        """Limit the report to the posts that `scope` selects."""
        with open_transaction(self.path, write=True) as transaction:
            write_settings(transaction, {"report_scope": scope.to_dict()})

    def read_prices(self, cashtag: str) -> pd.Series[float] | None:
        """Return the prices of `cashtag`, indexed by UTC time, or None if it has none."""
        with open_transaction(self.path) as transaction:
            stored: dict[str, str] = dict(transaction.read("prices"))
            if cashtag not in stored:
                return None
            fields = json.loads(stored[cashtag])
            times = pd.to_datetime(fields["microseconds"], unit="us", utc=True)
            return pd.Series(fields["prices"], times, dtype=float)

    def set_prices(self, cashtag: str, prices: pd.Series[float] | None) -> None:
        """Replace the prices of `cashtag` with `prices`, indexed by time; None removes them."""
        with open_transaction(self.path, write=True) as transaction:
            if prices is None:
                transaction.write("prices", "DELETE FROM prices WHERE cashtag = ?", [(cashtag,)])
                return
            times = pd.DatetimeIndex(prices.index).as_unit("us").astype("int64")
            stored = encode_json({"microseconds": times.tolist(), "prices": prices.tolist()})
            transaction.write("prices", "REPLACE INTO prices VALUES (?, ?)", [(cashtag, stored)])

    def export_bytes(self) -> bytes:
        """Return a consistent copy of the case file."""
        with open_transaction(self.path) as transaction:
            return transaction.serialize()

    def delete(self) -> None:
        """Delete the case file and its pending posts, if they exist."""
        self.pending.delete()
        self.path.unlink(missing_ok=True)


class CaseStore:
    """One user's cases. `owner` is None on a machine's own app, else a signed-in identity."""

    def __init__(self, owner: str | None = None) -> None:
        name = "local" if owner is None else hashlib.sha256(owner.encode()).hexdigest()[:32]
        self.directory = get_data_directory() / "cases" / name

    def reserve_case(self) -> Case:
        """Return a case with a new id, and no file yet."""
        return self.get_case(uuid.uuid4().hex[:16])

    def create_case(
        self, name: str, batch: Batch, source: Case | None = None, case: Case | None = None
    ) -> Case:
        """Save `batch` as a new case called `name`, in the reserved `case` if one is given.

        It copies the prices and annotations of `source`, a case of the same posts, except for
        the attributions, which belong to that case's model.
        """
        case = case or self.reserve_case()
        settings = {
            "name": name,
            "created": datetime.now(UTC).isoformat(timespec="microseconds"),
            "revision": uuid.uuid4().hex,
        } | {key: getattr(batch, key) for key in batch_tables.MUTABLE_SETTINGS}
        with create_in_memory() as transaction:
            write_settings(transaction, settings)
            batch_tables.write_posts(transaction, batch)
            if source:
                _copy_annotations(transaction, source, len(batch))
            write_file(case.path, transaction.serialize())
        return case

    def import_case(self, filename: str, content: bytes) -> Case:
        """Save `content`, an exported case, after checking it. Errors name it as `filename`."""
        case = self.reserve_case()
        write_file(case.path, content)
        try:
            with open_transaction(case.path) as transaction:
                transaction.verify()
                _ = batch_tables.read_batch(transaction).posts
            case.read_summary()
            case.read_annotations()
        except FintweetError as error:
            case.delete()
            raise CaseError(str(error).replace(case.path.name, filename)) from error
        return case

    def get_case(self, case_id: str) -> Case:
        """Return the case `case_id` of this user, whether or not its file exists."""
        if not re.fullmatch(r"[\w -]{1,200}", case_id):
            raise CaseError("This is not the address of a case.")
        return Case(self.directory / f"{case_id}{CASE_SUFFIX}")

    def list_cases(self) -> list[Case]:
        """Return this user's cases, the most recently changed first."""
        paths = self.directory.glob(f"*{CASE_SUFFIX}")
        return [Case(path) for path in sorted(paths, key=lambda path: -path.stat().st_mtime_ns)]

    def list_pending_cases(self) -> list[Case]:
        """Return this user's cases that have posts still to be scored, saved or not."""
        paths = sorted(self.directory.glob(f"*{PENDING_SUFFIX}"))
        return [Case(path.with_suffix(CASE_SUFFIX)) for path in paths]

    def find_account(self, handle: str, exclude: Case | None = None) -> list[AccountAppearance]:
        """Return the readable cases, other than `exclude`, in which the account `handle` posts."""
        appearances = []
        for case in (case for case in self.list_cases() if case != exclude):
            try:
                name, overview = case.read_summary().name, case.get_overview()
            except CaseError as error:  # the Cases page shows it
                logger.warning("Case %s was not searched: %s", case.id, error)
                continue
            if verdict := overview.account_verdicts.get(handle):
                post_count = overview.account_post_counts[handle]
                appearances.append(AccountAppearance(case, name, post_count, verdict))
        return appearances


def _is_same_batch(batch: Batch, post_count: int, settings: dict[str, Any]) -> bool:
    return len(batch) == post_count and all(getattr(batch, k) == v for k, v in settings.items())


def _read_notes(transaction: Transaction) -> dict[tuple[str, str], str]:
    post_notes = [("post", str(row), note) for row, _, note in transaction.read("reviews") if note]
    notes = [*post_notes, *transaction.read("notes")]
    return {(kind, target): note for kind, target, note in notes if note}


def _write_reviews(
    transaction: Transaction, column: str, rows: Iterable[int], value: str | None
) -> None:
    post_count = read_settings(transaction)["posts"]
    indices = [int(row) for row in rows]
    if unknown := [index for index in indices if not 0 <= index < post_count]:
        raise CaseError(f"There is no post {unknown[0]} in this case of {post_count:,} posts.")
    transaction.write(
        "reviews",
        f"INSERT INTO reviews (row, {column}) VALUES (?, ?) "
        f"ON CONFLICT (row) DO UPDATE SET {column} = excluded.{column}",
        ((index, value) for index in indices),
    )


def _copy_annotations(transaction: Transaction, source: Case, post_count: int) -> None:
    """Copy the work on the first `post_count` posts of `source`, which may have grown since."""
    annotations = source.read_annotations()
    with open_transaction(source.path) as source_transaction:
        prices = source_transaction.read("prices")
    if prices:
        transaction.write("prices", "INSERT INTO prices VALUES (?, ?)", prices)
    # SQLite stores a missing label's NaN as NULL.
    reviews = [row for row in annotations.reviews.itertuples(name=None) if row[0] < post_count]
    transaction.write("reviews", "INSERT INTO reviews VALUES (?, ?, ?)", reviews)
    notes = [(*key, note) for key, note in annotations.notes.items() if key[0] != "post"]
    transaction.write("notes", "INSERT INTO notes VALUES (?, ?, ?)", notes)
    pins = [pin for pin in annotations.pins if pin[0] != "post" or int(pin[1]) < post_count]
    transaction.write("pins", "INSERT INTO pins VALUES (?, ?)", pins)
    write_settings(transaction, {"report_scope": annotations.scope.to_dict()})
