"""Read labelled posts for adaptation from a file or a case."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from detector.cases.reviews import apply_reviews
from detector.cases.store import CASE_SUFFIX, Case
from detector.common.exceptions import InputError
from detector.ingest import ReadOptions
from detector.ingest.dataset import load_files
from detector.ingest.schema.columns import build_posts_table
from detector.ingest.schema.fields import extract_authors
from detector.ingest.schema.labels import parse_labels


def load_labelled_posts(
    file: str | Path,
    options: ReadOptions | None = None,
    on_note: Callable[[str], None] = warnings.warn,
) -> pd.DataFrame:
    """Return `text`, `label` and `author` of the posts in `file`, read with `options`.

    `file` is `-` for stdin. A case's labels include its corrections. Notes go to `on_note`.
    """
    path = Path(file)
    if path.suffix.lower() == CASE_SUFFIX:
        if not path.is_file():
            raise InputError(f"The case {path} does not exist.")
        case = Case(path)
        posts = apply_reviews(case.load_batch().posts, case.read_annotations().reviews)
        return posts[["text", "label", "author"]]
    source = ("stdin", sys.stdin.buffer.read()) if file == "-" else (path.name, path)
    dataset = load_files([source], options)
    for note in dataset.notes:
        on_note(note)
    table, columns = dataset.table, dataset.get_columns()
    if not columns.label:
        raise InputError(
            f"{source[0]} has no column of authorship labels, such as human and ai. Add one named "
            "label, or name it with --label-column."
        )
    return pd.DataFrame(
        {
            "text": build_posts_table(table, columns.text)["text"],
            "label": parse_labels(table[columns.label])["label"],
            "author": extract_authors(table, columns),
        }
    )
