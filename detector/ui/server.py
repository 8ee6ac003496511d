"""Start the app's server with safe settings, whatever the user's own Streamlit settings are."""

import os
import sys
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.metadata import distribution
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from detector.common.exceptions import InputError
from detector.common.paths import ROOT_DIRECTORY
from detector.ui.access import SIGN_IN_REQUIRED_MESSAGE, get_public_origin, is_sign_in_configured
from detector.ui.request_guard import RequestGuard, is_loopback

MIDDLEWARE = [Middleware(RequestGuard)]
# A page releases the GIL hundreds of times, and beside a background thread waits this long each
# time. Python's default is 5 ms.
_SWITCH_INTERVAL_SECONDS = 0.001
# Their values are in this file, which overrides the user's files but not variables or flags.
_CONFIG_PATH = ROOT_DIRECTORY / ".streamlit" / "config.toml"
_REQUIRED_OPTIONS = (
    "browser.gatherUsageStats",
    "client.disableDataExport",
    "global.developmentMode",
    "global.e2eTest",
    "logger.hideWelcomeMessage",
    "server.customComponentBaseUrlPath",
    "server.enableAgentApi",
    "server.enableStaticServing",
    "server.scriptHealthCheckEnabled",
    "server.trustedUserHeaders",
    "server.unsafeMetricsUserAttributes",
)
# With `RequestGuard` in front, any value of the other options is safe.
PINNED_OPTIONS = (
    *_REQUIRED_OPTIONS,
    "client.allowedOrigins",
    "server.allowedHosts",
    "server.corsAllowedOrigins",
    "server.enableCORS",
    "server.enableXsrfProtection",
    "server.xsrfCookiePartitioned",
    "server.xsrfCookieSameSite",
)


def serve_app(host: str, port: int | None, browser: bool) -> None:
    """Serve on `host` and `port` (None: the first free one from 8501), and open a `browser`."""
    pinned_variables = {f"STREAMLIT{option.replace('.', '').upper()}" for option in PINNED_OPTIONS}
    for variable in list(os.environ):
        if variable.replace("_", "") in pinned_variables:
            del os.environ[variable]
    if not is_loopback(host) and not is_sign_in_configured():
        raise InputError(SIGN_IN_REQUIRED_MESSAGE)
    flags = [f"--server.address={host}"]
    flags += [f"--server.port={port}"] if port else []
    flags += [] if browser else ["--server.headless=true"]
    run_streamlit = distribution("streamlit").entry_points["streamlit"].load()
    run_streamlit(["run", str(ROOT_DIRECTORY / "app.py"), *flags], prog_name="streamlit")


def validate_configuration() -> None:
    """Exit, naming the cause, if Streamlit's effective settings would expose or send data."""
    config = tomllib.loads(_CONFIG_PATH.read_text(encoding="utf-8"))
    for option in _REQUIRED_OPTIONS:
        section, name = option.split(".")
        if (value := st.get_option(option)) != config[section][name]:
            raise SystemExit(
                f"fintweet does not run with {option} set to {value!r}. "
                "Remove that flag or environment variable, or start with `fintweet app`."
            )
    secrets_paths = [path for path in st.get_option("secrets.files") if os.path.isfile(path)]
    if secrets_paths and not st.secrets.load_if_toml_exists():
        # Otherwise a syntax error would turn sign-in off.
        raise SystemExit(f"Cannot read {' or '.join(secrets_paths)} as TOML.")
    if is_sign_in_configured():
        if not get_public_origin():
            raise SystemExit(
                "[auth] in secrets.toml needs a redirect_uri such as "
                "https://fintweet.example.com/oauth2callback."
            )
    elif not is_loopback(st.get_option("server.address")):
        raise SystemExit(SIGN_IN_REQUIRED_MESSAGE)


@asynccontextmanager
async def run_lifespan(app: Any) -> AsyncIterator[None]:
    """Print the URL of `app` and, unless headless, open it."""
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    # Import the pages' libraries while the browser starts and fetches its scripts.
    threading.Thread(target=import_module, args=["detector.ui.layout"], daemon=True).start()
    url = f"{get_public_origin() or _get_local_origin()}/{st.get_option('server.baseUrlPath')}"
    print(f"fintweet is running. URL: {url.rstrip('/')}", flush=True)
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    yield


def _get_local_origin() -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    address = st.get_option("server.address")
    host = f"[{address}]" if ":" in address else address
    return f"{scheme}://{host}:{st.get_option('server.port')}"
