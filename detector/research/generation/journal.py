"""Every reply as it arrived, in SQLite, so that a killed run loses none and repeats none."""

import json
import sqlite3
import threading
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from detector.common.exceptions import InputError
from detector.research.generation.recipe import Generator

_SCHEMA = """
CREATE TABLE IF NOT EXISTS replies_by_options (
    class TEXT, model TEXT, options TEXT, original TEXT, attempt INTEGER,
    prompt TEXT, reply TEXT, finish TEXT,
    PRIMARY KEY (class, model, options, original, attempt)
)"""
_SELECT = "SELECT {}, original, attempt, prompt, reply, finish FROM {} WHERE class=? AND model=?"
# Journals of release 0.1 have this table instead, which does not record options.
_UNKEYED_TABLE = "replies"
_TOKEN_LIMIT_OPTIONS = {"max_tokens", "max_completion_tokens", "num_predict"}


class JournalEntry(NamedTuple):
    """A reply to the prompt named `prompt`."""

    prompt: str
    reply: str
    finish: str
    is_retryable: bool = False
    """Whether it was cut off under a token limit other than the current one."""


class Journal:
    """Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        """Open or create the journal at `path`."""
        self._path, self._lock = path, threading.Lock()
        try:
            self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        except sqlite3.Error as error:
            raise InputError(f"Cannot write {path}: {error}.") from error
        self._execute(_SCHEMA)

    def read_entries(self, generator: Generator) -> dict[str, dict[int, JournalEntry]]:
        """Return the replies that apply to `generator`, by original id and attempt.

        A reply applies if its options were the same but for the token limit, or were not recorded.
        """
        key = (generator.name, generator.model)
        rows = self._execute(_SELECT.format("options", "replies_by_options"), *key)
        if self._execute("SELECT 1 FROM sqlite_master WHERE name = ?", _UNKEYED_TABLE):
            rows += self._execute(_SELECT.format("NULL", _UNKEYED_TABLE), *key)
        current_options = _encode_options(generator)
        sampling_options = _drop_token_limit(current_options)
        entries: defaultdict[str, dict[int, JournalEntry]] = defaultdict(dict)
        # Later rows win: complete replies over cut-off ones, then the current options' replies.
        rows.sort(key=lambda row: (row[-1] != "length", row[0] == current_options))
        for options, original_id, attempt, prompt, reply, finish in rows:
            if options is None or _drop_token_limit(options) == sampling_options:
                is_retryable = finish == "length" and options != current_options
                entries[original_id][attempt] = JournalEntry(prompt, reply, finish, is_retryable)
        return dict(entries)

    def add_entry(
        self, generator: Generator, original_id: str, attempt: int, entry: JournalEntry
    ) -> None:
        """Record `entry` as the reply of `generator` to `attempt` at `original_id`."""
        self._execute(
            "INSERT OR IGNORE INTO replies_by_options VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(generator.name, generator.model, _encode_options(generator), original_id, attempt),
            *(entry.prompt, entry.reply, entry.finish),
        )

    def close(self) -> None:
        """Close the database."""
        with self._lock:
            self._database.close()

    def _execute(self, statement: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise InputError(f"The journal {self._path} cannot be used: {error}.") from error


def _encode_options(generator: Generator) -> str:
    return json.dumps(generator.effective_options, sort_keys=True)


def _drop_token_limit(encoded_options: str) -> dict[str, Any]:
    options = json.loads(encoded_options)
    return {name: options[name] for name in options.keys() - _TOKEN_LIMIT_OPTIONS}
