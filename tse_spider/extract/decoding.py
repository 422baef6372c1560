"""Bytes to text, as a browser does it."""

from w3lib.encoding import html_to_unicode


def decoded(body: bytes, content_type: str = "", url: str | None = None) -> str:
    if body[-5:].lower() == b"<meta":  # frostwork 0.2.2, under w3lib, panics on a body that is cut here
        body += b" "
    return html_to_unicode(content_type, body, url=url)[1]
