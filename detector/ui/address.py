"""The page's address, whose query parameters hold the open case, the selection and the filters.

No session keeps a second copy, so Back, a reload, a second tab and a restart show the same view.
"""

from collections.abc import Sequence
from typing import NoReturn
from urllib.parse import urlencode

import streamlit as st

type Value = str | int | Sequence[str] | None


def get_value(name: str) -> str | None:
    """Return the parameter `name`, or None if it is absent or empty."""
    return st.query_params.get(name) or None


def get_values(name: str) -> list[str]:
    """Return every value of the repeated parameter `name`."""
    return [value for value in st.query_params.get_all(name) if value]


def build_parameters(**changes: Value) -> dict[str, list[str]]:
    """Return the current parameters with `changes` applied; None or an empty value removes one.

    A change of `case` drops the other parameters, which describe the previous case.
    """
    parameters = {name: get_values(name) for name in st.query_params}
    if "case" in changes and changes["case"] != get_value("case"):
        parameters = {}
    for name, value in changes.items():
        values = [str(value)] if isinstance(value, str | int) else value or []
        parameters[name] = [item for item in values if item]
    return {name: values for name, values in parameters.items() if values}


def update(**changes: Value) -> None:
    """Apply `changes` to the address as one history entry. The caller then reruns the page."""
    st.query_params.from_dict(build_parameters(**changes))


def build_url(page: str, **changes: Value) -> str:
    """Return the relative URL of `page`, a file stem in pages/, with `changes` applied."""
    path = "" if page == "detect" else page
    return f"./{path}?{urlencode(build_parameters(**changes), doseq=True)}"


def switch_page(page: str, **changes: Value) -> NoReturn:
    """Go to `page`, a file stem in pages/, with `changes` applied to the address."""
    st.switch_page(f"pages/{page}.py", query_params=build_parameters(**changes))


def render_link(page: str, label: str, icon: str | None = None, **changes: Value) -> None:
    """Show a link to `page` with the Markdown `label` and `icon`, applying `changes`."""
    parameters = build_parameters(**changes)
    st.page_link(f"pages/{page}.py", label=label, icon=icon, query_params=parameters)
