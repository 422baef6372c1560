"""Starting or joining Ray. It reads its switches when it is imported, so call one of these first."""

import logging
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from search.errors import TseError, UsageError

CONNECT_TIMEOUT = 5  # seconds

_SWITCHES = {"RAY_AUTH_MODE": "token", "RAY_USAGE_STATS_ENABLED": "0"}
_OBJECT_STORE_BYTES = 256 << 20


def _switch_on(**switches: str) -> None:
    if not find_spec("ray"):
        raise TseError("a cluster needs Ray; in TSE's folder, run: pip install '.[cluster]'")
    os.environ.update(_SWITCHES | switches)


def _connect(address: str, **options: Any) -> None:
    from ray._private import worker

    # No option keeps Ray's remarks on dead workers off standard output, which is for results.
    worker.print_to_stdstream = lambda *_, **__: None
    worker.init(address, log_to_driver=False, logging_level=logging.CRITICAL, **options)


@contextmanager
def local_ray(workers: int) -> Iterator[None]:
    """A Ray that listens on loopback, admits only this process and its children, and ends with it."""
    # Despite its name, the second switch keeps Ray on loopback on every system.
    _switch_on(RAY_AUTH_TOKEN=secrets.token_hex(32), RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    import ray
    from ray._private.node import Node

    # With the dashboard off, this process would still run, only to ask cloud metadata addresses where it is.
    Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]
    _connect("local", num_cpus=workers, include_dashboard=False, object_store_memory=_OBJECT_STORE_BYTES)
    try:
        yield
    finally:
        ray.shutdown()


def split_address(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.netloc == address and parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise UsageError(f"--ray takes the HOST:PORT that `ray start --head` printed, not {address!r}")


def join_ray(address: str) -> None:
    """For the rest of the process's life. A program that already uses Ray keeps its connection."""
    _switch_on()
    import ray

    if ray.is_initialized():
        return
    try:
        socket.create_connection(split_address(address), CONNECT_TIMEOUT).close()  # Ray would try for minutes
    except OSError as error:
        raise TseError(f"no Ray cluster answers at {address}: {error.strerror or error}") from error
    try:
        _connect(address)
    except ray.exceptions.AuthenticationError as error:
        raise TseError(
            f"the Ray cluster at {address} needs its token: in ~/.ray/auth_token, or RAY_AUTH_TOKEN"
        ) from error
    except (ray.exceptions.RayError, ConnectionError, RuntimeError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise TseError(f"cannot join the Ray cluster at {address}: {reason}") from error
