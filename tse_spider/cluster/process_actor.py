"""An actor in a child process, for shards on this machine. It does what Ray does for shards on others."""

import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from search.common.processes import exit_with_parent, start_child
from search.errors import ShardDownError, TseError, UsageError
from tse_spider.cluster.rpc import LocalHandle, ShardActor


class ProcessActor(LocalHandle):
    """If the process dies, it is restarted and the call is repeated. Streams run in the parent."""

    def __init__(self, kind: type[ShardActor], number: int, folder: Path, restarts: int) -> None:
        self._kind, self._number, self.folder, self._restarts = kind, number, folder, restarts
        self._start()

    def _start(self) -> None:
        self._process, self._pipe = start_child(_serve, self._kind, self.folder)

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
