"""Runs the PDF and Markdown libraries in a process of their own, so that no file can hang or crash a crawl.

One process serves every file until a file kills it. A request is a line `CONVERTER SECONDS LENGTH` and
that many bytes; a reply is a line of JSON.
"""

import atexit
import json
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from tse_spider.extract.content import UnreadableError


class Converter:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds  # of CPU time for one file
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        atexit.register(self.close)

    def convert(self, name: str, body: bytes) -> Any:
        """The named converter's result for the body. Safe to call from any thread."""
        with self._lock:
            reply = self._ask(name, body)
        if "reason" in reply:
            raise UnreadableError(reply["reason"], reply["detail"])
        return reply["result"]

    def _ask(self, name: str, body: bytes) -> Any:
        process = self._running()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(f"{name} {self.seconds} {len(body)}\n".encode() + body)
            process.stdin.flush()
            if (reply := process.stdout.readline()).endswith(b"\n"):
                return json.loads(reply)
        status = process.wait()
        if status in (-signal.SIGPROF, -signal.SIGALRM):
            raise UnreadableError("too-large", f"reading the file takes more than {self.seconds} seconds")
        raise UnreadableError("damaged", "the file crashed its reader, or needs too much memory")

    def _running(self) -> "subprocess.Popen[bytes]":
        if self._process is None or self._process.poll() is not None:
            self.close()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tse_spider.extract.sandbox"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # or Ctrl-C would make a good file look damaged
            )
        return self._process

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            with suppress(BrokenPipeError), self._process:  # closes its pipes and waits for it
                self._process = None


DOCUMENTS = Converter(seconds=30)
