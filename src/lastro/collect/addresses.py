"""The addresses to which a secret may be sent."""

from urllib.parse import urlsplit

import httpx

_THIS_MACHINE = ("127.0.0.1", "::1", "localhost")


def parse_url(text: str) -> str:
    """No message repeats the text, which may hold a password."""
    try:
        parts = urlsplit(text)
        is_url = bool(parts.hostname and httpx.URL(text).host) and parts.port != 0
    except (ValueError, httpx.InvalidURL):
        is_url = False
    if not is_url:
        raise ValueError("this is not a URL such as https://api.example.com/v1")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise ValueError("the URL must hold no user, password or query")
    if parts.scheme != "https" and not (parts.scheme == "http" and parts.hostname in _THIS_MACHINE):
        raise ValueError("the URL must start with https://, since a secret is sent to it")
    return text
