"""An actor in a child process, for shards on this machine. It does what Ray does for shards on others."""

import multiprocessing
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from search.common.processes import exit_with_parent
from search.errors import ShardDownError, TseError, UsageError
from tse_spider.cluster.rpc import LocalHandle, ShardActor


class ProcessActor(LocalHandle):
    """If the process dies, it is restarted and the call is repeated. Streams run in the parent."""

    def __init__(self, kind: type[ShardActor], number: int, folder: Path, restarts: int) -> None:
        self._kind, self._number, self.folder, self._restarts = kind, number, folder, restarts
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(other_end, self._kind, self.folder))
        self._process.start()
        other_end.close()

    def begin(self, method: str, *arguments: object) -> object:
        with suppress(ConnectionError):  # `result` starts the process again
            self._pipe.send((method, *arguments))
        return method, *arguments

    def result(self, call: Any) -> Any:
        while True:
            try:
                value, error = self._pipe.recv()
                break
            except (EOFError, OSError) as cause:
                self._restarts -= 1
                if self._restarts < 0:
                    raise ShardDownError(f"the process of shard {self._number} keeps dying") from cause
                self.close()
                self._start()
                self.begin(*call)
        if isinstance(error, TseError | OSError) and not isinstance(error, UsageError):
            raise TseError(f"shard {self._number}: {error}") from error
        if error:
            raise error
        return value

    def close(self) -> None:
        """A kill is safe at any moment, and the process has nothing to finish after its last call."""
        self._process.kill()
        self._process.join()


def _serve(pipe: Connection, kind: type[ShardActor], folder: Path) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # the driver decides when to stop
        signal.signal(number, signal.SIG_IGN)
    exit_with_parent()
    actor = kind(folder)
    reply: tuple[object, Exception | None]
    with suppress(EOFError, ConnectionError):
        while True:
            method, *arguments = pipe.recv()
            try:
                reply = getattr(actor, method)(*arguments), None
            except Exception as error:
                reply = None, error
            pipe.send(reply)
