"""`tse serve`. Searching cannot read a store, so this keeps the index's marks of private sites up to date."""

import socket
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from search.common.config import Config, ConfigWatcher
from search.common.loopback import is_loopback
from search.common.terminal import say
from search.errors import TseError
from search.moderation.curation import Curation
from search.moderation.sites import site_key
from search.web.cli import parse_options
from search.web.options import ServerOptions
from tse_spider.collection.originals import original_html
from tse_spider.collection.readers import apply_readers, privacy_of, warn_of_deleted_readers

_POLL_SECONDS = 0.25


def main(argv: list[str]) -> int:
    options = replace(parse_options(argv), original_html=original_html)
    from search.web.server import listen, serve

    with listen(options.host, options.port) as listener:
        waiting = prepare_readers(options, listener)
        if options.config.file:
            threading.Thread(target=partial(_follow_readers, options, waiting), daemon=True).start()
        return serve(options, listener)


def prepare_readers(options: ServerOptions, listener: socket.socket) -> list[Path]:
    """Returns the directories that another process is writing to."""
    waiting = [data for data in options.data if not _try_readers(data, options.config)]
    _warn(options.data, options.config)
    if options.has_proxy or not is_loopback(listener.getsockname()[0]):
        for data in options.data:
            _refuse_unmarked_pages(data)
    return waiting


def _try_readers(data: Path, config: Config) -> bool:
    """Returns False if it should be tried again."""
    try:
        return apply_readers(data, config)
    except (TseError, OSError) as error:
        say(f"tse: {data} cannot be updated, so its private sites are known only by their URLs: {error}")
        return True


def _warn(directories: Iterable[Path], config: Config) -> None:
    with suppress(TseError, OSError):  # `_try_readers` reports it
        for data in directories:
            warn_of_deleted_readers(data, config)


def _refuse_unmarked_pages(data: Path) -> None:
    readers = Curation.load(data).readers
    for seed in (seed for each in privacy_of(data) for seed in each.unmarked_seeds):
        if site_key(seed) not in readers:
            raise TseError(
                f"{seed} was crawled with credentials by an earlier release, and must stay private;"
                f" run `tse index --data {data}` first, while no crawl runs"
            )


def _follow_readers(options: ServerOptions, waiting: list[Path]) -> None:
    watcher = ConfigWatcher(options.config, lambda config: config.tokens())
    while True:
        time.sleep(_POLL_SECONDS)
        earlier = watcher.config
        if watcher.poll() and watcher.problem:
            say(f"tse: {watcher.problem}; the earlier settings are kept")
        if watcher.config.sites != earlier.sites:
            waiting = list(options.data)
            _warn(options.data, watcher.config)
        waiting = [data for data in waiting if not _try_readers(data, watcher.config)]
