"""Ties a child process to its parent's life, so that a kill leaves no orphan."""

import multiprocessing
import os
import signal
import threading


def exit_with_parent(*, with_group: bool = False) -> None:
    """For a process of `multiprocessing`; any other is left as it is. `with_group` ends its group too."""

    def wait_and_exit(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        if with_group:
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=wait_and_exit, args=(parent,), daemon=True).start()
