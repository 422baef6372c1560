import os
import re
import signal
import socket
import subprocess
from urllib.parse import urldefrag, urljoin

import httpx
import pytest

from search.moderation.usage import query_counts
from tests.web.sites import add_pages, eventually, numbered_pages, page, serving_command
from tse_spider.demo.manual import build_site, manual_folder, serve_manual


def get(url):
    return httpx.get(url, timeout=90, trust_env=False).raise_for_status()


def test_workers_answer_and_a_signal_stops_them_with_nothing_lost(data):
    add_pages(data, numbered_pages(3))
    with serving_command("serve", "--data", data, "--port", 0, "--workers", 2) as (server, url):
        assert [get(f"{url}api/search?q=apple").json()["total"] for _ in range(6)] == [3] * 6
        server.send_signal(signal.SIGINT)
        assert (server.wait(30), server.stderr.read()) == (0, "")
    assert query_counts(data, 10).frequent == [("apple", 6)]


def test_the_server_outlives_a_copy_over_its_index_and_serves_the_new_one(data, tmp_path):
    add_pages(data, numbered_pages(300))
    add_pages(tmp_path / "new", [page("new", "New", "apple")])
    with serving_command("serve", "--data", data, "--port", 0) as (server, url):

        def total():
            return httpx.get(f"{url}api/search?q=apple", timeout=90, trust_env=False).json().get("total")

        assert total() == 300
        for path in (data / "index").glob("MAIN_*.*"):
            path.write_bytes(b"")  # as `cp` does before it writes
        assert total() is None
        subprocess.run(["cp", "-r", tmp_path / "new/index", data], check=True)
        eventually(lambda: total() == 1)
        assert server.poll() is None


def test_a_taken_port_gets_one_line(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, message = command("serve", "--port", taken.getsockname()[1])
    assert (status, message.count("\n"), "--port" in message) == (1, 1, True)


@pytest.mark.parametrize(
    "option", ["--port=70000", "--workers=0", "--allow-origin=example.com", "--public-url=/a"]
)
def test_a_bad_option_gets_one_line(command, option):
    status, _, message = command("serve", option)
    assert (status, message.count("\n"), option.split("=")[0] in message) == (2, 1, True)


def test_the_demo_crawls_searches_and_serves_in_a_directory_of_its_own(tmp_path):
    home = {
        "HOME": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "TSE_DATA": str(tmp_path / "mine"),
    }
    with serving_command(
        "demo", "--port", 0, env=os.environ | home, cwd=tmp_path, stdout=subprocess.PIPE
    ) as (demo, url):
        assert get(f"{url}healthz").json()["pages"] == len(list(manual_folder().glob("*.md")))
        best = get(f"{url}api/search?q=widget").json()["hits"][0]
        assert "<title>The widget</title>" in get(best["link"]).text
        demo.send_signal(signal.SIGINT)
        assert "moderation.html" in demo.stdout.read()
        assert demo.wait() == 0
    assert not {"mine", "data"} & {path.name for path in tmp_path.iterdir()}


def test_the_manual_can_be_served_twice_at_once():
    with serve_manual() as url:
        with serve_manual():
            assert "The TSE manual" in get(url).text
        assert "The TSE manual" in get(url).text


def test_every_link_in_the_manual_leads_to_a_page_and_a_heading():
    site = {path: body.decode(errors="replace") for path, body in build_site(manual_folder()).items()}
    links = {
        urljoin(path, link)
        for path, html in site.items()
        for link in re.findall(r'<(?:a href|img src)="([^":]*)"', html)
    }
    targets = map(urldefrag, links)
    assert [
        (path, part)
        for path, part in targets
        if path not in site or (part and f'id="{part}"' not in site[path])
    ] == []


@pytest.mark.parametrize("arguments", [["ban", "example.com"], ["report"], ["check"], ["index"]])
def test_a_command_for_one_directory_refuses_two(command, tmp_path, arguments):
    status, _, message = command(*arguments, "--data", tmp_path / "another")
    assert (status, "takes only one" in message) == (2, True)
