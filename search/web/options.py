"""The options of `tse serve`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from search.common.config import Config


@dataclass(frozen=True, slots=True)
class ServerOptions:
    data: tuple[Path, ...]
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    title: str = "TSE"
    public_url: str | None = None  # the address behind a reverse proxy; ends with a slash
    origins: Sequence[str] = ()  # origins whose pages may read results
    safe_search: str = "on"  # "on" and "off" are defaults that a query can override; "always" is not
    learning: bool = True
    config: Config = field(default_factory=Config)  # as it was at the start
