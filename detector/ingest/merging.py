"""Tables from several files as one, without the posts that they repeat."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from detector.ingest.schema.columns import Columns, build_posts_table
from detector.ingest.schema.fields import extract_authors, extract_ids, extract_times
from detector.ingest.schema.headers import make_unique_name, to_strings
from detector.ingest.schema.identifiers import find_global_ids, find_rounded_ids
from detector.ingest.schema.labels import parse_boolean, parse_labels
from detector.ingest.schema.timestamps import parse_timestamps


@dataclass(frozen=True)
class Part:
    """One of the tables to merge."""

    table: pd.DataFrame
    columns: Columns
    day_first: bool | None
    """The order of its numeric dates; None if it has none or the order is ambiguous."""
    is_known_file: bool = False
    """Whether an earlier part came from a file with the same checksum."""


def find_repeats(parts: Sequence[Part]) -> list[pd.Series]:
    """Return, for each of `parts`, a mask of its rows that repeat an earlier row's post."""
    if len(parts) == 1:
        ids = extract_ids(parts[0].table, parts[0].columns)
        if ids[ids != ""].is_unique:
            return [pd.Series(False, index=ids.index)]
    day_first = next((part.day_first for part in parts if part.day_first is not None), True)
    keys = pd.concat([_build_keys(part, day_first) for part in parts], keys=range(len(parts)))
    keys["part"] = keys.index.get_level_values(0)
    content = ["author", "time", "chat", "text"]
    is_repeat = (keys["id"] != "") & keys.duplicated(["id", *content])

    # The same post may be truncated or edited in another export, but a rewrite has another label.
    for name in ("label", "text"):
        first_part = keys[keys["is_global"]].groupby(["id", name])["part"].transform("min")
        is_repeat |= first_part.reindex(keys.index) < keys["part"]

    # Counting occurrences keeps the copies that one file holds of a post.
    keys["content"] = keys.groupby(content, dropna=False, sort=False).ngroup()
    keys["occurrence"] = keys.groupby(["part", "content"]).cumcount()
    matches = keys.groupby(["content", "occurrence"])
    has_own_id = keys["is_global"] & matches["is_global"].transform("first")
    is_repeat |= keys["is_comparable"] & (matches.cumcount() > 0) & ~has_own_id
    return [is_repeat[keys["part"] == number].droplevel(0) for number in range(len(parts))]


def align_columns(part: Part, target: Columns, day_first: bool | None) -> pd.DataFrame:
    """Return `part`'s table with its roles under the names in `target`.

    Its dates are rewritten as ISO 8601 if their order is not `day_first`, the merged table's.
    """
    table, columns = part.table, part.columns
    values = {"text": build_posts_table(table, columns.text)["text"]}
    values["time"] = times = extract_times(table, columns)
    if part.day_first not in (None, day_first):
        parsed = parse_timestamps(times, part.day_first, lambda _: None)
        values["time"] = parsed.dt.strftime("%Y-%m-%dT%H:%M:%SZ").fillna(times)
    if columns.label:
        # A flag's meaning depends on its header, which is about to change.
        labels = table[columns.label]
        flags = [cell for cell in labels.unique() if parse_boolean(cell) is not None]
        values["label"] = labels.mask(labels.isin(flags), parse_labels(labels)["label"])

    sources = {role: name for role, name in asdict(columns).items() if name}
    targets = asdict(target)
    others = table.drop(columns=list(set(sources.values())))
    used_names = {*others.columns, *targets.values()}
    conflicts = [name for name in others.columns if name in targets.values()]
    others = others.rename(
        columns={name: make_unique_name(f"other_{name}", used_names) for name in conflicts}
    )
    roles = {targets[role]: values.get(role, table[name]) for role, name in sources.items()}
    return pd.concat([pd.DataFrame(roles), others], axis=1)


def _build_keys(part: Part, default_day_first: bool) -> pd.DataFrame:
    table, columns = part.table, part.columns
    texts = build_posts_table(table, columns.text)["text"].str.strip()
    # Windows and spreadsheets change the line breaks inside a cell.
    texts = texts.str.replace("\r\n", "\n", regex=False)
    ids = extract_ids(table, columns)
    ids = ids.mask(find_rounded_ids(ids), "")
    authors = extract_authors(table, columns)
    cells = extract_times(table, columns)
    day_first = default_day_first if part.day_first is None else part.day_first
    times = parse_timestamps(cells, day_first, lambda _: None).dt.floor("s")
    labels = parse_labels(table[columns.label]).fillna("") if columns.label else None
    return pd.DataFrame(
        {
            "id": ids,
            "is_global": find_global_ids(ids, texts),
            "author": authors,
            "time": times,
            "chat": to_strings(table["chat"]) if "chat" in table else "",
            "text": texts,
            "label": "" if labels is None else labels["label"] + labels["family"],
            # Text alone does not tell a repeat from a copy by somebody else.
            "is_comparable": times.notna() | ((authors != "") & (ids == "")) | part.is_known_file,
        }
    )
