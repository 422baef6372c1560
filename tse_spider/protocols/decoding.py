"""Decodes bytes to text as a browser does."""

from pathlib import Path

from w3lib.encoding import html_to_unicode

from search.errors import TseError


def decoded(body: bytes, content_type: str = "", url: str | None = None) -> str:
    if body[-5:].lower() == b"<meta":  # frostwork 0.2.2, under w3lib, panics on a body that is cut here
        body += b" "
    return html_to_unicode(content_type, body, url=url)[1]


def read_text_file(path: Path, most_bytes: int) -> str:
    """Read a user's text file, in any common encoding."""
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise TseError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > most_bytes:
        raise TseError(f"{path} is larger than {most_bytes:,} bytes")
    return decoded(data)
