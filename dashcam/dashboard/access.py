"""Restricts every route to the holder of the access token."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

TOKEN_PARAMETER = "token"
_LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:(?P<port>\d{1,5}))?", re.IGNORECASE)
_SECURITY_HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
}
_HOST_MESSAGE = "Open the dashboard as http://localhost or http://127.0.0.1."
_TOKEN_MESSAGE = (
    "Open the whole address that `dashcam dashboard` printed in the terminal, including "
    "?token=... The token changes each time the dashboard starts."
)


def generate_token() -> str:
    return secrets.token_hex(24)


class AccessMiddleware:
    """Exchanges the token in the printed address for a cookie, and requires that cookie.

    Browsers send a host's cookies to and from all of its ports, so `Origin` must also equal
    `Host`. Any port is accepted, for SSH tunnels. The root path redirects to `start_path`, which
    adds no entry to the browser's history.
    """

    def __init__(self, app: ASGIApp, token: str, start_path: str) -> None:
        self._app = app
        self._token = token
        self._start_path = start_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        response = None if scope["type"] == "lifespan" else self._intercept(HTTPConnection(scope))
        if response and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await (response or self._app)(scope, receive, send_with_headers)

    def _is_valid_token(self, candidate: str) -> bool:
        return secrets.compare_digest(candidate.encode(errors="replace"), self._token.encode())

    def _intercept(self, connection: HTTPConnection) -> Response | None:
        """Return a refusal or a redirect, or None if the request may reach its route."""
        host = connection.headers.get("host", "")
        host_match = _LOOPBACK_HOST.fullmatch(host)
        own_origins = (f"http://{host}", f"https://{host}")
        if not host_match or connection.headers.get("origin", own_origins[0]) not in own_origins:
            return PlainTextResponse(_HOST_MESSAGE, 403)
        cookie_name = f"dashcam-token-{host_match['port'] or 80}"
        path = "/" + connection.url.path.lstrip("/\\")
        target_path = self._start_path if path == "/" else path
        if self._is_valid_token(connection.query_params.get(TOKEN_PARAMETER, "")):
            response = RedirectResponse(target_path, 303)
            response.set_cookie(cookie_name, self._token, httponly=True, samesite="lax")
            return response
        if not self._is_valid_token(connection.cookies.get(cookie_name, "")):
            return PlainTextResponse(_TOKEN_MESSAGE, 403)
        return RedirectResponse(target_path, 303) if path == "/" else None
