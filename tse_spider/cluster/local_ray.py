"""The Ray that a crawl starts for itself: a control store, a raylet and the workers, and no other process.

Ray has no options for leaving the others out, so this reaches into it, and the extra pins its version.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from search.shards.ray.connection import connect, set_switches

_OBJECT_STORE_BYTES = 256 << 20

_SWITCHES = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, it keeps Ray on loopback on every system
    "RAY_worker_niceness": "0",  # as a crawl without shards runs
    "RAY_preload_python_modules": "tse_spider.cluster.crawl.worker",  # while the driver is still connecting
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_enable_pipe_based_agent_to_parent_health_check": "1",  # see _IDLE_AGENT
}

# With the dashboard off, the first would still run, only to ask cloud metadata addresses where it is.
# The others scale the cluster and forward logs.
_UNWANTED_STARTS = ("start_api_server", "start_monitor", "start_log_monitor")

# A raylet must have two agents, for metrics and for runtime environments, and starts no worker until they
# have told it their ports. We use neither. This stand-in lasts until the raylet's pipe closes.
_IDLE_AGENT = "sh -c 'read line'"
_WITHOUT_AGENTS = [
    *(f"--{agent}_agent_command={_IDLE_AGENT}" for agent in ("dashboard", "runtime_env")),
    *(
        f"--{name}_port=-1"
        for name in ("metrics_agent", "metrics_export", "dashboard_agent_listen", "runtime_env_agent")
    ),
]


@contextmanager
def local_ray(workers: int) -> Iterator[None]:
    """It listens on loopback, admits only this process and its children, and ends with this process."""
    set_switches(RAY_AUTH_TOKEN=secrets.token_hex(32), **_SWITCHES)
    import ray

    _leave_out_unused_processes()
    connect("local", num_cpus=workers, include_dashboard=False, object_store_memory=_OBJECT_STORE_BYTES)
    try:
        yield
    finally:
        ray.shutdown()


def _leave_out_unused_processes() -> None:
    from ray._private import node, services, utils

    for name in _UNWANTED_STARTS:
        setattr(node.Node, name, lambda *_, **__: None)
    utils.get_dashboard_dependency_error = ImportError  # it imports a web server, to configure an agent
    start = services.start_ray_process

    def start_without_agents(command: list[str], process_type: str, *more: Any, **options: Any) -> Any:
        overrides = _WITHOUT_AGENTS if process_type == "raylet" else []
        return start(command + overrides, process_type, *more, **options)

    services.start_ray_process = start_without_agents
