"""Before-and-after tables, for the pages, the commands and an adapted model's card."""

from collections.abc import Sequence

import pandas as pd

from detector.reporting.formatting import format_percent
from detector.scoring.rate_changes import RateChange

_MEASURES = {"ai": "AI caught", "human": "Humans accused"}


def tabulate_rate_changes(changes: Sequence[RateChange]) -> pd.DataFrame:
    """Return one row of display strings for each of `changes`."""
    rows = [
        (
            _MEASURES[change.label],
            change.description,
            "" if change.post_count is None else f"{change.post_count:,}",
            format_percent(change.before, 1),
            format_percent(change.after, 1),
        )
        for change in changes
    ]
    return pd.DataFrame(rows, columns=["Measure", "Among", "Posts", "Before", "After"])


def format_rate_changes(changes: Sequence[RateChange]) -> list[str]:
    """Return one sentence for each of `changes`."""
    return [
        f"{measure} among {description}{f' ({post_count})' if post_count else ''}: "
        f"{before} before, {after} after."
        for measure, description, post_count, before, after in tabulate_rate_changes(
            changes
        ).itertuples(index=False)
    ]
