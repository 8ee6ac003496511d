"""Widgets that show and change a value owned by the address or the case.

A widget's key includes the value that it shows, so a change by Back or by another tab replaces the
widget. Return values are used because callbacks do not fire on the first interaction after a
restart.
"""

import zlib
from collections.abc import Callable
from typing import Any

import streamlit as st

from detector.ui import address, text

type Widget = Callable[..., Any]


def bind_value[T](
    widget: Widget, key: str, stored: T, save: Callable[[T], None], label: str, **options: Any
) -> T:
    """Show `stored` in `widget`, pass a change to `save` and rerun the page; return `stored`.

    `key` must identify what the value belongs to. `label` and `options` go to `widget`.
    """
    if widget in (st.selectbox, st.radio):
        options["options"] = choices = list(options["options"])
        options["index"] = choices.index(stored) if stored in choices else None
    elif widget in (st.multiselect, st.segmented_control, st.pills):
        options["default"] = stored
    else:
        options["value"] = stored
    value = widget(label, key=build_key(key, stored), **options)
    if value != stored:
        with text.display_errors():
            save(value)
            st.rerun()
    return stored


def bind_to_address(widget: Widget, name: str, label: str, default: Any, **options: Any) -> Any:
    """Bind `widget` to the address parameter `name`, and return its value.

    `default` is a string, a list of strings, a bool or None, and also replaces a value that is
    not among the widget's choices. `label` and `options` go to `widget`.
    """
    values: list[Any] = address.get_values(name)
    if "options" in options:
        choices = list(options["options"])
        if options.get("accept_new_options"):
            choices = list(dict.fromkeys([*choices, *values]))
        options["options"] = choices
        values = [value for value in dict.fromkeys(values) if value in choices]
    if isinstance(default, bool):
        values = [value == "True" for value in values]
    stored = (values if isinstance(default, list) else values[-1]) if values else default

    def save(value: Any) -> None:
        address.update(**{name: None if value == default else value})

    return bind_value(widget, name, stored, save, label, **options)


def build_key(key: str, value: object) -> str:
    """Return a widget key that changes with `key`, `value` and the open case."""
    return f"{key}-{zlib.crc32(ascii((address.get_value('case'), value)).encode()):x}"
