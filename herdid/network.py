"""Where phones on the farm's network find this computer."""

import ipaddress
import socket

import psutil

_VIRTUAL = ("docker", "br-", "veth", "virbr")


def local_addresses() -> list[str]:
    """Read from its network cards, without sending anything."""
    running = {name for name, card in psutil.net_if_stats().items() if card.isup and not name.startswith(_VIRTUAL)}
    own = (each for name, addresses in psutil.net_if_addrs().items() if name in running for each in addresses)
    found = (ipaddress.ip_address(each.address) for each in own if each.family == socket.AF_INET)
    return [str(address) for address in found if not (address.is_loopback or address.is_link_local)]
