"""`/metrics`. With several workers, each counts in files of its own, and any of them can add those up."""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from types import SimpleNamespace

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from search.errors import TseError
from search.web.monitor import Monitor
from search.web.service import SearchService

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)  # seconds
_REGISTRY = CollectorRegistry()
_REQUESTS = Counter("tse_http_requests", "Requests answered.", ("path", "status"), registry=_REGISTRY)
_SECONDS = Histogram(
    "tse_http_request_seconds", "Time taken to answer.", ("path",), registry=_REGISTRY, buckets=_BUCKETS
)


@cache
def _series(path: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(path, status), _SECONDS.labels(path)


class MetricsMiddleware:
    """Only the given paths become labels, so a visitor can neither add series nor leave text in them."""

    def __init__(self, app: ASGIApp, paths: Collection[str]) -> None:
        self._app = app
        self._paths = frozenset(paths)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def counting_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                path = scope["path"] if scope["path"] in self._paths else "other"
                requests, seconds = _series(path, message["status"])
                requests.inc()
                seconds.observe(time.perf_counter() - began)
            await send(message)

        await self._app(scope, receive, counting_send)


def metrics_response(service: SearchService, monitor: Monitor, request: Request) -> Response:
    """Tells only of the pages and sites that the visitor may read."""

    def collect() -> Iterator[Metric]:
        is_shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        yield from (multiprocess.MultiProcessCollector(None) if is_shared else _REGISTRY).collect()  # type: ignore[no-untyped-call]
        with suppress(TseError):
            yield GaugeMetricFamily(
                "tse_pages", "Pages that can be found.", service.searcher.overview().pages
            )
        yield from monitor.metrics(request.state.groups)

    return Response(generate_latest(SimpleNamespace(collect=collect)), media_type=CONTENT_TYPE_PLAIN_0_0_4)
