"""Runs the application on uvicorn, in one process or several."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory
from threading import Event, Thread

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from search import Searcher
from search.common.config import Config, ConfigWatcher
from search.common.loopback import is_loopback
from search.common.terminal import say
from search.common.wording import counted
from search.errors import MissingIndexError, TseError
from search.index.arrayfile import COPIES
from search.web.app import create_app
from search.web.connections import LimitedProtocol, WaitingConnections, max_connections
from search.web.monitor import Monitor
from search.web.options import ServerOptions


class CannotListenError(TseError):
    """The address is taken, or is not this machine's."""


class _Workers(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        """uvicorn holds both ends of a worker's pipe, and so would wait a minute for a dying one."""
        for process in self.processes:
            process.child_conn.close()
        super().keep_subprocess_alive()


def listen(host: str, port: int) -> socket.socket:
    """Bind the socket. Call this before anything slow, so that a taken port is reported at once."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (socket.gaierror, UnicodeError) as error:
        raise CannotListenError(f"cannot listen on {host!r}: no such address; check --host") from error
    try:
        listener = socket.create_server(address[:2], family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise CannotListenError(f"cannot listen on {host}:{port}: {reason}; try another --port") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # a response is written in two parts
    return listener


def address_of(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    return f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"


def serve(
    options: ServerOptions, listener: socket.socket, stop: Event | None = None, monitor: Monitor | None = None
) -> int:
    """Serve until SIGINT, SIGTERM or `stop`, and return the exit status."""
    options.config.tokens()  # a variable that is not set is reported here, and not by each worker
    try:
        with Searcher(options.data, options.config) as searcher:
            subject = counted(searcher.overview().pages, "page")
    except MissingIndexError as error:
        if monitor is None:  # a service makes the index by itself
            say(f"tse: {error}")
        subject = "an empty page until there is an index,"
    say(f"Serving {subject} at {address_of(listener)} (Ctrl-C stops)")
    watcher = ConfigWatcher(options.config, Config.tokens)
    app = partial(_latest_app, options, watcher, is_loopback(listener.getsockname()[0]), monitor)
    with watcher.following():
        run(app, listener, options.workers, behind_proxy=options.public_url is not None, stop=stop)
    return 0


def _latest_app(
    options: ServerOptions, watcher: ConfigWatcher, local: bool, monitor: Monitor | None
) -> ASGIApp:
    """Each new worker gets a copy of the watcher, and so the latest good settings even if the file is bad."""
    return create_app(replace(options, config=watcher.config), local, monitor)


def uvicorn_config(app: Callable[[], ASGIApp], workers: int, behind_proxy: bool) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        factory=True,
        workers=workers,
        loop="asyncio",  # uvloop accepts one connection a turn, so under load new visitors wait for seconds
        http=partial(LimitedProtocol, WaitingConnections()),  # type: ignore[arg-type]
        backlog=max_connections() // 8,  # asyncio accepts this many at once, before any limit applies
        ws="none",
        log_level="error",
        access_log=False,  # it would keep visitors' addresses
        server_header=False,
        proxy_headers=behind_proxy,
        timeout_graceful_shutdown=5,
        timeout_worker_healthcheck=60,
    )


def run(
    app: Callable[[], ASGIApp],
    listener: socket.socket,
    workers: int,
    behind_proxy: bool,
    stop: Event | None = None,
) -> None:
    config = uvicorn_config(app, workers, behind_proxy)
    with suppress(KeyboardInterrupt):  # uvicorn raises it again after a clean stop
        if workers > 1 or COPIES.was_exceeded:  # a worker that maps the index can be killed by a copy over it
            with _shared_metrics():
                supervisor = _Workers(config, sockets=[listener])
                _when(stop, supervisor.should_exit.set)
                supervisor.run()
        else:
            server = uvicorn.Server(config)
            _when(stop, partial(setattr, server, "should_exit", True))
            server.run([listener])


def _when(event: Event | None, action: Callable[[], None]) -> None:
    def wait_and_act(awaited: Event) -> None:
        awaited.wait()
        action()

    if event:
        Thread(target=wait_and_act, args=(event,), daemon=True).start()


@contextmanager
def _shared_metrics() -> Iterator[None]:
    """The workers that start meanwhile count their requests in one folder."""
    with TemporaryDirectory(prefix="tse-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        try:
            yield
        finally:
            del os.environ["PROMETHEUS_MULTIPROC_DIR"]
