"""The statuses of a URL, each with its meaning and the option that would change it.

The names are stored, and appear in reports.
"""

from enum import Enum
from typing import NamedTuple


class StatusGroup(Enum):
    PAGE = "page"  # its content is in the collection
    ROUTE = "route"  # it leads to pages, and is not one
    IDLE = "idle"  # no crawl has dealt with it, or none does any longer
    REFUSED = "refused"  # skipped without a request
    UNWANTED = "unwanted"  # skipped for what it turned out to be
    BROKEN = "broken"  # skipped because the link leads nowhere
    FAILED = "failed"  # skipped for a reason that may pass; the crawl is not complete


class UrlStatus(NamedTuple):
    kind: StatusGroup
    meaning: str  # completes the sentence "This URL ..."
    remedy: str = ""  # empty if nothing on our side would change it

    @property
    def is_skip(self) -> bool:
        return self.kind not in (StatusGroup.PAGE, StatusGroup.ROUTE, StatusGroup.IDLE)


_OWN_SITE = "on your own site, use --ignore-robots"
_AGAIN = "run the same command again"
_SIGN_IN = "--login URL, --cookies FILE or --header 'Authorization: ...'"

URL_STATUSES = {
    "stored": UrlStatus(StatusGroup.PAGE, "is stored and indexed"),
    "duplicate": UrlStatus(StatusGroup.PAGE, "has the same content as another URL, which stands for it"),
    "pending": UrlStatus(StatusGroup.PAGE, "has a very different text, which waits for the end of the pass"),
    "moved": UrlStatus(StatusGroup.ROUTE, "redirects for good"),
    "redirect": UrlStatus(StatusGroup.ROUTE, "redirects for now"),
    "sitemap": UrlStatus(StatusGroup.ROUTE, "is a sitemap"),
    "folder": UrlStatus(StatusGroup.ROUTE, "is a folder whose files are crawled"),
    "queued": UrlStatus(StatusGroup.IDLE, "is waiting to be fetched", _AGAIN),
    "unvisited": UrlStatus(
        StatusGroup.IDLE, "is linked, but no crawl has followed the link", "name it as a seed"
    ),
    "unlinked": UrlStatus(
        StatusGroup.IDLE, "was linked in an earlier crawl, and is no longer", "name it as a seed"
    ),
    "forgotten": UrlStatus(StatusGroup.IDLE, "was deleted by `tse forget`", "name it as a seed"),
    "scope": UrlStatus(
        StatusGroup.REFUSED, "is outside the crawl's scope", "a wider --scope, or name it as a seed"
    ),
    "depth": UrlStatus(StatusGroup.REFUSED, "is too many links away from a seed", "a larger --depth"),
    "excluded": UrlStatus(StatusGroup.REFUSED, "is left out by a pattern", "change --include or --exclude"),
    "banned": UrlStatus(StatusGroup.REFUSED, "is banned", "tse ban --remove PATTERN"),
    "nofollow": UrlStatus(
        StatusGroup.REFUSED, "is linked only with nofollow", f"name it as a seed; {_OWN_SITE}"
    ),
    "action": UrlStatus(
        StatusGroup.REFUSED, "seems to log out or to change something", "name it as a seed, if it is safe"
    ),
    "robots": UrlStatus(
        StatusGroup.REFUSED,
        "is disallowed by robots.txt",
        f"allow `tse` in the site's robots.txt; {_OWN_SITE}",
    ),
    "view": UrlStatus(StatusGroup.REFUSED, "is of a kind that only repeats other pages", "--keep-views"),
    "trap": UrlStatus(StatusGroup.REFUSED, "seems to be part of an endless series", "-s TSE_AVOID_TRAPS=0"),
    "long-url": UrlStatus(StatusGroup.REFUSED, "is too long", "-s URLLENGTH_LIMIT=CHARACTERS"),
    "private-address": UrlStatus(
        StatusGroup.REFUSED, "is on a non-public address that no seed names", "--allow-private"
    ),
    "no-contact": UrlStatus(
        StatusGroup.REFUSED, "is on another machine, and no contact is set", "--contact EMAIL"
    ),
    "left-out": UrlStatus(StatusGroup.REFUSED, "is left out of its folder's crawl"),
    "no-permission": UrlStatus(
        StatusGroup.UNWANTED, "may not be read by this user", "give the user permission to read it"
    ),
    "noindex": UrlStatus(
        StatusGroup.UNWANTED,
        "asks not to be indexed",
        f"remove noindex from the page or its headers; {_OWN_SITE}",
    ),
    "content-type": UrlStatus(StatusGroup.UNWANTED, "is of a type that is not indexed"),
    "too-large": UrlStatus(
        StatusGroup.UNWANTED, "is too large", "-s DOWNLOAD_MAXSIZE=BYTES, if it was not downloaded"
    ),
    "markup-limit": UrlStatus(StatusGroup.UNWANTED, "has markup that is past a limit"),
    "encrypted": UrlStatus(StatusGroup.UNWANTED, "needs a password to be read"),
    "damaged": UrlStatus(StatusGroup.UNWANTED, "is damaged"),
    "pdf-without-text": UrlStatus(StatusGroup.UNWANTED, "is a PDF without text, such as a scan"),
    "login": UrlStatus(StatusGroup.UNWANTED, "asks for a login, or refuses the crawler", _SIGN_IN),
    "unavailable": UrlStatus(StatusGroup.UNWANTED, "is withheld by its server"),
    "dropped": UrlStatus(StatusGroup.UNWANTED, "was dropped by a pipeline", "change ITEM_PIPELINES"),
    "ignored": UrlStatus(StatusGroup.UNWANTED, "was not fetched", "change DOWNLOADER_MIDDLEWARES"),
    "not-found": UrlStatus(StatusGroup.BROKEN, "does not exist"),
    "http-error": UrlStatus(StatusGroup.BROKEN, "answered with an error"),
    "redirect-loop": UrlStatus(
        StatusGroup.BROKEN, "redirects in a circle, or too many times", "-s REDIRECT_MAX_TIMES=N"
    ),
    "bad-redirect": UrlStatus(StatusGroup.BROKEN, "redirects to something that is not an http or https URL"),
    "server-error": UrlStatus(StatusGroup.FAILED, "answered with a server error on every try", _AGAIN),
    "timeout": UrlStatus(StatusGroup.FAILED, "took too long on every try", "-s DOWNLOAD_TIMEOUT=SECONDS"),
    "unreachable": UrlStatus(StatusGroup.FAILED, "could not be fetched", _AGAIN),
    "tls": UrlStatus(
        StatusGroup.FAILED, "has no valid TLS connection", "SSL_CERT_FILE=FILE trusts your own authority"
    ),
    "no-folder": UrlStatus(StatusGroup.FAILED, "could not be listed", "mount the folder, or `tse forget` it"),
    "site-down": UrlStatus(StatusGroup.FAILED, "was not tried, because its site kept failing", _AGAIN),
    "robots-unreachable": UrlStatus(
        StatusGroup.FAILED, "was not tried, because robots.txt could not be read", _AGAIN
    ),
    "crawl-delay": UrlStatus(
        StatusGroup.FAILED, "is on a site that asks for a very long delay", "a --delay as long"
    ),
    "render-failed": UrlStatus(
        StatusGroup.FAILED,
        "could not be drawn in the browser",
        "fix the cause that `tse why URL` names, or --render never",
    ),
    "notice": UrlStatus(
        StatusGroup.FAILED, "now shows an error, or the same text as other pages", "--confirm-removals"
    ),
    "error": UrlStatus(
        StatusGroup.FAILED, "made the spider or a pipeline fail", "see the error in the crawl's log"
    ),
}


def describe_status(name: str) -> UrlStatus:
    """A name that is not in the table comes from a format's reader, which explains it in the detail."""
    return URL_STATUSES.get(name) or UrlStatus(StatusGroup.UNWANTED, "could not be read")


def statuses_in(*kinds: StatusGroup) -> str:
    """The names of the statuses in these groups, as an SQL list."""
    return "({})".format(
        ", ".join(f"'{name}'" for name, status in URL_STATUSES.items() if status.kind in kinds)
    )
