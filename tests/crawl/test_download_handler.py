"""Duels the download handler against Scrapy's own, whose behaviour users' components rely on."""

import asyncio
import json
import ssl
import subprocess
import sys
from pathlib import Path

from scrapy import Request, signals
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import StopDownload
from scrapy.spiders import Spider

from tests.loopback import self_signed
from tse_spider.fetcher.download import PoliteDownloadHandler

OK = b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\netag: a\r\nX-Two: 1\r\nx-two: 2\r\n folded\r\n"
WHOLE = OK + b"Content-Length: 4\r\nKeep-Alive: 5\r\n\r\nbody"
REPLIES = {  # each with whether the server then hangs up
    b"/chunked": (OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nbo\r\n2\r\ndy\r\n0\r\n\r\n", False),
    b"/until-closed": (OK + b"\r\nbody", True),
    b"/unchanged": (b"HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n", False),
    b"/cut": (WHOLE[:-1], True),
    b"/stalled": (WHOLE[:-1], False),
    b"/silent": (b"", False),
    b"/dropped": (b"", True),
    b"/junk": (b"SSH-2.0\r\n", False),
}


def cases(plain, secure):
    short, lossy = {"download_timeout": 0.3}, {"download_fail_on_dataloss": False}
    proxied = {
        "meta": {"proxy": plain, "proxy_headers": {"X-P": "1"}},
        "headers": {"Proxy-Authorization": "x"},
    }
    return [
        *(
            Request(plain + path)
            for path in ("", "//a", "/a//b;c?d=e#f", "/chunked", "/unchanged", "/dropped")
        ),
        *(Request(plain + path) for path in ("/until-closed", "/cut", "/junk")),
        *(Request(plain + path, meta=short) for path in ("/silent", "/stalled")),
        *(Request(plain + path, meta=short | lossy) for path in ("/cut", "/stalled")),
        *(Request(plain + path, meta={"download_maxsize": 3}) for path in ("/", "/chunked")),
        *(Request(plain + "/stalled", meta={"stop": stop}) for stop in ("headers", "bytes", "failing")),
        Request(plain, meta={"bindaddress": ("127.0.0.1", 0)}),
        Request(plain, method="HEAD", headers={"host": "other.test"}),
        Request(plain, method="POST"),
        Request(plain + "/dropped", method="POST", body=b"a=1"),
        Request(secure),
        Request(secure, **proxied),
        Request(plain + "/through", **proxied),
    ]


async def relay(reader, writer):
    while data := await reader.read(9999):
        writer.write(data)


class Duel(Spider):
    name = "duel"

    async def serve(self, reader, writer):
        self.seen.append("a new connection")
        while not reader.at_eof():
            start, *headers = (await reader.readuntil(b"\r\n\r\n")).split(b"\r\n")
            method, target, _ = start.split()
            self.seen.append(repr((start, sorted(headers))))
            if method == b"CONNECT":
                theirs = await asyncio.open_connection("127.0.0.1", self.secure_port)
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                await asyncio.gather(relay(reader, theirs[1]), relay(theirs[0], writer))
            reply, hangs_up = REPLIES.get(target, (WHOLE[:-4] if method == b"HEAD" else WHOLE, False))
            writer.write(reply)
            if hangs_up:
                return writer.close()
        return None

    def on_headers(self, headers, body_length, request):
        self.seen.append(repr((sorted(headers.items()), body_length)))
        if request.meta.get("stop") in ("headers", "failing"):
            raise StopDownload(fail=request.meta["stop"] == "failing")

    def on_bytes(self, request):
        if request.meta.get("stop") == "bytes":
            raise StopDownload(fail=False)

    async def outcome(self, handler, request):
        self.seen = []
        try:
            got = await handler.download_request(request)
        except Exception as error:
            kind = next(each for each in type(error).__mro__ if not each.__module__.startswith("tse"))
            return [kind.__name__, *self.seen]
        peer = None if got.flags else (got.ip_address, got.certificate and got.certificate.digest())
        facts = (
            type(got),
            got.url,
            got.status,
            sorted(got.headers.items()),
            got.body,
            got.flags,
            got.protocol,
            peer,
        )
        return [repr(facts), *self.seen]

    async def start(self):
        self.crawler.signals.connect(self.on_headers, signals.headers_received)
        self.crawler.signals.connect(self.on_bytes, signals.bytes_received)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate)
        servers = [await asyncio.start_server(self.serve, "127.0.0.1", ssl=tls) for tls in (None, context)]
        plain_port, self.secure_port = (server.sockets[0].getsockname()[1] for server in servers)
        urls = f"http://127.0.0.1:{plain_port}", f"https://127.0.0.1:{self.secure_port}"
        for handler in (HTTP11DownloadHandler(self.crawler), PoliteDownloadHandler(self.crawler)):
            print(json.dumps([await self.outcome(handler, request) for request in cases(*urls)]))
        return
        yield


def test_the_handler_sends_and_receives_what_scrapys_own_does(tmp_path):
    command = [
        sys.executable,
        "-m",
        "tests.crawl.test_download_handler",
        self_signed(tmp_path / "certificate"),
    ]
    printed = subprocess.run(command, capture_output=True, timeout=60, cwd=Path(__file__).parents[2])
    stock, ours = map(json.loads, printed.stdout.splitlines())
    for expected, outcome in zip(stock, ours, strict=True):
        assert outcome == expected
    assert sum("b'body'" in outcome[0] for outcome in ours) == 10


if __name__ == "__main__":
    process = AsyncCrawlerProcess({"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False})
    process.crawl(Duel, certificate=sys.argv[1])
    process.start()
