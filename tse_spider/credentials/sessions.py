"""The sessions of a run, and which of them a request belongs to."""

from scrapy import Request

from tse_spider.credentials import Credentials
from tse_spider.credentials.form_login import FormLogin
from tse_spider.credentials.redaction import Redactor
from tse_spider.credentials.session import Session
from tse_spider.fetcher.fetch_item import PassFetch, ResourceFetch
from tse_spider.protocols.urls import origin


class Sessions:
    """One for each pass that has headers, cookies or a login."""

    def __init__(self) -> None:
        self.redactor = Redactor()
        self.logins: dict[Session, FormLogin] = {}
        self._by_pass: dict[int, Session] = {}
        self._by_origin: dict[str, Session] = {}

    def add(self, pass_id: int, seeds: list[str], credentials: Credentials) -> None:
        self.remove(pass_id)
        if credentials != Credentials():
            session = self._by_pass[pass_id] = Session(seeds, credentials, self.redactor)
            self._by_origin.update(dict.fromkeys(session.origins, session))
            if credentials.login_url:
                self.logins[session] = FormLogin(session)

    def share(self, pass_id: int, other_id: int) -> None:
        """Let another frontier use a pass's session."""
        if session := self._by_pass.get(pass_id):
            self._by_pass[other_id] = session

    def unshare(self, other_id: int) -> None:
        self._by_pass.pop(other_id, None)

    def remove(self, pass_id: int) -> None:
        if session := self._by_pass.pop(pass_id, None):
            self.logins.pop(session, None)

    def of(self, request: Request) -> Session | None:
        """A page gets only its own pass's credentials. Others, such as robots.txt, get their origin's.

        A script's request gets them only if its page did.
        """
        if not self._by_pass:
            return None
        if pass_id := request.meta.get("login_step"):
            return self._by_pass[pass_id]
        fetch, site = request.meta.get("fetch"), origin(f"{request.url}/")
        if not isinstance(fetch, PassFetch):
            return self._by_origin.get(site)
        session = self._by_pass.get(fetch.frontier.id)
        asker = fetch.page_site.origin if isinstance(fetch, ResourceFetch) else site
        return session if session and {site, asker} <= session.origins else None
