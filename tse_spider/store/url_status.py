"""What can become of a URL, what that means, and what would change it.

The names are stored, and appear in reports.
"""

from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    PAGE = "page"  # its content is in the collection
    ROUTE = "route"  # it leads to pages, and is not one
    IDLE = "idle"  # no crawl has dealt with it, or none does any longer
    REFUSED = "refused"  # skipped without a request
    UNWANTED = "unwanted"  # skipped for what it turned out to be
    BROKEN = "broken"  # skipped because the link leads nowhere
    FAILED = "failed"  # skipped for a reason that may pass; the crawl is not complete


class Fate(NamedTuple):
    kind: Kind
    meaning: str  # completes the sentence "This URL ..."
    remedy: str = ""  # empty if nothing on our side would change it

    @property
    def is_skip(self) -> bool:
        return self.kind not in (Kind.PAGE, Kind.ROUTE, Kind.IDLE)


_AGAIN = "run the same command again"
_SIGN_IN = "--header 'Cookie: ...' or --header 'Authorization: ...'"

FATES = {
    "stored": Fate(Kind.PAGE, "is stored and indexed"),
    "duplicate": Fate(Kind.PAGE, "has the same content as another URL, which stands for it"),
    "moved": Fate(Kind.ROUTE, "redirects for good"),
    "redirect": Fate(Kind.ROUTE, "redirects for now"),
    "sitemap": Fate(Kind.ROUTE, "is a sitemap"),
    "queued": Fate(Kind.IDLE, "is waiting to be fetched", _AGAIN),
    "unvisited": Fate(Kind.IDLE, "is linked, but no crawl has followed the link", "name it as a seed"),
    "unlinked": Fate(Kind.IDLE, "was linked in an earlier crawl, and is no longer", "name it as a seed"),
    "forgotten": Fate(Kind.IDLE, "was reached only from a seed that is now forgotten", "name it as a seed"),
    "scope": Fate(Kind.REFUSED, "is outside the crawl's scope", "a wider --scope, or name it as a seed"),
    "depth": Fate(Kind.REFUSED, "is too many links away from a seed", "a larger --depth"),
    "excluded": Fate(Kind.REFUSED, "is left out by a pattern", "change --include or --exclude"),
    "banned": Fate(Kind.REFUSED, "is banned", "tse ban --remove PATTERN"),
    "nofollow": Fate(Kind.REFUSED, "is linked only with nofollow", "name it as a seed"),
    "robots": Fate(Kind.REFUSED, "is disallowed by robots.txt", "allow `tse` in the site's robots.txt"),
    "trap": Fate(Kind.REFUSED, "seems to be part of an endless series", "-s TSE_AVOID_TRAPS=0"),
    "long-url": Fate(Kind.REFUSED, "is too long", "-s URLLENGTH_LIMIT=CHARACTERS"),
    "private-address": Fate(Kind.REFUSED, "is on a non-public address that no seed names", "--allow-private"),
    "no-contact": Fate(Kind.REFUSED, "is on another machine, and no contact is set", "--contact EMAIL"),
    "noindex": Fate(Kind.UNWANTED, "asks not to be indexed", "remove noindex from the page or its headers"),
    "content-type": Fate(Kind.UNWANTED, "is of a type that is not indexed"),
    "too-large": Fate(Kind.UNWANTED, "is too large", "-s DOWNLOAD_MAXSIZE=BYTES, if it was not downloaded"),
    "markup-limit": Fate(Kind.UNWANTED, "has markup that is past a limit"),
    "encrypted": Fate(Kind.UNWANTED, "needs a password to be read"),
    "damaged": Fate(Kind.UNWANTED, "is damaged"),
    "pdf-without-text": Fate(Kind.UNWANTED, "is a PDF without text, such as a scan"),
    "login": Fate(Kind.UNWANTED, "asks for a login, or refuses the crawler", _SIGN_IN),
    "dropped": Fate(Kind.UNWANTED, "was dropped by a pipeline", "change ITEM_PIPELINES"),
    "not-found": Fate(Kind.BROKEN, "does not exist"),
    "http-error": Fate(Kind.BROKEN, "answered with an error"),
    "redirect-loop": Fate(Kind.BROKEN, "redirects in a circle, or too many times", "-s REDIRECT_MAX_TIMES=N"),
    "bad-redirect": Fate(Kind.BROKEN, "redirects to something that is not an http or https URL"),
    "server-error": Fate(Kind.FAILED, "answered with a server error on every try", _AGAIN),
    "timeout": Fate(Kind.FAILED, "took too long on every try", "-s DOWNLOAD_TIMEOUT=SECONDS"),
    "unreachable": Fate(Kind.FAILED, "could not be fetched", _AGAIN),
    "tls": Fate(Kind.FAILED, "has no valid TLS connection", "SSL_CERT_FILE=FILE trusts your own authority"),
    "site-down": Fate(Kind.FAILED, "was not tried, because its site kept failing", _AGAIN),
    "robots-unreachable": Fate(Kind.FAILED, "was not tried, because robots.txt could not be read", _AGAIN),
    "crawl-delay": Fate(Kind.FAILED, "is on a site that asks for a very long delay", "a --delay as long"),
    "notice": Fate(Kind.FAILED, "now shows the same short notice as other pages", "--confirm-removals"),
    "error": Fate(Kind.FAILED, "made the spider or a pipeline fail", "see the error in the crawl's log"),
}


def fate_of(name: str) -> Fate:
    """The readers of each format name their own reasons, and explain them in the URL's detail."""
    return FATES.get(name) or Fate(Kind.UNWANTED, "could not be read")


def fates_of_kind(*kinds: Kind) -> str:
    """Their names as an SQL list."""
    return "({})".format(", ".join(f"'{name}'" for name, fate in FATES.items() if fate.kind in kinds))
