"""Which hosts and addresses a crawl may call."""

from ipaddress import IPv4Address, IPv6Address, ip_network

from search.common.loopback import Address, literal_address

_NAT64 = ip_network("64:ff9b::/96")


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        carried = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.sixtofour
        if carried:
            return is_public(carried)
        if address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast


class AddressGuard:
    """Lets a connection go to a public address, or to one that a seed names."""

    def __init__(self) -> None:
        self._named: set[Address] = set()
        self._unresolved: set[str] = set()
        self._exempt: set[str] = set()
        self.refused: set[str] = set()  # hosts whose every address was refused

    def name(self, host: str) -> None:
        """A seed names this host. Only its first DNS answer counts, so a later one cannot lead inside."""
        if address := literal_address(host):
            self._named.add(address)
        else:
            self._unresolved.add(host)

    def exempt(self, host: str) -> None:
        self._exempt.add(host.strip("[]"))

    def allowed(self, host: str, answers: list[str]) -> list[str]:
        """Those of the host's addresses that may be called."""
        host = host.strip("[]")
        addresses = {answer: address for answer in answers if (address := literal_address(answer))}
        if addresses and host in self._unresolved:
            self._unresolved.remove(host)
            self._named.update(addresses.values())
        allowed = [
            answer
            for answer, address in addresses.items()
            if host in self._exempt or address in self._named or is_public(address)
        ]
        if answers and not allowed:
            self.refused.add(host)
        return allowed
