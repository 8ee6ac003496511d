"""The before-and-after table of Recalibrate and Adapt."""

from collections.abc import Sequence

from detector.reporting.rate_changes import tabulate_rate_changes
from detector.scoring.rate_changes import RateChange
from detector.ui import tables


def render_rate_changes(changes: Sequence[RateChange]) -> None:
    """Show `changes` as a table."""
    columns: tables.Columns = {
        "Measure": "Measure",
        "Among": "Among",
        **{name: tables.Column(name, str, "ft-number") for name in ("Posts", "Before")},
        "After": tables.Column("After", "<b>{}</b>".format, "ft-number"),
    }
    tables.render_table(tabulate_rate_changes(changes), columns)
