"""Removes credentials from URLs, mistyped ones included, before they are printed or stored."""

import re

_SCHEME = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]+):/+", re.IGNORECASE)
_AUTHORITY = re.compile(r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::[0-9]{1,5})?", re.IGNORECASE)
_URL_PATTERN = re.compile(
    r"""
    :// | ^[a-z][a-z0-9+.-]+:/                   # a scheme; pathlib collapses its two slashes
    | ^(?![a-z]:[\\/]).*:.*@                     # user:password@host, but no Windows drive
    | \?.*= | (?:pass|pwd|token|key|auth)\w*=    # a query, or a parameter inside the path
    | ^[0-9]+(?:\.[0-9]+){3}(?:[:/]|$)           # an IPv4 address
    | ^[\w.-]+:[0-9]+/                           # host:port/path
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_ELLIPSIS = "..."


def is_url_like(text: str) -> bool:
    """Return whether `text` looks like a URL. Check first that no file has this name."""
    return _URL_PATTERN.search(text.strip()) is not None


def redact_url(text: str) -> str:
    """Return only the scheme, host and port of URL-like `text`, and any other text unchanged.

    Cameras take secrets before the host, in the path and in the query.
    """
    if not is_url_like(text):
        return text
    remainder = text.strip()
    prefix = ""
    if match := _SCHEME.match(remainder):
        prefix = f"{match['scheme']}://"
        remainder = remainder[match.end() :]
    user_info, _, location = remainder.rpartition("@")
    authority, *path = re.split(r"[/?#]", location, maxsplit=1)
    # After one of these characters the @ may belong to a secret in the path or the query.
    if re.search(r"[/?#=]", user_info) or not _AUTHORITY.fullmatch(authority):
        return prefix + _ELLIPSIS
    if user_info and not prefix:
        prefix = f"{_ELLIPSIS}@"
    return prefix + authority + (f"/{_ELLIPSIS}" if any(path) else "")
