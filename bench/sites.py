"""Real sites, from Debian's documentation packages, and a loopback server for them."""

import multiprocessing
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CACHE = Path(os.environ.get("TSE_BENCH_CACHE") or Path(__file__).parent.parent / ".bench")

# Together, the "20k" corpus. Each has a package, and a folder under usr/share.
SITES = {
    "postgres": ("postgresql-doc-15", "doc/postgresql-doc-15/html"),
    "python": ("python3.11-doc", "doc/python3.11/html"),
    "sqlite": ("sqlite3-doc", "doc/sqlite3"),
    "linux": ("linux-doc-6.1", "doc/linux-doc-6.1/html"),
    "cpp": ("cppreference-doc-en-html", "cppreference/doc/html/en"),
    "java": ("openjdk-17-doc", "doc/openjdk-17-jre-headless/api"),
}
# Nothing was tuned for speed on these.
OTHER_SITES = {
    "django": ("python-django-doc", "doc/python-django-doc/html"),
    "octave": ("octave-doc", "doc/octave/octave.html"),
    "zsh": ("zsh-doc", "doc/zsh-common/html"),
    "asymptote": ("asymptote-doc", "doc/asymptote/html"),
    "git": ("git-doc", "doc/git-doc"),
    "gtk": ("libgtk-4-doc", "doc/libgtk-4-doc/gtk4"),
}


def unpacked(package: str) -> Path:
    """The usr/share of a Debian package, fetched once."""
    root = CACHE / "packages" / package
    if not root.exists():
        root.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
            subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
            subprocess.run(["dpkg-deb", "-x", *Path(scratch).glob("*.deb"), "root"], cwd=scratch, check=True)
            Path(scratch, "root").rename(root)
    return root / "usr/share"


def site_folder(name: str) -> Path:
    package, folder = (SITES | OTHER_SITES)[name]
    return unpacked(package) / folder


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 1 << 16

    def do_GET(self) -> None:
        if self.path != "/robots.txt" or self.server.robots is None:
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(self.server.robots)))
        self.end_headers()
        self.wfile.write(self.server.robots)
        return None

    def log_message(self, *_: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    robots: bytes | None = None

    def handle_error(self, *_: object) -> None:
        """Crawlers hang up on bodies that they do not want."""


@contextmanager
def serve(folder: Path, robots: str | None = None, port: int = 0) -> Iterator[str]:
    """Serve a folder from another process, and yield its URL, which ends with a slash."""
    with _Server(("127.0.0.1", port), partial(_Handler, directory=str(folder))) as server:
        server.robots = None if robots is None else robots.encode()
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
        process.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            process.kill()
            process.join()
