"""The price file that is laid over a cashtag's timeline, and saved with the case."""

import pandas as pd
import streamlit as st

from detector.ingest.prices import read_prices
from detector.reporting import formatting
from detector.ui import controls, text
from detector.ui.campaign_charts import TimeRange
from detector.ui.state import CaseContext

_DATE_ORDERS = {"Detect": None, "Day first": True, "Month first": False}


def render_price_upload(context: CaseContext, cashtag: str, has_prices: bool) -> None:
    """Offer to upload the prices of `cashtag` to `context`, or to remove them if `has_prices`."""
    removal_count = st.session_state.setdefault("price_removal_count", 0)
    key = controls.build_key("prices", (cashtag, removal_count))
    with st.popover("Price", icon=":material/show_chart:"), text.display_errors():
        file = st.file_uploader(
            "A CSV file with a time or date column, and a close or price column", key=key
        )
        order = st.selectbox("Date order", list(_DATE_ORDERS))
        st.caption("Times without a zone are UTC. Prices are saved with the case.")
        if has_prices and st.button("Remove prices"):
            context.case.set_prices(cashtag, None)
            st.session_state["price_removal_count"] += 1
            st.rerun()
        if file is None:
            return
        # Saved once, so that a file left in the box does not undo another tab's change.
        saved_upload, notes = st.session_state.get(f"saved-{key}", (None, []))
        if saved_upload != (file.file_id, order):
            notes = []
            prices = read_prices(file.name, file.getvalue(), _DATE_ORDERS[order], notes.append)
            context.case.set_prices(cashtag, prices)
            st.session_state[f"saved-{key}"] = (file.file_id, order), notes
            st.rerun()
        for note in notes:
            text.render_warning(note)


def warn_if_outside_range(prices: pd.Series[float], time_range: TimeRange) -> None:
    """Say so if none of `prices` can be drawn in `time_range`."""
    first, last = prices.index[0], prices.index[-1]
    if last < time_range[0] or first > time_range[1]:
        text.render_warning(
            f"The prices cover {formatting.format_time_range(first, last)} UTC, outside this chart."
        )
