"""The options of `tse serve`."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from search.common.config import Config
from search.document import OriginalHtml


@dataclass(frozen=True, slots=True)
class ServerOptions:
    data: tuple[Path, ...]
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    title: str = "TSE"
    public_url: str | None = None  # the address behind a reverse proxy; ends with a slash
    groups_header: str | None = None
    origins: Sequence[str] = ()  # origins whose pages may read results
    safe_search: str = "on"  # "on" and "off" are defaults that a query can override; "always" is not
    learning: bool = True
    config: Config = field(default_factory=Config)  # as it was when this process started
    original_html: OriginalHtml | None = None  # lets /mcp give pages with their formatting
    owner_token: str = field(default_factory=secrets.token_urlsafe, repr=False, compare=False)

    @property
    def has_proxy(self) -> bool:
        """If so, other machines can reach the server even when it listens on loopback."""
        return bool(self.public_url or self.groups_header)
