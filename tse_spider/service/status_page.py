"""`/status`: the owner's page, and its buttons."""

import hmac
import time
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from search.common.templates import templates_in
from search.errors import TseError
from search.moderation.readers import OWNER
from search.moderation.usage import query_counts
from search.web.authentication import bearer_tokens
from search.web.responses import is_public
from search.web.service import SearchService
from tse_spider.collection import open_collection
from tse_spider.freshness.schedule import ServiceState
from tse_spider.report.collect import broken_links
from tse_spider.report.model import Cases
from tse_spider.report.tables import cause
from tse_spider.report.why import UrlExplanation, explain_typed
from tse_spider.service.charts import chart_of, duration
from tse_spider.service.messages import Job

LISTED = 10
MAX_FORM_BYTES = 16_384
_REST = 20  # finding broken links reads every link, so the list is kept this many times as long as that took


class Answer(NamedTuple):
    explanation: UrlExplanation | None = None
    problem: str = ""


class StatusPage:
    def __init__(self, service: SearchService, data: Path, buttons: Connection) -> None:
        self._service = service
        self._data = data
        self._buttons = buttons
        self._form_key = hmac.new(service.options.owner_token.encode(), b"status", "sha256").hexdigest()
        self._broken = (0.0, Cases())  # until when it is kept

    def show(self, request: Request) -> Response:
        _require_owner(request)
        url = request.query_params.get("url", "").strip()[:4096]
        text = _templates.get_template("status.html").render(
            title=self._service.options.title,
            state=ServiceState.load(self._data),
            now=time.time(),
            form_key=self._form_key,
            broken=self._broken_links(),
            queries=query_counts(self._data, LISTED),
            url=url,
            answer=self._explain(url) if url else None,
        )
        return HTMLResponse(text)

    async def press(self, request: Request) -> Response:
        """Another site's page cannot read the form's key. A script may send a token of the owner instead."""
        _require_owner(request)
        form = await _form(request)
        is_script = OWNER in self._service.tokens.groups_of(bearer_tokens(request.scope))
        has_key = hmac.compare_digest(form.get("key", "").encode(), self._form_key.encode())
        if _is_from_elsewhere(request, self._service.base_url(request)) or not (has_key or is_script):
            raise HTTPException(403, "this request did not come from the status page; load it again")
        sites, action = ServiceState.load(self._data).sites, form.get("action")
        chosen: Sequence[str] = [form["site"]] if "site" in form else list(sites) * (action == "refresh")
        if action not in ("refresh", "confirm") or not sites.keys() >= set(chosen):
            raise HTTPException(400, "there is no such site or action")
        for site in chosen:  # workers share the pipe, and a short message is written at once
            self._buttons.send(Job(site, confirms_removals=action == "confirm" and sites[site].held > 0))
        return RedirectResponse("status", 303)

    def _broken_links(self) -> Cases:
        if (began := time.monotonic()) >= self._broken[0]:
            try:
                with open_collection(self._data).read() as store, store.transaction():
                    cases = broken_links(store, LISTED)
            except TseError:  # there is no store yet, or the crawl process tells what is wrong with it
                cases = Cases()
            self._broken = began + _REST * (time.monotonic() - began), cases
        return self._broken[1]

    def _explain(self, url: str) -> Answer:
        try:
            return Answer(explain_typed(self._data, url))
        except TseError as error:
            return Answer(problem=str(error))


def _require_owner(request: Request) -> None:
    if OWNER not in request.state.groups:
        advice = "this page is the owner's: open the link that `tse run` printed"
        raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})


def _is_from_elsewhere(request: Request, base_url: str) -> bool:
    if fetch_site := request.headers.get("sec-fetch-site"):
        return fetch_site != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc not in (
        urlsplit(base_url).netloc,
        request.url.netloc,
    )


async def _form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_FORM_BYTES:
            raise HTTPException(413, "this form is too large")
    return dict(parse_qsl(body.decode(errors="replace")))


_templates = templates_in("tse_spider.service")
_templates.tests.update(public=is_public)
_templates.filters.update(cause=cause, chart=chart_of, duration=duration)
