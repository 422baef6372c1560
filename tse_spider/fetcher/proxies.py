"""Chooses a proxy from `http_proxy`, `https_proxy` and `no_proxy`, as curl does."""

from contextlib import suppress
from ipaddress import ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from search.common.loopback import is_loopback, literal_address


class Proxies:
    def __init__(self) -> None:
        self._by_scheme = getproxies()
        self._direct_networks = []
        for entry in self._by_scheme.get("no", "").split(","):
            with suppress(ValueError):
                self._direct_networks.append(ip_network(entry.strip(), strict=False))

    def __bool__(self) -> bool:
        return "http" in self._by_scheme or "https" in self._by_scheme

    def proxy_for(self, url: str) -> str | None:
        """The proxy's URL, or None for a direct connection."""
        parts = urlsplit(url)
        proxy, name = self._by_scheme.get(parts.scheme), parts.hostname or ""
        if not proxy or is_loopback(name) or proxy_bypass(parts.netloc):
            return None
        if (address := literal_address(name)) and any(address in each for each in self._direct_networks):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"
