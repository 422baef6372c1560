"""Tiny sites on loopback, which keep a log of what they are asked."""

import datetime
import ipaddress
import itertools
import socket
import threading
import time
import zlib
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


@dataclass
class Response:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    content_type: str = "text/html; charset=utf-8"


@dataclass
class Hit:
    path: str
    headers: Message
    time: float
    status: int | None = None
    body: bytes | None = None  # of a POST
    method: str = "GET"


class Raw(bytes):
    """In place of a response: these bytes are sent as they are, and the connection is closed."""


HANG_UP = object()  # in place of a response
_HUBS = itertools.count()


def page(title, *links, text=None, head=""):
    anchors = " ".join(f'<a href="{link}">link</a>' for link in links)
    return f"<!doctype html><head><title>{title}</title>{head}</head><p>{text or f'About {title}.'} {anchors}"


def redirect(location, status=301, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response(status=status, headers={"Location": location, **headers})


def text(body, **fields):
    return Response(body, content_type="text/plain", **fields)


def hub(count):
    """A front page that links to `count` others, none of them a duplicate of another hub's."""
    name = f"hub{next(_HUBS)}"
    leaves = {f"/p{number}": page(f"{name} leaf{number}") for number in range(count)}
    return {"/": page(f"{name} front", *leaves), **leaves}


def self_signed(path, address="127.0.0.1"):
    """Write a certificate and its key to `path`, which is returned."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, path.name)])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    subject = x509.DNSName(address) if address[0].isalpha() else x509.IPAddress(ipaddress.ip_address(address))
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([subject]), False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.public_bytes(pem) + private)
    return path


class Site(ThreadingHTTPServer):
    """`routes` maps a path to HTML, a Response, or a function from a Hit to either; "*" stands for any other.

    They may be changed at any time. Pages carry an ETag and answer conditional requests.
    """

    request_queue_size = 128

    def __init__(self, routes, address="127.0.0.1", tls=None, version="HTTP/1.1"):
        super().__init__((address, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes = routes
        self.version = version
        self.hits = []
        self.url = f"http{'s' if tls else ''}://{address}:{self.server_port}/"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __truediv__(self, path):
        return self.url + path.removeprefix("/")

    def close(self):
        if self.socket.fileno() >= 0:
            self.socket.shutdown(socket.SHUT_RDWR)  # wakes the thread that waits on it
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Crawlers hang up on bodies that they do not want."""

    @property
    def paths(self):
        """What was asked for, in order, robots.txt aside."""
        return [hit.path for hit in self.hits if hit.path != "/robots.txt"]

    @property
    def gaps(self):
        return [later.time - earlier.time for earlier, later in itertools.pairwise(self.hits)]


class _Handler(BaseHTTPRequestHandler):
    server_version, sys_version = "Loopback/1", ""
    disable_nagle_algorithm = True

    @property
    def protocol_version(self):
        return self.server.version

    def finish(self):
        super().finish()
        if self.protocol_version == "HTTP/1.0":
            time.sleep(0.05)  # a busy server is slow to hang up

    def do_POST(self):
        self.do_GET(self.rfile.read(int(self.headers["Content-Length"] or 0)))

    do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_POST  # noqa: N815

    def do_GET(self, body=None):
        hit = Hit(self.path, self.headers, time.monotonic(), body=body, method=self.command)
        self.server.hits.append(hit)
        routes = self.server.routes
        response = (
            routes.get(self.path) or (self.path != "/robots.txt" and routes.get("*")) or Response(status=404)
        )
        response = response(hit) if callable(response) else response
        if isinstance(response, Raw):
            self.wfile.write(response)
        if response is HANG_UP or isinstance(response, Raw):
            self.close_connection = True
        else:
            self._send(hit, response if isinstance(response, Response) else Response(response))

    def _send(self, hit, response):
        body = response.body.encode() if isinstance(response.body, str) else response.body
        tag = f'"{zlib.crc32(body):x}"'
        hit.status = (
            304 if response.status == 200 and self.headers["If-None-Match"] == tag else response.status
        )
        self.send_response(hit.status)
        headers = {"Content-Type": response.content_type, "Content-Length": len(body), "ETag": tag}
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if hit.status != 304:
            self.wfile.write(body)

    def log_message(self, *_):
        pass
