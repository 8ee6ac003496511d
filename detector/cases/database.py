"""A case file's SQLite format: schema, checksums and migration. See docs/cases.md."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import batched
from pathlib import Path
from typing import Any

from detector.common.exceptions import CaseError, FintweetError, ModelError
from detector.common.files import write_atomically

FORMAT_VERSION = 2
type Row = tuple[Any, ...]

_APPLICATION_ID = int.from_bytes(b"fint")
_LOCK_TIMEOUT_SECONDS = 30
_CHECKSUM_CHUNK_ROWS = 1_000
_TABLES = {
    "settings": "key TEXT PRIMARY KEY, value TEXT NOT NULL",
    "posts": "row INTEGER PRIMARY KEY, cells TEXT NOT NULL",
    "scores": "row INTEGER PRIMARY KEY, raw REAL, stage INTEGER NOT NULL, "
    "words INTEGER NOT NULL, unscored TEXT NOT NULL, families TEXT NOT NULL",
    "reviews": "row INTEGER PRIMARY KEY, label TEXT, note TEXT NOT NULL DEFAULT ''",
    "notes": "kind TEXT, target TEXT, note TEXT NOT NULL, PRIMARY KEY (kind, target)",
    "pins": "kind TEXT, target TEXT, PRIMARY KEY (kind, target)",
    "attributions": "row INTEGER PRIMARY KEY, explanation TEXT NOT NULL",
    "overview": "revision TEXT PRIMARY KEY, overview TEXT NOT NULL",
}
# Created by their first write. A release that does not know one leaves it intact.
_OPTIONAL_TABLES = {"prices": "cashtag TEXT PRIMARY KEY, prices TEXT NOT NULL"}
_FORMAT_1_TABLES = ("settings", "posts", "scores", "reviews")

encode_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Transaction:
    """Reads and writes a case's tables, verifying and updating each table's checksum."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        version = _read_pragma(connection, "user_version")
        self._is_format_1 = version < 2 and not self._has_table("checksums")

    def read(self, table: str) -> list[Row]:
        """Return the rows of `table` in insertion or `row` order; ValueError if damaged."""
        if self._is_format_1:
            return self._select_rows(table) if table in _FORMAT_1_TABLES else []
        query = "SELECT sha256 FROM checksums WHERE name = ?"
        checksum = self._connection.execute(query, (table,)).fetchone()
        if table in _OPTIONAL_TABLES and checksum is None and not self._has_table(table):
            return []
        rows = self._select_rows(table) if self._has_table(table) else None
        if rows is None or checksum != (_compute_checksum(rows),):
            raise ValueError(f"its {table} table does not match its checksum")
        return rows

    def write(self, table: str, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run `statement`, which changes `table`, once for each of `rows`."""
        if self._is_format_1:
            self._migrate_format_1()
        self.read(table)  # a new checksum must not cover earlier damage
        if columns := _OPTIONAL_TABLES.get(table):
            self._connection.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        self._connection.executemany(statement, rows)
        self._update_checksum(table)

    def write_journal_entry(self, key: int, entry: Any) -> None:
        """Store the JSON value `entry` under `key`, in time independent of the journal's size."""
        columns = "key INTEGER PRIMARY KEY, entry TEXT NOT NULL, sha256 TEXT NOT NULL"
        self._connection.execute(f"CREATE TABLE IF NOT EXISTS journal ({columns})")
        row = (key, json.dumps(entry))
        statement = "REPLACE INTO journal VALUES (?, ?, ?)"
        self._connection.execute(statement, (*row, _compute_checksum([row])))

    def read_journal(self) -> dict[int, Any]:
        """Return the journal's entries by key, without those that fail their checksum."""
        rows = self._select_rows("journal") if self._has_table("journal") else []
        return {
            key: json.loads(entry)
            for key, entry, checksum in rows
            if checksum == _compute_checksum([(key, entry)])
        }

    def verify(self) -> None:
        """Raise ValueError if any table is damaged."""
        for table in _TABLES | _OPTIONAL_TABLES:
            self.read(table)

    def serialize(self) -> bytes:
        """Commit, and return the whole database as the bytes of a case file."""
        self._connection.commit()
        return self._connection.serialize()

    def _migrate_format_1(self) -> None:
        """Add the tables and checksums of format 2. Existing rows are unchanged."""
        self._connection.execute("CREATE TABLE checksums (name TEXT PRIMARY KEY, sha256 TEXT)")
        for table, columns in _TABLES.items():
            self._connection.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
            self._update_checksum(table)
        self._connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        self._is_format_1 = False

    def _has_table(self, table: str) -> bool:
        query = "SELECT 1 FROM sqlite_schema WHERE name = ?"
        return bool(self._connection.execute(query, (table,)).fetchone())

    def _select_rows(self, table: str) -> list[Row]:
        return self._connection.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()

    def _update_checksum(self, table: str) -> None:
        checksum = _compute_checksum(self._select_rows(table))
        self._connection.execute("REPLACE INTO checksums VALUES (?, ?)", (table, checksum))


@contextmanager
def open_transaction(path: Path, write: bool = False) -> Iterator[Transaction]:
    """Yield one transaction on the case file at `path`, locked for writing if `write`.

    Raises CaseError if the file is missing, damaged, newer than this release or not writable.
    """
    if not path.is_file():
        raise CaseError("This case does not exist; it may have been deleted.")
    try:
        with (
            closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS)) as connection,
            connection,
        ):
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if _read_pragma(connection, "application_id") != _APPLICATION_ID:
                raise CaseError(f"{path.name} is not a fintweet case.")
            if _read_pragma(connection, "user_version") > FORMAT_VERSION:
                raise CaseError(f"{path.name} is from a newer fintweet. Upgrade to open it.")
            yield Transaction(connection)
    except sqlite3.OperationalError as error:
        action = "saved" if write else "read"
        raise CaseError(f"The case {path.name} cannot be {action}: {error}.") from error
    except (sqlite3.Error, ValueError, LookupError, TypeError) as error:
        raise CaseError(f"The case {path.name} is damaged: {error}.") from error
    except ModelError as error:
        raise CaseError(f"The case {path.name} cannot be opened: {error}") from error


@contextmanager
def create_in_memory() -> Iterator[Transaction]:
    """Yield a transaction on an empty case in memory, whose first write creates the tables."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        yield Transaction(connection)


def write_file(path: Path, content: bytes) -> None:
    """Write `content`, a serialised database, to `path` atomically. Raises CaseError."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with write_atomically(path) as file:
            file.write(content)
    except (OSError, FintweetError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        raise CaseError(
            f"The case cannot be saved in {path.parent}: "
            f"{getattr(cause, 'strerror', None) or error}. "
            "Free some space there, or set FINTWEET_HOME to another directory."
        ) from error


def _read_pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])


def _compute_checksum(rows: list[Row]) -> str:
    digest = hashlib.sha256()
    for chunk in batched(rows, _CHECKSUM_CHUNK_ROWS, strict=False):
        digest.update(encode_json(chunk).encode())
    return digest.hexdigest()
