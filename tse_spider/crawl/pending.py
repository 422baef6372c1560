"""The pages whose items are in the pipelines."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tse_spider.items import PageItem
from tse_spider.store.pages import RawResponse


@dataclass
class PendingPage:
    """What the pipelines need beside an item. Exactly one of `save` and `skip` is called."""

    raw: RawResponse
    save: Callable[[PageItem], None]
    skip: Callable[[str, str], None]  # takes the URL's status and detail
    is_duplicate: bool = False
    on_accepted: list[Callable[[], None]] = field(default_factory=list)  # called if no pipeline objects


class PendingPages(dict[str, PendingPage]):
    """The pages whose items are in the pipelines, by URL."""

    def __missing__(self, url: str) -> PendingPage:
        raise ValueError(f"{url!r} is not being fetched; a pipeline must not change an item's url")
