"""Downloads that are built on the click, after every pending note has been saved.

`st.download_button` alone builds its file in parallel with the run that saves a note, and fails
after a restart.
"""

import time
import uuid
from collections.abc import Callable
from typing import Any

import streamlit as st

from detector.ui import components, text

# A run that follows at once must not remove the file before the browser has fetched it.
_RETENTION_SECONDS = 30


def render_download(
    label: str,
    build: Callable[[], bytes | str],
    filename: str,
    key: str | None = None,
    **button_options: Any,
) -> None:
    """Show a button, with `label`, that downloads the result of `build` as `filename`.

    `key` defaults to `filename`. `button_options` go to `st.button`.
    """
    key = f"download-{key or filename}"
    # The request is kept in the session, so that it survives an interrupted run.
    if st.button(label, key=key, **button_options):
        st.session_state["pending_download"] = key
    if st.session_state.get("pending_download") == key:
        with text.display_errors():
            try:
                content = build()
            except Exception:
                del st.session_state["pending_download"]
                raise
            expiry = time.monotonic() + _RETENTION_SECONDS
            st.session_state["built_download"] = (key, f"file-{uuid.uuid4().hex}", content, expiry)
            del st.session_state["pending_download"]
    if built := st.session_state.get("built_download"):
        built_key, file_key, content, expiry = built
        if time.monotonic() > expiry:
            del st.session_state["built_download"]
        elif built_key == key:
            with components.create_hidden_container(file_key):
                st.download_button("Save file", content, filename, key=file_key, on_click="ignore")
                selector = f".st-key-{file_key} button"
                components.mount_component("click", f"click-{file_key}", {"selector": selector})
