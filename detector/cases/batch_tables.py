"""Converts a batch to and from the `settings`, `posts` and `scores` tables of a case."""

import json
from dataclasses import asdict
from typing import Any

import pandas as pd

from detector.cases.database import Row, Transaction, encode_json
from detector.ingest.dataset import FileReading, InputDataset
from detector.ingest.schema.columns import Columns
from detector.models.calibration import Calibration
from detector.scoring.batch import Batch, ModelRecord
from detector.scoring.verdicts import RAW_SCORE_COLUMNS, ModelInfo

MUTABLE_SETTINGS = ("columns", "calibration", "strictness", "day_first")


def read_settings(transaction: Transaction) -> dict[str, Any]:
    """Return the `settings` table of `transaction` as JSON values by key."""
    return {key: json.loads(value) for key, value in transaction.read("settings")}


def write_settings(transaction: Transaction, settings: dict[str, Any]) -> None:
    """Add or replace `settings`, whose values are JSON values or dataclasses, in `transaction`."""
    rows = [(key, json.dumps(value, default=_encode_setting)) for key, value in settings.items()]
    transaction.write("settings", "REPLACE INTO settings VALUES (?, ?)", rows)


def parse_mutable_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the `Batch` fields in MUTABLE_SETTINGS from the stored `settings`."""
    return {name: settings[name] for name in MUTABLE_SETTINGS} | {
        "columns": Columns(**settings["columns"]),
        "calibration": _parse_calibration(settings["calibration"]),
    }


def read_batch(transaction: Transaction) -> Batch:
    """Return the batch that `transaction` holds."""
    settings = read_settings(transaction)
    posts, scores = transaction.read("posts"), transaction.read("scores")
    if not len(posts) == len(scores) == settings["posts"]:
        raise ValueError(f"some of its {settings['posts']:,} posts or their scores are missing")
    return build_batch(settings, posts, scores)


def build_batch(settings: dict[str, Any], posts: list[Row], scores: list[Row]) -> Batch:
    """Return the batch with the stored `settings`, and the rows of `posts` and `scores`."""
    model = ModelInfo(**settings["model"])
    table = pd.DataFrame(_decode_last_column(posts), columns=settings["header"], dtype="str")
    raw_scores = pd.DataFrame([row[1:-1] for row in scores], columns=RAW_SCORE_COLUMNS)
    families = pd.DataFrame(
        _decode_last_column(scores), columns=model.class_columns[1:], dtype=float
    )
    readings = {
        name: FileReading.from_dict(fields) for name, fields in settings.get("readings", {}).items()
    }
    record = settings.get("model_record")
    return Batch(
        InputDataset(table, settings["inputs"], settings["notes"], readings),
        raw_scores=raw_scores.astype({"raw": float}).join(families),
        model=model,
        seconds=settings["seconds"],
        model_record=record
        and ModelRecord(**record | {"calibration": _parse_calibration(record["calibration"])}),
        **parse_mutable_settings(settings),
    )


def write_posts(transaction: Transaction, batch: Batch) -> None:
    """Write the posts, scores, inputs and model of `batch`, replacing those in `transaction`."""
    table = batch.dataset.table
    cells = map(encode_json, table.to_numpy(dtype=object).tolist())
    transaction.write("posts", "REPLACE INTO posts VALUES (?, ?)", enumerate(cells))
    statement = "REPLACE INTO scores VALUES (?, ?, ?, ?, ?, ?)"
    transaction.write("scores", statement, encode_scores(batch))
    write_settings(
        transaction,
        {
            "posts": len(batch),
            "header": list(table.columns),
            "inputs": batch.dataset.inputs,
            "notes": batch.dataset.notes,
            "readings": batch.dataset.readings,
            "model": batch.model,
            "model_record": batch.model_record,
            "seconds": batch.seconds,
        },
    )


def encode_scores(batch: Batch, first_row: int = 0) -> list[Row]:
    """Return the rows of the `scores` table for the posts of `batch` from `first_row` on."""
    raw_scores = batch.raw_scores.iloc[first_row:]
    families = raw_scores[batch.model.class_columns[1:]].dropna()
    encoded = dict(zip(families.index, map(encode_json, families.to_numpy().tolist()), strict=True))
    unscored = encode_json([None] * families.shape[1])
    scores = raw_scores[list(RAW_SCORE_COLUMNS)].itertuples(name=None)
    return [(*row, encoded.get(row[0], unscored)) for row in scores]


def _encode_setting(value: Any) -> Any:
    if isinstance(value, Calibration):
        return json.loads(value.to_json())
    return vars(value) if isinstance(value, ModelRecord) else asdict(value)


def _parse_calibration(fields: dict[str, Any]) -> Calibration:
    # Case format 1 stored a calibration's fields without their version.
    return Calibration.from_json(json.dumps({"format_version": 1} | fields), "Its calibration")


def _decode_last_column(rows: list[Row]) -> Any:
    return json.loads("[" + ",".join(row[-1] for row in rows) + "]")
