"""Serves the manual on loopback, so that there is a site to crawl without a network."""

import html
import mimetypes
import re
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from search.errors import TseError
from tse_spider.extract.strings import first_line

ADDRESS = ("127.0.0.1", 8471)
MANUAL_URL = "http://{}:{}/".format(*ADDRESS)

_PAGE_LINK = re.compile(r'href="([\w-]+)\.md(?=["#])')
_LAYOUT = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 1rem/1.6 system-ui, sans-serif }}
body {{ max-width: 48rem; margin: auto; padding: 1rem 1rem 4rem }}
nav a {{ margin-right: .75rem; font-size: .875rem; white-space: nowrap }}
pre {{ padding: .75rem 1rem; overflow: auto; background: #8882; border-radius: .5rem }}
table {{ display: block; overflow: auto; border-collapse: collapse }}
th, td {{ padding: .3rem .75rem; text-align: left; vertical-align: top; border-bottom: 1px solid #8884 }}
img {{ max-width: 100% }} :target {{ background: #fc04 }}
</style>
<nav>{menu}</nav>
<main>{body}</main>
</html>"""


def manual_folder() -> Path:
    """The manual is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "docs" if (package / "docs").is_dir() else package.parent / "docs"


def build_site(folder: Path) -> dict[str, bytes]:
    """Every file of the site, by its URL's path."""
    from tse_spider.extract.readers.markdown import to_html

    sources = {path.stem: path.read_bytes() for path in sorted(folder.glob("*.md"))}
    titles = {name: html.escape(first_line(source.decode())) for name, source in sources.items()}
    menu = " ".join(f'<a href="{name}.md">{title}</a>' for name, title in titles.items())
    site = {f"/{image.name}": image.read_bytes() for image in folder.glob("*.png")}
    for name, source in sources.items():
        page = _LAYOUT.format(title=titles[name], menu=menu, body=to_html(source.decode()))
        site[_path_of(name)] = _PAGE_LINK.sub(lambda link: f'href="{_path_of(link[1])}', page).encode()
    return site


def _path_of(name: str) -> str:
    return "/" if name == "index" else f"/{name}.html"


class _ManualServer(ThreadingHTTPServer):
    allow_reuse_port = True  # several processes may serve the manual at once, each for as long as it needs
    daemon_threads = False  # so closing waits for responses, which another process may need
    request_queue_size = 128

    def __init__(self, site: Mapping[str, bytes]) -> None:
        super().__init__(ADDRESS, _ManualHandler)
        self.site = site


class _ManualHandler(BaseHTTPRequestHandler):
    server: _ManualServer
    timeout = 1  # a browser's spare connection must not hold up the exit

    def handle(self) -> None:
        with suppress(ConnectionError):  # a crawler closes the connection for a type that it does not index
            super().handle()

    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        body = self.server.site.get(path)
        if body is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        tag = f'"{zlib.crc32(body):x}"'
        unchanged = self.headers["If-None-Match"] == tag
        self.send_response(HTTPStatus.NOT_MODIFIED if unchanged else HTTPStatus.OK)
        self.send_header("ETag", tag)
        self.send_header("Content-Type", mimetypes.guess_type(path)[0] or "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if not unchanged:
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Keep requests off the terminal."""


@contextmanager
def serve_manual() -> Iterator[str]:
    """Serve the manual at MANUAL_URL, from a thread."""
    site = build_site(manual_folder())
    try:
        server = _ManualServer(site)
    except OSError as error:
        raise TseError(f"cannot serve the manual at {MANUAL_URL}: {error.strerror}") from error
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield MANUAL_URL
        finally:
            server.shutdown()
