from tests.crawl.conftest import crawl
from tests.web.conftest import command, data, network, serve, servers

__all__ = ["command", "crawl", "data", "network", "serve", "servers"]
