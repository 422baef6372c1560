"""Embeds a store's new pages in the foreground, with a line of progress."""

from search.common.terminal import say
from search.errors import TseError
from tse_spider.crawl.progress import PageCount
from tse_spider.indexing.embedder import Embedder
from tse_spider.store import Store


def embed_pages(store: Store) -> int:
    """Returns how many pages it embedded: none, unless the collection has a sentence model."""
    embedder, done = Embedder(store), 0
    with PageCount("Embedded") as progress:
        for done in embedder.embed_missing():
            progress.update(done, embedder.pages_left)
    return done


def try_embedding(store: Store) -> None:
    """Embed the new pages, and only warn if the model is gone, since the command's own work is done."""
    try:
        embed_pages(store)
    except TseError as error:
        say(f"tse: new pages are not embedded, because {error}")
