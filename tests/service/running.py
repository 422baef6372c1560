"""A `tse run` of a test's own, and ways to ask it things."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.processes import ROOT

PATIENCE = 60


def until(condition, patience=PATIENCE):
    """Returns its first true value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


def site_table(url, **keys):
    lines = (f"{key.replace('_', '-')} = {json.dumps(value)}" for key, value in {"url": url, **keys}.items())
    return "\n".join(["[[site]]", *lines, ""])


def descendants(pid):
    """Their ids, with their command lines."""
    listing = subprocess.run(["ps", "-eww", "-o", "pid=,ppid=,args="], capture_output=True, text=True).stdout
    rows, found = [line.split(None, 2) for line in listing.splitlines()], {pid: ""}
    while children := {
        int(c): args for c, parent, args in rows if int(parent) in found and int(c) not in found
    }:
        found |= children
    del found[pid]
    return found


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


class Service:
    def __init__(self, folder: Path, *arguments):
        self.folder, self._log = folder, folder / "run.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [
                    sys.executable,
                    "-c",
                    "import sys, tse_spider.cli as cli; sys.exit(cli.main())",
                    "run",
                    *arguments,
                ],
                cwd=folder,
                stderr=log,
                env=os.environ | {"PYTHONPATH": str(ROOT), "TSE_DATA": ""},
            )
        pattern = r"at (\S+)status\?token=(\S+)\n"
        found = until(lambda: re.search(pattern, self.log) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url, self.token = found[1], found[2]
        self.stranger = httpx.Client(base_url=self.url, timeout=PATIENCE, headers={"Connection": "close"})
        self.owner = httpx.Client(base_url=self.url, timeout=PATIENCE, headers=self.stranger.headers)
        self.owner.headers["Authorization"] = f"Bearer {self.token}"

    @property
    def log(self):
        return self._log.read_text()

    def found(self, words):
        reply = self.owner.get("api/search", params={"q": words, "match": "all", "limit": 100})
        return [hit["url"] for hit in reply.json().get("hits", [])]

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.owner.get("metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return next((each.value for each in samples if (each.name, each.labels) == (name, labels)), None)

    def sweeps(self, site):
        return self.metric("tse_site_sweeps_total", site=site.url)

    def press(self, action, site):
        assert self.owner.post("status", data={"action": action, "site": site.url}).status_code == 303

    def crawler(self):
        with suppress(ValueError):
            pid = int((self.folder / "data/lock").read_text())
            return pid if pid in descendants(self.process.pid) else None

    def close(self):
        self.process.kill()
        self.process.wait()
        self.stranger.close()
        self.owner.close()
