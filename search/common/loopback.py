"""Recognises the hosts that mean this machine."""

from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address

Address = IPv4Address | IPv6Address


def literal_address(host: str) -> Address | None:
    with suppress(ValueError):
        address = ip_address(host.strip("[]"))
        return getattr(address, "ipv4_mapped", None) or address
    return None


def is_localhost(name: str) -> bool:
    """Whether a name means this machine, whatever a DNS server says (RFC 6761)."""
    return f".{name}".removesuffix(".").endswith(".localhost")


def is_loopback(host: str) -> bool:
    address = literal_address(host)
    return address.is_loopback if address else is_localhost(host)
