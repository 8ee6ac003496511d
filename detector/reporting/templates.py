"""The Jinja templates in assets/templates. HTML ones escape every value."""

from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template, select_autoescape

from detector.common.paths import ASSETS_DIRECTORY
from detector.reporting import formatting


def _sanitise_value(value: object) -> object:
    if not isinstance(value, str):
        return value
    # The original type keeps a macro's `Markup` from being escaped again.
    return type(value)(formatting.replace_bidi_controls(value))


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader([ASSETS_DIRECTORY / "templates", ASSETS_DIRECTORY]),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        finalize=_sanitise_value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "percent": formatting.format_percent,
        "probability": formatting.format_probability,
        "interval": formatting.format_interval,
        "decimal": formatting.format_decimal,
        "rate": formatting.format_rate,
        "name": formatting.format_class_name,
        "number": "{:,}".format,
        "verdict": formatting.format_verdict_name,
        "time": formatting.format_time,
        "count": formatting.format_count,
        "plain": formatting.escape_markdown,
    }
    environment.globals["formatting"] = formatting
    return environment


def get_template(name: str) -> Template:
    """Return the template `name`, a file in assets/templates."""
    return _get_environment().get_template(name)
