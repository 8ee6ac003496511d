"""Who is using the app. With sign-in configured everyone signs in; without, nobody does."""

import math
import time
from urllib.parse import urlsplit

import streamlit as st

SIGN_IN_REQUIRED_MESSAGE = (
    "Serving other machines or through a proxy needs sign-in. Add an [auth] section to "
    ".streamlit/secrets.toml, as docs/serving.md describes."
)
# `RequestGuard` adds it, so that deleting secrets.toml cannot open a running server.
SHARED_MODE_HEADER = "x-fintweet-shared"


def is_sign_in_configured() -> bool:
    """Return whether secrets.toml has an `[auth]` section."""
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def get_public_origin() -> str | None:
    """Return the origin of the `redirect_uri` under `[auth]`, or None without a valid one."""
    if not is_sign_in_configured():
        return None
    try:
        redirect_uri = str(st.secrets["auth"]["redirect_uri"])
        url = urlsplit(redirect_uri.replace("{port}", str(st.get_option("server.port"))))
    except KeyError, TypeError, ValueError:
        return None
    return f"{url.scheme}://{url.netloc}" if url.scheme in ("http", "https") else None


def is_shared() -> bool:
    """Return whether users must sign in."""
    return is_sign_in_configured() or SHARED_MODE_HEADER in st.context.headers


def require_owner() -> str | None:
    """Return the signed-in identity, or None if the app is not shared.

    Without a current sign-in, show the sign-in button and stop the page.
    """
    if not is_shared():
        return None
    is_signed_in = st.user.get("is_logged_in") and st.user.get("sub")
    # Streamlit's cookie lasts 30 days, whatever the ID token's `exp` claim says.
    if is_signed_in and time.time() < float(str(st.user.get("exp", math.inf))):
        return f"{st.user.get('iss')} {st.user['sub']}"
    st.title("Sign in")
    if is_signed_in:
        st.info("Your sign-in has expired. Your cases are saved.")
    st.button("Sign in", type="primary", on_click=st.login)
    st.stop()
