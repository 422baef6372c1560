import os
import signal

os.environ["TSE_WAIT_FOR_COMPILER"] = "1"  # so that tests run compiled kernels, unless they ask otherwise

import pytest

from tests.loopback import Site
from tests.processes import Command

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job would ignore it


@pytest.fixture
def serve_site():
    """Call it with a Site's arguments."""
    sites = []

    def serve(*arguments, **keywords):
        sites.append(Site(*arguments, **keywords))
        return sites[-1]

    yield serve
    for site in sites:
        site.close()


@pytest.fixture
def start_command(tmp_path):
    """Starts `tse` or `scrapy` in tmp_path, so the data directory is tmp_path / "data"."""
    commands = []

    def start(*argv, **keywords):
        commands.append(Command(argv, tmp_path, **keywords))
        return commands[-1]

    yield start
    for command in commands:
        command.kill()
