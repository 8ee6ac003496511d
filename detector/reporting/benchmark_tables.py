"""The results file as titled tables, the same for the Model page and the docs."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from detector.common.paths import ASSETS_DIRECTORY

RESULTS_PATH = ASSETS_DIRECTORY / "benchmark.json"

_Json = dict[str, Any]
_Table = tuple[str, str, pd.DataFrame]
_PAPER_COLUMN = "Paper's accuracy (other data)"
_BLANK = "–"


def load_benchmark(path: Path = RESULTS_PATH) -> dict[str, pd.DataFrame]:
    """Return the results file `path` as tables of display strings, by title.

    Each table has its sizes and caveats in `attrs["note"]`.
    """
    results = json.loads(path.read_bytes())
    builders = {
        "detection": _build_detection_tables,
        "families": _build_family_tables,
        "quillbot": _build_quillbot_tables,
        "windows": _build_window_tables,
    }
    tables = {}
    for name, table in results["tables"].items():
        for title, note, frame in builders[name](table, results):
            frame.attrs["note"] = f"{note} {results.get('caveat', '')}".strip()
            tables[title] = frame
    return tables


def _build_detection_tables(table: _Json, results: _Json) -> Iterator[_Table]:
    posts, sizes = table["posts"], results["sizes"]
    epochs = f"{sizes['epochs']} epoch{'s' * (sizes['epochs'] > 1)}"
    for split in (name for name in ("wild", "shift", "test") if name in posts):

        def format_cells(row: _Json, split: str = split) -> dict[str, str]:
            metrics = row[split]
            return _format_class_metrics(metrics) | {
                "AUC": f"{metrics['auc']:.3f} ± {metrics['auc_margin']:.3f}",
                "Recall at 1% false alarms": f"{metrics['recall_at_1_percent']:.2f}",
                "Posts a second": f"{row['speed']:,.0f}" if "speed" in row else "not timed",
                "MB": f"{row['size'] / 1e6:,.1f}",
            }

        devices = sorted({row["device"].lower() for row in table["rows"] if "device" in row})
        note = (
            f"{posts[split]:,} posts of `{split}`, half of them AI. The papers' models were "
            f"trained here on the same {posts['train']:,} posts, transformers for "
            f"{epochs if sizes['epochs'] else 'the epochs of their recipes'}; any other "
            "model is used as published. The paper's accuracy is for seven classes of its own "
            "tweets, so it does not compare."
        )
        note += f" Timed on {results['machine']}: {', '.join(devices)}." if devices else ""
        yield f"Human or AI: {split}", note, _build_frame(table["rows"], format_cells)

    for key, title, pairing in (
        ("random_pairs", "PAN pairs: random", "a human and an AI post, drawn from the sample of"),
        ("rewrite_pairs", "PAN pairs: rewrites", "an original and its own rewrite, from"),
    ):
        if scored := [row for row in table["rows"] if key in row]:
            note = (
                f"{scored[0][key]['pairs']:,} pairs of {pairing} `{table['held_out']}`, each asked "
                "in both orders. BCAV's paper reports a mean of 0.734 on PAN 2024's texts, which "
                "are other data."
            )
            yield title, note, _build_pair_table(table["rows"], key)


def _build_pair_table(rows: list[_Json], key: str) -> pd.DataFrame:
    def format_cells(row: _Json) -> dict[str, str]:
        names = ("mean", "roc-auc", "brier", "c@1", "f1", "f05u")
        return {name: f"{row[key][name]:.3f}" for name in names} | {
            "Abstained": f"{row[key]['abstained']:.1%}",
            "c@1 if it never abstained": f"{row[key]['c@1_always_answering']:.3f}",
        }

    return _build_frame(rows, format_cells).drop(columns=_PAPER_COLUMN)


def _build_family_tables(table: _Json, _: _Json) -> Iterator[_Table]:
    note = (
        f"{_describe_sample(table)} The paper had seven classes, all rewrites of the same tweets."
    )
    if table["sources"] > 1:
        note += (
            f" Here family is confounded with topic: the posts come from {table['sources']} "
            "sources, and guessing from the source alone has an accuracy of "
            f"{table['accuracy_from_source']:.3f}."
        )
    frame = _build_frame(table["rows"], lambda row: _format_class_metrics(row["test"]))
    yield f"Which model wrote it: {len(table['classes'])} classes", note, frame


def _build_quillbot_tables(table: _Json, _: _Json) -> Iterator[_Table]:
    frame = _build_frame(table["rows"], lambda row: _format_class_metrics(row["test"]))
    yield "Human, ChatGPT or QuillBot", _describe_sample(table), frame


def _build_window_tables(table: _Json, _: _Json) -> Iterator[_Table]:
    def format_seed_range(metrics: _Json) -> str:
        by_seed = metrics.get("accuracy_by_seed")
        return f"{metrics['accuracy']:.3f}" + (
            f" ({min(by_seed):.3f}–{max(by_seed):.3f})" if by_seed else ""
        )

    note = f"{_describe_sample(table)} A random forest on Word2Vec; the mean and range over seeds."
    if scored := [row for row in table["rows"] if "val" in row]:
        best = max(scored, key=lambda row: row["val"]["accuracy"])
        note += f" Window {best['title']} is best on the {table['posts']['val']:,} posts of `val`."
    frame = _build_frame(
        table["rows"],
        lambda row: {
            f"Accuracy on {split}": format_seed_range(row[split]) for split in ("val", "test")
        },
    )
    yield "Word2Vec's window", note, frame.rename(columns={"Model": "Window"})


def _describe_sample(table: _Json) -> str:
    posts = table["posts"]
    return (
        f"Equal shares of {', '.join(table['classes'])}: {posts['train']:,} posts to train on and "
        f"{posts['test']:,} of `test`."
    )


def _format_class_metrics(metrics: _Json) -> dict[str, str]:
    accuracy = "{accuracy:.3f} ({accuracy_low:.2f}–{accuracy_high:.2f})".format_map(metrics)
    macro = {name.capitalize(): f"{metrics[name]:.3f}" for name in ("precision", "recall", "f1")}
    return {"Accuracy": accuracy} | macro


def _build_frame(rows: list[_Json], cells: Callable[[_Json], dict[str, str]]) -> pd.DataFrame:
    """A row that was not run gives the reason in its first cell."""
    frame = pd.DataFrame([{} if "not_run" in row else cells(row) for row in rows], dtype="str")
    first = frame.columns[0] if len(frame.columns) else "Result"
    frame[first] = [row.get("not_run") or frame[first][index] for index, row in enumerate(rows)]
    frame.insert(0, "Model", [row["title"] for row in rows])
    frame[_PAPER_COLUMN] = [f"{row['paper']:.2f}" if "paper" in row else _BLANK for row in rows]
    return frame.fillna(_BLANK)
