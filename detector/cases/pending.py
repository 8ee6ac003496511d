"""Posts that are still being scored, saved apart from the case so that no report can read them."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from detector.cases import batch_tables
from detector.cases.database import create_in_memory, open_transaction, write_file
from detector.ingest.dataset import InputDataset
from detector.scoring.batch import Batch

PENDING_SUFFIX = ".pending"


@dataclass(frozen=True)
class ScoringPlan:
    """What becomes of the posts once all `post_count` of them are scored."""

    name: str
    post_count: int
    previous_post_count: int = 0
    """The number of leading posts that the case already holds; 0 for a new case."""
    source_case_id: str | None = None
    """The case whose annotations a new case copies."""


@dataclass(frozen=True)
class PendingFile:
    """The file at `path`: every post, and a journal of scores. Methods raise CaseError."""

    path: Path

    def create(self, plan: ScoringPlan, dataset: InputDataset, scored: Batch) -> None:
        """Write `plan`, the whole `dataset`, and `scored`, the batch of its leading rows."""
        settings = {key: getattr(scored, key) for key in batch_tables.MUTABLE_SETTINGS}
        with create_in_memory() as transaction:
            batch_tables.write_settings(transaction, settings | {"plan": asdict(plan)})
            batch_tables.write_posts(transaction, replace(scored, dataset=dataset))
            write_file(self.path, transaction.serialize())

    def append_scores(self, scored: Batch, first_row: int) -> None:
        """Add the scores of `scored` from `first_row` on, in one transaction."""
        entry = {
            "scores": batch_tables.encode_scores(scored, first_row),
            "seconds": scored.seconds,
        }
        with open_transaction(self.path, write=True) as transaction:
            transaction.write_journal_entry(first_row, entry)

    def read_plan(self) -> ScoringPlan:
        """Return the plan without loading the posts."""
        with open_transaction(self.path) as transaction:
            return ScoringPlan(**batch_tables.read_settings(transaction)["plan"])

    def load_progress(self) -> tuple[InputDataset, Batch]:
        """Return the whole dataset, and the batch of the leading rows whose scores are intact."""
        with open_transaction(self.path) as transaction:
            settings = batch_tables.read_settings(transaction)
            scores, journal = transaction.read("scores"), transaction.read_journal()
            while entry := journal.pop(len(scores), None):
                scores += entry["scores"]
                settings["seconds"] = entry["seconds"]
            batch = batch_tables.build_batch(settings, transaction.read("posts"), scores)
        return batch.dataset, replace(batch, dataset=take_rows(batch.dataset, len(batch)))

    def delete(self) -> None:
        """Delete the file, and the rollback journal that a killed process may have left."""
        self.path.unlink(missing_ok=True)
        self.path.with_name(f"{self.path.name}-journal").unlink(missing_ok=True)


def take_rows(dataset: InputDataset, row_count: int) -> InputDataset:
    """Return `dataset` with only its first `row_count` rows."""
    return replace(dataset, table=dataset.table.iloc[:row_count])
