"""The name of a downloaded file."""

from email.message import Message
from email.utils import collapse_rfc2231_value
from urllib.parse import unquote

_LONGEST_HEADER = 2000


def file_name(url: str, disposition: str = "") -> str:
    """The name in a Content-Disposition header (RFC 6266), or else the last segment of the URL's path."""
    return (disposition and _announced_name(disposition)) or unquote(url.partition("?")[0].rpartition("/")[2])


def _announced_name(disposition: str) -> str:
    message = Message()
    message["Content-Disposition"] = disposition[:_LONGEST_HEADER]
    try:
        names = [value for key, value in message.get_params([], "content-disposition") if key == "filename"]
        # `filename*` comes last, and names its encoding. A plain `filename` may hold UTF-8 or escapes.
        name = collapse_rfc2231_value(names[-1]) if names else ""
    except (TypeError, ValueError):  # its parameters are malformed
        return ""
    if names and isinstance(names[-1], str):
        name = unquote(_from_utf8(name))
    return name.replace("\\", "/").rpartition("/")[2].strip()


def _from_utf8(latin_1: str) -> str:
    try:
        return latin_1.encode("latin-1").decode()
    except UnicodeError:
        return latin_1
