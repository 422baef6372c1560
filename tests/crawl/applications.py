"""Generates small applications, and crawls them through the real frontier and store without a network."""

from dataclasses import dataclass, field
from itertools import product

from search.document import Section
from tse_spider.extract.content import Content, Link
from tse_spider.extract.fingerprint import fingerprint
from tse_spider.frontier.passes import close_pass, open_pass
from tse_spider.items import PageItem
from tse_spider.options import CrawlOptions
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse
from tse_spider.store.visit import State

SITE = "http://site.test"
WORDS = ["".join(letters) for letters in product("bdgklp", "aeiou", "mnrs", "aiu")]


@dataclass
class Page:
    title: str
    text: str
    links: list = field(default_factory=list)  # of (path, link text)


class Application:
    """Each method adds a part. `real` holds the paths that a crawl must store."""

    def __init__(self, chance, words=WORDS):
        self.chance, self.words = chance, words
        self.pages = {"/": Page("Acme", "Welcome to our site")}
        self.real = {"/"}
        self.views = set()

    def sentence(self, length):
        return " ".join(self.chance.choices(self.words, k=length))

    def add(self, path, page, source="/", text="", is_real=True):
        self.pages[path] = page
        self.pages[source].links.append((path, text))
        if is_real:
            self.real.add(path)

    def add_view(self, path, page, source, text):
        self.add(path, page, source, text, is_real=False)
        self.views.add(path)

    def wiki(self, count):
        page_url, view_url = self.chance.choice(
            [
                ("/wiki/{name}", "/wiki/{name}?{view}=yes"),
                ("/index.php?title={name}", "/index.php?title={name}&action={view}"),
                ("/w/{name}", "/w/{name}/{view}"),
                ("/page/{name}", "/{view}/{name}"),
                ("/page.php?id={number}", "/{view}.php?id={number}"),
            ]
        )
        for number, name in enumerate(self.chance.sample(WORDS, count)):
            path, text = page_url.format(name=name, number=number), self.sentence(30)
            self.add(path, Page(f"{name} - Acme", text), text=name)
            for view, body in {
                "print": f"Printed from the wiki\n{text}",
                "history": f"Changes to {name}\nRevision {number} by Sam on 2024-01-02",
                "old": f"This is an old revision\n{text[: text.index(' ', 60)]}",
            }.items():
                url = view_url.format(name=name, number=number, view=view)
                self.add_view(url, Page(f"{view} of {name} - Acme", body, [(path, "Back")]), path, view)

    def tracker(self, count):
        """Short tickets from one template. Most of the first are deleted, and the list can be sorted."""
        self.add("/tickets", Page("Tickets", "All open tickets"), text="Tickets")
        deleted, label = self.chance.randrange(count), self.chance.choice(["View", "#{}"])
        for number in range(count):
            is_real = number >= deleted or self.chance.random() < 0.05
            text = f"Order {number * 7 + 100} is late" if is_real else "This ticket was deleted"
            self.add(f"/tickets?id={number}", Page("Ticket", text), "/tickets", label.format(number), is_real)
        links = self.pages["/tickets"].links.copy()
        for column, direction in product(WORDS[:12], ("up", "down")):
            view = Page("Tickets", f"All open tickets\n{direction}", self.chance.sample(links, count))
            self.add_view(f"/tickets?sort={column}&dir={direction}", view, "/tickets", column)

    def blog(self, count):
        """Listings quote their posts whole. The newer posts are also linked from the front page."""
        post_url, source = self.chance.choice(["/?p={}", "/posts/{}"]), "/"
        has_titles, linked = self.chance.random() < 0.5, self.chance.randrange(count)
        for number in range(count):
            if number % 3 == 0:
                listing = f"/blog?page={number // 3}"
                self.add(listing, Page("Blog", "Our latest posts"), source, "Older posts", is_real=False)
                source = listing
            post = Page(self.sentence(3) if has_titles else "Blog", self.sentence(12), [(source, "Back")])
            self.pages[source].text += f"\n{post.text}"
            self.add(post_url.format(number), post, source, "Read more")
            if number < linked:
                self.pages["/"].links.append((post_url.format(number), post.title))

    def translations(self, count):
        """The first pages are not translated yet, so they repeat the originals."""
        first = self.chance.randrange(count * 3 // 4)
        for number in range(count):
            path, original = f"/guide/{number:03}x", Page(self.sentence(3), self.sentence(20))
            self.add(path, original, text=original.title)
            text = self.sentence(20) if number >= first else original.text
            self.add(
                f"{path}?lang=de", Page(original.title, f"Deutsch\n{text}"), path, "German", number >= first
            )

    def versions(self, count):
        """Ten versions of a manual, which differ in one word. Each page is named in its version's menu."""
        manual = [(self.sentence(2), self.sentence(30)) for _ in range(count // 10)]
        for version in WORDS[:10]:
            self.add(f"/{version}/", Page(f"Manual {version}", self.sentence(9)), text=version)
            for number, (title, text) in enumerate(manual):
                page = Page(f"{title} - Manual", f"{text}\nVersion {version}")
                self.add(f"/{version}/page{number}", page, f"/{version}/", title)


def crawl(data, application, chance, interruptions=0.0):
    """Up to four answers are pending at once, and arrive in any order. Returns the fetched paths."""
    fetched = []
    while True:
        with Store(data, create=True) as store, store.transaction():
            frontier = open_pass(store, [f"{SITE}/"], CrawlOptions(), "", store.history.passes())
            while frontier.queue.lengths and chance.random() >= interruptions:
                site, pending = next(iter(frontier.queue.lengths)), {}
                while len(pending) < 4 and (visit := frontier.queue.next(site, pending)):
                    pending[visit.url] = visit
                visit = chance.choice(list(pending.values()))
                fetched.append(visit.url.removeprefix(SITE))
                _answer(store, frontier, visit, application.pages[fetched[-1]])
            is_over = not frontier.queue.lengths and not frontier.add_known_pages()
            close_pass(store, frontier, is_over=is_over, is_stranded=False)
        if is_over:
            return fetched


def _answer(store, frontier, visit, page):
    links = [Link(SITE + path, text) for path, text in page.links]
    item = PageItem.of(visit.url, Content(page.title, [Section(text=page.text)], links=links), visit.depth)
    item.fingerprint = fingerprint(item, b"", item.url)
    store.pages.save(item, RawResponse(b""))
    frontier.count("reached")
    frontier.mark_done(visit, State.LINKING)


def stored_paths(data):
    with Store(data) as store:
        return {record.url.removeprefix(SITE) for record in store.urls.records("stored", "duplicate")}
