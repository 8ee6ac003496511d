"""Times of posts, in any common format."""

import re
import warnings
from collections.abc import Callable

import pandas as pd

from detector.common.exceptions import InputError
from detector.ingest.schema.headers import to_strings

DATE_PATTERN = re.compile(r"\d{4}|\d[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d\d")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_TWITTER_TIME_FORMAT = "%a %b %d %H:%M:%S %z %Y"
# twint writes the collecting computer's zone by name. IST is left out: it has three meanings.
_ZONE_OFFSETS = {
    name: offset
    for offset, names in {
        "-0800": "PST|Pacific Standard Time",
        "-0700": "PDT|MST|Pacific Daylight Time|Mountain Standard Time",
        "-0600": "MDT|CST|Mountain Daylight Time|Central Standard Time",
        "-0500": "CDT|EST|Central Daylight Time|Eastern Standard Time",
        "-0400": "EDT|Eastern Daylight Time",
        "+0000": "UTC|GMT|WET|Coordinated Universal Time|GMT Standard Time",
        "+0100": "BST|CET|WEST|GMT Daylight Time|GMT Summer Time|W. Europe Standard Time",
        "+0200": "CEST|EET|SAST|W. Europe Daylight Time",
        "+0300": "EEST|MSK",
        "+0530": "India Standard Time",
        "+0800": "HKT|SGT|China Standard Time",
        "+0900": "JST|KST|Tokyo Standard Time",
        "+1000": "AEST",
        "+1100": "AEDT",
    }.items()
    for name in names.split("|")
}
_ZONE = re.compile(rf"\b({'|'.join(sorted(_ZONE_OFFSETS, key=len, reverse=True))})\b")


def parse_timestamps(
    times: pd.Series,
    day_first: bool | None = None,
    on_note: Callable[[str], None] = warnings.warn,
) -> pd.Series:
    """Parse `times` as UTC; one without a zone is taken to be UTC, and an unreadable one is NaT.

    The whole column decides whether 01/02/2024 has its day first. Where it cannot, this raises
    InputError unless `day_first` is given. Unreadable times are reported to `on_note`.
    """
    if pd.api.types.is_datetime64_any_dtype(times):
        return pd.to_datetime(times, utc=True).dt.as_unit("us")
    cells = to_strings(times).str.strip().reset_index(drop=True)
    parsed = pd.Series(pd.NaT, index=cells.index, dtype="datetime64[us, UTC]")
    is_number = cells.str.fullmatch(r"[0-9]+(\.[0-9]+)?([eE]\+?[0-9]+)?")
    strings = cells[~is_number]
    steps: list[tuple[pd.Series, Callable[[pd.Series], pd.Series]]] = [
        (cells[is_number], _parse_numbers),
        (strings[strings.str.match(r"\d{4}-\d\d-\d\d")], lambda cells: _to_utc(cells, "ISO8601")),
        (strings, lambda cells: _to_utc(cells, _TWITTER_TIME_FORMAT)),
        (strings, lambda cells: _parse_strings(cells, day_first)),
    ]
    for candidates, parse in steps:
        remaining = candidates[parsed[candidates.index].isna()]
        if len(remaining):
            parsed = parsed.fillna(parse(remaining))
    unparsed = cells[parsed.isna() & (cells != "")]
    if len(unparsed):
        on_note(
            f"Times that could not be read: {len(unparsed):,}, such as {unparsed.iloc[0][:60]!r}."
        )
    return pd.Series(parsed.array, index=times.index, name=times.name)


def _to_utc(cells: pd.Series, time_format: str) -> pd.Series:
    return pd.to_datetime(cells, format=time_format, utc=True, errors="coerce").dt.as_unit("us")


def _parse_numbers(cells: pd.Series) -> pd.Series:
    numbers = cells.astype(float)
    # Spreadsheets count days from 1899-12-30.
    seconds = ((numbers - 25_569) * 86_400).round().where(numbers.between(25_569, 73_000))
    for per_second in (1, 1e3, 1e6, 1e9):
        seconds = seconds.fillna((numbers / per_second).where(lambda s: s.between(1e8, 4.1e9)))
    parsed = pd.to_datetime((seconds * 1e3).round(), unit="ms", utc=True).dt.as_unit("us")
    for digits, time_format in ((8, "%Y%m%d"), (14, "%Y%m%d%H%M%S")):
        parsed = parsed.fillna(_to_utc(cells.where(cells.str.len() == digits), time_format))
    return parsed


def _parse_strings(cells: pd.Series, day_first: bool | None) -> pd.Series:
    # Without a year, the parser would fill in today's date.
    distinct = [cell for cell in cells.unique() if len(cell) < 80 and DATE_PATTERN.search(cell)]
    if day_first is None:
        day_first = detect_day_first(cells) is not False

    def to_iso_date(date: re.Match[str]) -> str:
        day, month = date.group(1, 3) if day_first else date.group(3, 1)
        year = date[4] if len(date[4]) == 4 else ("20" if date[4] < "69" else "19") + date[4]
        return f"{year}-{month:0>2}-{day:0>2}" if int(month) <= 12 else "invalid"

    def normalise_timestamp(cell: str) -> str:
        cell = re.sub(r"\s+(at|·|-)\s+|\s+", " ", _DAY_AND_MONTH.sub(to_iso_date, cell))
        # The parser reads GMT+2 as two hours behind, the POSIX way.
        cell = re.sub(r"(?:GMT|UTC)([-+][\d:]+)( \(.*\))?", r"\1", cell)
        return _ZONE.sub(lambda zone: _ZONE_OFFSETS[zone[0]], cell)

    return _to_utc(
        cells.map({cell: normalise_timestamp(cell) for cell in distinct}).astype("str"), "mixed"
    )


def detect_day_first(times: pd.Series) -> bool | None:
    """Return whether the numeric dates in the strings `times` have the day first.

    Returns None if there are none, and raises InputError if the order is mixed or ambiguous.
    """
    cells = times[times.str.contains(r"(?:^|[^\d:./-])\d\d?[-/.] ?\d\d?[-/.]")].unique()
    dates = [date for cell in cells if len(cell) < 80 and (date := _DAY_AND_MONTH.search(cell))]
    day = next((date[0] for date in dates if int(date[1]) > 12), None)
    month = next((date[0] for date in dates if int(date[3]) > 12), None)
    if day and month:
        raise InputError(
            f"The times mix day-first ({day}) and month-first ({month}) dates; "
            "write them as YYYY-MM-DD."
        )
    if day or month:
        return bool(day)
    # No locale writes the month first with dots.
    ambiguous = [date[0] for date in dates if date[2] != "." and int(date[1]) != int(date[3])]
    if ambiguous:
        raise InputError(
            f"The date {ambiguous[0]} could have its day or its month first; "
            "say which, or write the dates as YYYY-MM-DD."
        )
    return True if dates else None
