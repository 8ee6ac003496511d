"""Detect which column holds the text, author, time, label and id."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from detector.common.exceptions import InputError
from detector.ingest.formats.exports.registry import find_table_adapter
from detector.ingest.schema.headers import (
    make_unique_name,
    match_headers,
    normalise_header,
    split_names,
    to_strings,
)
from detector.ingest.schema.labels import HUMAN_FLAG_NAMES, parse_boolean, parse_label
from detector.ingest.schema.limits import MAX_POST_CHARS
from detector.ingest.schema.timestamps import DATE_PATTERN

RESULT_COLUMNS = ("text", "verdict", "p_ai", "family", "reason", "model")

# Only this many rows decide the text column, so a streamed file reads as it would whole.
SAMPLE_ROWS = 1_000


# Headers as `normalise_header` returns them, best first.
_FULL_TEXT_NAMES = split_names("notetweettext extendedtweetfulltext fulltext tweetfulltext")
TEXT_NAMES = _FULL_TEXT_NAMES + split_names(
    "text rawcontent tweet tweettext tweetcontent posttext postcontent content body selftext "
    "messagetext message post sentence tweets posts texts"
)
_SHORT_TEXT_NAMES = split_names("text tweet tweettext content")
_FALLBACK_TEXT_NAMES = split_names("comment caption headline title")
_AUTHOR_NAMES = split_names(
    "authorusername userscreenname userusername authorscreenname screenname username handle "
    "authorhandle author user account poster sender from authorname authorid userid"
)
_TIME_NAMES = split_names(
    "createdat tweetcreatedat datetime timestamp postedat publishedat createdutc created "
    "postdate tweetdate date time timestampms published posted"
)
ID_NAMES = split_names("idstr tweetid postid statusid messageid id")
# Under these headers, flags such as 0 and 1 may also mean sentiment.
_NEUTRAL_LABEL_NAMES = split_names("label labels truelabel goldlabel groundtruth truth class")
_AUTHORSHIP_FLAG_NAMES = HUMAN_FLAG_NAMES + split_names(
    "authorship isai ai aigenerated isaigenerated generated isgenerated machinegenerated isllm "
    "issynthetic isfake"
)
LABEL_NAMES = _NEUTRAL_LABEL_NAMES + _AUTHORSHIP_FLAG_NAMES
# These mean authorship only when they hold words such as "human" or a model's name.
_FAMILY_NAMES = split_names("family generator model llm")
_FALLBACK_LABEL_NAMES = _FAMILY_NAMES + split_names(
    "writtenby authortype accounttype classtype origin source category type target author"
)
KNOWN_NAMES = frozenset(TEXT_NAMES + _AUTHOR_NAMES + _TIME_NAMES + ID_NAMES + LABEL_NAMES)

_POSTS_ATTRIBUTE = "fintweet_posts"
_NOT_PROSE = re.compile(r"""https?://\S+$|\[?\{["']|\[["'].*\]$|<a href""")
_WORD = re.compile(r"[^\W\d_]{2}")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]")
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.](\d\d?|[A-Za-z]{3})[-/.](\d{4}|\d\d))([T ,]+\d\d?:.*)?"
    r"|([A-Za-z]+,? )?(\d\d? [A-Za-z]{3,9}|[A-Za-z]{3,9}\.? \d\d?),? (\d\d:.* )?\d{4}(\W.*:\d\d.*)?"
)


@dataclass(frozen=True)
class Columns:
    """The names of the columns that play each role; None where the table has no such column."""

    text: str
    author: str | None = None
    time: str | None = None
    label: str | None = None
    id: str | None = None


def is_date_like(cell: str) -> bool:
    """Return whether `cell` is a date, with or without a time."""
    return len(cell) < 80 and _DATE.fullmatch(cell.strip()) is not None


def count_prose_words(cell: str) -> int:
    """Count the words of prose in `cell`; a date, a link or a serialised list has none."""
    if _NOT_PROSE.match(cell) or is_date_like(cell):
        return 0
    prefix = cell[:1000]
    spaced_word_count = sum(1 for token in prefix.split() if _WORD.search(token))
    return spaced_word_count + len(_UNSPACED_SCRIPT.findall(prefix)) // 2


def find_columns(table: pd.DataFrame, text: str | None = None) -> Columns:
    """Detect each role's column in `table` by header, then by content; `text` overrides its own."""
    text = find_text_column(table, text)
    names = [name for name in _list_input_columns(table) if name != text]

    def find_first_match(candidates: Iterable[str], is_valid: Callable[[str], bool]) -> str | None:
        for name in candidates:
            cells = _sample_cells(table[name].dropna()) or _sample_cells(table[name], len(table))
            if cells and sum(map(is_valid, cells)) >= 0.8 * len(cells):
                return name
        return None

    labels = match_headers(names, LABEL_NAMES + _FALLBACK_LABEL_NAMES)
    label = next((name for name in labels if _has_authorship_labels(table[name])), None)
    names = [name for name in names if name != label]
    # An account's creation date is not the time of its post.
    post_names = [n for n in names if not re.search("user|author|join", normalise_header(n))]
    return Columns(
        text=text,
        author=find_first_match(
            match_role(table, names, "author", _AUTHOR_NAMES), lambda cell: not cell.startswith("{")
        ),
        time=find_first_match(
            match_role(table, names, "time", _TIME_NAMES),
            lambda cell: bool(DATE_PATTERN.search(cell)),
        )
        or find_first_match(post_names, is_date_like),
        label=label,
        id=find_first_match(match_role(table, names, "id", ID_NAMES), bool),
    )


def find_flag_column(table: pd.DataFrame) -> str | None:
    """Return the column of `table` with a header such as `label` that holds only flags."""
    for name in match_headers(table.columns, _NEUTRAL_LABEL_NAMES):
        cells = _sample_cells(table[name])
        if cells and all(parse_boolean(cell) is not None for cell in cells):
            return name
    return None


def find_family_column(table: pd.DataFrame, columns: Columns) -> str | None:
    """Return the column of `table` that names the true model family beside `columns.label`."""
    names = [name for name in _list_input_columns(table) if name not in asdict(columns).values()]
    candidates = match_headers(names, _FAMILY_NAMES) if columns.label else []
    return next((name for name in candidates if _has_authorship_labels(table[name])), None)


def match_column(table: pd.DataFrame, name: str, role: str = "text") -> str:
    """Return the header of `table` that equals `name`, ignoring case and separators.

    The InputError for an unknown name refers to the option of `role`.
    """
    if name in table.columns:
        return name
    headers: list[str] = list(table.columns)
    matches = [header for header in headers if normalise_header(header) == normalise_header(name)]
    if len(matches) != 1:
        raise InputError(
            f"There is no column {name!r}; set --{role}-column to one of {_format_names(headers)}."
        )
    return matches[0]


def find_text_column(table: pd.DataFrame, requested: str | None = None) -> str:
    """Return the column of `table` that holds the posts: `requested`, or else the detected one."""
    names: list[str] = list(table.columns)
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f"Two columns are named {repeated!r}; rename one.")
    if requested is not None:
        return match_column(table, requested)
    if "text" in names and (
        table.attrs.get(_POSTS_ATTRIBUTE) or {"input_text", "p_ai"} & set(names)
    ):
        return "text"
    if declared := match_role(table, names, "text", ()):
        return declared[0]

    named = match_headers(names, TEXT_NAMES)
    for name in named:
        # A full-text column may be blank for short posts; `build_posts_table` fills those in.
        if normalise_header(name) in _FULL_TEXT_NAMES or _compute_mean_word_count(table[name]) > 1:
            return name
    others = [name for name in names if normalise_header(name) not in _AUTHOR_NAMES + _TIME_NAMES]
    words = {name: _compute_mean_word_count(table[name]) for name in others}
    prose = sorted((name for name in others if words[name] >= 3), key=lambda name: -words[name])
    if named and (not prose or normalise_header(named[0]) == "text"):
        return named[0]
    candidates = [name for name in prose if words[name] > 0.6 * words[prose[0]]]
    hinted = [
        name for name in candidates if re.search("text|tweet|content|body", normalise_header(name))
    ]
    best = (
        hinted
        or candidates
        or [name for name in match_headers(others, _FALLBACK_TEXT_NAMES) if words[name]]
    )
    if len(best) == 1:
        return best[0]
    if best:
        raise InputError(
            f"Several columns could hold the posts ({_format_names(best)}); "
            "choose one with --text-column."
        )
    raise InputError(
        f"No text column was found among {_format_names(names)}; choose one with --text-column."
    )


def build_posts_table(
    table: pd.DataFrame, text_column: str, reserved: Iterable[str] = ()
) -> pd.DataFrame:
    """Return `table` with `text_column`'s posts in a last column, `text`.

    A column named like a result, or like one of `reserved`, becomes `input_<name>`.
    """
    text_column = find_text_column(table, text_column)
    text = to_strings(table[text_column])
    if normalise_header(text_column) in _FULL_TEXT_NAMES:
        for name in match_headers(table.columns, _FULL_TEXT_NAMES + _SHORT_TEXT_NAMES):
            text = text.where(text != "", to_strings(table[name]))
    too_long = text[text.str.len() > MAX_POST_CHARS]
    if len(too_long):
        raise InputError(
            f"The post that starts {too_long.iloc[0][:30]!r} has {len(too_long.iloc[0]):,} "
            f"characters; the limit is {MAX_POST_CHARS:,}."
        )

    already_added = (
        table.attrs.get(_POSTS_ATTRIBUTE) and "text" in table and table["text"].equals(text)
    )
    original = table.drop(columns="text") if text_column == "text" or already_added else table
    reserved = {*RESULT_COLUMNS, *reserved}
    used_names = {*original.columns, *reserved}
    renamed = {
        name: make_unique_name(f"input_{name}", used_names) for name in original if name in reserved
    }
    posts = original.rename(columns=renamed).assign(text=text)
    # Tells `find_columns` that `text` is the text column, even with a `full_text` beside it.
    posts.attrs[_POSTS_ATTRIBUTE] = True
    return posts


def match_role(
    table: pd.DataFrame, names: Sequence[str], role: str, defaults: Sequence[str]
) -> list[str]:
    """Return the `names` that `table`'s adapter declares for `role`, then those in `defaults`."""
    adapter = find_table_adapter(table.columns)
    declared = split_names(adapter.roles.get(role, "")) if adapter else ()
    return match_headers(names, (*declared, *defaults))


def _list_input_columns(table: pd.DataFrame) -> list[str]:
    names: list[str] = list(table.columns)
    for prefix in ("", "input_"):
        # In an earlier run's output, `family` and `model` are predictions and not the truth.
        if {f"{prefix}verdict", f"{prefix}p_ai"} <= set(names):
            results = {prefix + name for name in RESULT_COLUMNS}
            names = [name for name in names if name not in results]
    return names


def _sample_cells(column: pd.Series, row_count: int = SAMPLE_ROWS) -> list[str]:
    cells = to_strings(column.iloc[:row_count]).str.strip()
    return list(cells[cells != ""].iloc[:200])


def _compute_mean_word_count(column: pd.Series) -> float:
    cells = _sample_cells(column)
    return sum(map(count_prose_words, cells)) / max(len(cells), 1)


def _format_names(names: Sequence[str]) -> str:
    shown = ", ".join(repr(str(name)[:40]) for name in names[:20])
    return shown + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")


def _has_authorship_labels(column: pd.Series) -> bool:
    counts = to_strings(column).str.strip().value_counts().drop("", errors="ignore")
    cells = list(counts.index)
    if not 0 < len(cells) <= 200:
        return False
    # One 2 or -1 among the 0s and 1s makes it a scale, such as sentiment.
    if any(re.fullmatch(r"[-+]?[\d.,]+", cell) and parse_boolean(cell) is None for cell in cells):
        return False
    header = [str(column.name)]
    has_authorship_flags = bool(match_headers(header, _AUTHORSHIP_FLAG_NAMES))
    labels = [
        cell
        for cell in cells
        if (parse_label(cell, False)[0] if parse_boolean(cell) is None else has_authorship_flags)
    ]
    # These are also common values of a `type` or `category` column.
    specific = {cell.casefold() for cell in labels} - {"other", "original", "organic", "people"}
    min_share = 0.6 if match_headers(header, LABEL_NAMES) else 0.9
    return bool(specific) and bool(counts[labels].sum() >= min_share * counts.sum())
