"""Mounts the app's own browser components, whose scripts are in assets/components."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from detector.common.paths import ASSETS_DIRECTORY

_SCRIPTS = {
    path.stem: path.read_text(encoding="utf-8")
    for path in (ASSETS_DIRECTORY / "components").glob("*.js")
}


def mount_component(name: str, key: str, data: dict[str, Any], event: str | None = None) -> Any:
    """Run the script `name` on `data`, as the element `key`, and return its value for `event`."""
    # A registration belongs to a running server, so it cannot be made on import.
    mount = st.components.v2.component(name, js=_SCRIPTS[name], isolate_styles=False)
    callbacks: dict[str, Any] = {f"on_{event}_change": lambda: None} if event else {}
    # Streamlit reserves "__" in a component's key.
    result = mount(key=key.replace("_", "-"), data=data, **callbacks)
    return result.get(event) if event else None


def create_hidden_container(key: str) -> DeltaGenerator:
    """Return a container, unique by `key`, that app.css removes from the page's layout."""
    return st.container(key=f"hidden-{key}")
