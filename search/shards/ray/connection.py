"""Connecting to Ray. It reads its switches on import, so call `join_ray` first."""

import atexit
import logging
import os
import socket
import sys
from typing import Any
from urllib.parse import urlsplit

from search.common.extras import require_extra
from search.errors import TseError, UsageError

CONNECT_TIMEOUT = 5  # seconds

_SWITCHES = {
    "RAY_AUTH_MODE": "token",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # or a call after the connection has ended starts a Ray, on its defaults
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or `uv run tse` uploads the working directory, data and all
}


def _set_switches() -> None:
    require_extra("cluster", "a cluster on Ray")
    os.environ.update(_SWITCHES)


def connect(address: str, **options: Any) -> None:
    """`ray.init`, but silent, and with workers that import only what is installed on their node."""
    from ray._private import worker
    from ray.job_config import JobConfig

    # No option keeps Ray's remarks on dead workers off standard output, which is for results.
    worker.print_to_stdstream = lambda *_, **__: None
    # Workers of any other kind of job look in our working directory first, where a `search.py` may lie.
    job = JobConfig(_client_job=True)
    worker.init(
        address,
        job_config=job,
        log_to_driver=False,
        logging_level=logging.CRITICAL,
        _skip_env_hook=True,
        **options,
    )
    atexit.register(worker.shutdown)  # ahead of Ray's own hook, which waits half a second for output


def split_address(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.netloc == address and parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise UsageError(f"--ray takes the HOST:PORT that `ray start --head` printed, not {address!r}")


def join_ray(address: str) -> None:
    """Connect to Ray until the process ends. A program that already uses Ray keeps its connection."""
    if (ray := sys.modules.get("ray")) and ray.is_initialized():
        return
    _set_switches()
    from ray.exceptions import AuthenticationError, RayError

    try:
        socket.create_connection(split_address(address), CONNECT_TIMEOUT).close()  # Ray would try for minutes
    except OSError as error:
        raise TseError(f"no Ray cluster answers at {address}: {error.strerror or error}") from error
    try:
        connect(address)
    except AuthenticationError as error:
        raise TseError(
            f"the Ray cluster at {address} needs its token: in ~/.ray/auth_token, or RAY_AUTH_TOKEN"
        ) from error
    except (RayError, ConnectionError, RuntimeError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise TseError(f"cannot join the Ray cluster at {address}: {reason}") from error
