"""The queries behind a crawl's summary, `tse report` and `tse why`."""

from tse_spider.store import Store
from tse_spider.store.url_status import StatusGroup, statuses_in

_OF_PASSES = "seed IN (SELECT id FROM seeds WHERE pass IN (SELECT value FROM json_each(?)))"
# The kinds of URL that reports list, as conditions on the view `outcomes`.
URL_LISTS = {
    "broken_links": f"outcome IN {statuses_in(StatusGroup.BROKEN)}",
    "failures": f"outcome IN {statuses_in(StatusGroup.FAILED)}",
    "action_links": "status = 'action'",
    "traps": "outcome = 'trap'",
    "cut_by_limits": "status IN ('stored', 'sitemap') AND detail != ''",
    "old_copies": "outcome = 'stored' AND status != 'stored'",
    "needs_javascript": "id IN (SELECT url FROM pages WHERE needs_javascript)",
}

Row = tuple[str, str, str]  # a URL, its status and the detail


def list_urls(store: Store, kind: str, limit: int) -> tuple[int, list[Row]]:
    """How many URLs are of a kind in URL_LISTS, and the first of them: all, if `limit` is -1."""
    where = f"FROM outcomes WHERE {URL_LISTS[kind]}"
    rows = store.db.execute(f"SELECT url, status, detail {where} ORDER BY id LIMIT ?", (limit,)).fetchall()
    return store.db.execute(f"SELECT count(*) {where}").fetchone()[0], rows


def pages_by_pass(store: Store) -> dict[int, int]:
    query = """SELECT seeds.pass, count(*) FROM pages CROSS JOIN urls ON urls.id = pages.url
        CROSS JOIN seeds ON seeds.id = urls.seed WHERE is_canonical GROUP BY 1"""
    return dict(store.db.execute(query))


def first_of_each_outcome(store: Store) -> list[Row]:
    rows = store.db.execute("SELECT min(id), url, outcome, detail FROM outcomes GROUP BY outcome")
    return [row[1:] for row in rows]


def pages_by_depth(store: Store) -> dict[int, int]:
    query = "SELECT ifnull(depth, 0), count(*) FROM outcomes WHERE outcome = 'stored' GROUP BY 1"
    return dict(store.db.execute(query))


def links_per_page(store: Store) -> list[float]:
    """The least, the mean and the most."""
    query = "SELECT min(link_count), avg(link_count), max(link_count) FROM pages WHERE is_canonical"
    return list(store.db.execute(query).fetchone())


def page_traits(store: Store, url_id: int) -> list[int]:
    """For how many duplicates a page stands; whether it is imported, needs scripts, and is a login form."""
    query = """SELECT is_canonical * (SELECT count(*) - 1 FROM pages WHERE content = page.content),
        imported, needs_javascript, login_wall FROM pages AS page WHERE url = ?"""
    return list(store.db.execute(query, (url_id,)).fetchone() or [0])


def count_in_passes(store: Store, kind: str, pass_ids: list[int]) -> tuple[int, str]:
    """How many of these passes' URLs are of a kind in URL_LISTS, and one of them."""
    query = f"SELECT count(*), min(url) FROM outcomes WHERE {URL_LISTS[kind]} AND {_OF_PASSES}"
    count, url = store.db.execute(query, (str(pass_ids),)).fetchone()
    return count, url


def outcomes_in_passes(store: Store, pass_ids: list[int]) -> list[tuple[str, int, str]]:
    """Each outcome, its count and one of its details, the commonest first."""
    query = f"""SELECT outcome, count(*), max(detail) FROM outcomes
        WHERE {_OF_PASSES} OR outcome = 'nofollow' GROUP BY 1 ORDER BY 2 DESC"""
    return store.db.execute(query, (str(pass_ids),)).fetchall()


def failures_in_passes(store: Store, pass_ids: list[int]) -> list[tuple[str, int, str]]:
    """Each failed status, its count and one URL. Pages whose old copy is kept count too."""
    query = f"""SELECT status, count(*), min(url) FROM urls
        WHERE status IN {statuses_in(StatusGroup.FAILED)} AND {_OF_PASSES} GROUP BY 1 ORDER BY 2 DESC"""
    return store.db.execute(query, (str(pass_ids),)).fetchall()


def outcomes_on_site(store: Store, origin: str) -> dict[str, int]:
    """How many of a site's URLs have each outcome."""
    query = """SELECT outcome, count(*) FROM outcomes WHERE url BETWEEN ?1 || '/' AND ?1 || '0' GROUP BY 1"""
    return dict(store.db.execute(query, (origin,)))
