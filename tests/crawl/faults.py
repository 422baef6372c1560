"""What a test has done to a crawl's process before it starts."""

import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from importlib import import_module
from pathlib import Path

from tse_spider.fetcher import site
from tse_spider.indexing import batches


def hurry():
    """Back off for hundredths of a second."""
    site.FIRST_BACK_OFF = 0.01
    site.MAX_BACK_OFF = 0.05


def expire_robots_soon():
    site.ROBOTS_LIFETIME = 0.15


def set_clock_back(seconds):
    real = time.time
    time.time = lambda: real() - seconds


def resolve_names(addresses):
    """Stand in for DNS. A name that is not given is unknown."""
    real = socket.getaddrinfo

    def look_up(name, *arguments):
        if name not in addresses:
            raise socket.gaierror
        return [record for address in addresses[name] for record in real(address, *arguments)]

    socket.getaddrinfo = look_up


def run_under_crawler_runner(seed):
    """Crawl as a program that runs its own reactor does, then exit."""
    from scrapy.crawler import CrawlerRunner
    from scrapy.settings import Settings
    from scrapy.utils.reactor import install_reactor

    settings = Settings()
    settings.setmodule("tse_spider.settings")
    settings.setdict({"TSE_SCOPE": "web", "DOWNLOAD_DELAY": 0})
    install_reactor(settings["TWISTED_REACTOR"], settings["ASYNCIO_EVENT_LOOP"])
    from twisted.internet import reactor

    def crawl():
        CrawlerRunner(settings).crawl("tse", urls=[seed]).addBoth(lambda _: reactor.stop())

    reactor.callLater(0, crawl)
    reactor.run()
    sys.exit(0)


def commit_often():
    batches.LEAST_INDEX_INTERVAL = 0.01
    batches.REST_PER_COMMIT = 0


def kill_at(module, name, call, when):
    """Die before or after the given call of a function."""
    commit_often()
    *owners, name = name.split(".")
    owner = import_module(module)
    for each in owners:
        owner = getattr(owner, each)
    raw, calls = getattr(owner, name), []

    def fatal(*arguments, **keywords):
        calls.append(None)
        if len(calls) < call:
            return raw(*arguments, **keywords)
        if when == "after":
            raw(*arguments, **keywords)
        return os.kill(os.getpid(), signal.SIGKILL)

    setattr(owner, name, fatal)


def fill_disk_at(size):
    """No file can grow past this size."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def keep_what_is_synced(data, disk):
    """Keep in `disk` what a power cut would leave: each file, and each directory's names, as last synced.

    `disk/names` lists the index's directory, and `disk/inodes` the contents of files.
    """
    commit_often()
    real_fsync, one_at_a_time = os.fsync, threading.Lock()
    (disk / "inodes").mkdir(parents=True)

    def fsync(descriptor):
        with one_at_a_time:
            real_fsync(descriptor)
            keep(descriptor)

    def keep(descriptor):
        path = Path(f"/proc/self/fd/{descriptor}").readlink()
        if path.name.endswith("-wal"):
            # By another process: closing the database's file in this one would drop SQLite's locks.
            subprocess.run(["cp", data / "store.sqlite", path, disk / "inodes"], check=True)
            for name in ("store.sqlite", path.name):
                (disk / "inodes" / name).replace(disk / name)
        elif path == data / "index":
            names = "".join(f"{each.inode()} {each.name}\n" for each in os.scandir(path))
            (disk / "names.new").write_text(names)
            (disk / "names.new").replace(disk / "names")
        elif path.is_file():
            os.link(path, disk / "inodes" / f"pin-{os.urandom(8).hex()}")  # so its number is not used again
            shutil.copy(path, disk / "inodes" / str(path.stat().st_ino))

    os.fsync = fsync


def cut_the_power(data, disk):
    shutil.rmtree(data)
    (data / "index").mkdir(parents=True)
    for name in ("store.sqlite", "store.sqlite-wal"):
        shutil.copy(disk / name, data)
    for inode, name in map(str.split, (disk / "names").read_text().splitlines()):
        synced = disk / "inodes" / inode
        (data / "index" / name).write_bytes(synced.read_bytes() if synced.exists() else b"")
