import asyncio
import os
import shutil
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn

from search.common.terminal import exit_status
from search.web.app import create_app
from search.web.cli import parse_options
from search.web.server import listen, uvicorn_config
from tests.web.sites import add_pages, eventually
from tse_spider.cli import dispatch


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def command(data, capsys):
    """Run a `tse` command on the data directory, in this process: (status, output, messages)."""

    def run(*arguments):
        status = exit_status(lambda: dispatch([*map(str, arguments), "--data", str(data)]))
        return status, *capsys.readouterr()

    return run


class Network:
    """What happens to requests on their way to a test's server. A test may change it at any time."""

    def __init__(self):
        self.latency = int(os.environ.get("TSE_TEST_LATENCY_MS", 0)) / 1000
        self.is_held = False

    def around(self, app):
        async def delayed(scope, receive, send):
            if scope["type"] == "http":
                await asyncio.sleep(self.latency)
                while self.is_held:
                    await asyncio.sleep(0.01)
            await app(scope, receive, send)

        return delayed


@pytest.fixture
def network():
    return Network()


@contextmanager
def _running_server(arguments, network):
    options = parse_options(arguments)
    app = network.around(create_app(options, local=True))
    server = uvicorn.Server(uvicorn_config(lambda: app, workers=1, behind_proxy=True))
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            eventually(lambda: server.started or not thread.is_alive(), seconds=120)
            # There is no TLS here, and loading certificates would take longer than most tests.
            with httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False) as client:
                yield client
        finally:
            network.is_held, server.should_exit = False, True
            thread.join()


@pytest.fixture
def servers():
    """Close it to stop the test's servers early."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(data, servers, network, monkeypatch):
    """Index some pages, serve them with these options of `tse serve`, and return a client."""
    for interval in ("SAVE_SECONDS", "VOTE_SECONDS"):
        monkeypatch.setattr(f"search.web.usage_recorder.{interval}", 0.05)

    def start(pages=None, *arguments):
        if pages is not None:
            add_pages(data, pages)
        return servers.enter_context(_running_server(["--data", str(data), *map(str, arguments)], network))

    return start


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, its thread cannot start another event loop."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)  # only a failing test waits so long
    name = os.environ.get("TSE_TEST_BROWSER", "chromium")
    if (path := shutil.which(name)) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    with sync_playwright() as playwright:
        if name.startswith("firefox"):  # this channel drives an unpatched Firefox, over WebDriver BiDi
            no_bfcache = {"browser.sessionhistory.max_total_viewers": 0}  # Playwright loses a restored page
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=path, firefox_user_prefs=no_bfcache
            )
        else:
            yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def shared_tab(browser):
    """A new tab costs more than most tests. Each test's server is a new origin, so they share nothing."""
    tab = browser.new_page()
    tab.add_init_script(path=Path(__file__).with_name("held_timers.js"))
    return tab


@pytest.fixture
def tab(shared_tab):
    """A page that fails its test on a script error or a breach of its content security policy."""
    errors = []
    listeners = {
        "pageerror": lambda error: errors.append(str(error)),
        "console": lambda line: "Security Policy" in line.text and errors.append(line.text),
    }
    for event, listener in listeners.items():
        shared_tab.on(event, listener)
    shared_tab.set_viewport_size({"width": 1280, "height": 720})
    shared_tab.context.set_offline(False)
    yield shared_tab
    shared_tab.goto("about:blank")
    for event, listener in listeners.items():
        shared_tab.remove_listener(event, listener)
    assert [error for error in errors if "Same Origin Policy" not in error] == []  # Firefox reports CORS so
