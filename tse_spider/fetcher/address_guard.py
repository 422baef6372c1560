"""Keeps a crawl away from non-public addresses that no seed names."""

from ipaddress import IPv4Address, IPv6Address, ip_network

from search.common.loopback import Address, literal_address

_NAT64 = ip_network("64:ff9b::/96")


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        embedded = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.sixtofour
        if embedded:
            return is_public(embedded)
        if address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast


class AddressGuard:
    """Allows public addresses, and those of the seeds' hosts."""

    def __init__(self) -> None:
        self._seed_addresses: set[Address] = set()
        self._unresolved_seeds: set[str] = set()
        self._exempt: set[str] = set()

    def add_seed_host(self, host: str) -> None:
        """Only the host's first DNS result is trusted, so a later one cannot lead to a private address."""
        if address := literal_address(host):
            self._seed_addresses.add(address)
        else:
            self._unresolved_seeds.add(host)

    def exempt(self, host: str) -> None:
        """Allow any address for this host."""
        self._exempt.add(host.strip("[]"))

    def allowed(self, host: str, found: list[str]) -> list[str]:
        """Those of the host's addresses that the crawl may connect to."""
        host = host.strip("[]")
        addresses = {text: address for text in found if (address := literal_address(text))}
        if addresses and host in self._unresolved_seeds:
            self._unresolved_seeds.remove(host)
            self._seed_addresses.update(addresses.values())
        return [
            text
            for text, address in addresses.items()
            if host in self._exempt or address in self._seed_addresses or is_public(address)
        ]
