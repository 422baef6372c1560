"""Serve at once, and keep every site of tse.toml fresh; with no file, every remembered seed."""

import multiprocessing
import signal
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from threading import Event, Thread

from search.common.arguments import Parser
from search.common.config import Config
from search.common.terminal import say
from search.errors import UsageError
from search.web.cli import create_parser
from search.web.options import ServerOptions
from tse_spider.cli.config_check import check_for_service
from tse_spider.cli.serve import prepare_readers
from tse_spider.collection.originals import original_html
from tse_spider.service.plans import PlanSource
from tse_spider.service.supervisor import Supervisor
from tse_spider.store.lock import lock_service


def main(argv: list[str]) -> int:
    Parser.check_config = check_for_service
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        Service(argv).run()
    return 0


class Service:
    """The server runs in this process. An edit of its options restarts it on the same socket."""

    def __init__(self, argv: list[str]) -> None:
        self._argv = argv
        self._restart = Event()
        self._options = _parse(argv, None)
        from search.web.server import listen

        self._listener = listen(self._options.host, self._options.port)

    def _accept(self, config: Config) -> None:
        """Called in the supervisor's thread with each edit of the file."""
        from search.web.server import listen

        old, new = self._options, _parse(self._argv, config)
        if replace(new, config=old.config) == old:
            return
        _refuse_changes(new, {"data": old.data, "host": old.host})
        if new.port not in (old.port, self._listener.getsockname()[1]):
            self._listener = listen(new.host, new.port)
        self._options = replace(new, owner_token=old.owner_token)
        self._restart.set()

    def run(self) -> None:
        (data,), config = self._options.data, self._options.config
        data.mkdir(parents=True, exist_ok=True)
        requests, buttons = multiprocessing.Pipe(duplex=False)
        with lock_service(data):
            prepare_readers(self._options, self._listener)
            plans = PlanSource(config, data, self._accept)
            if not plans.current().sites:
                advice = f"add a [[site]] to {config.file}" if config.file else "run `tse crawl URL`"
                say(f"tse: there is no site to keep fresh yet; {advice}")
            with _supervising(Supervisor(data, plans, requests)):
                while self._serve(replace(self._options, config=plans.config), self._listener, buttons):
                    prepare_readers(self._options, self._listener)

    def _serve(self, options: ServerOptions, listener: socket.socket, buttons: Connection) -> bool:
        """Returns whether to serve again."""
        from search.web.server import address_of, serve
        from tse_spider.service.monitor import ServiceMonitor

        kept = {"data": options.data, "host": options.host, "port": options.port}
        check = partial(_check_for_workers, self._argv, kept)
        options = replace(options, config=replace(options.config, check=check))
        base = options.public_url or address_of(listener)
        say(f"The owner's status page is at {base}status?token={options.owner_token}")
        with listener.dup() as served:  # connections wait on the original during a restart
            serve(options, served, self._restart, ServiceMonitor(options.data[0], buttons))
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        restarts, self._restart = self._restart.is_set(), Event()
        if listener is not self._listener:
            listener.close()
        return restarts


def _parse(argv: list[str], config: Config | None) -> ServerOptions:
    parser = create_parser()
    parser.prog, parser.description = "tse run", __doc__
    options = ServerOptions(**vars(parser.parse_args(argv, config)), original_html=original_html)
    if len(options.data) != 1:
        raise UsageError("tse run keeps one data directory fresh; to search several, use tse serve")
    return options


def _refuse_changes(edited: ServerOptions, kept: Mapping[str, object]) -> None:
    if changed := [key for key, value in kept.items() if getattr(edited, key) != value]:
        raise UsageError(f"{edited.config.file}: to change {' and '.join(changed)}, restart tse run")


def _check_for_workers(argv: list[str], kept: Mapping[str, object], config: Config) -> None:
    """Each worker reads the file itself, and must refuse whatever the service may refuse.

    That includes any new port. If the service can listen on it, new workers start with the new file.
    """
    check_for_service(config)
    _refuse_changes(_parse(argv, config), kept)


@contextmanager
def _supervising(supervisor: Supervisor) -> Iterator[None]:
    stop = Event()

    def supervise() -> None:
        try:
            supervisor.run(stop)
        finally:
            if not stop.is_set():  # a server that is no longer kept fresh must not look well
                signal.raise_signal(signal.SIGKILL)

    (thread := Thread(target=supervise, daemon=True)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
