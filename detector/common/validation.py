"""Validate parsed JSON or TOML against a dataclass, with errors written for the user."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from detector.common.exceptions import FintweetError, InputError

_MAX_REPORTED_ERRORS = 3
_get_type_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def validate_data[T](
    schema: type[T],
    data: object,
    message_prefix: str,
    error_type: type[FintweetError] = InputError,
) -> T:
    """Build an instance of `schema` from `data`, coercing no value and allowing no unknown key.

    Otherwise raise `error_type`, with `message_prefix` followed by the invalid keys and values.
    """
    try:
        # In strict mode, only JSON input may give an object for a dataclass or a list for a tuple.
        instance: T = _get_type_adapter(schema).validate_json(
            json.dumps(data, default=str), strict=True, extra="forbid"
        )
    except ValidationError as error:
        details = "; ".join(map(_format_detail, error.errors()[:_MAX_REPORTED_ERRORS]))
        raise error_type(f"{message_prefix}: {details}.") from error
    return instance


def _format_detail(detail: Any) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in detail["loc"])
    key = "".join(parts).lstrip(".") or "the top level"
    if detail["type"] == "missing":
        return f"{key} is missing"
    if detail["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{key} is an unknown key"
    return f"{key} cannot be {detail['input']!r:.80} ({detail['msg']})"
