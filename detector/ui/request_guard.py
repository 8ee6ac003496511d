"""ASGI middleware that checks each request's Origin and Host before Streamlit sees it."""

import logging
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from detector.ui.access import SHARED_MODE_HEADER, SIGN_IN_REQUIRED_MESSAGE, get_public_origin

_LOGGER = logging.getLogger(__name__)
_FORWARDING_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_RESPONSE_HEADERS = {
    # The page loads nothing from another host, and no other site may frame it.
    "content-security-policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"
    ),
    "referrer-policy": "same-origin",
}


def is_loopback(host: str | None) -> bool:
    """Return whether `host`, a name or an IP address, can only mean this machine."""
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


class RequestGuard:
    """Admits one origin: that of `redirect_uri` with sign-in, otherwise loopback's.

    The configuration at start-up selects the mode. No header of a request can relax it.
    """

    def __init__(self, app: ASGIApp) -> None:
        """Guard `app`."""
        self._app, self._public_origin = app, get_public_origin()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        headers = MutableHeaders(scope=scope)
        if not self._is_allowed(scope, headers):
            message = SIGN_IN_REQUIRED_MESSAGE
            if self._public_origin:
                message = f"Open the app at {self._public_origin}."
            _LOGGER.warning(
                "Refused a request with Origin %r and Host %r. %s",
                *(headers.get("origin"), headers.get("host"), message),
            )
            is_http = scope["type"] == "http"
            response = PlainTextResponse(message, 403) if is_http else WebSocketClose(1008)
            await response(scope, receive, send)
            return
        if self._public_origin:
            # A proxy may rewrite Host. If it differs from Origin, Streamlit asks an outside
            # service for this machine's public address, and then refuses the connection.
            headers["host"] = urlsplit(self._public_origin).netloc
            headers[SHARED_MODE_HEADER] = "1"

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._secure_response(message)
            await send(message)

        await self._app(scope, receive, send_with_headers)

    def _is_allowed(self, scope: Scope, headers: Headers) -> bool:
        origin, host = headers.get("origin"), headers.get("host", "")
        # Browsers omit Origin on navigations and same-origin reads, but never on a WebSocket.
        if origin is None and scope["type"] == "websocket":
            return False
        if self._public_origin:
            return origin in (None, self._public_origin)
        try:
            hostname = urlsplit(f"//{host}").hostname
        except ValueError:
            return False
        return (
            origin in (None, f"http://{host}", f"https://{host}")
            and is_loopback(hostname)  # stops DNS rebinding
            and is_loopback((scope.get("client") or [None])[0])
            and not any(name in headers for name in _FORWARDING_HEADERS)
        )

    def _secure_response(self, message: Message) -> None:
        is_https = (self._public_origin or "").startswith("https:")
        message["headers"] = [
            (name, value + b"; Secure" if is_https and name == b"set-cookie" else value)
            for name, value in message["headers"]
        ]
        MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
