"""A Ray cluster of two nodes, each with a disk that no other process sees."""

import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

ADDRESS = "127.0.0.2:6379"


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return outcome


class Nodes:
    def __init__(self, folder):
        """The folder's path must be short, since Ray's sockets go in it."""
        self._folder = folder
        self.disks = [folder / "disk0", folder / "disk1"]
        for disk in (*self.disks, folder / "mounted"):
            disk.mkdir()
        (folder / "ray_bootstrap_config.yaml").write_text("{}")  # or the head asks which cloud it is on
        self.environment = {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_TMPDIR": str(folder),
            "RAY_health_check_initial_delay_ms": "0",  # so that a dead node is known in seconds
            "RAY_health_check_period_ms": "500",
            "HOME": str(folder),
        }
        self._processes = {}
        for number in (0, 1):
            self.start(number)

    def start(self, number):
        role = ["--address", ADDRESS] if number else ["--head", "--port=6379", "--include-dashboard=false"]
        ray = [
            sys.executable,
            "-m",
            "ray.scripts.scripts",
            "start",
            "--block",
            "--disable-usage-stats",
            *role,
        ]
        ray += [f"--node-ip-address=127.0.0.{number + 2}", "--num-cpus=1", "--object-store-memory=100000000"]
        ray += [f"--min-worker-port={20000 + number * 1000}", f"--max-worker-port={20999 + number * 1000}"]
        mount = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" "$TSE_NODE_DATA" && exec "$@"']
        own = {"TSE_NODE_DATA": str(self._folder / "mounted"), "PYTHONUNBUFFERED": "1"}
        log = self._folder / f"node{number}.log"
        with log.open("w") as output:
            self._processes[number] = process = subprocess.Popen(
                [*mount, self.disks[number], *ray],
                env=os.environ | self.environment | own,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        until(lambda: process.poll() is not None or "Ray runtime started" in log.read_text())
        assert process.poll() is None, log.read_text()

    def kill(self, number):
        """As a power cut would: everything that the node started."""
        process = self._processes.pop(number)
        for pid in descendants(process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        process.wait()

    def close(self):
        for number in list(self._processes):
            self.kill(number)


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = []
    with suppress(OSError):  # it has just ended
        children = [int(child) for path in lists for child in path.read_text().split()]
    return [pid, *(each for child in children for each in descendants(child))]
