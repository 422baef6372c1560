"""Starts a child process, and ties it to its parent's life, so that a kill leaves no orphan."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess


def start_child(function: Callable[..., None], *arguments: object) -> tuple[BaseProcess, Connection]:
    """Run `function(pipe, *arguments)` in a new interpreter. Returns it, with the other end of the pipe."""
    context = multiprocessing.get_context("spawn")
    pipe, other_end = context.Pipe()
    with other_end:
        process = context.Process(target=function, args=(other_end, *arguments))
        process.start()
    return process, pipe


def exit_with_parent(*, with_group: bool = False) -> None:
    """End this process, if `multiprocessing` started it, when its parent ends. Its group may end too."""

    def wait_and_exit(parent: BaseProcess) -> None:
        parent.join()
        if with_group:
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=wait_and_exit, args=(parent,), daemon=True).start()
