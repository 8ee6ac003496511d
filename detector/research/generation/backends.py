"""Request one reply from a model, through Ollama's or OpenAI's own client."""

import logging
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import urlsplit

import httpx
import ollama
import openai

from detector.common.exceptions import InputError, ModelError
from detector.research.generation.recipe import Generator

_LOGGER = logging.getLogger(__name__)
MAX_RETRIES = 4
INITIAL_BACKOFF_SECONDS = 1.0
_TIMEOUT_SECONDS = 600.0  # a large model on a CPU takes minutes to load
_OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True)
class Reply:
    """A model's text, and why it ended."""

    text: str
    finish: str = "stop"
    """`length` if it was cut off, `content_filter` if the server withheld it."""


class Backend(Protocol):
    """A client for one model on one server."""

    def check_available(self) -> None:
        """Raise ModelError, with the fix, if the server or the model is missing."""

    def request_reply(self, prompt: str, seed: int) -> Reply:
        """Return the reply to `prompt`, sampled with `seed`."""


class OllamaBackend:
    """Ollama's native API."""

    def __init__(self, generator: Generator) -> None:
        """Create the client for `generator`."""
        self._model = generator.model
        self._host = generator.url or os.environ.get("OLLAMA_HOST")
        key = _get_api_key(generator, self._host or "", "ollama.com", "OLLAMA_API_KEY")

        def set_authorization(request: httpx.Request) -> httpx.Request:
            # The client would send $OLLAMA_API_KEY to any host.
            request.headers.pop("Authorization", None)
            request.headers.update({"Authorization": f"Bearer {key}"} if key else {})
            return request

        self._client = ollama.Client(self._host, timeout=_TIMEOUT_SECONDS, auth=set_authorization)
        self._options = generator.effective_options

    def check_available(self) -> None:
        """Raise `ModelError` if the server or the model is missing."""
        try:
            self._client.show(self._model)
        except (ollama.ResponseError, ConnectionError, httpx.HTTPError, ValueError) as error:
            raise self._translate_error(error) from error

    def request_reply(self, prompt: str, seed: int) -> Reply:
        """Return the reply to `prompt`, sampled with `seed`."""
        messages, options = [{"role": "user", "content": prompt}], self._options | {"seed": seed}
        retry_count = 0
        while True:  # this client, unlike OpenAI's, does not retry
            try:
                response = self._client.chat(self._model, messages, think=False, options=options)
                return Reply(response.message.content or "", response.done_reason or "stop")
            except (ollama.ResponseError, ConnectionError, httpx.HTTPError, ValueError) as error:
                status = getattr(error, "status_code", 500)
                if retry_count == MAX_RETRIES or (status < 500 and status != 429):
                    raise self._translate_error(error) from error
                _LOGGER.info("Retrying %s after: %s", self._model, _format_error(error))
            time.sleep(INITIAL_BACKOFF_SECONDS * 2**retry_count)
            retry_count += 1

    def _translate_error(self, error: Exception) -> ModelError:
        location, command = "", "ollama"
        if self._host:
            location, command = f" at {self._host}", f"OLLAMA_HOST={self._host} ollama"
        if isinstance(error, ConnectionError):
            return ModelError(
                f"No Ollama server answers{location}. Start one with `{command} serve`."
            )
        if isinstance(error, ollama.ResponseError) and error.status_code == 404:
            return ModelError(f"Ollama has no {self._model}: run `{command} pull {self._model}`.")
        return ModelError(f"Ollama{location} failed on {self._model}: {_format_error(error)}.")


class OpenAIBackend:
    """Any OpenAI-compatible chat endpoint."""

    def __init__(self, generator: Generator) -> None:
        """Create the client for `generator`."""
        url = generator.url or os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL
        is_openai = _is_vendor_url(url, "api.openai.com")
        self._model = generator.model
        self._key_variable = generator.key_variable or ("OPENAI_API_KEY" if is_openai else None)
        key = _get_api_key(generator, url, "api.openai.com", "OPENAI_API_KEY")
        if is_openai and not key:
            raise InputError(f"Set {self._key_variable}, or give your server's --url.")
        # The client also reads these from the environment, for any host.
        account_headers = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project"], openai.omit)
        self._extra_headers = {} if is_openai else account_headers
        self._client = openai.OpenAI(
            base_url=url,
            api_key=key or "none",  # local servers need none, but the client requires one
            max_retries=MAX_RETRIES,
            timeout=_TIMEOUT_SECONDS,
        )
        self._options = generator.effective_options
        self._has_default_options = generator.options is None

    def check_available(self) -> None:
        """Raise `ModelError` if the server, the model or the key is missing."""
        # Not every compatible server lists its models, but all have the chat endpoint.
        self.request_reply("Reply with one word.", 0)

    def request_reply(self, prompt: str, seed: int) -> Reply:
        """Return the reply to `prompt`. `seed` is not sent, because some servers reject it."""
        options = self._options
        try:
            response = self._client.chat.completions.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt}],
                extra_body=options,
                extra_headers=self._extra_headers,
            )
        except openai.APIError as error:
            if error.code == "content_filter":
                return Reply("", "content_filter")
            if self._has_default_options and error.param in options:
                # OpenAI's reasoning models refuse `temperature`, and rename `max_tokens`.
                _LOGGER.info("%s refuses the default option %s.", self._model, error.param)
                accepted = {name: options[name] for name in options if name != error.param}
                if error.param == "max_tokens":
                    accepted["max_completion_tokens"] = options["max_tokens"]
                self._options = accepted
                return self.request_reply(prompt, seed)
            raise self._translate_error(error) from error
        if not getattr(response, "choices", None):
            raise ModelError(f"{self._client.base_url} did not answer as a chat endpoint does.")
        choice = response.choices[0]
        finish = "content_filter" if choice.message.refusal else choice.finish_reason
        return Reply(choice.message.content or "", finish or "stop")

    def _translate_error(self, error: openai.APIError) -> ModelError:
        url = self._client.base_url
        if isinstance(error, openai.APIConnectionError):
            return ModelError(
                f"No server answers at {url}. Start it (`ollama serve`, `vllm serve "
                f"{self._model}`) or correct --url."
            )
        if isinstance(error, openai.AuthenticationError) and not self._key_variable:
            return ModelError(
                f"{url} needs a key, and $OPENAI_API_KEY goes only to OpenAI. Name the variable "
                "that holds the key with --key-variable, or key_variable in a recipe."
            )
        if isinstance(error, openai.AuthenticationError):
            return ModelError(f"{url} refused the key: run `export {self._key_variable}=YOUR_KEY`.")
        if isinstance(error, openai.NotFoundError):
            return ModelError(
                f"{url} has no {self._model}, or the address lacks its /v1. "
                f"List its models with `curl {url}models`."
            )
        return ModelError(f"{url} failed on {self._model}: {_format_error(error)}.")


_BACKENDS: dict[str, Callable[[Generator], Backend]] = {
    "ollama": OllamaBackend,
    "openai": OpenAIBackend,
}


def create_backend(generator: Generator) -> Backend:
    """Return the client for `generator`, or raise `InputError` for a bad backend or URL."""
    if generator.backend not in _BACKENDS:
        raise InputError(f"Unknown backend {generator.backend}. Use ollama or openai.")
    try:
        return _BACKENDS[generator.backend](generator)
    except (ValueError, httpx.InvalidURL) as error:
        raise InputError(f"The address of {generator.name} cannot be used: {error}.") from error


def _is_vendor_url(url: str, vendor_host: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" and f".{parts.hostname}".endswith(f".{vendor_host}")


def _get_api_key(
    generator: Generator, url: str, vendor_host: str, vendor_variable: str
) -> str | None:
    if generator.key_variable:
        return os.environ.get(generator.key_variable)
    return os.environ.get(vendor_variable) if _is_vendor_url(url, vendor_host) else None


def _format_error(error: Exception) -> str:
    return " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
