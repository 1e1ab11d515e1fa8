"""Which refusals are worth asking again after, and how."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from openai import APIStatusError

MAX_RETRY_SECONDS = 5.0
_PASSING = (408, 429, 500, 502, 503, 504)
# OpenAI's, Azure's and llama.cpp's names for what neither waiting nor another option can mend.
_LASTING = ("insufficient_quota", "context_length_exceeded", "content_filter", "exceed_context_size_error")


def _is_lasting(error: "APIStatusError") -> bool:
    return error.code in _LASTING or error.type in _LASTING


def refused_option(error: "APIStatusError", body: Mapping[str, Any]) -> str | None:
    """The option to leave out next."""
    said = str(error.body)
    if _is_lasting(error) or (error.status_code not in (400, 422) and "response_format" not in said):
        return None
    if "max_tokens" in body and "max_completion_tokens" in said:
        return "max_tokens"
    named = (option for option in ("temperature", "stream_options") if option in body and option in said)
    return next(named, None) or body.get("response_format", {}).get("type")


def retry_after(error: "APIStatusError") -> float | None:
    """The seconds to wait before one more try, if the trouble is passing and the wait short."""
    headers = error.response.headers
    with suppress(ValueError):
        seconds = float(headers.get("retry-after-ms", 0)) / 1000 or float(headers.get("retry-after", 1))
        if error.status_code in _PASSING and not _is_lasting(error) and 0 <= seconds <= MAX_RETRY_SECONDS:
            return seconds
    return None
