"""What `tse run` adds to the server. It knows the crawler, which `search` does not."""

from collections.abc import Iterable

from prometheus_client import Metric
from starlette.routing import Route

from search.web.service import SearchService


class Monitor:
    """The monitor of `tse serve`, which adds nothing. Each worker gets a pickled copy."""

    def routes(self, service: SearchService) -> list[Route]:
        return []

    def health(self, groups: frozenset[str]) -> dict[str, object]:
        """Further fields of `/healthz`, for a visitor in these groups."""
        return {}

    def metrics(self, groups: frozenset[str]) -> Iterable[Metric]:
        return ()
